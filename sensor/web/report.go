package web

import (
	"bytes"
	"context"
	"mime"
	"net/http"

	"softsensor/sensor/report"
)

// monthReport serves a month's report or, as CSV, its daily table.
func (v pastView) monthReport(asCSV bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
		defer cancel()
		if err := v.scans.Acquire(ctx, 1); err != nil {
			fail(w, err)
			return
		}
		defer v.scans.Release(1)
		month, err := v.admin.Past.Month(r.Context(), r.FormValue("month"))
		snapshot, _ := v.backend.Status(ctx) // only for the version
		var file bytes.Buffer
		switch {
		case err == nil && asCSV:
			err = month.WriteDays(&file)
			w.Header().Set("Content-Type", "text/csv; charset=utf-8")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": month.FileName() + "-daily.csv"}))
		case err == nil:
			err = month.Write(&file, snapshot.Version)
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Security-Policy", report.Policy()+"; frame-ancestors 'none'")
		}
		if err != nil {
			fail(w, err)
			return
		}
		_, _ = file.WriteTo(w) // a client that has left needs no answer
	}
}
