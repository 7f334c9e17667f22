package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"net/http"
	"sync"
	"time"
)

//go:embed assets
var assets embed.FS

// join strings the embedded files that match each pattern together. The names
// are fixed at build time, so a failure is a bug.
func join(patterns ...string) []byte {
	var joined []byte
	for _, pattern := range patterns {
		names, err := fs.Glob(assets, "assets/"+pattern)
		if err != nil || len(names) == 0 {
			panic("no embedded file matches " + pattern)
		}
		for _, name := range names {
			content, _ := assets.ReadFile(name) // Glob has just found it
			joined = append(append(joined, content...), '\n')
		}
	}
	return joined
}

// script makes one program of a document's files, which share a scope, and
// calls their start function. They are not modules, which could not import
// each other inside the report's single file.
func script(document string) []byte {
	return bytes.Join([][]byte{
		[]byte("/*! uPlot"), join("uplot/LICENSE"), []byte("*/"), join("uplot/*.js"),
		[]byte(`(() => { "use strict";`), join("shared/*.js", document+"/*.js"), []byte(`start(); })();`),
	}, []byte("\n"))
}

func styles(document string) []byte { return join("uplot/*.css", "shared/*.css", document+"/*.css") }

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// asset is a file that the browser may keep until its content changes.
type asset struct {
	mediaType, tag string
	content        []byte
}

func (a asset) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", a.mediaType+"; charset=utf-8")
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", `"`+a.tag+`"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(a.content))
}

// pageAssets gives the page's files by their route.
var pageAssets = sync.OnceValue(func() map[string]asset {
	file := func(mediaType string, content []byte) asset { return asset{mediaType, digest(content), content} }
	return map[string]asset{
		"/{$}":               file("text/html", join("page/index.html")),
		"/page.js":           file("text/javascript", script("page")),
		"/page.css":          file("text/css", styles("page")),
		"/icon.svg":          file("image/svg+xml", join("page/icon.svg")),
		"/uplot-licence.txt": file("text/plain", join("uplot/LICENSE")),
	}
})
