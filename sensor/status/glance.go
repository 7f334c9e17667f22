package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// chanceTone marks the chance of breaking a limit.
func chanceTone(chance *float64) Tone {
	switch {
	case chance == nil || *chance < 0.25:
		return ""
	case *chance < 0.5:
		return Warning
	}
	return Alarming
}

// Glance is what an operator reads of a target before its number.
type Glance struct {
	// Standing is the state against the permit; it is empty for a target with no limit.
	Standing Label `json:"standing,omitzero"`
	Quality  Label `json:"quality"`
	// Why explains an estimate that is uncertain or absent.
	Why string `json:"why,omitempty"`
	// Ahead tells the forecast that most needs a look, and Periods each of the target's Outlooks.
	Ahead   Label    `json:"ahead,omitzero"`
	Periods []Period `json:"periods,omitempty"`
	// Stale marks an estimate whose successor is a whole step late.
	Stale bool `json:"stale,omitempty"`
}

// Label is a few words with their tone.
type Label struct {
	Text string `json:"text"`
	Tone Tone   `json:"tone,omitempty"`
}

// Period words an Outlook, with the chance and the headroom as its Note.
type Period struct {
	Label
	Note string `json:"note"`
}

func (w wording) glance(t Target) (g Glance) {
	const slack = 5 * time.Second
	e := t.Estimate
	if e != nil {
		g.Why, g.Stale = e.Reason, e.AgeSeconds > (w.plant.Validity()+slack).Seconds()
	}
	switch {
	case w.silent():
		g.Quality, g.Why = Label{"No estimate", w.silence().Tone}, "no sensor data"
	case e == nil && w.Running:
		due := w.plant.FrameEnd(w.Time.Add(-w.plant.Lateness)).Add(w.plant.Lateness)
		g.Quality, g.Why = Label{Text: "Waiting"}, "the first estimate is due at "+w.when(due)
	case e == nil:
		g.Quality = Label{Text: "No estimate"}
	case t.learning():
		g.Quality = Label{Text: "Learning"}
	case g.Stale:
		g.Quality = Label{"Out of date", Alarming}
	case e.Quality == sensor.Bad:
		g.Quality = Label{"No estimate", Alarming}
	case e.Quality == sensor.Uncertain:
		g.Quality = Label{"Uncertain estimate", Warning}
	case t.Score.Verdict == sensor.NoSkill:
		g.Quality = Label{"No skill", Warning}
	default:
		// A bare "good" beside a number would be taken for a word on the effluent.
		g.Quality = Label{Text: "Good estimate"}
	}
	if !g.Stale {
		g.Ahead = ahead(t)
	}
	for _, o := range t.Outlooks {
		g.Periods = append(g.Periods, Period{Label{w.outlook(o), chanceTone(o.Exceedance)}, outlookNote(o)})
	}
	g.Standing = w.standing(t, g)
	return g
}

// standing tells the worst that is known, and calls nothing within the limit without an estimate of now.
func (w wording) standing(t Target, g Glance) Label {
	e := t.Estimate
	current := e != nil && e.Value != nil && !g.Stale
	switch {
	case current && t.Limit != nil && *e.Value > *t.Limit:
		return Label{"Over the limit", Alarming}
	case current && t.Floor != nil && *e.Value < *t.Floor:
		return Label{"Under the minimum", Alarming}
	case w.raised(sensor.LabExceeded, t):
		return Label{"A lab broke the limit", Alarming}
	case w.raised(sensor.LikelyExceedance, t):
		return Label{"Limit alarm", Alarming}
	case w.raised(sensor.PeriodAtRisk, t):
		return Label{"Mean at risk", Alarming}
	case w.raised(sensor.ExceedanceAhead, t):
		return Label{"Heading past the limit", Alarming}
	case current && chanceTone(e.Exceedance) != "":
		return Label{"Near the limit", Warning}
	case g.Ahead.Tone != "":
		return Label{"May pass the limit", Warning}
	case slices.ContainsFunc(g.Periods, func(p Period) bool { return p.Tone != "" }):
		return Label{"Mean near the limit", Warning}
	case t.Limit == nil && t.Floor == nil:
		return Label{}
	case !current:
		return Label{Text: "Not known"}
	case g.Quality.Tone != "":
		return Label{Text: "Probably within the limit"}
	}
	return Label{Text: "Within the limit"}
}

