package lab

import (
	"math"
	"time"

	"softsensor/sensor"
)

// echoGap is how soon an equal reading is the same result again, as from a tag that holds the lab's last entry.
const echoGap = 12 * time.Hour

// Tag picks the results out of the readings of an input that the lab measures.
type Tag struct {
	value float64
	heard time.Time
}

// Offer takes the next reading, which is stamped with its sample's time. It reports false for one that is no new result.
func (t *Tag) Offer(in sensor.Input, at time.Time, value float64) (Offer, bool) {
	if !(math.Abs(value) < sensor.MaxValue) {
		return Offer{}, false
	}
	echo := value == t.value && at.Sub(t.heard).Abs() < echoGap
	t.value, t.heard = value, at
	return Offer{Lab: sensor.Lab{Target: in.Name, SampledAt: at, Value: value}}, !echo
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
