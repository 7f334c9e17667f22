package report

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/notation"
)

// optional extends a format to absent numbers.
func optional(format func(float64) string) func(*float64) string {
	return func(v *float64) string {
		if v == nil {
			return "–"
		}
		return format(*v)
	}
}

// figure shows three significant figures, and every digit before the point.
var figure = optional(func(v float64) string {
	if v == 0 {
		return "0"
	}
	return strconv.FormatFloat(v, 'f', min(max(2-int(math.Floor(math.Log10(math.Abs(v)))), 0), 9), 64)
})

// percent keeps 0% and 100% for none and all.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 1:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func count(n int) string { return humanize.Comma(int64(n)) }

func span(d time.Duration) string { return strings.ReplaceAll(notation.Roughly(d), " ", "\u00a0") }

func plantTime(plant sensor.Settings, t time.Time) string {
	return lab.Clock(t, plant.Location)
}

func local(plant sensor.Settings, t time.Time) time.Time {
	return t.In(cmp.Or(plant.Location, time.UTC))
}
