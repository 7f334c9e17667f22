package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/replay"
)

// maxListed bounds the held labs that the report names for one target.
const maxListed = 10

// findings says in sentences what a manager would ask about one target.
func findings(plant sensor.Settings, t replay.Target) []string {
	found := []string{qualityShares(plant, t.Estimates)}
	if t.Score.Labs > 0 && !math.IsNaN(t.Score.Coverage) {
		found = append(found, fmt.Sprintf("%s of the labs fell inside their interval; the aim is %s.", percent(t.Score.Coverage), percent(plant.Model.Coverage)))
	}
	if len(t.Fits) > 0 {
		outcomes := map[sensor.Outcome]int{}
		for _, fit := range t.Fits {
			outcomes[fit.Outcome]++
		}
		found = append(found, fmt.Sprintf("Models fitted: %d put to use, %d rejected, %d failed.", outcomes[sensor.Promoted], outcomes[sensor.Rejected], outcomes[sensor.Failed]))
	}
	return found
}

func qualityShares(plant sensor.Settings, estimates []sensor.Estimate) string {
	if len(estimates) == 0 {
		return "No estimate could be made: there are no readings."
	}
	first := slices.IndexFunc(estimates, func(e sensor.Estimate) bool { return e.Quality != sensor.Bad })
	if first < 0 {
		return fmt.Sprintf("No estimate could be made: %s.", estimates[len(estimates)-1].Reasons.String())
	}
	shares := map[sensor.Quality]float64{}
	for _, e := range estimates[first:] {
		shares[e.Quality]++
	}
	share := func(q sensor.Quality) string { return percent(shares[q] / float64(len(estimates)-first)) }
	return fmt.Sprintf("Estimates began on %s. From then on %s were good, %s uncertain and %s missing.",
		plantTime(plant, estimates[first].Time), share(sensor.Good), share(sensor.Uncertain), share(sensor.Bad))
}

// dataProblems adds what the replay found to what the files' reader did.
func dataProblems(r Backtest) []string {
	problems, b := slices.Clone(r.Problems), r.Result
	// An outage hits every input alike, and is worth one line.
	inputs := map[string][]string{}
	for i, input := range b.Settings.Inputs {
		if faults := inputFaults(b.Frames, i); faults != "" {
			inputs[faults] = append(inputs[faults], input.Name)
		}
	}
	for _, faults := range slices.Sorted(maps.Keys(inputs)) {
		problems = append(problems, fmt.Sprintf("No usable reading for part of the time (%s): %s.", faults, strings.Join(inputs[faults], ", ")))
	}
	for _, t := range b.Targets {
		held := slices.DeleteFunc(slices.Clone(t.Results), func(r sensor.Result) bool { return r.Status != sensor.LabHeld })
		for _, result := range held[:min(len(held), maxListed)] {
			problems = append(problems, fmt.Sprintf("The result %s %s%g sampled %s was left out: %s.", t.Name, result.Bound, result.Value, plantTime(b.Settings, result.SampledAt), result.Note))
		}
		if len(held) > maxListed {
			problems = append(problems, fmt.Sprintf("In all, %s results for %s were left out as likely typos.", count(len(held)), t.Name))
		}
	}
	return problems
}

// inputFaults gives the share of the frames for each of an input's faults, the commonest first.
func inputFaults(frames []sensor.Frame, input int) string {
	counts := map[sensor.InputState]int{}
	for _, f := range frames {
		if state := f.States[input]; !state.Sound() {
			counts[state]++
		}
	}
	var faults []string
	for _, state := range slices.SortedFunc(maps.Keys(counts), func(a, b sensor.InputState) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		faults = append(faults, fmt.Sprintf("%s %s", state, percent(float64(counts[state])/float64(len(frames)))))
	}
	return strings.Join(faults, ", ")
}
