package daemon

import (
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/payload"
	"softsensor/sensor/store"
)

// intake is what the engine remembers about arriving messages.
type intake struct {
	inputs []heard
	// backlog is set while messages come that have waited at the broker, and
	// live is when one last came that had not.
	backlog bool
	live    time.Time
	undated undated
	// malformed is the latest refusal of a message, at malformedAt.
	malformed   error
	malformedAt time.Time

	complaints *rate.Limiter
	unlogged   int
}

// heard is the latest news of one input.
type heard struct {
	// at is the time of its last reading that was taken.
	at time.Time
	// skew is how far a refused reading since then was stamped ahead or, if negative, behind.
	skew time.Duration
}

func newIntake(plant sensor.Settings) intake {
	return intake{inputs: make([]heard, len(plant.Inputs)), undated: undated{queued: map[int]sensor.Reading{}}, complaints: rate.NewLimiter(rate.Every(time.Minute), 10)}
}

// complain logs at a limited rate, so that a chattering gateway cannot flood the journal.
func (in *intake) complain(log *slog.Logger, message string, attributes ...any) {
	if !in.complaints.Allow() {
		in.unlogged++
		return
	}
	if in.unlogged > 0 {
		attributes = append(attributes, "not_logged", in.unlogged)
	}
	in.unlogged = 0
	log.Warn(message, attributes...)
}

// note explains why the input's readings are refused, or is empty.
func (h heard) note() string {
	if h.skew == 0 {
		return ""
	}
	side := "ahead of"
	if h.skew < 0 {
		side = "behind"
	}
	return fmt.Sprintf("its readings are stamped %s %s this machine's clock: set the gateway's clock and time zone", roughly(h.skew.Abs()), side)
}

// roughly spells a duration in its largest unit.
func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Second, "seconds"
	switch {
	case d >= 2*365*day:
		unit, name = 365*day, "years"
	case d >= 2*day:
		unit, name = day, "days"
	case d >= 2*time.Hour:
		unit, name = time.Hour, "hours"
	case d >= 2*time.Minute:
		unit, name = time.Minute, "minutes"
	}
	return fmt.Sprintf("%.0f %s", d.Seconds()/unit.Seconds(), name)
}

// take handles one message.
func (e *engine) take(m payload.Message, tapped bool) {
	e.counters.Messages++
	m.Arrived = e.arrival()
	if !e.intake.backlog && e.time.doubt == "" {
		e.intake.live = m.Arrived
	}
	// Unacknowledged, a message that caused a panic would come back after every restart.
	var decoded payload.Decoded
	err := guarded(func() (err error) {
		decoded, err = e.decoder.Decode(m)
		return err
	})
	if err != nil {
		e.refuse(err)
	}
	for _, note := range decoded.Notes {
		e.Log.Debug(note, "topic", m.Topic)
	}
	if decoded.NamesChanged {
		e.journal.SetState(store.Aliases, e.decoder.Names())
	}
	for _, command := range decoded.Commands {
		e.broker.Send(command)
	}
	for _, lab := range decoded.Labs {
		if !tapped { // it also waits in the session, and one copy is enough
			e.takeLab(lab, m)
		}
	}
	for _, reading := range decoded.Readings {
		e.takeReading(reading, m)
	}
	if e.settings.DataClock {
		e.advance(e.time.data)
	}
}

func (e *engine) refuse(cause error) {
	e.counters.Malformed++
	e.intake.malformed, e.intake.malformedAt = cause, time.Now()
	e.intake.complain(e.Log, "a message was refused", "error", cause)
}

