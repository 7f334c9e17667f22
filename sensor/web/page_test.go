package web

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

// markup would add an element, and a console error, if it were taken for HTML.
const markup = `</script><img src=x onerror=alert(1)>`

func (b *tab) checkNoMarkup() {
	b.t.Helper()
	if evaluate[bool](b, `Boolean(document.querySelector("img"))`) {
		b.t.Error("a user's text became markup")
	}
}

func TestPageShowsTheSnapshotAndFollowsIt(t *testing.T) {
	f := newFake(t, 60*day)
	f.snapshot.Targets[0].Estimate = &status.Estimate{
		AgeSeconds: 300, Value: new(61.23), Lower: new(57.04), Upper: new(66.0), Exceedance: new(0.001), Quality: sensor.Good,
	}
	address := Settings{Listen: testbed.FreeAddress(t)} // it must stay free while the page is stopped
	s := serve(t, address, f)
	b := openTab(t, s.url)
	b.see("header", "mill1", "Simulated", "28 Oct 2026 12:00 CET", "Live")
	b.see(".card", "cod Good estimate 5 min old", "61.2 mg/L", "57.0 to 66.0", "under 1%", "Last lab")
	b.see("#drivers", "cod_in +6.1 do_basin −2.4")
	b.see("#trust", "60% smaller", "4.00 mg/L", "10.0 mg/L", "87% of labs")
	b.see("#system", "Connected", "7 points waiting", "12 MiB stored of at most 1 GiB", "2 malformed")
	b.see("#trend", "90% interval", "Limit")
	b.checkLayouts("calm")

	b.do(chromedp.Focus(chromedp.CSS(`[data-target=ss]`)), chromedp.KeyEvent(kb.Enter))
	b.see("main", "Trend of ss", "Lab results for ss")
	f.edit(func() {
		f.snapshot.Problems = []string{"InfluxDB refuses the token: " + markup}
		f.snapshot.Alarms[0] = status.Alarm{Active: true, Since: fakeNow.Add(-time.Hour), Message: "cod is probably above its limit"}
		f.snapshot.Targets[0].Estimate = &status.Estimate{
			Value: new(131.0), Lower: new(110.0), Upper: new(150.0), Exceedance: new(0.93), Quality: sensor.Uncertain, Reason: "flow_in is frozen",
		}
		f.snapshot.Targets[1].Estimate = &status.Estimate{Quality: sensor.Bad, Reason: "too few inputs are left"}
		f.snapshot.Inputs[0].State, f.snapshot.Inputs[1] = "frozen", status.Input{Name: markup, State: "missing", Note: "waiting for a birth message"}
		f.snapshot.Broker = status.Broker{Error: "connection refused"}
	})
	b.see("#notices", "Alarm since 28 Oct 2026 11:00: cod is probably above its limit", markup)
	b.see("#targets", "Uncertain", "131", "93%", "flow_in is frozen", "ss No estimate 0 s old –", "too few inputs are left")
	b.see("#inputs", "frozen rebuilt", markup+" – – missing")
	b.see("#system", "Not connected: connection refused")
	b.waitFor(`document.activeElement.dataset.target === "ss"`)
	b.checkNoMarkup()
	evaluate[int](b, `[...document.querySelectorAll("details")].map((e) => e.open = true).length`)
	b.see("main", "svr 70% –", "Promoted, in use")
	b.checkLayouts("upset")

	f.edit(func() {
		f.snapshot.Targets[0].Estimate = &status.Estimate{AgeSeconds: 7200, Value: new(61.0), Quality: sensor.Good}
	})
	b.see(".card", "Out of date 2 h old")

	b.tolerate("net::ERR_", "status of 503") // a request under way at the stop gets the latter
	s.stop()
	b.see("#lost", "No contact", "as it was at 28 Oct 2026 12:00")
	b.checkLayouts("lost")
	serve(t, address, f)
	b.see("#contact", "Live")
}

func TestPageOfANewPlant(t *testing.T) {
	f := newFake(t, day)
	f.labs, f.effluent, f.snapshot.InfluxDB = nil, make([]sensor.Series, 2), nil
	f.snapshot.Targets = []status.Target{{Name: "cod", Score: status.ScoreOf(sensor.Score{})}}
	b := openTab(t, serve(t, Settings{Listen: ":0"}, f).url)
	b.see("main", "Waiting", "no estimates in this period", "no estimate to explain", "Too early", "no results yet", "Not configured", "read-only")
	b.click(`#periods :last-child`)
	b.see(`#periods [aria-pressed=true]`, "All")
	if text := b.text("body"); strings.Contains(text, "Enter a result") || strings.Contains(text, "NaN") || strings.Contains(text, "undefined") {
		t.Errorf("the page shows %s", text)
	}
	b.checkLayouts("new")
}

