package influx

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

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
	for decoder, complete := json.NewDecoder(body), false; ; {
		if err := decoder.Decode(&chunk); errors.Is(err, io.EOF) && complete {
			return nil
		} else if err != nil {
			return s.unreachable(fmt.Errorf("the answer is cut short or not InfluxDB's: %w", err))
		}
		result := gjson.GetBytes(chunk, "results.0").Map()
		if fault := result["error"]; fault.Exists() || len(result) == 0 {
			return &Error{Configuration: true, Status: http.StatusOK, text: fmt.Sprintf("InfluxDB at %s cannot answer (%s): check bucket, and that the token may use it",
				s.settings.Address(), fault.Str+s.explanation(chunk))}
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
