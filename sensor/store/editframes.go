package store

import (
	"database/sql"
	"math"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/lab"
)

// FrameSource visits frames in time order, and returns the Aligner that made them, from which a daemon can carry on.
type FrameSource func(visit func(sensor.Frame)) *align.Aligner

// FramePlan is what an import does to the frames.
type FramePlan struct {
	// Filled counts the stored frames that only gain values, and Replaced those in which a measured value gives way to another.
	New, Filled, Replaced, Unchanged int
	// Examples are the first of the values that are replaced.
	Examples []Replacement
	// Unlike lists the inputs whose values, as a batch, are unlike their history.
	Unlike []lab.Unlike
}

// Replacement is one value of one frame that gives way to another.
type Replacement struct {
	Time     time.Time
	Input    string
	Old, New float64
}

// Changes reports whether any frame is new or changed.
func (p FramePlan) Changes() bool { return p.New+p.Filled+p.Replaced > 0 }

// NeedsReplace reports whether the plan looks like a slip, which a person must first confirm.
func (p FramePlan) NeedsReplace() bool { return p.Replaced > lab.Few || len(p.Unlike) > 0 }

const (
	mostExamples = 10
	// rounding is the share by which a value may change without counting as replaced.
	rounding = 1e-4
)

// replaces reports whether a frame would replace a measured value of a wide one, and notes examples.
func (p *FramePlan) replaces(d *database, wide, f sensor.Frame) (replaces bool) {
	for i, column := range d.columns {
		if column >= len(wide.Values) || wide.States[column] != sensor.Fresh || f.States[i] != sensor.Fresh {
			continue
		}
		if old := wide.Values[column]; math.Abs(f.Values[i]-old) > rounding*math.Abs(old) {
			if replaces = true; len(p.Examples) < mostExamples {
				p.Examples = append(p.Examples, Replacement{f.Time, d.plant.Inputs[i].Name, old, f.Values[i]})
			}
		}
	}
	return replaces
}

// MergeFrames merges history into the store. A measured value replaces the
// stored one; where the source has none, the stored one stays.
func (e *Edit) MergeFrames(source FrameSource) (plan FramePlan, err error) {
	usual, err := e.usualValues()
	if err != nil {
		return plan, err
	}
	w, batch := frameWriter{store: e.database, tx: e.tx, overwrite: true}, newValueSample(len(e.columns))
	aligner := source(func(f sensor.Frame) {
		if batch.add(f); err == nil && batch.frames%runFrames == 0 {
			err = e.ctx.Err()
		}
		if err == nil {
			err = w.add(f)
		}
	})
	if err == nil {
		err = w.flush()
	}
	if plan = w.plan; err != nil || !plan.Changes() {
		return plan, err
	}
	for i, in := range e.plant.Inputs {
		if u, unlike := lab.Compare(in.Name, batch.values[i], usual.values[i]); unlike {
			plan.Unlike = append(plan.Unlike, u)
		}
	}
	if err := noteFrameChange(e.tx, w.changed.From, w.changed.To, true); err != nil {
		return plan, err
	}
	return plan, offerAligner(e.tx, aligner)
}

// valueSample keeps each input's sound values from frames that are spread evenly over those it is given.
type valueSample struct {
	values        [][]float64
	frames, every int
}

const sampledFrames = 256

func newValueSample(inputs int) *valueSample {
	return &valueSample{values: make([][]float64, inputs), every: 1}
}

func (s *valueSample) add(f sensor.Frame) {
	if s.frames++; s.frames > s.every*2*sampledFrames {
		s.every *= 2
		for i, values := range s.values {
			for at := range len(values) / 2 {
				values[at] = values[2*at]
			}
			s.values[i] = values[:len(values)/2]
		}
	}
	for i := 0; s.frames%s.every == 0 && i < len(s.values); i++ {
		if f.States[i].Sound() {
			s.values[i] = append(s.values[i], f.Values[i])
		}
	}
}

// leastUsual is how long a history must be to say what is usual.
const leastUsual = 7 * 24 * time.Hour

func (e *Edit) usualValues() (*valueSample, error) {
	usual := newValueSample(len(e.columns))
	var first, last time.Time
	err := e.tx.QueryRow(`SELECT (SELECT min(time) FROM frames), (SELECT max(time) FROM frames)`).Scan(instant{&first}, instant{&last})
	if err != nil || last.Sub(first) < leastUsual {
		return usual, err
	}
	var wide, f sensor.Frame
	return usual, each(e.tx, func(rows *sql.Rows) error {
		data, err := scanOne[[]byte](rows)
		if _, ok := decodeFrame(data, &wide); ok {
			e.columns.narrow(wide, &f)
			usual.add(f)
		}
		return err
	}, `WITH RECURSIVE probes (at) AS (SELECT ?1 UNION ALL SELECT at + ?3 FROM probes WHERE at + ?3 <= ?2)
		SELECT data FROM frames WHERE time IN (SELECT (SELECT min(time) FROM frames WHERE time >= at) FROM probes)`,
		nanos(first), nanos(last), int64(last.Sub(first)/sampledFrames))
}

// offerAligner keeps the Aligner of the newest history for a daemon's first start.
func offerAligner(tx *sql.Tx, a *align.Aligner) error {
	marks, err := readMarks(tx)
	if _, live := marks[markLive]; err != nil || live || a == nil {
		return err
	}
	last, err := single[int64](tx, `SELECT max(time) FROM frames`)
	if err != nil || last > nanos(a.Closed()) {
		return err
	}
	state, err := a.MarshalBinary()
	if err != nil {
		return err
	}
	return putState(tx, AlignerState, state)
}

// Erase makes an input missing in every frame that overlaps a period, and returns how many had a value.
func (e *Edit) Erase(input int, period sensor.Period) (erased int, err error) {
	column := e.columns[input]
	erased, err = rewriteFrames(e.tx, span{nanos(period.From), nanos(period.To)}, func(wide *sensor.Frame) bool {
		if column < 0 || column >= len(wide.Values) || math.IsNaN(wide.Values[column]) {
			return false
		}
		wide.Values[column], wide.States[column] = math.NaN(), sensor.Missing
		return true
	})
	return erased, err
}

// rewriteFrames lets a function change each stored frame that overlaps a span, whatever its step, and returns how many it did.
func rewriteFrames(tx *sql.Tx, times span, change func(wide *sensor.Frame) bool) (changed int, err error) {
	type row struct {
		time int64
		data []byte
	}
	var wide sensor.Frame
	first := timeAt(times.after)
	for done := false; !done; {
		page, err := collect(tx, func(rows *sql.Rows) (r row, err error) {
			err = rows.Scan(&r.time, &r.data)
			return r, err
		}, `SELECT time, data FROM frames WHERE time > ? ORDER BY time LIMIT ?`, times.after, pageRows)
		if err != nil {
			return 0, err
		}
		done = len(page) < pageRows
		var dirty []row
		for _, r := range page {
			step, ok := decodeFrame(r.data, &wide)
			if times.after = r.time; r.time-int64(step) >= times.until {
				done = true
			} else if ok && change(&wide) {
				dirty = append(dirty, row{r.time, encodeFrame(step, wide)})
			}
		}
		if err := execEach(tx, putFrame, dirty, func(r row) []any { return []any{r.time, r.data} }); err != nil {
			return 0, err
		}
		changed += len(dirty)
	}
	if changed == 0 {
		return 0, nil
	}
	return changed, noteFrameChange(tx, first, timeAt(times.after), true)
}
