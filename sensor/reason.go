package sensor

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Cause is the kind of a Reason. Each comment names the fields that go with it.
type Cause string

// Why there is no estimate.
const (
	NeedsLabs     Cause = "needs_labs"     // Count more are needed; Unused have no sensor data
	FirstFit      Cause = "first_fit"      // the first model is being fitted
	FitNotUsed    Cause = "fit_not_used"   // Detail
	ModelUnusable Cause = "model_unusable" // Detail
	TooFewInputs  Cause = "too_few_inputs" // the failed inputs follow as reasons of their own
	NoNumber      Cause = "no_number"
	Crashed       Cause = "crashed"        // Detail
	ClockInDoubt  Cause = "clock_in_doubt" // Detail
)

// Why an estimate is uncertain.
const (
	InMaintenance    Cause = "maintenance"       // until Time
	StoppedLow       Cause = "stopped_low"       // Input is not above Value
	StoppedHigh      Cause = "stopped_high"      // Input is not below Value
	InputFailed      Cause = "input_failed"      // Input, State
	InputImputed     Cause = "input_imputed"     // Input, State
	InputSkewed      Cause = "input_skewed"      // Input, Detail
	InputHigh        Cause = "input_high"        // Input
	InputLow         Cause = "input_low"         // Input
	InputUnusual     Cause = "input_unusual"     // Input
	LevelUnsupported Cause = "level_unsupported" // Input
	PastUnsupported  Cause = "past_unsupported"  // Input
	LabInReview      Cause = "lab_held"          // the newest result, of Value
	LabMissed        Cause = "lab_missed"        // a recent result, of Value
	ScoreLosing      Cause = "losing"            // over Count labs
	HistoryGap       Cause = "history_gap"
	LabsOverdue      Cause = "labs_overdue" // none since Time
	Learning         Cause = "learning"     // from Count labs
)

// Recorded is a reason read back from a record, which keeps only its words, as Detail.
const Recorded Cause = "recorded"

// Reason is one piece of evidence against an estimate. Its Cause says which other fields count.
type Reason struct {
	Cause         Cause
	Input         string
	State         InputState
	Count, Unused int
	Value         float64
	Time          time.Time
	// Detail is shown as it is, and never parsed.
	Detail string
}

// gist words the reason without the counts and dates that tell its occurrences apart.
func (r Reason) gist() string {
	switch r.Cause {
	case NeedsLabs, FirstFit, FitNotUsed:
		return "no model yet"
	case ModelUnusable:
		return "the model cannot be used: " + r.Detail
	case TooFewInputs:
		return "too few inputs"
	case NoNumber:
		return "the model gave no number"
	case Crashed:
		return "estimating failed: " + r.Detail
	case InMaintenance:
		return "maintenance"
	case StoppedLow:
		return fmt.Sprintf("the plant is not running: %s is not above %g", r.Input, r.Value)
	case StoppedHigh:
		return fmt.Sprintf("the plant is not running: %s is not below %g", r.Input, r.Value)
	case InputFailed:
		return r.Input + ": " + r.State.String()
	case InputImputed:
		return r.Input + ": " + r.State.String() + " (rebuilt from the other inputs)"
	case InputSkewed:
		return r.Input + ": " + r.Detail
	case InputHigh:
		return r.Input + " is higher than the model has seen"
	case InputLow:
		return r.Input + " is lower than the model has seen"
	case InputUnusual:
		return r.Input + " is unusual in combination with the other inputs"
	case LevelUnsupported:
		return r.Input + " is at a level that too few labs support"
	case PastUnsupported:
		return r.Input + " has lately been at a level that too few labs support"
	case LabInReview:
		return "the newest lab result is held for review"
	case LabMissed:
		return "a recent lab result lay far outside its estimate's interval"
	case ScoreLosing:
		return "the estimates are losing to the last lab"
	case HistoryGap:
		return "the recent history has a gap"
	case LabsOverdue:
		return "no usable lab result"
	case Learning:
		return "still learning"
	}
	return r.Detail
}

func (r Reason) String() string {
	text := r.gist()
	switch r.Cause {
	case NeedsLabs:
		if text += fmt.Sprintf(": needs %d more lab result", r.Count); r.Count != 1 {
			text += "s"
		}
		if r.Unused > 0 {
			text += fmt.Sprintf(" (%d cannot be used: at their sample time the plant was not running or no input had data)", r.Unused)
		}
	case FirstFit:
		text += ": the first one is being fitted"
	case FitNotUsed:
		text += ": the last fit was not used (" + r.Detail + ")"
	case InMaintenance:
		text += " until " + r.Time.UTC().Format(time.RFC3339)
	case LabsOverdue:
		text += " since " + r.Time.UTC().Format(time.DateOnly)
	case LabInReview:
		text += fmt.Sprintf(": %g is far from the others, and may be real", r.Value)
	case LabMissed:
		text += fmt.Sprintf(": %g", r.Value)
	case ScoreLosing:
		text += fmt.Sprintf(", over %d labs", r.Count)
	case Learning:
		text += fmt.Sprintf(", from only %d labs", r.Count)
	}
	return text
}

func (r Reason) failedInput() bool { return r.Cause == InputFailed || r.Cause == InputImputed }

// Reasons is all the evidence against an estimate, the weightiest first.
type Reasons []Reason

// RecordedReasons returns the reasons of an estimate whose record holds these words.
func RecordedReasons(words string) Reasons {
	if words == "" {
		return nil
	}
	return Reasons{{Cause: Recorded, Detail: words}}
}

// Has reports whether any reason has one of the causes.
func (rs Reasons) Has(causes ...Cause) bool {
	return slices.ContainsFunc(rs, func(r Reason) bool { return slices.Contains(causes, r.Cause) })
}

// namedInputs is how many of a run of failed inputs are listed.
const namedInputs = 5

// String words the reasons, as every output shows them.
func (rs Reasons) String() string {
	var text strings.Builder
	var run int
	for i := 0; i < len(rs); i += run {
		for run = 1; i+run < len(rs) && rs[i].failedInput() && rs[i+run].failedInput(); {
			run++
		}
		if i > 0 && rs[i-1].Cause == TooFewInputs {
			text.WriteString(": ")
		} else if i > 0 {
			text.WriteString("; ")
		}
		text.WriteString(rs[i].String())
		for k := 1; k < run; k++ {
			if k == namedInputs && run > namedInputs+1 {
				fmt.Fprintf(&text, ", and %d more", run-k)
				break
			}
			text.WriteString(", " + rs[i+k].String())
		}
	}
	return text.String()
}

// CommonestReason words the reason that most of the estimates give, or several if they tie, and counts those estimates.
func CommonestReason(estimates []Estimate) (words string, n int) {
	counts := map[string]int{}
	for _, e := range estimates {
		for _, r := range e.Reasons {
			gist := r.gist()
			counts[gist]++
			if n = max(n, counts[gist]); r.Cause == TooFewInputs {
				break
			}
		}
	}
	maps.DeleteFunc(counts, func(_ string, count int) bool { return count < n })
	return strings.Join(slices.Sorted(maps.Keys(counts)), ", "), n
}
