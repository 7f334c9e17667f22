package influx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// series is one chunk of an InfluxQL answer.
type series struct {
	name string
	tags map[string]string
	// rows is an array of arrays.
	rows gjson.Result
}

// identifier and literal quote a name, so that it stays text in a query.
func identifier(name string) string { return quote(name, `"`) }
func literal(text string) string    { return quote(text, `'`) }

func quote(text, mark string) string {
	return mark + strings.NewReplacer(`\`, `\\`, mark, `\`+mark, "\n", `\n`).Replace(text) + mark
}

// query runs InfluxQL and hands over the answer a chunk at a time, with times in nanoseconds.
func (s *server) query(ctx context.Context, statement string, each func(series) error) error {
	form := strings.NewReader(url.Values{"q": {statement}}.Encode())
	var readErr error
	failed := s.client.HTTPService().DoPostRequest(ctx, s.url("/query", url.Values{"epoch": {"ns"}, "chunked": {"true"}}), form,
		func(r *http.Request) { r.Header.Set("Content-Type", "application/x-www-form-urlencoded") },
		func(r *http.Response) error {
			readErr = s.readChunks(r.Body, each)
			return r.Body.Close()
		})
	if readErr == nil && failed != nil {
		return s.outcome(failed)
	}
	return readErr
}

func (s *server) readChunks(body io.Reader, each func(series) error) error {
	var chunk json.RawMessage
	// InfluxDB 2 answers a DELETE, and 3 a SELECT without rows, with no chunk at all.
	for decoder, complete := json.NewDecoder(body), true; ; {
		if err := decoder.Decode(&chunk); errors.Is(err, io.EOF) && complete {
			return nil
		} else if err != nil {
			return s.unreachable(fmt.Errorf("the answer is cut short or not InfluxDB's: %w", err))
		}
		result := gjson.GetBytes(chunk, "results.0").Map()
		if fault := result["error"]; fault.Exists() || len(result) == 0 {
			return &Error{Configuration: true, Status: http.StatusOK, text: fmt.Sprintf("InfluxDB at %s cannot answer (%s): check bucket, that the token may use it, "+
				"and on InfluxDB Cloud that it is mapped to a database name", s.settings.Address(), s.withoutSecrets(fault.Str+s.explanation(chunk)))}
		}
		complete = !result["partial"].Bool()
		for _, found := range result["series"].Array() {
			parts, tags := found.Map(), map[string]string{}
			for key, value := range parts["tags"].All() {
				tags[strings.Clone(key.Str)] = strings.Clone(value.Str) // or they would keep the whole chunk
			}
			if err := each(series{name: parts["name"].Str, tags: tags, rows: parts["values"]}); err != nil {
				return err
			}
		}
	}
}

// period runs from its first nanosecond up to and including its last.
type period struct{ first, last int64 }

// always leaves out time zero, at which InfluxDB files a point with a broken stamp.
var always = period{1, math.MaxInt64 - 1}

func (p period) condition() string {
	at := func(ns int64) string { return literal(time.Unix(0, ns).UTC().Format(time.RFC3339Nano)) }
	if p.last == always.last {
		return "time >= " + at(p.first)
	}
	return "time >= " + at(p.first) + " AND time <= " + at(p.last)
}

// shortestSlice is far below the three days or so that InfluxDB 3 Core reads at once.
const shortestSlice = time.Hour

// querySlices runs a statement for a period. Where the server refuses that
// outright, it runs it for each half, oldest first.
func (s *server) querySlices(ctx context.Context, p period, statement func(period) string, each func(series) error) error {
	began := false
	err := s.query(ctx, statement(p), func(chunk series) error {
		began = true
		return each(chunk)
	})
	failure, refused := errors.AsType[*Error](err)
	if !refused || began || p.last-p.first < int64(shortestSlice) ||
		!slices.Contains([]int{http.StatusOK, http.StatusBadRequest, http.StatusUnprocessableEntity, http.StatusInternalServerError}, failure.Status) {
		return err
	}
	middle := p.first + (p.last-p.first)/2
	if err := s.querySlices(ctx, period{p.first, middle}, statement, each); err != nil {
		return err
	}
	return s.querySlices(ctx, period{middle + 1, p.last}, statement, each)
}
