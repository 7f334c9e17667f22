package influx

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

func statementIn(body string) string {
	form, _ := url.ParseQuery(body)
	return form.Get("q")
}

// The replies are those of InfluxDB 2.7.12.
func TestVoidOnInfluxDB2HitsItsOwnBucket(t *testing.T) {
	for _, tc := range []struct {
		bucket       string
		deleteStatus int
		deletedFrom  []string
		refused      []int
	}{
		{"mill/long", http.StatusNoContent, []string{"mill/long"}, nil},
		{"mill/long", http.StatusForbidden, nil, []int{0}},
		{"mill", http.StatusForbidden, []string{"mill"}, nil},
	} {
		var deletedFrom []string
		s := fake(t, func(w http.ResponseWriter, r *http.Request, body string) {
			switch {
			case strings.HasPrefix(statementIn(body), "DELETE"): // it ignores rp, and answers with no body
				deletedFrom = append(deletedFrom, r.URL.Query().Get("db"))
			case r.URL.Path == "/query":
				fmt.Fprintf(w, `{"results":[{"series":[{"tags":{"target":"cod"},"values":[[%d,61]]}]}]}`, six.UnixNano())
			case r.URL.Path == "/api/v2/delete":
				if w.WriteHeader(tc.deleteStatus); tc.deleteStatus == http.StatusNoContent {
					deletedFrom = append(deletedFrom, r.URL.Query().Get("bucket"))
				}
			default:
				w.WriteHeader(http.StatusNoContent)
			}
		})
		s.Bucket = tc.bucket
		write(t, writerFor(t, s), append([]Point{labPoint(61, "", sensor.LabVoid)}, estimates(1)...), tc.refused...)
		if !slices.Equal(deletedFrom, tc.deletedFrom) {
			t.Errorf("%+v: deleted from %q", tc, deletedFrom)
		}
	}
}

var timeBound = regexp.MustCompile(`time ([<>])= '?([^' ]+)`)

// daysAsked counts the days of January 2027 that a statement covers.
func daysAsked(statement string) float64 {
	from, to := six, six.AddDate(0, 1, 0)
	for _, bound := range timeBound.FindAllStringSubmatch(statement, -1) {
		at, err := time.Parse(time.RFC3339Nano, bound[2])
		if ns, _ := strconv.ParseInt(bound[2], 10, 64); err != nil {
			at = time.Unix(0, ns)
		}
		if bound[1] == ">" && at.After(from) {
			from = at
		} else if bound[1] == "<" && at.Before(to) {
			to = at
		}
	}
	return to.Sub(from).Hours() / 24
}

// influxDB3 puts the limits of InfluxDB 3 Core, as its source and manual give them, before a real 1.8.
func influxDB3(t *testing.T, db *testbed.Influx) Settings {
	return fake(t, func(w http.ResponseWriter, r *http.Request, body string) {
		switch statement := statementIn(body); {
		case r.URL.Path == "/api/v2/delete":
			http.Error(w, "not found", http.StatusNotFound)
		case strings.HasPrefix(statement, "DELETE"):
			fmt.Fprint(w, `{"results":[{"statement_id":0,"error":"This feature is not implemented: DELETE"}]}`)
		case strings.HasPrefix(statement, "SHOW TAG VALUES"): // nothing is from the last day
		case strings.HasPrefix(statement, "SELECT") && daysAsked(statement) > 3:
			http.Error(w, "External error: Query would scan 432 Parquet files, exceeding the file limit.", http.StatusInternalServerError)
		default:
			request, _ := http.NewRequestWithContext(r.Context(), r.Method, db.URL+r.URL.RequestURI(), strings.NewReader(body))
			request.Header.Set("Content-Type", r.Header.Get("Content-Type"))
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			reply, _ := io.ReadAll(response.Body)
			if w.WriteHeader(response.StatusCode); strings.Contains(string(reply), `"series"`) { // without rows, there is no body
				_, _ = w.Write(reply)
			}
		}
	})
}

func TestInfluxDB3IsReadInSlices(t *testing.T) {
	t.Parallel()
	db := testbed.StartInflux(t)
	var lines []string
	var want []float64
	for hour := range 20 * 24 {
		at := six.Add(time.Duration(hour) * time.Hour).UnixNano()
		lines = append(lines, fmt.Sprintf("mqtt,topic=in/flow value=%d %d", hour, at), fmt.Sprint("mqtt,topic=in/ph value=7 ", at))
		want = append(want, float64(hour))
	}
	db.Write(lines...)
	r := readerFor(t, influxDB3(t, db))
	if got, _, err := r.Input(t.Context(), "flow", "", Source{}); err != nil || !slices.Equal(got.Values, want) {
		t.Errorf("got %d values, %v", len(got.Values), err)
	}
	if _, _, err := r.Input(t.Context(), "do", "", Source{Measurement: "mqtt", Field: "value", Tags: map[string]string{"topic": "in/do"}}); !errors.Is(err, ErrNotFound) {
		t.Errorf("an input without rows gives %v", err)
	}
}

func TestInfluxDB3TakesCensoredLabsAndCannotDelete(t *testing.T) {
	t.Parallel()
	w := writerFor(t, influxDB3(t, testbed.StartInflux(t)))
	write(t, w, []Point{labPoint(61, "", sensor.LabOK)})
	points := []Point{labPoint(61, "", sensor.LabVoid)}
	for day := range 10 {
		points = append(points, labPoint(5, sensor.Below, sensor.LabCensored))
		points[day+1].time = six.AddDate(0, 0, day+1)
	}
	write(t, w, points, 0)
}

func TestEchoedLoginIsHidden(t *testing.T) {
	for _, reply := range []struct {
		status int
		format string
	}{{400, `{"error":"bad header %s"}`}, {200, `{"results":[{"error":"bad header %s"}]}`}, {400, `{"message":"%.20s"}`}} {
		s := fake(t, func(w http.ResponseWriter, r *http.Request, _ string) {
			w.WriteHeader(reply.status)
			fmt.Fprintf(w, reply.format, r.Header.Get("Authorization")+" edge:hunter2")
		})
		_, _, err := readerFor(t, s).Input(t.Context(), "flow", "", Source{})
		if err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "ZWRnZTpo") {
			t.Errorf("got %v", err)
		}
	}
}
