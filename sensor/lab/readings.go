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

// Tag picks the results out of the readings of an input that the lab measures.
type Tag struct {
	last sensor.Lab
}

// echoes takes the tag's next value, and reports whether that only repeats the one before.
func (t *Tag) echoes(l sensor.Lab, gap time.Duration) bool {
	echo := sameValue(l, t.last) && l.SampledAt.Sub(t.last.SampledAt).Abs() < gap
	t.last = l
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
