package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/status"
)

const shownChanges = 20

// results looks an analyte up by the name that a client gave.
func (s *Server) results(name string) ([]sensor.Result, error) {
	if name == "" {
		return nil, admin.Refusef("name the target, such as %s", s.plant.Targets[0].Name)
	}
	return s.admin.Results(name)
}

type labList struct {
	Labs  []status.Lab `json:"labs"`
	Total int          `json:"total"`
}

// labs lists every held result, and then the newest others up to the limit. Given a day, it leaves out those sampled after it.
func (s *Server) labs(r *http.Request) (labList, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	if err != nil || limit < 0 {
		return labList{}, admin.Refusef("limit=%.40q is no count: give a whole number", r.FormValue("limit"))
	}
	day, err := time.ParseInLocation(time.DateOnly, cmp.Or(r.FormValue("until"), "9999-01-01"), cmp.Or(s.plant.Location, time.UTC))
	if err != nil {
		return labList{}, admin.Refusef("until=%.40q is no date: write it like 2027-01-02", r.FormValue("until"))
	}
	results, err := s.results(r.FormValue("target"))
	end, _ := slices.BinarySearchFunc(results, day.AddDate(0, 0, 1), func(r sensor.Result, t time.Time) int { return r.SampledAt.Compare(t) })
	held, others := []status.Lab{}, []status.Lab{}
	for _, result := range slices.Backward(results[:end]) {
		if result.Status == sensor.LabHeld {
			held = append(held, status.LabOf(result))
		} else if len(others) < limit {
			others = append(others, status.LabOf(result))
		}
	}
	return labList{append(held, others...), end}, err
}

func (s *Server) changes(*http.Request) ([]status.Change, error) {
	changes, err := s.admin.Changes.Latest(shownChanges)
	return append([]status.Change{}, changes...), err
}
