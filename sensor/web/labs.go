package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/status"
)

const shownChanges = 20

// labDesk lists the lab results, and takes changes to them.
type labDesk struct {
	plant   sensor.Settings
	admin   *admin.Admin
	uploads *semaphore.Weighted
}

// analyteNamed returns the config's spelling of the name that a client gave.
func analyteNamed(plant sensor.Settings, name string) (string, error) {
	if name == "" {
		return "", admin.Refusef("name the target, such as %s", plant.Targets[0].Name)
	}
	analytes, err := admin.Settings{Sensor: plant}.Analytes(name)
	if err != nil {
		return "", err
	}
	return analytes[0].Name, nil
}

type labList struct {
	Labs  []status.Lab `json:"labs"`
	Total int          `json:"total"`
}

// labs lists every held result, and then the newest others up to the limit. Given a day, it leaves out those sampled after it.
func (d labDesk) labs(r *http.Request) (labList, error) {
	limit, err := strconv.Atoi(cmp.Or(r.FormValue("limit"), "100"))
	if err != nil || limit < 0 {
		return labList{}, admin.Refusef("limit=%.40q is no count: give a whole number", r.FormValue("limit"))
	}
	day, err := time.ParseInLocation(time.DateOnly, cmp.Or(r.FormValue("until"), "9999-01-01"), cmp.Or(d.plant.Location, time.UTC))
	if err != nil {
		return labList{}, admin.Refusef("until=%.40q is no date: write it like 2027-01-02", r.FormValue("until"))
	}
	target, err := analyteNamed(d.plant, r.FormValue("target"))
	if err != nil {
		return labList{}, err
	}
	results, err := d.admin.Results(target)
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

func (d labDesk) changes(*http.Request) ([]status.Change, error) {
	changes, err := d.admin.Changes.Latest(shownChanges)
	return append([]status.Change{}, changes...), err
}
