package alarm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// periodAtRisk stands while any period is likely to end beyond its limit, or the newest lab shows that one has.
func periodAtRisk(r rules, was sensor.Alarm, now time.Time, outlooks []sensor.Outlook) call {
	var likely, receding []sensor.Outlook
	for _, o := range outlooks {
		switch {
		// A period that ended long before its result was reported is history, as in an import.
		case o.Exceedance >= r.settings.Probability && now.Sub(o.Time) <= max(labNews, r.plant.Step):
			likely = append(likely, o)
		case was.Active && o.Exceedance >= r.settings.Probability/2:
			receding = append(receding, o)
		}
	}
	if likely == nil && receding == nil {
		return call{clear: true}
	}
	if likely == nil {
		return call{message: describePeriods(r, receding, now)}
	}
	// The newest at risk leads, since it is what a further notification is about.
	known := strings.Fields(was.Periods)
	slices.SortStableFunc(likely, func(a, b sensor.Outlook) int {
		return cmp.Or(slices.Index(known, periodName(a))-slices.Index(known, periodName(b)), cmp.Compare(b.Exceedance, a.Exceedance))
	})
	var periods []string
	for _, o := range likely {
		periods = append(periods, periodName(o))
	}
	return call{raise: true, message: describePeriods(r, likely, now), periods: strings.Join(periods, " ")}
}

func periodName(o sensor.Outlook) string {
	return o.Limit.Name() + "@" + o.From.UTC().Format(time.RFC3339)
}

// describePeriods tells the first in full and only names the others, so that the message fits a phone.
func describePeriods(r rules, outlooks []sensor.Outlook, now time.Time) string {
	var others []string
	for _, o := range outlooks[1:] {
		state := "chance " + notation.Chance(o.Exceedance)
		if settled(o, now) {
			state = amountFor(o, o.SoFar) + " by the labs"
		}
		others = append(others, fmt.Sprintf("the %s for %s (%s)", o.Limit.Figure(), o.Limit.Over.Name(o.From.In(r.zone())), state))
	}
	text := describeOutlook(r, outlooks[0], now)
	if others != nil {
		text += ". Also: " + strings.Join(others, ", ")
	}
	return text
}

// settled reports whether the period has no day left that could change its figure.
func settled(o sensor.Outlook, now time.Time) bool { return !o.To.After(now) || math.IsNaN(o.Headroom) }

// amountFor rounds a figure finely enough to tell the outlook from its limit, but to at most one more place than its interval.
func amountFor(o sensor.Outlook, value float64) string {
	width := o.Upper - o.Lower
	return strings.TrimSpace(notation.Rounded(value, min(width, max(width/10, math.Abs(o.Value-o.Limit.Value)))) + " " + o.Limit.Unit)
}

func describeOutlook(r rules, o sensor.Outlook, now time.Time) string {
	limit, side, room := "a limit", "above", "most"
	if o.Limit.Floor {
		limit, side, room = "a lower limit", "below", "least"
	}
	figure := fmt.Sprintf("the %s of %s for %s", o.Limit.Figure(), o.Target, o.Limit.Over.Name(o.From.In(r.zone())))
	limit = strings.TrimSpace(fmt.Sprintf("%s of %s %s", limit, inFull(o.Limit.Value), o.Limit.Unit))
	if settled(o, now) {
		return fmt.Sprintf("%s is %s by the labs, against %s", figure, amountFor(o, o.SoFar), limit)
	}
	text := fmt.Sprintf("%s is heading for %s against %s; the chance of ending %s it is %s", figure, amountFor(o, o.Value), limit, side, notation.Chance(o.Exceedance))
	if o.Limit.Over != sensor.Day && o.Headroom > 0 {
		text += fmt.Sprintf(", and the remaining days must average at %s %s", room, amountFor(o, o.Headroom))
	}
	return text
}
