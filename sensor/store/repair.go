package store

import (
	"database/sql"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
)

// filling is what late readings have made of one input in one frame. A stored
// frame does not know its readings, so this lets the next ones join their mean.
type filling struct {
	frame, newest time.Time
	sum, count    float64
}

// repair folds late readings into their frames, and makes any frame that was
// never stored. It leaves alone those of another step. Fillings is by input.
func (s Frames) repair(tx *sql.Tx, late []sensor.Reading, fillings []filling) error {
	late = slices.Clone(late)
	slices.SortStableFunc(late, func(a, b sensor.Reading) int { return a.Time.Compare(b.Time) })
	var repaired []sensor.Frame
	var f sensor.Frame
	// standing has the late values that the following frames carry, in place of the one before.
	standing := map[int]float64{}
	for step := s.plant.Step; len(late) > 0 || len(standing) > 0; {
		wide := sensor.Frame{Time: f.Time.Add(step)}
		if len(standing) == 0 {
			wide.Time = s.plant.FrameEnd(late[0].Time)
		}
		foreign, err := wideFrames(tx, step, nanos(wide.Time)-int64(step), nanos(wide.Time), func(stored sensor.Frame) { copyFrame(&wide, stored) })
		if err != nil {
			return err
		}
		s.columns.narrow(wide, &f)
		for input, value := range standing {
			if f.States[input] == sensor.Carried && !foreign {
				f.Values[input] = value
			} else {
				delete(standing, input)
			}
		}
		for ; len(late) > 0 && !late[0].Time.After(wide.Time); late = late[1:] {
			if r := late[0]; fillings[r.Input].add(s.plant, f, r) || r.Standing {
				standing[r.Input] = r.Value
			}
		}
		if !foreign && s.columns.merge(s.plant.Inputs, &wide, f, true) {
			repaired = append(repaired, wide)
		}
	}
	if len(repaired) == 0 {
		return nil
	}
	if err := noteFrameChange(tx, repaired[0].Time, repaired[len(repaired)-1].Time, false); err != nil {
		return err
	}
	return putFrames(tx, s.plant.Step, repaired)
}

// add repairs the frame with a reading. One no newer than the last may be a repeat, and is left out of the mean.
func (l *filling) add(plant sensor.Settings, f sensor.Frame, r sensor.Reading) (repaired bool) {
	state := f.States[r.Input]
	joins := l.frame.Equal(f.Time) && r.Time.After(l.newest) && !plant.Inputs[r.Input].ByException
	if joins {
		f.States[r.Input] = sensor.Missing
	}
	switch {
	case !align.Repair(plant, f, r):
		f.States[r.Input] = state
		return false
	case joins:
		l.newest, l.sum, l.count = r.Time, l.sum+r.Value, l.count+1
		f.Values[r.Input] = l.sum / l.count
	default:
		*l = filling{f.Time, r.Time, r.Value, 1}
	}
	return true
}