func TestLabFormFromEntryToVoid(t *testing.T) {
	f := newFake(t, 60*day)
	b := openTab(t, serve(t, Settings{}, f).url)
	stored := func(sampledAt, want string) {
		t.Helper()
		if got := f.resultsAt(sampledAt); got != want {
			t.Fatalf("at %s the store has %q, want %q", sampledAt, got, want)
		}
	}
	const row = `#labs [aria-label$="27 Oct 2026 10:07"]`
	b.enterLab("612", "2026-10-27T10:07")
	b.see("#lab-outcome", "held for review")
	b.see(".card", "1 lab result held")
	b.see("#trend", "Held lab")
	b.click(row)
	b.see("#lab-dialog", "Review a held result", "Accept as it is")
	b.checkLayouts("review")
	b.fill("result", "61.2")
	b.waitFor(`document.querySelector("#lab-accept").disabled`)
	b.fill("result", "612")
	b.click("#lab-accept")
	b.see("#lab-outcome", "Accepted")
	stored(entryAt, "612 ok")

	b.see(row, "Edit")
	b.click(row)
	b.fill("result", "61,2")
	b.click("#lab-save")
	b.seeLabOnChart("Lab 61.2 mg/L sampled 27 Oct 2026 10:07")
	stored(entryAt, "61.2 ok")

	b.click(row)
	b.click("#lab-void")
	b.see("#labs", "61.2 mg/L void")
	stored(entryAt, "61.2 void")

	// Madrid's clocks showed 02:30 twice on this night, and not at all on 29 March.
	b.enterLab("<55", "2026-03-29T02:30")
	b.see("#lab-error", "never showed")
	b.fill("sampled_at", "2026-10-25T02:30")
	b.see("#lab-dialog", "came twice")
	b.fill("occurrence", "1")
	b.click("[name=composite]")
	b.fill("sampled_from", "2026-10-24T02:30")
	b.fill("sample", markup)
	b.click("#lab-save")
	b.see("#lab-outcome", "<55 sampled 25 Oct")
	b.click("#older-labs")
	b.see("#labs", markup+" <55 mg/L 25 h composite")
	stored("2026-10-25T01:30:00Z", "<55 censored")
	b.checkNoMarkup()
}

func TestUploadWithAToken(t *testing.T) {
	b := openTab(t, serve(t, Settings{TokenFile: writeFile(t, "token", testToken)}, newFake(t, day)).url)
	b.tolerate("401")
	b.upload(writeFile(t, "labs & more.csv", "time,cod\n"))
	b.see("#upload-error", "token is missing or wrong")
	b.fill("token", testToken)
	b.click("#upload-form .primary")
	b.see("#lab-outcome", "labs & more.csv: 9 bytes")
	b.click("details:has(#changes) summary")
	b.see("#changes", "28 Oct 2026 12:00 page 127.0.0.1 labs & more.csv")
}

func (b *tab) seePeriodFrom(date string) {
	b.t.Helper()
	b.waitFor(fmt.Sprintf(`document.querySelector(".chart")?.ariaLabel?.includes("from %s")`, date))
}

func TestZooming(t *testing.T) {
	b := openTab(t, serve(t, Settings{}, newFake(t, 400*day)).url)
	b.seePeriodFrom("21 Oct 2026")
	b.click(`[aria-label=Earlier]`)
	b.seePeriodFrom("18 Oct 2026")
	b.click(`#periods :nth-child(4)`)
	b.seePeriodFrom("28 Oct 2025")
	b.checkLayouts("year")
	area := evaluate[struct{ X, Y, Width float64 }](b, `document.querySelector(".u-over").getBoundingClientRect().toJSON()`)
	b.do(chromedp.DragAndDropXY(area.X+0.55*area.Width, area.Y+50, area.X+0.7*area.Width, area.Y+50))
	b.waitFor(`/from \d+ May 2026 .* to \d+ Jul 2026/.test(document.querySelector(".chart").ariaLabel)`)
}
