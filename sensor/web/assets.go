package web

import (
	"bytes"
	"embed"
	"net/http"
	"sync"
	"time"

	"softsensor/sensor/chart"
)

//go:embed assets
var assets embed.FS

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
	file := func(mediaType string, content []byte) asset { return asset{mediaType, chart.Digest(content), content} }
	return map[string]asset{
		"/{$}":               file("text/html", chart.Join(assets, "index.html")),
		"/page.js":           file("text/javascript", chart.Script(assets)),
		"/page.css":          file("text/css", chart.Styles(assets)),
		"/icon.svg":          file("image/svg+xml", chart.Join(assets, "icon.svg")),
		"/uplot-licence.txt": file("text/plain", chart.Licence),
	}
})
