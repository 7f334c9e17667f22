package web

import (
	"math"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
	"softsensor/sensor/testbed/browser"
)

func TestPageShowsTheSnapshotAndFollowsIt(t *testing.T) {
	f := newFake(t, 60*day)
	f.snapshot.Targets[0].Estimate = &status.Estimate{
		AgeSeconds: 300, Value: new(61.23), Lower: new(57.04), Upper: new(66.0), Exceedance: new(0.001), Quality: sensor.Good,
	}
	address := Settings{Listen: testbed.FreeAddress(t)} // it must stay free while the page is stopped
	s := serve(t, address, f)
	b := openTab(t, s.url)
	b.See("header", "mill1", "Simulated", "28 Oct 2026 12:00 CET", "Live")
	b.See(".card", "cod Within the limit Good estimate 5 min old", "61.2 mg/L", "57.0 to 66.0", "under 1%", "Last lab")
	b.See("#drivers", "cod_in +6.1 do_basin −2.4")
	b.See("#trust", "60% smaller", "4.00 mg/L", "10.0 mg/L", "87% of labs")
	b.See("#system", "Connected", "7 points waiting", "12 MiB stored of at most 1 GiB", "2 malformed")
	b.See("#trend", "90% interval", "Limit")
	b.CheckLayouts("calm")

	b.On(`[data-target=ss]`, "e.focus()")
	b.Press(browser.Enter)
	b.See("main", "Trend of ss", "Lab results for ss")
	f.edit(func() {
		f.snapshot.Problems = []string{"InfluxDB refuses the token: " + browser.Markup}
		f.snapshot.Alarms[0] = status.Alarm{Name: string(sensor.LikelyExceedance), Target: "cod", Active: true, Since: fakeNow.Add(-time.Hour), Message: "cod is probably above its limit"}
		f.snapshot.Targets[0].Estimate = &status.Estimate{
			Value: new(131.0), Lower: new(110.0), Upper: new(150.0), Exceedance: new(0.93), Quality: sensor.Uncertain, Reason: "flow_in is frozen",
		}
		f.snapshot.Targets[1].Estimate = &status.Estimate{Quality: sensor.Bad, Reason: "too few inputs are left"}
		f.snapshot.Inputs[0].State, f.snapshot.Inputs[1] = "frozen", status.Input{Name: browser.Markup + strings.Repeat("_long", 20), State: "missing", Note: "waiting for a birth message"}
		f.snapshot.Broker = status.Broker{Error: "connection refused"}
	})
	b.See("#notices", "Permit alarm since 11:00: cod is probably above its limit", browser.Markup)
	b.See("#targets", "cod Over the limit Uncertain", "131", "93%", "flow_in is frozen", "ss Not known No estimate 0 s old –", "too few inputs are left")
	b.See("#inputs", "frozen rebuilt", browser.Markup, "_long – – missing")
	b.See("#system", "Not connected: connection refused")
	b.WaitFor(`document.activeElement.dataset.target === "ss"`)
	b.CheckNoMarkup()
	b.On("main", `e.querySelectorAll("details").forEach((part) => part.open = true)`)
	b.See("main", "svr 70% –", "Promoted, in use")
	b.CheckLayouts("upset")
	b.Click("#theme")
	b.WaitFor(`getComputedStyle(document.body).colorScheme === "dark"`)
	b.CheckLayouts("dark")

	f.edit(func() {
		f.snapshot.Targets[0].Estimate = &status.Estimate{AgeSeconds: 7200, Value: new(61.0), Quality: sensor.Good}
	})
	b.See(".card", "Out of date 2 h old")

	b.Tolerate("net::ERR_", "status of 503") // a request under way at the stop gets the latter
	s.stop()
	b.See("#lost", "No contact", "as it was at 28 Oct 2026 12:00")
	age := b.Text("#inputs")
	testbed.Eventually(t, "the ages to grow", func() bool { return b.Text("#inputs") != age })
	b.CheckLayouts("lost")
	serve(t, address, f)
	b.See("#contact", "Live")
}

func TestPageOfANewPlant(t *testing.T) {
	f := newFake(t, day)
	f.labs, f.effluent, f.snapshot.InfluxDB = nil, make([]sensor.Series, 2), nil
	f.snapshot.Targets = []status.Target{{Name: "cod", Score: status.ScoreOf(sensor.Score{})}}
	b := openTab(t, serve(t, Settings{Listen: ":0"}, f).url)
	b.See("main", "Waiting", "the first estimate is due at 12:0", "no estimates in this period", "no estimate to explain", "Too early", "no results yet", "Not configured", "read-only")
	b.Click(`#periods :last-child`)
	b.See(`#periods [aria-pressed=true]`, "All")
	if text := b.Text("body"); strings.Contains(text, "Enter a result") || strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
		t.Errorf("the page shows %s", text)
	}
	b.CheckLayouts("new")
}

func TestZooming(t *testing.T) {
	b := openTab(t, serve(t, Settings{}, newFake(t, 370*day)).url)
	b.seePeriodFrom("21 Oct 2026")
	b.Click(`[aria-label=Earlier]`)
	b.seePeriodFrom("18 Oct 2026")
	b.Click(`#periods :nth-child(4)`)
	b.seePeriodFrom("28 Oct 2025")
	b.CheckLayouts("year")
	b.drag(0.55, 0.7)
	b.WaitFor(`/from \d+ May 2026 .* to \d+ Jul 2026/.test(document.querySelector(".chart").ariaLabel)`)
}

