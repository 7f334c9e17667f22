package status

import (
	"time"

	"softsensor/sensor"
)

// Change records one thing that a person or a lab system did.
type Change struct {
	Number int64     `json:"number"`
	Time   time.Time `json:"time"`
	// Origin says where it came from, such as "page 192.168.1.20".
	Origin string `json:"origin"`
	What   string `json:"what"`
	// Labs lists the first of the results that it changed, the replaced ones first.
	Labs     []LabChange `json:"labs,omitempty"`
	Undoable bool        `json:"undoable"`
	Undone   bool        `json:"undone"`
	// Undoes is the number of the change that this one took back, if it did.
	Undoes int64 `json:"undoes,omitempty"`
}

// LabChange is a result before and after a change. Either is nil if there was none. The store keeps its JSON.
type LabChange struct {
	Old *Lab `json:"old,omitempty"`
	New *Lab `json:"new,omitempty"`
}

// LabChangeOf shows what became of a result.
func LabChangeOf(before, after *sensor.Result) (c LabChange) {
	if before != nil {
		c.Old = new(LabOf(*before))
	}
	if after != nil {
		c.New = new(LabOf(*after))
	}
	return c
}
