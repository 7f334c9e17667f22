package permit

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Judgement is how one limit's exceedances would have been warned of.
type Judgement struct {
	// Limit spells it out, and Each says what an occasion is: a sample, a day, a month.
	Limit, Each string
	Occasions   []Occasion
	// Trials holds the alarm at several thresholds, the configured one first.
	Trials []Trial
	// LastLab is the record of the rule "the last lab was over".
	LastLab Record
}

// Trial is the record of the alarm when it is raised at that chance.
type Trial struct {
	Chance float64
	Record
}

// Exceedances returns the occasions on which the limit was broken.
func (j Judgement) Exceedances() []Occasion {
	return slices.DeleteFunc(slices.Clone(j.Occasions), func(o Occasion) bool { return !o.Broken })
}

// Verdict says in a sentence or two whether the alarm did better than the last lab, and on how little that rests.
func (j Judgement) Verdict(zone *time.Location) string {
	ours, theirs, broken := j.Trials[0].Record, j.LastLab, j.Exceedances()
	if len(j.Occasions) == 0 {
		return fmt.Sprintf("The history has no whole %s to judge by.", j.Each)
	}
	if len(broken) == 0 {
		return fmt.Sprintf("No %s broke this limit, so the history cannot show whether one would be warned of.", j.Each)
	}
	var verdict string
	switch caught, needless := ours.Caught-theirs.Caught, ours.False-theirs.False; {
	case caught == 0 && (needless == 0 || needless < 0 && ours.Caught == 0):
		verdict = "did no better than watching the last lab"
	case caught >= 0 && needless <= 0:
		verdict = "did better than watching the last lab"
	case caught > 0:
		verdict = "caught more than watching the last lab, with more false alarms"
	case caught == 0:
		verdict = "caught no more than watching the last lab, with more false alarms"
	default:
		verdict = "caught fewer than watching the last lab, so do not rely on it alone"
	}
	verdict = fmt.Sprintf("The alarm %s. Caught: %d of %d, against %d. False alarms: %d, against %d.",
		verdict, ours.Caught, len(broken), theirs.Caught, ours.False, theirs.False)
	// Exceedances that lie within a twentieth of the history, or follow each other, are one upset.
	first, last := broken[0], broken[len(broken)-1]
	whole := j.Occasions[len(j.Occasions)-1].To.Sub(j.Occasions[0].From)
	if inRow := slices.Index(j.Occasions, last)-slices.Index(j.Occasions, first) < len(broken); inRow || last.To.Sub(first.From) < whole/20 {
		verdict += fmt.Sprintf(" This rests on one period only, which began on %s.", first.From.In(cmp.Or(zone, time.UTC)).Format("2 Jan 2006"))
	}
	return verdict
}