// ahead picks the forecast likeliest to break the limit or, when none is likely to, the furthest that has skill.
func ahead(t Target) Label {
	unskilled := func(f *Forecast) bool { return f.Skill == sensor.NoSkill || f.Skill == sensor.Losing }
	var worst *Forecast
	for i := range t.Forecasts {
		switch f := &t.Forecasts[i]; {
		case f.Value == nil:
		case worst == nil:
			worst = f
		case chanceTone(f.Exceedance) != "" && (worst.Exceedance == nil || *f.Exceedance > *worst.Exceedance):
			worst = f
		case chanceTone(worst.Exceedance) == "" && !unskilled(f):
			worst = f
		}
	}
	if worst == nil {
		return Label{}
	}
	label := Label{fmt.Sprintf("In %s: %s", worst.Horizon, WithInterval(worst.Value, worst.Lower, worst.Upper, "")), chanceTone(worst.Exceedance)}
	if label.Tone != "" {
		label.Text += ", " + notation.Chance(*worst.Exceedance) + " chance of breaking the limit"
	}
	if unskilled(worst) {
		label.Text += "; no skill at this horizon"
	}
	return label
}

// outlook reads "January: 54 so far, heading for 58 (53 to 64), limit 60 mg/L".
func (w wording) outlook(o Outlook) string {
	from := o.From.In(cmp.Or(w.plant.Location, time.UTC))
	period := from.Format(map[sensor.Span]string{sensor.Day: "2 Jan", sensor.Week: "Week of 2 Jan", sensor.Month: "January", sensor.Year: "2006"}[o.Over])
	parts := []string{"no lab yet"}
	if o.SoFar != nil {
		parts[0] = notation.Rounded(*o.SoFar, width(o.Lower, o.Upper)) + " so far"
	}
	if settled := o.SoFar != nil && o.Lower != nil && width(o.Lower, o.Upper) == 0; o.Value != nil && !settled {
		parts = append(parts, "heading for "+WithInterval(o.Value, o.Lower, o.Upper, ""))
	}
	side := "limit"
	if o.Floor {
		side = "minimum"
	}
	return strings.TrimSpace(fmt.Sprintf("%s: %s, %s %v %s", period, strings.Join(parts, ", "), side, o.Limit, o.Unit))
}

func outlookNote(o Outlook) string {
	note := o.Figure
	if o.Exceedance != nil {
		note += "; chance of breaking it " + notation.Chance(*o.Exceedance)
	}
	switch {
	case o.Headroom == nil || o.Over == sensor.Day || o.SoFar == nil: // it would only repeat the limit
	case o.Floor:
		note += "; the remaining days must average " + WithInterval(o.Headroom, nil, nil, o.Unit)
	case *o.Headroom < 0:
		note += "; no headroom is left"
	default:
		note += "; the remaining days may average " + WithInterval(o.Headroom, nil, nil, o.Unit)
	}
	return note
}

func width(lower, upper *float64) float64 {
	if lower == nil || upper == nil {
		return 0
	}
	return *upper - *lower
}

// WithInterval writes a number and its interval, rounded as the page's cards are.
func WithInterval(value, lower, upper *float64, unit string) string {
	if value == nil {
		return "none"
	}
	round := func(v *float64) string { return notation.Rounded(*v, width(lower, upper)) }
	text := strings.TrimSpace(round(value) + " " + unit)
	if lower != nil && upper != nil {
		text += fmt.Sprintf(" (%s to %s)", round(lower), round(upper))
	}
	return text
}

// learning reports whether the target only waits for its first model.
func (t Target) learning() bool {
	return t.Model == "" && (t.Estimate == nil || t.Estimate.Learning)
}

// heard reports whether the input's sensor speaks, soundly or not.
func (in Input) heard() bool { return in.State != sensor.Missing.String() }
