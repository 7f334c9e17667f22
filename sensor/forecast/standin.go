package forecast

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"softsensor/model/ridge"
)

const (
	// standInMemory is how many labs the stand-in remembers.
	standInMemory = 500
	// recentGain smooths the labs, and the inputs at their sample times, to the levels that changes are measured from.
	recentGain = 0.3
)

// standIn estimates the present where history holds no estimate to learn from,
// as after an import. It is a ridge regression, from the labs known by then, of
// how a lab differs from the recent ones on how the inputs differ from theirs.
type standIn struct {
	regression *ridge.Regression
	// recent is the smoothed row of the labs' sample times.
	recent, row []float64
}

func newStandIn(penalties []float64) *standIn {
	penalties = slices.Clone(penalties)
	for i, p := range penalties {
		penalties[i] = min(p, changePenalty) / 10
	}
	penalties = append(penalties, slices.Repeat([]float64{calendarPenalty}, len(labGains))...)
	return &standIn{regression: ridge.New(penalties, 1, standInMemory), row: make([]float64, len(penalties))}
}

func (s *standIn) changes(row []float64, labs *labLevels) []float64 {
	floats.SubTo(s.row[:len(row)], row, s.recent)
	for i, level := range labs.levels {
		s.row[len(row)+i] = level - labs.recent()
	}
	return s.row
}

// estimate is NaN before the first lab.
func (s *standIn) estimate(row []float64, labs *labLevels) float64 {
	if s.recent == nil {
		return math.NaN()
	}
	var change [1]float64
	s.regression.Predict(s.changes(row, labs), change[:], nil)
	return labs.possible(labs.recent() + change[0])
}

// learn takes a lab that the levels do not hold yet.
func (s *standIn) learn(row []float64, lab float64, labs *labLevels) {
	if s.recent == nil {
		s.recent = slices.Clone(row)
		return
	}
	var (
		change [1]float64
		trials [ridge.Trials]float64
	)
	x := s.changes(row, labs)
	s.regression.Predict(x, change[:], trials[:])
	change[0] = lab - labs.recent()
	s.regression.Add(x, change[:], trials[:])
	floats.AddScaled(s.recent, max(recentGain, 1/(labs.count+1)), x[:len(row)])
}
