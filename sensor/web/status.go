package web

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"softsensor/sensor/chart"
	"softsensor/sensor/status"
)

// probeTimeout is shorter than Prometheus's own, so that the cause gets through.
const probeTimeout = 5 * time.Second

func (s *Server) status(r *http.Request) (status.Snapshot, error) {
	snapshot, err := s.backend.Status(r.Context())
	return snapshot.Summarised(s.plant), err
}

// health fails only for what a restart could mend. An absent broker or
// database is waited out, so it is listed below an "ok".
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), probeTimeout)
	defer cancel()
	snapshot, err := s.backend.Status(ctx)
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case snapshot.Stalled:
		http.Error(w, "the estimating loop has stalled", http.StatusServiceUnavailable)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "ok")
		for _, problem := range snapshot.Problems {
			fmt.Fprintln(w, problem)
		}
	}
}

// pageSetup is what the page asks for once.
type pageSetup struct {
	Zone           []chart.ZoneChange `json:"zone"`
	Access         access             `json:"access"`
	ReadOnlyReason string             `json:"read_only_reason,omitempty"`
	MaxUploadBytes int                `json:"max_upload_bytes"`
	// Analytes lists all that the lab measures, the targets first.
	Analytes []analyte `json:"analytes"`
	// Script changes with an upgrade, which tells an open page to load itself again.
	Script string `json:"script"`
}

type analyte struct {
	Name string `json:"name"`
	Unit string `json:"unit,omitempty"`
	// CompositeSeconds is the length of a sample that states no start.
	CompositeSeconds float64 `json:"composite_seconds,omitempty"`
}

func (s *Server) page(r *http.Request) (pageSetup, error) {
	setup := pageSetup{
		Zone: chart.Zone(s.plant.Location), Access: s.guard.access(r),
		MaxUploadBytes: maxUploadBytes, Script: pageAssets()["/page.js"].tag,
	}
	for _, t := range s.plant.Analytes() {
		setup.Analytes = append(setup.Analytes, analyte{t.Name, t.Unit, t.Composite.Seconds()})
	}
	if setup.Access == readOnly {
		setup.ReadOnlyReason = readOnlyReason
	}
	return setup, nil
}
