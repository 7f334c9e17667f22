package alarm

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
)

func (r rules) zone() *time.Location { return cmp.Or(r.plant.Location, time.UTC) }

func (r rules) localTime(t time.Time) string { return t.In(r.zone()).Format("2006-01-02 15:04 MST") }

func withUnit(number string, t sensor.Target) string { return strings.TrimSpace(number + " " + t.Unit) }

func inFull(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// nearerLimit words the limit on one sample that a value lies beyond or nearer to, and the side on which it is broken.
func nearerLimit(t sensor.Target, value float64) (limit, side string) {
	if t.Limit == nil || t.Floor != nil && math.Abs(value-*t.Floor) < math.Abs(value-*t.Limit) {
		return "a lower limit of " + withUnit(inFull(*t.Floor), t), "below"
	}
	return "a limit of " + withUnit(inFull(*t.Limit), t), "above"
}
