package sensor

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Span is the calendar period over which a limit's mean is taken.
type Span string

// A week starts on Monday.
const (
	Day   Span = "day"
	Week  Span = "week"
	Month Span = "month"
	Year  Span = "year"
)

// Name spells the period that starts at from, in from's zone: "January 2027".
func (s Span) Name(from time.Time) string {
	return from.Format(map[Span]string{Day: "2 January 2006", Week: "the week from 2 January 2006", Month: "January 2006", Year: "2006"}[s])
}

// Limit bounds the mean of a period's daily values. A Target holds those on one sample itself.
type Limit struct {
	Value float64
	// Floor makes Value the least that is allowed, and not the most.
	Floor     bool
	Over      Span
	Geometric bool
	// Load names the flow input of a limit on mass, and is empty for one on concentration.
	Load string
	// LoadFactor turns a concentration times that flow into Unit.
	LoadFactor float64
	Unit       string
}

// Name tells a target's limits apart in topics and tags: month_max_60, week_max_1500_flow_out.
func (l Limit) Name() string {
	parts := []string{string(l.Over), "max", inFull(l.Value)}
	if l.Floor {
		parts[1] = "min"
	}
	if l.Geometric {
		parts = append(parts, "geometric")
	}
	if l.Load != "" {
		parts = append(parts, l.Load)
	}
	return strings.Join(parts, "_")
}

// Figure names what the limit bounds, as a permit would: "monthly mean load".
func (l Limit) Figure() string {
	text := string(l.Over) + "ly"
	if l.Over == Day {
		text = "daily"
	}
	if l.Geometric {
		text += " geometric"
	}
	if l.Load != "" {
		return text + " mean load"
	}
	return text + " mean"
}

// String spells the limit out: "monthly mean at most 60 mg/L".
func (l Limit) String() string {
	side := "most"
	if l.Floor {
		side = "least"
	}
	return strings.TrimSpace(fmt.Sprintf("%s at %s %s %s", l.Figure(), side, inFull(l.Value), l.Unit))
}

// Breaks reports whether a figure lies on the wrong side. One equal to the limit, or NaN, does not.
func (l Limit) Breaks(figure float64) bool {
	if l.Floor {
		return figure < l.Value
	}
	return figure > l.Value
}

// SampleLimits spells out the bounds on one sample: "a sample at most 90 mg/L".
func (t Target) SampleLimits() string {
	var bounds []string
	if t.Floor != nil {
		bounds = append(bounds, "at least "+inFull(*t.Floor))
	}
	if t.Limit != nil {
		bounds = append(bounds, "at most "+inFull(*t.Limit))
	}
	return strings.TrimSpace("a sample " + strings.Join(bounds, " and ") + " " + t.Unit)
}

func inFull(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// BrokenBy reports whether every value that the result allows is beyond a limit: >90 is over 90, and <100 may not be.
func (t Target) BrokenBy(l Lab) bool {
	switch l.Bound {
	case Above:
		return t.Limit != nil && l.Value >= *t.Limit
	case Below:
		return t.Floor != nil && l.Value <= *t.Floor
	default:
		return t.Breaks(l.Value)
	}
}

// NonDetect is the rule for how a result such as <5 counts in a period's mean.
type NonDetect string

// The zero value means HalfLimit.
const (
	HalfLimit  NonDetect = "half"
	WholeLimit NonDetect = "limit"
	ZeroValue  NonDetect = "zero"
)

// Outlook says where a period is heading against one limit. An absent number is NaN.
type Outlook struct {
	Time   time.Time
	Target string
	Limit  Limit
	// From starts the period, and To starts the next.
	From, To time.Time
	// SoFar is the figure from the labs alone, of which there are some on Days days.
	SoFar float64
	Days  int
	// Value is the expected final figure, and Lower and Upper bound its interval.
	Value, Lower, Upper float64
	// Exceedance is the chance that the period ends on the wrong side of the limit.
	Exceedance float64
	// Headroom is the most, or for a floor the least, that the days without a result yet may average.
	Headroom float64
}
