package web

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
)

// entry is what the lab form sends.
type entry struct {
	// Action may come with a result, which it then applies to.
	Action      sensor.LabAction `json:"action"`
	Target      string           `json:"target"`
	ID          string           `json:"id"`
	SampledFrom time.Time        `json:"sampled_from"`
	SampledAt   time.Time        `json:"sampled_at"`
	// Value is a JSON number, or text as typed, such as "<5" or "61,2".
	Value json.RawMessage `json:"value"`
	// Revises is the sample time of the stored result to correct, void or accept, and Seen its revision when it was picked.
	Revises time.Time `json:"revises"`
	Seen    int64     `json:"seen"`
}

// readJSON reads a body that should look like the example.
func readJSON[T any](body io.Reader, example string) (v T, err error) {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&v); err != nil {
		return v, admin.Refusef("the request cannot be read: %w: send %s", err, example)
	}
	if _, err := decoder.Token(); err != io.EOF {
		return v, admin.Refusef("more follows the entry: send one in each request, or upload a file")
	}
	return v, nil
}

func readOffer(body io.Reader) (lab.Offer, error) {
	e, err := readJSON[entry](body, `{"target": "cod", "sampled_at": "2027-01-02T06:00:00Z", "value": 61.2}`)
	offer := lab.Offer{Lab: sensor.Lab{Target: e.Target, ID: e.ID, Action: e.Action}, Revises: e.Revises, Seen: e.Seen}
	accepting := e.Action == sensor.Accept && e.Value != nil && !e.SampledAt.IsZero()
	if err != nil || e.Action != sensor.Report && !accepting {
		return offer, err
	}
	text := string(e.Value)
	_ = json.Unmarshal(e.Value, &text) // anything but a string stays as it was written
	text, offer.Unit = notation.CutValueUnit(text)
	offer.Action, offer.Then, offer.SampledFrom, offer.SampledAt = sensor.Report, e.Action, e.SampledFrom, e.SampledAt
	if offer.Value, offer.Bound, err = notation.ParseLabValue(text); err != nil {
		return offer, admin.Refusal{Err: err}
	}
	return offer, nil
}

func request(r *http.Request) admin.Request {
	return admin.Request{Door: sensor.ByPage, Origin: origin(r)}
}

func (d labDesk) enterLab(r *http.Request) (receipt, error) {
	offer, err := readOffer(r.Body)
	if err != nil {
		return receipt{}, err
	}
	if offer.Target, err = analyteNamed(d.plant, offer.Target); err != nil {
		return receipt{}, err
	}
	done, err := d.admin.Edits.Enter(r.Context(), offer, request(r))
	return receiptOf("", done, d.plant.Location), err
}

func (d labDesk) undo(r *http.Request) (receipt, error) {
	asked, err := readJSON[struct{ Change int64 }](r.Body, `{"change": 12}`)
	if err != nil || asked.Change <= 0 {
		return receipt{}, cmp.Or(err, admin.Refusef("name the change by its number in api/changes"))
	}
	done, err := d.admin.Edits.Undo(r.Context(), asked.Change, request(r))
	return receiptOf("Undone: ", done, d.plant.Location), err
}
