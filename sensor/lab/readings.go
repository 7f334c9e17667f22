package lab

import (
	"math"
	"time"

	"softsensor/sensor"
)

// An equal value is the same result again, as from a tag that holds the lab's last entry, if it comes sooner than this.
const (
	echoGap = 12 * time.Hour
	// stampGap applies on a target's lab topic, where equal results may well come some hours apart.
	stampGap = time.Hour
)

// Tag picks the results out of what a gateway sends over and over. It holds the last value, and is stored as JSON.
type Tag struct {
	Value float64      `json:"value"`
	Bound sensor.Bound `json:"bound,omitempty"`
	At    time.Time    `json:"at"`
}

// Tags is by analyte.
type Tags map[string]*Tag

// Of returns an analyte's tag.
func (tags Tags) Of(analyte string) *Tag {
	if tags[analyte] == nil {
		tags[analyte] = &Tag{}
	}
	return tags[analyte]
}

// echoes takes the tag's next value, and reports whether that only repeats the one before.
func (t *Tag) echoes(l sensor.Lab, gap time.Duration) bool {
	echo := sameValue(l, sensor.Lab{Value: t.Value, Bound: t.Bound}) && l.SampledAt.Sub(t.At).Abs() < gap
	*t = Tag{l.Value, l.Bound, l.SampledAt}
	return echo
}

// Offer takes the next reading, which is stamped with its sample's time. It reports false for one that is no new result.
func (t *Tag) Offer(in sensor.Input, at time.Time, value float64) (Offer, bool) {
	if !(math.Abs(value) < sensor.MaxValue) {
		return Offer{}, false
	}
	l := sensor.Lab{Target: in.Name, SampledAt: at, Value: value}
	return Offer{Lab: l}, !t.echoes(l, echoGap)
}

// InReadings returns the results that a history of readings holds for the inputs that the lab measures.
func InReadings(plant sensor.Settings, series []sensor.Series) (offers []Offer) {
	for i, s := range series {
		if in := plant.Inputs[i]; in.LabDelay > 0 {
			var tag Tag
			for k, at := range s.Times {
				if o, ok := tag.Offer(in, time.Unix(0, at).UTC(), s.Values[k]); ok {
					offers = append(offers, o)
				}
			}
		}
	}
	return offers
}
