package payload

import (
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
)

// decoding gathers what the readers find in one message.
type decoding struct {
	Decoded
	message Message
	// serial counts the messages.
	serial     uint64
	firstFault error
	faults     int

	names     *names
	dataClock bool
}

func (d *decoding) begin(m Message) {
	d.Decoded = Decoded{Readings: d.Readings[:0]}
	d.message, d.firstFault, d.faults = m, nil, 0
	d.serial++
}

func (d *decoding) fail(err error) {
	if d.faults++; d.firstFault == nil {
		d.firstFault = err
	}
}

func (d *decoding) failInput(in *input, err error) { d.fail(fmt.Errorf("input %s: %w", in.name, err)) }

func (d *decoding) err() error {
	switch d.faults {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("topic %.200q: %w", d.message.Topic, d.firstFault)
	}
	return fmt.Errorf("topic %.200q, first of %d faults: %w", d.message.Topic, d.faults, d.firstFault)
}

// maxNotes bounds the notes on one message.
const maxNotes = 8

func (d *decoding) note(text string) {
	if len(d.Notes) < maxNotes && !slices.Contains(d.Notes, text) {
		d.Notes = append(d.Notes, text)
	}
}

const retainedNote = "a retained message with no time of its own is ignored, as its age is unknown"

// measure adds the reading of a number as it was sent.
func (d *decoding) measure(in *input, at time.Time, sent float64, unit string) {
	value, kind, err := in.measure(sent, unit)
	if err != nil {
		d.failInput(in, err)
	}
	d.emit(in, at, value, kind)
}

// emit adds a reading. One with no time takes the arrival's.
func (d *decoding) emit(in *input, at time.Time, value float64, kind sensor.ReadingKind) {
	if in.serial != d.serial {
		in.serial, in.untimed = d.serial, 0
	}
	in.foundOn = d.message.Topic
	undated := at.IsZero()
	if undated {
		if d.message.Retained {
			d.note(retainedNote)
			return
		}
		// A nanosecond apart, or all but the first would pass for duplicates.
		at = d.message.Arrived.Add(in.untimed)
		in.untimed++
	}
	in.reportedAt = at
	d.Readings = append(d.Readings, sensor.Reading{Input: in.index, Time: at.UTC(), Undated: undated, Value: value, Kind: kind})
}

// keepAlive tells that the source of a by-exception input spoke without mentioning
// it. A few such readings a frame say as much as one for each message.
func (d *decoding) keepAlive(in *input, at time.Time) {
	undated := at.IsZero()
	if !in.byException || in.serial == d.serial || d.message.Retained || undated && d.dataClock {
		return
	}
	if undated {
		at = d.message.Arrived
	}
	if at.Sub(in.reportedAt).Abs() >= in.aliveEvery {
		in.reportedAt = at
		d.Readings = append(d.Readings, sensor.Reading{Input: in.index, Time: at.UTC(), Undated: undated, Kind: sensor.SourceAlive})
	}
}
