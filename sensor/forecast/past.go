package forecast

import (
	"slices"

	"softsensor/model/ridge"
)

// moment is what was known and said at one tick.
type moment struct {
	tick int64
	// estimate is NaN if there was none, and then nothing was said.
	estimate, lasting, usual float32
	said                     []said
}

// example is a row that waits for its outcomes, and then for labs.
type example struct {
	tick int64
	// row is in single precision, since weeks of them are most of a forecaster's memory.
	row    []float32
	trials []float64
}

// past keeps the recent ticks in two rings. Its slices are made as the rings fill.
type past struct {
	stride   int64
	moments  []moment
	examples []example
}

func newPast(g grid) past {
	n := g.wait + g.reach + 2*g.stride
	return past{g.stride, make([]moment, n), make([]example, n/g.stride+1)}
}

// moment returns nil for a tick that was not seen or is no longer kept.
func (p past) moment(tick int64) *moment {
	if tick > 0 {
		if m := &p.moments[tick%int64(len(p.moments))]; m.tick == tick {
			return m
		}
	}
	return nil
}

func (p past) newMoment(tick int64, horizons int) *moment {
	m := &p.moments[tick%int64(len(p.moments))]
	if m.tick = tick; m.said == nil {
		m.said = make([]said, horizons)
	}
	return m
}

// example returns the one at the tick or the last before it, or nil.
func (p past) example(tick int64) *example {
	if tick -= tick % p.stride; tick > 0 {
		if e := &p.examples[tick/p.stride%int64(len(p.examples))]; e.tick == tick {
			return e
		}
	}
	return nil
}

func (p past) newExample(tick int64, row []float64, horizons int) *example {
	e := &p.examples[tick/p.stride%int64(len(p.examples))]
	e.tick, e.row = tick, slices.Grow(e.row[:0], len(row))[:len(row)]
	for j, v := range row {
		e.row[j] = float32(v)
	}
	if e.trials == nil {
		e.trials = make([]float64, horizons*ridge.Trials)
	}
	return e
}
