package payload

import (
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// addLab dates an offer for Decoded.Labs.
func (d *decoding) addLab(o lab.Offer) {
	if o.Bare {
		o.SampledAt = d.message.Arrived.UTC()
	}
	if o.ReportedAt.IsZero() {
		o.ReportedAt = d.message.reportedAt(o.Lab)
	}
	if o.Then != sensor.Report {
		o.Action = o.Then
	}
	if o.Validate() == nil {
		d.Labs = append(d.Labs, o.Lab)
	}
}

// reportedAt is the default report time. A lab from the future is kept rather
// than refused, as it may be this machine's clock that is wrong.
func (m Message) reportedAt(lab sensor.Lab) time.Time {
	if lab.SampledAt.After(m.Arrived) {
		return lab.SampledAt
	}
	return m.Arrived.UTC()
}

// Dates reports whether lab, decoded from the message, has the default report
// time. A second copy of it then differs in that time alone.
func (m Message) Dates(lab sensor.Lab) bool { return lab.ReportedAt.Equal(m.reportedAt(lab)) }

// redeliveryWindow is how long after a bare lab its redelivery is recognised.
const redeliveryWindow = time.Hour

// Repeats reports whether lab, a bare value decoded from the message, is one of
// the known labs delivered again. Each copy is stamped with its own arrival, so
// only the value and the broker's flag can tell.
func (m Message) Repeats(known []sensor.Lab, lab sensor.Lab) bool {
	return m.Redelivered && lab.SampledAt.Equal(m.Arrived) && slices.ContainsFunc(known, func(old sensor.Lab) bool {
		return old.Target == lab.Target && old.Value == lab.Value && old.Bound == lab.Bound && old.Action == lab.Action &&
			old.ReportedAt.Equal(old.SampledAt) && m.Arrived.Sub(old.SampledAt).Abs() < redeliveryWindow
	})
}