func TestThePeriodKeepsNowAndSurvivesAReload(t *testing.T) {
	b := openTab(t, serve(t, Settings{}, newFake(t, 30*day)).url)
	b.seePeriodFrom("21 Oct 2026")
	b.Click(`[aria-label="Zoom in"]`)
	b.seePeriodFrom("25 Oct 2026 01:00 to 28 Oct 2026 12")
	b.Miss("main", "not live")
	b.Click(`[aria-label=Earlier]`)
	b.Click(`[data-target=ss]`)
	b.See("#past", "ends at 26 Oct 2026 18:00 and is not live")
	address := browser.Evaluate[string](b.Tab, "location.href")
	b.Navigate("about:blank")
	b.Navigate(address)
	b.See("main", "Trend of ss", "ends at 26 Oct 2026 18:00")
	b.seePeriodFrom("23 Oct 2026 07:00")
	b.Click("#to-now")
	b.seePeriodFrom("25 Oct 2026 01:00")
}

func TestTheKeyboardReadsEstimatesLabsAndForecasts(t *testing.T) {
	f := newFake(t, 370*day)
	cod, nan := &f.snapshot.Targets[0], math.NaN()
	for i, ahead := range []time.Duration{3 * time.Hour, 12 * time.Hour, day} {
		value := []float64{70, 95, 85}[i]
		cod.Forecasts = append(cod.Forecasts, status.ForecastsOf([]sensor.Forecast{{
			MadeAt: fakeNow, Time: fakeNow.Add(ahead), Value: value, Lower: value - 10, Upper: value + 10, Exceedance: (value - 70) / 40,
		}})...)
	}
	cod.Outlooks = status.OutlooksOf([]sensor.Outlook{
		{Limit: sensor.Limit{Value: 60, Over: sensor.Month, Unit: "mg/L"}, From: fakeNow.Add(-27 * day), SoFar: 54, Value: 58, Lower: 53, Upper: 64, Exceedance: 0.3, Headroom: 71},
		{Limit: sensor.Limit{Value: 1500, Over: sensor.Day, Load: "flow_in", Unit: "kg/day"}, From: fakeNow, SoFar: nan, Value: 1200, Lower: 1000, Upper: 1400, Exceedance: 0.02, Headroom: nan},
	})
	b := openTab(t, serve(t, Settings{}, f).url)
	b.See(".card", "In 12h: 95 (85 to 105), 62% chance", "October: 54 so far, heading for 58 (53 to 64), limit 60 mg/L", "may average 71.0 mg/L", "28 Oct: no lab yet")
	b.See("#trend", "Forecast")
	b.CheckLayouts("ahead")
	b.On(".chart", "e.focus()")
	b.Press(browser.ArrowLeft)
	b.See(".readout", "Forecast 85 mg/L (75 to 95) for 29 Oct 2026 12:00")
	b.Press(strings.Repeat(browser.ArrowLeft, 4))
	b.See(".readout", "Estimate", "at 28 Oct 2026 11:30")

	// In a thinned year the line lacks the lab's own estimate.
	b.Click(`#periods :nth-child(4)`)
	b.seePeriodFrom("28 Oct 2025")
	b.On(".chart", "e.focus()")
	b.Press(strings.Repeat(browser.ArrowUp, 3))
	sampled := fakeNow.Add(-27 * time.Hour)
	scored, err := f.admin.Past.Scored(sensor.Lab{Target: "cod", SampledAt: sampled})
	must(t, err)
	b.See(".readout", "sampled 27 Oct 2026 09:00", "Estimate for it "+notation.Rounded(scored.Value, scored.Upper-scored.Lower))
}

func TestAnotherTargetsChartNeverStandsUnderTheHeading(t *testing.T) {
	f := newFake(t, 10*day)
	b := openTab(t, serve(t, Settings{}, f).url)
	b.See("#trend", "Limit 90")
	b.holdRequests("api/trend")
	b.Click(`[data-target=ss]`)
	b.See("main", "Trend of ss")
	b.Miss("#trend", "Limit 90")
	b.releaseRequests()
	b.See("#trend", "Limit 30")
}

func TestReplayedEstimatesAreMarked(t *testing.T) {
	f := newFake(t, 5*day)
	s := serve(t, Settings{}, f)
	var replayed []sensor.Estimate
	for at := fakeNow.Add(-6 * day); at.Before(fakeNow.Add(-5 * day)); at = at.Add(f.plant.Step) {
		replayed = append(replayed, sensor.Estimate{Time: at, Target: "cod", Value: 70, Lower: 65, Upper: 75, Quality: sensor.Good, Replayed: true})
	}
	must(t, f.admin.Replayed.Replace(t.Context(), [][]sensor.Estimate{replayed}))
	b := openTab(t, s.url)
	b.See("#trend", "Replayed afterwards, not published")
	b.On(".chart", "e.focus()")
	b.Press(browser.ArrowRight)
	b.See(".readout", "Replayed estimate 70 mg/L (65 to 75) at 22 Oct 2026 13:00")
}
