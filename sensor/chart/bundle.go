// Package chart holds what the status page and the reports share: the scripts
// and styles that draw trends in a browser, and the data that those take.
package chart

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
)

//go:embed assets
var shared embed.FS

// Licence is that of uPlot, which draws the charts.
//
//go:embed assets/uplot/LICENSE
var Licence []byte

// Join strings together the files under "assets" that match a pattern. The
// names are fixed at build time, so a failure is a bug.
func Join(files embed.FS, pattern string) (joined []byte) {
	names, err := fs.Glob(files, "assets/"+pattern)
	if err != nil || len(names) == 0 {
		panic("no embedded file matches " + pattern)
	}
	for _, name := range names {
		content, _ := files.ReadFile(name) // Glob has just found it
		joined = append(append(joined, content...), '\n')
	}
	return joined
}

// Script makes one program of the shared scripts and a document's own, and
// calls their start function. They share a scope and are not modules, which
// could not import each other inside a report's single file.
func Script(own embed.FS) []byte {
	return bytes.Join([][]byte{
		[]byte("/*! uPlot"), Licence, []byte("*/"), Join(shared, "uplot/*.js"),
		[]byte(`(() => { "use strict";`), Join(shared, "*.js"), Join(own, "*.js"), []byte(`start(); })();`),
	}, []byte("\n"))
}

// Styles is the shared style sheet followed by a document's own.
func Styles(own embed.FS) []byte {
	return bytes.Join([][]byte{Join(shared, "uplot/*.css"), Join(shared, "*.css"), Join(own, "*.css")}, nil)
}

// Digest names content as a content security policy does.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
