package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/estimator"
)

// batch is what one commit writes.
type batch struct {
	readings, late []sensor.Reading
	frames         []sensor.Frame
	estimates      []sensor.Estimate
	forecasts      [][]sensor.Forecast
	outlooks       [][]sensor.Outlook
	labs           []change
	fits           []estimator.Fit
	alarms         []sensor.Alarm
	deadLetters    []DeadLetter
	states         map[StateName][]byte
	marks          map[mark]int64
	// rewound drops the readings that were stored before this batch.
	rewound bool
	// undone is the time to which a leap of the clock was undone, if one was.
	undone time.Time
}

func newBatch() *batch { return &batch{states: map[StateName][]byte{}, marks: map[mark]int64{}} }

func (b *batch) empty() bool {
	return !b.rewound && len(b.readings)+len(b.late)+len(b.frames)+len(b.estimates)+len(b.outlooks)+len(b.labs)+len(b.fits)+
		len(b.alarms)+len(b.deadLetters)+len(b.states)+len(b.marks) == 0
}

// absorb adds a later batch, and lets go of the readings whose frames have closed.
func (b *batch) absorb(later *batch) {
	if later.rewound {
		b.rewound, b.readings = true, nil
	}
	b.undone = cmp.Or(later.undone, b.undone)
	b.readings, b.late = append(b.readings, later.readings...), append(b.late, later.late...)
	b.frames, b.estimates = append(b.frames, later.frames...), append(b.estimates, later.estimates...)
	b.labs, b.fits = append(b.labs, later.labs...), append(b.fits, later.fits...)
	b.forecasts, b.outlooks = append(b.forecasts, later.forecasts...), append(b.outlooks, later.outlooks...)
	b.alarms, b.deadLetters = append(b.alarms, later.alarms...), append(b.deadLetters, later.deadLetters...)
	maps.Copy(b.states, later.states)
	maps.Copy(b.marks, later.marks)
	if closed, ok := b.marks[markLive]; ok {
		b.readings = slices.DeleteFunc(b.readings, func(r sensor.Reading) bool { return nanos(r.Time) <= closed })
	}
}

// shed drops the oldest frames, with their estimates, to keep at most limit,
// and returns how many went. What belongs to unacknowledged messages is
// bounded by the broker's window; the rest is trimmed in proportion.
func (b *batch) shed(limit int) (dropped int) {
	if dropped = len(b.frames) - limit; dropped > 0 {
		last := b.frames[dropped-1].Time
		b.frames = slices.Delete(b.frames, 0, dropped)
		b.estimates = slices.DeleteFunc(b.estimates, func(e sensor.Estimate) bool { return !e.Time.After(last) })
		b.outlooks = slices.DeleteFunc(b.outlooks, outlookCodec.upTo(last))
	}
	const mostLate, mostFits, mostForecasts = 500_000, 2 * keptModels, 10_000
	// Old forecasts are worth least and take most room, so they do not count against the frames.
	b.forecasts = slices.Delete(b.forecasts, 0, max(0, len(b.forecasts)-mostForecasts))
	b.late = b.late[:min(len(b.late), mostLate)]
	b.fits = slices.Delete(b.fits, 0, max(0, len(b.fits)-mostFits))
	return max(dropped, 0)
}

func (b *batch) write(s *Store, tx *sql.Tx, fillings []filling) error {
	ahead, err := single[int64](tx, `SELECT value FROM marks WHERE name = ?`, string(markAhead))
	if err != nil {
		return err
	}
	ahead = max(ahead, b.marks[markAhead])
	for _, part := range []func() error{
		func() error { return s.Readings.write(tx, b) },
		func() error { return s.Frames.writeFrames(tx, b.frames, ahead) },
		func() error { return s.Frames.repair(tx, b.late, fillings) },
		func() error { return putEstimates(tx, b.estimates, ahead) },
		func() error { return forecastCodec.put(tx, b.forecasts, ahead) },
		func() error { return outlookCodec.put(tx, b.outlooks, ahead) },
		func() error { return writeChanges(tx, b.labs) },
		func() error { return recallLabs(tx, b.undone) },
		func() error { return putAlarms(tx, b.alarms) },
		func() error { return putDeadLetters(tx, b.deadLetters) },
	} {
		if err := part(); err != nil {
			return err
		}
	}
	for _, fit := range b.fits {
		if err := putFit(tx, fit); err != nil {
			return err
		}
	}
	for name, data := range b.states {
		if err := putState(tx, name, data); err != nil {
			return err
		}
	}
	for m, value := range b.marks {
		if err := setMark(tx, m, value); err != nil {
			return err
		}
	}
	return nil
}

// recallLabs makes the labs count, in their order, that came while the clock was ahead.
func recallLabs(tx *sql.Tx, now time.Time) error {
	if now.IsZero() {
		return nil
	}
	_, err := tx.Exec(`UPDATE labs SET reported_at = ?1 + seq WHERE reported_at > ?1 AND sampled_at <= ?1`, nanos(now))
	return err
}

func writeChanges(tx *sql.Tx, changes []change) error {
	for _, c := range changes {
		if _, err := c.write(tx); err != nil {
			return err
		}
	}
	return nil
}
