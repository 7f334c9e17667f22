package web

import (
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/testbed"
	"softsensor/sensor/testbed/browser"
)

// startWithHistory runs the real daemon on a store with an estimate at every step and three labs a day.
func startWithHistory(b *testing.B, step, length time.Duration) site {
	b.Helper()
	plant, dir := sensor.Settings{Step: step, Inputs: []sensor.Input{{Name: "flow"}}, Targets: []sensor.Target{{Name: "cod"}}}, b.TempDir()
	db, err := store.Open(store.Settings{Dir: dir}, plant)
	must(b, err)
	journal, err := db.NewJournal(false)
	must(b, err)
	now := time.Now()
	for at := plant.FrameEnd(now.Add(-length)); at.Before(now); at = at.Add(step) {
		value := 60 + 20*math.Sin(float64(at.Unix())/1e5) + math.Sin(float64(at.Unix()))
		journal.AddFrame(sensor.Frame{Time: at, Values: []float64{value}, States: []sensor.InputState{sensor.Fresh}})
		journal.AddEstimate(sensor.Estimate{Time: at, Target: "cod", Value: value, Lower: value - 5, Upper: value + 5, Spread: 1, Quality: sensor.Good})
		if at.Unix()%(8*3600) == 0 {
			journal.AddLabs(lab.Plan{Revisions: []sensor.Lab{{Target: "cod", SampledAt: at, ReportedAt: at, Value: math.Round(value)}}}, store.Author{})
		}
		if at.Unix()%(10*24*3600) == 0 || !at.Add(step).Before(now) {
			journal.Seal()
			must(b, journal.Commit())
		}
	}
	must(b, db.Close())

	address := testbed.FreeAddress(b)
	config := fmt.Sprintf(`{step: %s, state_dir: %q, http: {listen: %q}, mqtt: {broker: %q}, inputs: [{name: flow, topic: flow}], targets: [{name: cod}]}`,
		step, dir, address, testbed.StartBroker(b).URL)
	must(b, program(b, "run", "--config", writeFile(b, "config.yaml", config)).Start())
	testbed.Eventually(b, "the page", func() bool {
		response, err := http.Get("http://" + address + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
	s := site{t: b, url: "http://" + address}
	testbed.Eventually(b, "the first fit", func() bool { return getJSON[status.Snapshot](s, "/api/status").Counters.Fits > 0 })
	return s
}

// drawAll ends once the chart of the whole history has been painted.
const drawAll = `new Promise((done) => {
	new MutationObserver(() => requestAnimationFrame(() => setTimeout(done, 0, true))).observe(document.querySelector(".chart"), {attributes: true});
	document.querySelector("#periods :last-child").click();
})`

func BenchmarkPage(b *testing.B) {
	for _, size := range []struct {
		step  time.Duration
		years int
	}{{15 * time.Minute, 1}, {time.Minute, 1}, {15 * time.Minute, 10}} {
		b.Run(fmt.Sprintf("%d years at %s", size.years, size.step), func(b *testing.B) {
			s := startWithHistory(b, size.step, time.Duration(size.years)*365*day)
			for _, route := range []string{"page.js", "healthz", "metrics", "api/status", "api/changes", "api/labs?target=cod", "api/trend?target=cod"} {
				b.Run(route, func(b *testing.B) {
					for b.Loop() {
						s.expect(http.StatusOK, "", http.MethodGet, "/"+route, "")
					}
				})
			}
			b.Run("draw all in Chromium", func(b *testing.B) {
				page := openTab(b, s.url)
				page.seePeriodFrom("")
				for b.Loop() {
					browser.Evaluate[bool](page.Tab, drawAll)
				}
			})
			b.Run("enter a lab", func(b *testing.B) {
				for at := time.Now(); b.Loop(); at = at.Add(-time.Second) {
					s.expect(http.StatusOK, "Saved", http.MethodPost, "/api/labs", fmt.Sprintf(`{"target": "cod", "sampled_at": %q, "value": 60}`, at.Add(-time.Hour).Format(time.RFC3339)))
					b.StopTimer()
					time.Sleep(time.Second / changesPerSecond)
					b.StartTimer()
				}
			})
			b.Run("upload as many labs again, and repeat it", func(b *testing.B) {
				file := []byte("time,cod\n")
				for i := range 3 * 365 * size.years {
					file = fmt.Appendf(file, "%s,%d\n", time.Now().Add(time.Duration(8*i)*time.Hour-time.Duration(size.years)*366*day).Format(time.RFC3339), 50+i%20)
				}
				began := time.Now()
				s.expect(http.StatusOK, " new", http.MethodPost, "/api/labs/file?replace=true", string(file))
				first := time.Since(began)
				for b.Loop() {
					s.expect(http.StatusOK, " unchanged", http.MethodPost, "/api/labs/file?replace=true", string(file))
				}
				b.ReportMetric(first.Seconds()*1000, "ms/first")
			})
		})
	}
}
