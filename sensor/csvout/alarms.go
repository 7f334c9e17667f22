package csvout

import (
	"io"
	"strconv"

	"softsensor/sensor"
)

// AlarmWriter writes time,alarm,target,active,message.
type AlarmWriter struct{ csvWriter }

// NewAlarmWriter writes the header.
func NewAlarmWriter(w io.Writer) *AlarmWriter {
	return &AlarmWriter{newCSVWriter(w, "time", "alarm", "target", "active", "message")}
}

// Write adds the row of one change.
func (w *AlarmWriter) Write(a sensor.Alarm) {
	w.time(a.Since)
	w.text(string(a.Name))
	w.text(a.Target)
	w.text(strconv.FormatBool(a.Active))
	w.text(a.Message)
	w.endRow()
}
