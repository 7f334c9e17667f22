package chart

import (
	"cmp"
	"time"
)

// ZoneChange starts a stretch with one offset from UTC. Both numbers are seconds.
type ZoneChange struct {
	From   int64  `json:"from"`
	Offset int    `json:"offset"`
	Name   string `json:"name"`
}

// Zone spells a time zone out for the browser, from 1970 to 2100. A name
// would not do: the machine's own zone has none but "Local".
func Zone(zone *time.Location) []ZoneChange {
	var changes []ZoneChange
	for t := time.Unix(0, 0).In(cmp.Or(zone, time.UTC)); t.Year() <= 2100; {
		name, offset := t.Zone()
		if n := len(changes); n == 0 || changes[n-1].Offset != offset || changes[n-1].Name != name {
			changes = append(changes, ZoneChange{t.Unix(), offset, name})
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		// On the last day of a leap year, ZoneBounds can give an end that has passed.
		t = t.Add(max(end.Sub(t), time.Hour))
	}
	return changes
}
