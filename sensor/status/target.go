package status

import (
	"iter"
	"time"

	"softsensor/sensor"
)

// Target is what is known about one estimated quantity.
type Target struct {
	Name  string   `json:"name"`
	Unit  string   `json:"unit,omitempty"`
	Limit *float64 `json:"limit,omitempty"`
	Floor *float64 `json:"floor,omitempty"`
	// Glance is filled by Snapshot.Summarised.
	Glance Glance `json:"glance,omitzero"`
	// Estimate is the latest one; nil before the first frame.
	Estimate *Estimate `json:"estimate,omitempty"`
	// Forecasts holds the latest one for each horizon, shortest first, and ForecastScores how each has done.
	Forecasts      []Forecast      `json:"forecasts,omitempty"`
	ForecastScores []ForecastScore `json:"forecast_scores,omitempty"`
	// Outlooks holds the latest one for each limit over a period.
	Outlooks []Outlook `json:"outlooks,omitempty"`
	// Drivers explain the latest estimate, largest first.
	Drivers []Driver `json:"drivers,omitempty"`
	Score   Score    `json:"score"`
	Members []Member `json:"members,omitempty"`
	// Model is the ID of the serving model.
	Model   string `json:"model,omitempty"`
	Pinned  bool   `json:"pinned,omitempty"`
	Fitting bool   `json:"fitting,omitempty"`
	// Fits is the recent model history, newest first.
	Fits []sensor.FitRecord `json:"fits,omitempty"`
	// Labs counts the usable results, and LastLab is the one sampled last.
	Labs    int  `json:"labs"`
	LastLab *Lab `json:"last_lab,omitempty"`
	// Held lists the results that wait for review.
	Held []Lab `json:"held,omitempty"`
}

// SetResults fills Labs, LastLab and Held from the results in order of sample time.
func (t *Target) SetResults(results iter.Seq[sensor.Result]) {
	t.Labs, t.LastLab, t.Held = 0, nil, nil
	var last sensor.Result
	for r := range results {
		switch {
		case r.Usable():
			t.Labs++
			last = r
		case r.Status == sensor.LabHeld:
			t.Held = append(t.Held, LabOf(r))
		}
	}
	if t.Labs > 0 {
		t.LastLab = new(LabOf(last))
	}
}

// Estimate is a sensor.Estimate as it is shown.
type Estimate struct {
	Time       time.Time      `json:"time"`
	AgeSeconds float64        `json:"age_seconds"`
	Value      *float64       `json:"value,omitempty"`
	Lower      *float64       `json:"lower,omitempty"`
	Upper      *float64       `json:"upper,omitempty"`
	Exceedance *float64       `json:"exceedance,omitempty"`
	Quality    sensor.Quality `json:"quality"`
	Reason     string         `json:"reason,omitempty"`
	Model      string         `json:"model,omitempty"`
	// Replayed marks one that was made afterwards, and never published.
	Replayed bool `json:"replayed,omitempty"`
	// Learning marks one that is absent only until the first model, which takes LabsNeeded more results.
	Learning   bool `json:"learning,omitempty"`
	LabsNeeded int  `json:"labs_needed,omitempty"`
}

// EstimateOf shows e as it stands at now. The zero Estimate gives nil.
func EstimateOf(e sensor.Estimate, now time.Time) *Estimate {
	if e.Time.IsZero() {
		return nil
	}
	shown := &Estimate{
		Time: e.Time.UTC(), AgeSeconds: now.Sub(e.Time).Seconds(),
		Value: Number(e.Value), Lower: Number(e.Lower), Upper: Number(e.Upper), Exceedance: Number(e.Exceedance),
		Quality: e.Quality, Reason: e.Reasons.String(), Model: e.Model, Replayed: e.Replayed,
		Learning: e.Reasons.Has(sensor.NeedsLabs, sensor.FirstFit) || e.Model == "" && e.Reasons.Has(sensor.Recorded),
	}
	for _, reason := range e.Reasons {
		if reason.Cause == sensor.NeedsLabs {
			shown.LabsNeeded = reason.Count
		}
	}
	return shown
}

// Driver is how far one input lifts the estimate, in the target's unit.
type Driver struct {
	Input  string  `json:"input"`
	Effect float64 `json:"effect"`
}

// DriversOf keeps the drivers that have a number.
func DriversOf(drivers []sensor.Driver) []Driver {
	var shown []Driver
	for _, d := range drivers {
		if Number(d.Effect) != nil {
			shown = append(shown, Driver(d))
		}
	}
	return shown
}

// Member is one part of the ensemble.
type Member struct {
	Name   string   `json:"name"`
	Weight *float64 `json:"weight,omitempty"`
	RMSE   *float64 `json:"rmse,omitempty"`
}

// MembersOf shows the members of an ensemble.
func MembersOf(members []sensor.Member) []Member {
	var shown []Member
	for _, m := range members {
		shown = append(shown, Member{Name: m.Name, Weight: Number(m.Weight), RMSE: Number(m.RMSE)})
	}
	return shown
}

// Lab is a sensor.Result as it is shown.
type Lab struct {
	Target      string           `json:"target"`
	ID          string           `json:"id,omitempty"`
	SampledFrom time.Time        `json:"sampled_from,omitzero"`
	SampledAt   time.Time        `json:"sampled_at"`
	ReportedAt  time.Time        `json:"reported_at"`
	Value       float64          `json:"value"`
	Bound       sensor.Bound     `json:"bound,omitempty"`
	Status      sensor.LabStatus `json:"status"`
	Note        string           `json:"note,omitempty"`
	// Revision changes whenever the result is revised.
	Revision int64 `json:"revision,omitempty"`
}

// LabOf shows a result.
func LabOf(r sensor.Result) Lab {
	if !r.IsComposite() {
		r.SampledFrom = time.Time{}
	}
	return Lab{
		Target: r.Target, ID: r.ID,
		SampledFrom: r.SampledFrom.UTC(), SampledAt: r.SampledAt.UTC(), ReportedAt: r.ReportedAt.UTC(),
		Value: r.Value, Bound: r.Bound, Status: r.Status, Note: r.Note, Revision: r.Revision,
	}
}
