package table

import (
	"bufio"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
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

func (c *csvWriter) number(value float64) {
	if size := math.Abs(value); size <= math.MaxFloat64 {
		format := byte('f')
		if size != 0 && (size < 1e-9 || size >= 1e21) {
			format = 'e'
		}
		c.line = strconv.AppendFloat(c.line, value, format, -1, 64)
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
		w.number(value)
	}
	w.endRow()
}

// accepted, in the review column, marks a result that was held and then accepted.
const accepted = "accepted"

// WriteLabs writes sampled_at,reported_at,target,value,status. The columns id,
// sampled_from and review follow if an import needs them to get the same results.
func WriteLabs(out io.Writer, results []sensor.Result) error {
	header := []string{"sampled_at", "reported_at", "target", "value", "status"}
	doubted := heldUnlessAccepted(results)
	detailed := len(doubted) > 0 || slices.ContainsFunc(results, func(r sensor.Result) bool { return r.ID != "" || !r.SampledFrom.IsZero() })
	if detailed {
		header = append(header, "id", "sampled_from", "review")
	}
	w := newCSVWriter(out, header...)
	for _, r := range results {
		w.time(r.SampledAt)
		w.time(r.ReportedAt)
		w.text(r.Target)
		w.line = append(w.line, r.Bound...)
		w.number(r.Value)
		w.text(string(r.Status))
		if detailed {
			w.text(r.ID)
			w.time(r.SampledFrom)
			w.text(doubted[sampleOf(r.Lab)])
		}
		w.endRow()
	}
	return w.Flush()
}

// sampleKey tells one sample of one target from the others.
type sampleKey struct {
	target, id string
	at         int64
}

func sampleOf(l sensor.Lab) sampleKey { return sampleKey{l.Target, l.ID, l.SampledAt.UnixNano()} }

// heldUnlessAccepted marks the results in use that would be held as likely typos if they came anew.
func heldUnlessAccepted(results []sensor.Result) map[sampleKey]string {
	byTarget, used := map[string][]sensor.Lab{}, map[sampleKey]bool{}
	for _, r := range results {
		if r.Status != sensor.LabVoid {
			byTarget[r.Target], used[sampleOf(r.Lab)] = append(byTarget[r.Target], r.Lab), r.Usable()
		}
	}
	marks := map[sampleKey]string{}
	for target, labs := range byTarget {
		for _, r := range lab.Results(labs, target) {
			if r.Status == sensor.LabHeld && used[sampleOf(r.Lab)] {
				marks[sampleOf(r.Lab)] = accepted
			}
		}
	}
	return marks
}
