package influx

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

// fake stands in for replies that InfluxDB 1.8 cannot give: those of InfluxDB 2 and 3, and of proxies.
func fake(t *testing.T, reply func(w http.ResponseWriter, r *http.Request, body string)) Settings {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply(w, r, string(body))
	}))
	t.Cleanup(server.Close)
	return Settings{URL: strings.Replace(server.URL, "//", "//edge:hunter2@", 1), Org: "plant", Bucket: "effluent"}
}

func TestRepliesThatKeepThePoints(t *testing.T) {
	for _, tc := range []struct {
		status           int
		body, retryAfter string
		configuration    bool
		says             string
		wait             time.Duration
	}{
		{status: 302, configuration: true, says: "redirect"},
		{status: 307, configuration: true, says: "redirect"},
		{status: 200, body: "<html>log in</html>", configuration: true, says: "another program's page"},
		{status: 400, body: "Client sent an HTTP request to an HTTPS server.", configuration: true, says: "check url"},
		{status: 400, body: `{"code":"invalid","message":"Please provide either orgID or org"}`, configuration: true, says: "orgID"},
		{status: 401, body: `{"code":"unauthorized","message":"token hunter2 has expired"}`, configuration: true, says: "token *** has expired"},
		{status: 404, body: `{"code":"not found","message":"bucket \"effluent\" not found"}`, configuration: true, says: "create the bucket"},
		{status: 413, configuration: true, says: "larger requests"},
		{status: 429, retryAfter: "30", says: "429", wait: 30 * time.Second},
		{status: 503, retryAfter: "Fri, 01 Jan 2100 00:00:00 GMT", says: "503", wait: MaxRetryAfter},
		{status: 502, body: "Authorization: Token edge:hunter2", retryAfter: "soon", says: "502"},
	} {
		t.Run(fmt.Sprint(tc.status), func(t *testing.T) {
			s := fake(t, func(w http.ResponseWriter, r *http.Request, _ string) {
				if r.URL.Path != "/api/v2/write" {
					t.Errorf("it went on to %s", r.URL)
				}
				w.Header().Set("Location", "/login")
				w.Header().Set("Retry-After", tc.retryAfter)
				w.WriteHeader(tc.status)
				fmt.Fprint(w, tc.body)
			})
			if got := fail(t, writerFor(t, s), tc.configuration, tc.says); got.RetryAfter != tc.wait || got.Status != tc.status {
				t.Errorf("got %#v", got)
			}
		})
	}
}

func TestOutageDuringBisectionSettlesOnlyWhatCameBefore(t *testing.T) {
	for status, message := range map[int]string{422: "partial write: field type conflict", 500: "points beyond retention policy dropped=1"} {
		s := fake(t, func(w http.ResponseWriter, _ *http.Request, body string) {
			switch {
			case strings.Contains(body, "value=2,"):
				w.WriteHeader(status)
				fmt.Fprintf(w, `{"message":%q}`, message)
			case strings.Contains(body, "value=5,"):
				w.WriteHeader(http.StatusServiceUnavailable)
			default:
				w.WriteHeader(http.StatusNoContent)
			}
		})
		receipt, err := writerFor(t, s).Write(t.Context(), estimates(8))
		if err == nil || receipt.Settled != 4 || len(receipt.Refused) != 1 || receipt.Refused[0].Index != 2 {
			t.Errorf("%d: got %+v, %v", status, receipt, err)
		}
	}
}

func TestRefusalInUnknownWordsBlocksNothing(t *testing.T) {
	for _, status := range []int{400, 413} {
		w := writerFor(t, fake(t, func(w http.ResponseWriter, _ *http.Request, body string) {
			if strings.Contains(body, "value=2,") {
				http.Error(w, "no", status)
				return
			}
			w.WriteHeader(http.StatusNoContent)
		}))
		var receipt Receipt
		testbed.Eventually(t, "a try that gets through", func() bool {
			receipt, _ = w.Write(t.Context(), estimates(8))
			return receipt.Settled > 0
		})
		if receipt.Settled != 8 || len(receipt.Refused) != 1 || receipt.Refused[0].Index != 2 {
			t.Errorf("%d: got %+v", status, receipt)
		}
	}
}

func TestVoidWhereInfluxQLCannotDelete(t *testing.T) {
	for deleteStatus, refused := range map[int][]int{204: nil, 404: {0}} {
		var deleted string
		s := fake(t, func(w http.ResponseWriter, r *http.Request, body string) {
			switch r.URL.Path {
			case "/query":
				w.WriteHeader(http.StatusNotFound)
			case "/api/v2/delete":
				deleted = body
				w.WriteHeader(deleteStatus)
			default:
				w.WriteHeader(http.StatusNoContent)
			}
		})
		write(t, writerFor(t, s), []Point{labPoint(61, "", sensor.LabVoid)}, refused...)
		if !strings.Contains(deleted, `_measurement=\"effluent_lab\" AND plant=\"mill 1,a=b\" AND target=\"cod\"`) || !strings.Contains(deleted, `"start":"2027-01-02T06:00:00Z"`) {
			t.Errorf("asked to delete %s", deleted)
		}
	}
}

func TestLabsThatNeverHadAValueGoInOneRequest(t *testing.T) {
	var requests []string
	s := fake(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if requests = append(requests, r.URL.Path); r.URL.Path == "/query" {
			fmt.Fprint(w, `{"results":[{"statement_id":0}]}`)
		} else {
			w.WriteHeader(http.StatusNoContent)
		}
	})
	points := make([]Point, 100)
	for i := range points {
		points[i] = labPoint(5, sensor.Below, sensor.LabCensored)
		points[i].time = six.AddDate(0, 0, i)
	}
	write(t, writerFor(t, s), points)
	if fmt.Sprint(requests) != "[/query /api/v2/write]" {
		t.Errorf("the requests were %v", requests)
	}
}

func TestAnswerCutShortIsAnError(t *testing.T) {
	s := fake(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		fmt.Fprintln(w, `{"results":[{"series":[{"name":"m","columns":["time","f"],"values":[[1,2]],"partial":true}],"partial":true}]}`)
	})
	_, _, err := readerFor(t, s).Input(t.Context(), "flow", "", Source{Measurement: "m", Field: "f", Tags: map[string]string{"a": "b"}})
	if err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("got %v", err)
	}
}

func TestValidate(t *testing.T) {
	for want, s := range map[string]Settings{
		"url: this is not":       {URL: "http://edge:hunter2#@host", Bucket: "b"},
		"url: the address has a": {URL: "http://host?p=hunter2", Bucket: "b"},
		"url: http:// is not":    {URL: "host:8086", Bucket: "b", CAFile: "ca.pem"},
		"bucket: ":               {URL: "http://host"},
	} {
		if err := s.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error()+s.Address(), "hunter2") {
			t.Errorf("%+v: got %v, want %s", s, err, want)
		}
	}
}
