package alarm

import (
	"fmt"
	"math"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// periodAtRisk stands while any period is likely to end beyond its limit, or the newest lab shows that one has.
func periodAtRisk(r rules, was sensor.Alarm, now time.Time, outlooks []sensor.Outlook) call {
	c := call{clear: true}
	var lines, periods []string
	for _, o := range outlooks {
		// A period that ended long before its result was reported is history, as in an import.
		likely := o.Exceedance >= r.settings.Probability && now.Sub(o.Time) <= max(labNews, r.plant.Step)
		if likely {
			periods = append(periods, o.Limit.Name()+"@"+o.From.UTC().Format(time.RFC3339))
		}
		if likely || was.Active && o.Exceedance >= r.settings.Probability/2 {
			c.raise, c.clear, lines = c.raise || likely, false, append(lines, describeOutlook(r, o, now))
		}
	}
	c.message, c.periods = strings.Join(lines, ". Also, "), strings.Join(periods, " ")
	return c
}

func describeOutlook(r rules, o sensor.Outlook, now time.Time) string {
	amount := func(value float64) string {
		return strings.TrimSpace(notation.Rounded(value, min(o.Upper-o.Lower, math.Abs(o.Value-o.Limit.Value))) + " " + o.Limit.Unit)
	}
	limit, side, room := "a limit", "above", "most"
	if o.Limit.Floor {
		limit, side, room = "a lower limit", "below", "least"
	}
	figure := fmt.Sprintf("the %s of %s for %s", o.Limit.Figure(), o.Target, o.Limit.Over.Name(o.From.In(r.zone())))
	limit = strings.TrimSpace(fmt.Sprintf("%s of %s %s", limit, inFull(o.Limit.Value), o.Limit.Unit))
	if !o.To.After(now) || math.IsNaN(o.Headroom) {
		return fmt.Sprintf("%s is %s by the labs, against %s", figure, amount(o.SoFar), limit)
	}
	text := fmt.Sprintf("%s is heading for %s against %s; the chance of ending %s it is %s", figure, amount(o.Value), limit, side, notation.Chance(o.Exceedance))
	if o.Limit.Over != sensor.Day && o.Headroom > 0 {
		text += fmt.Sprintf(", and the remaining days must average at %s %s", room, amount(o.Headroom))
	}
	return text
}
