package influx

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
)

// BatchSize is the number of points to a Write that InfluxDB's makers advise.
const BatchSize = 5000

// Writer delivers one plant's points. It keeps none, and is not safe for concurrent use.
type Writer struct {
	*server
	plant string
	// legacy is set while the server has only InfluxDB 1's /write.
	legacy bool
}

// Receipt says how far a Write came.
type Receipt struct {
	// Settled counts the leading points that were stored or refused for good:
	// move the cursor past them, whether or not there was an error.
	Settled int
	// Refused lists those of them that InfluxDB will not take, to be counted and kept.
	Refused []Refusal
}

// Refusal is one point that InfluxDB would not take.
type Refusal struct {
	// Index is the point's position in the batch.
	Index        int
	Line, Reason string
}

// NewWriter prepares a writer. It does not connect, nor read the token.
func NewWriter(s Settings, plant string) (*Writer, error) {
	if err := CheckTag(plant); err != nil {
		return nil, err
	}
	srv, err := newServer(s)
	if err != nil {
		return nil, err
	}
	return &Writer{server: srv, plant: plant}, nil
}

// Write delivers the points in order. It does not retry: an error is an *Error,
// and the points after Receipt.Settled are to be written again later.
func (w *Writer) Write(ctx context.Context, points []Point) (Receipt, error) {
	var receipt Receipt
	if err := w.authorise(); err != nil {
		return receipt, err
	}
	valued := w.valuedLabs(ctx, points)
	var encoder lineprotocol.Encoder
	var lines []string
	flush := func() error {
		defer func() { lines = lines[:0] }()
		return w.deliver(ctx, lines, &receipt, false)
	}
	for i, p := range points {
		line, fault := p.line(&encoder, w.plant)
		p.erases = p.erases && valued(p)
		if fault != nil || p.erases {
			if err := flush(); err != nil {
				return receipt, err
			}
		}
		if fault != nil {
			receipt.refuse(fmt.Sprintf("%s of %q", p.measurement, p.target), fault.Error())
			continue
		}
		if !p.erases {
			lines = append(lines, line)
			continue
		}
		kept, err := w.erase(ctx, p)
		if err == nil {
			err = w.deliver(ctx, []string{line}, &receipt, false)
		}
		if err != nil {
			return receipt, err
		}
		if kept != "" && !slices.ContainsFunc(receipt.Refused, func(r Refusal) bool { return r.Index == i }) {
			receipt.Refused = append(receipt.Refused, Refusal{Index: i, Line: line, Reason: kept})
		}
	}
	err := flush()
	return receipt, err
}

func (r *Receipt) refuse(line, reason string) {
	r.Refused = append(r.Refused, Refusal{Index: r.Settled, Line: line, Reason: reason})
	r.Settled++
}

// deliver halves a refused batch until single lines are to blame: the reply
// does not say which lines were stored. With sound set, the request is known not to be at fault.
func (w *Writer) deliver(ctx context.Context, lines []string, receipt *Receipt, sound bool) error {
	if len(lines) == 0 {
		return nil
	}
	failure := w.post(ctx, lines)
	if failure == nil {
		receipt.Settled += len(lines)
		return nil
	}
	if failure.mayBlameLines() && !sound && len(lines) > 1 {
		// Any line will do, and each retry tries another.
		sound = w.post(ctx, lines[rand.IntN(len(lines)):][:1]) == nil
	}
	switch {
	case !failure.blamesLines() && (!failure.mayBlameLines() || !sound):
		return failure
	case len(lines) == 1:
		receipt.refuse(lines[0], fmt.Sprintf("%d %s", failure.Status, failure.reply))
	default:
		if err := w.deliver(ctx, lines[:len(lines)/2], receipt, sound); err != nil {
			return err
		}
		return w.deliver(ctx, lines[len(lines)/2:], receipt, sound)
	}
	return nil
}

// blamesLines tells a fault of some lines from one of the request. A 400 can
// be either: InfluxDB 2 gives it for a missing org, and a web server for plain
// HTTP on its TLS port. Taking those for bad lines would discard every point.
func (e *Error) blamesLines() bool {
	says := func(phrase string) bool { return strings.Contains(strings.ToLower(e.reply), phrase) }
	switch e.Status {
	case http.StatusUnprocessableEntity:
		return true
	case http.StatusBadRequest:
		return slices.ContainsFunc([]string{"partial write", "pars", "conflict", "line", "retention", "schema", "column"}, says)
	}
	return says("beyond retention policy")
}

// mayBlameLines reports a refusal that blames the lines only if the server takes some other line.
func (e *Error) mayBlameLines() bool {
	return e.Status == http.StatusRequestEntityTooLarge || e.Status == http.StatusBadRequest && !e.blamesLines()
}

// post tries the other endpoint after a 404, so that it follows a server that
// is old, or has been upgraded.
func (w *Writer) post(ctx context.Context, lines []string) *Error {
	failure := w.postOnce(ctx, lines)
	if failure != nil && failure.Status == http.StatusNotFound && (w.legacy || failure.reply == "") {
		w.legacy = !w.legacy
		second := w.postOnce(ctx, lines)
		if second != nil && second.noEndpoint() {
			w.legacy = false // neither is there, so the server's age is unknown
		}
		if second == nil || second.Status != http.StatusNotFound || failure.reply == "" {
			return second
		}
	}
	return failure
}

func (w *Writer) postOnce(ctx context.Context, lines []string) *Error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if !w.legacy {
		return w.outcome(w.client.WriteAPIBlocking(w.settings.Org, w.settings.Bucket).WriteRecord(ctx, lines...))
	}
	closeBody := func(r *http.Response) error { return r.Body.Close() }
	if err := w.client.HTTPService().DoPostRequest(ctx, w.url("/write", url.Values{}), strings.NewReader(strings.Join(lines, "\n")), nil, closeBody); err != nil {
		return w.outcome(err)
	}
	return nil
}

// outcome recovers the failure behind the library's error, which keeps only its text in some calls.
func (s *server) outcome(err error) *Error {
	if err == nil {
		return nil
	}
	if s.failure != nil {
		return s.failure
	}
	return s.unreachable(err)
}
