package web

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/status"
)

// results looks a target up by the name that a client gave.
func (s *Server) results(ctx context.Context, name string) (sensor.Target, []sensor.Result, error) {
	i := s.plant.TargetIndex(name)
	if i < 0 {
		var names []string
		for _, t := range s.plant.Targets {
			names = append(names, t.Name)
		}
		return sensor.Target{}, nil, admin.Refusef("there is no target %.40q: the targets are %s", name, strings.Join(names, ", "))
	}
	results, err := s.backend.Labs(ctx, name)
	return s.plant.Targets[i], results, err
}

type labList struct {
	Labs  []status.Lab `json:"labs"`
	Total int          `json:"total"`
}

// labs lists every held result, and then the newest others up to the limit.
func (s *Server) labs(r *http.Request) (labList, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	if err != nil || limit < 0 {
		return labList{}, admin.Refusef("limit=%.40q is no count: give a whole number", r.FormValue("limit"))
	}
	_, results, err := s.results(r.Context(), r.FormValue("target"))
	held, others := []status.Lab{}, []status.Lab{}
	for _, result := range slices.Backward(results) {
		if result.Status == sensor.LabHeld {
			held = append(held, status.LabOf(result))
		} else if len(others) < limit {
			others = append(others, status.LabOf(result))
		}
	}
	return labList{append(held, others...), len(results)}, err
}

// receipt tells a person what their change did.
type receipt struct {
	Message string `json:"message"`
}

// uploadLabs takes the file as the request's body.
func (s *Server) uploadLabs(r *http.Request) (receipt, error) {
	if err := s.uploads.Acquire(r.Context(), 1); err != nil {
		return receipt{}, err
	}
	defer s.uploads.Release(1)
	content, err := io.ReadAll(r.Body)
	if err != nil {
		return receipt{}, admin.Refusef("the file did not arrive whole: %w", err)
	}
	name := cmp.Or(r.URL.Query().Get("name"), "upload")
	if err := checkLabel("file's name", name); err != nil {
		return receipt{}, err
	}
	account, err := s.backend.UploadLabs(r.Context(), name, content, origin(r))
	return receipt{account}, err
}
