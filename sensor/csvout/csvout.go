// Package csvout writes estimates, forecasts, outlooks, alarms, frames and labs as CSV.
package csvout

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// csvWriter builds each row in one buffer: encoding/csv would need a string for every number.
type csvWriter struct {
	out  *bufio.Writer
	line []byte
}

func newCSVWriter(w io.Writer, header ...string) csvWriter {
	c := csvWriter{out: bufio.NewWriterSize(w, 64<<10)}
	for _, name := range header {
		c.text(name)
	}
	c.endRow()
	return c
}

func (c *csvWriter) text(text string) {
	text = notation.GuardCell(text)
	// A spreadsheet in another locale splits at semicolons.
	if strings.ContainsAny(text, ",;\"\t\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	c.line = append(append(c.line, text...), ',')
}

// How many significant digits a number is written with.
const (
	// estimateDigits is well beyond what any estimate is good for.
	estimateDigits = 7
	// frameDigits keeps all that a sensor sends, and enough of a mean for an import to know it again.
	frameDigits = 10
	// labDigits is all that anyone typed.
	labDigits = 15
)

func (c *csvWriter) number(value float64) { c.rounded(value, estimateDigits) }

func (c *csvWriter) rounded(value float64, digits int) {
	switch size := math.Abs(value); {
	case size < math.Pow10(digits):
		c.line = strconv.AppendFloat(c.line, value, 'g', digits, 64)
	case size <= math.MaxFloat64:
		c.line = strconv.AppendFloat(c.line, value, 'f', 0, 64)
	}
	c.line = append(c.line, ',')
}

func (c *csvWriter) time(t time.Time) {
	if !t.IsZero() {
		c.line = t.UTC().AppendFormat(c.line, time.RFC3339Nano)
	}
	c.line = append(c.line, ',')
}

func (c *csvWriter) endRow() {
	c.line[len(c.line)-1] = '\n'
	_, _ = c.out.Write(c.line) // Flush returns the first error
	c.line = c.line[:0]
}

// Flush writes what is buffered and returns the first error of any write.
func (c *csvWriter) Flush() error { return c.out.Flush() }

// EstimateWriter writes time,target,value,lower,upper,quality,reason,model,exceedance.
type EstimateWriter struct{ csvWriter }

// NewEstimateWriter writes the header.
func NewEstimateWriter(w io.Writer) *EstimateWriter {
	return &EstimateWriter{newCSVWriter(w, "time", "target", "value", "lower", "upper", "quality", "reason", "model", "exceedance")}
}

// Write adds a row.
func (w *EstimateWriter) Write(e sensor.Estimate) {
	w.time(e.Time)
	w.text(e.Target)
	w.number(e.Value)
	w.number(e.Lower)
	w.number(e.Upper)
	w.text(string(e.Quality))
	w.text(e.Reasons.String())
	w.text(e.Model)
	w.number(e.Exceedance)
	w.endRow()
}

// FrameWriter writes time,<input>,...
type FrameWriter struct{ csvWriter }

// NewFrameWriter writes the header.
func NewFrameWriter(w io.Writer, inputs []sensor.Input) *FrameWriter {
	header := []string{"time"}
	for _, in := range inputs {
		header = append(header, in.Name)
	}
	return &FrameWriter{newCSVWriter(w, header...)}
}

// Write adds a row. A rebuilt value is left out, as an import would take it for a measurement.
func (w *FrameWriter) Write(f sensor.Frame) {
	w.time(f.Time)
	for i, value := range f.Values {
		if !f.States[i].Sound() {
			value = math.NaN()
		}
		w.rounded(value, frameDigits)
	}
	w.endRow()
}