func (e *engine) takeLab(l sensor.Lab, m payload.Message) {
	dating, repeated := store.Stated, m.Repeats(e.labs.All(), l)
	if m.Dates(l) {
		if dating = store.Typed; m.Redelivered || m.Retained {
			dating = store.Assumed
		}
		if l.SampledAt.Equal(m.Arrived) {
			if l.SampledAt = e.readingTime(m.Arrived); l.SampledAt.IsZero() {
				e.refuse(fmt.Errorf("topic %q: the lab %v has no sampled_at and the clock is in doubt: send it again with its sample time", m.Topic, l.Value))
				return
			}
		}
		l.ReportedAt = e.reportTime(l, m.Arrived)
	}
	if !repeated {
		if l, news := e.labs.Admit(l, dating); news {
			e.journal.AddLab(l)
			e.learn(l)
			return
		}
	}
	e.counters.Duplicates++
}

func (e *engine) learn(l sensor.Lab) {
	e.counters.Labs++
	e.alarms.AddLab(l)
	for _, t := range e.targets {
		t.estimator.AddLab(l)
		t.results = nil
	}
	if !e.settings.DataClock {
		e.askForFits()
	}
}

func (e *engine) takeReading(r sensor.Reading, m payload.Message) {
	if offset := r.Time.Sub(m.Arrived); offset >= 0 && offset < time.Millisecond { // it has no time of its own
		var known bool
		if r, known = e.takeUndated(r, m.Arrived); !known {
			return
		}
	}
	fate := e.align(r, m.Arrived)
	if fate == align.Overflow && e.makeRoom() {
		fate = e.align(r, m.Arrived)
	}
	input := &e.intake.inputs[r.Input]
	live := !e.settings.DataClock && e.time.doubt == "" && !e.intake.backlog && !m.Retained && !m.Redelivered
	// In a replay a second delivery was taken the first time, and its frame must stay the backtest's.
	e.file(r, fate, !m.Retained && (!e.settings.DataClock || !m.Redelivered))
	switch fate {
	case align.Late:
		if live {
			input.skew = r.Time.Sub(m.Arrived)
		}
	case align.Early:
		input.skew = r.Time.Sub(m.Arrived)
		e.refuse(fmt.Errorf("topic %q: input %s: %s", m.Topic, e.plant.Inputs[r.Input].Name, input.note()))
	case align.Overflow:
		e.refuse(fmt.Errorf("topic %q: input %s sends more readings in a step than can be held: send fewer, or shorten step", m.Topic, e.plant.Inputs[r.Input].Name))
	case align.Invalid:
		e.refuse(fmt.Errorf("topic %q: input %s: the value %g at %s is no measurement: check the gateway", m.Topic, e.plant.Inputs[r.Input].Name, r.Value, r.Time.UTC().Format(time.RFC3339)))
	}
}

func (e *engine) align(r sensor.Reading, arrived time.Time) align.Fate {
	// A replay may run into the future, but one leap there would make all that follows late.
	if e.settings.DataClock && (e.time.data.IsZero() || r.Time.Sub(e.time.data) <= longestLeap) {
		return e.aligner.Add(r)
	}
	return e.aligner.Receive(r, arrived)
}

// file counts a reading and stores it. A late one is stored if it may repair the
// history, and is not so old that its gateway's clock must be wrong.
func (e *engine) file(r sensor.Reading, fate align.Fate, repairs bool) {
	switch fate {
	case align.Taken:
		e.counters.Readings++
		e.journal.AddReading(r)
		e.noteTaken(r)
	case align.Duplicate:
		e.counters.Duplicates++
	case align.Late:
		e.counters.Late++
		if repairs && e.now().Sub(r.Time) <= longestLeap {
			e.journal.AddLate(r)
		}
	}
}

func (e *engine) noteTaken(r sensor.Reading) {
	if r.Time.After(e.time.data) {
		e.time.data, e.time.dataMoved = r.Time, time.Now()
	}
	if input := &e.intake.inputs[r.Input]; r.Kind == sensor.Measured {
		*input = heard{at: later(input.at, r.Time)}
	}
}

// advance queues the frames that have closed by now.
func (e *engine) advance(now time.Time) {
	e.releaseUndated()
	e.aligner.Advance(now, func(f sensor.Frame) { e.ready = append(e.ready, f.Clone()) })
}
