package web

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"softsensor/sensor"
	"softsensor/sensor/testbed/browser"
)

const entryRow = `#labs [aria-label$="27 Oct 2026 10:07"]`

func (f *fake) holds(t *testing.T, sampledAt, want string) {
	t.Helper()
	if got := f.resultsAt(sampledAt); got != want {
		t.Fatalf("at %s the store has %q, want %q", sampledAt, got, want)
	}
}

func TestLabFormFromEntryToVoid(t *testing.T) {
	f := newFake(t, 60*day)
	s := serve(t, Settings{}, f)
	b := openTab(t, s.url)
	b.enterLab("6120", "2026-10-27T09:07")
	b.See("#lab-outcome", "held for review")
	b.See(".card", "1 lab result held")
	b.See("#trend", "Held lab")
	b.Click(`#labs [aria-label^=Review]`)
	b.See("#lab-dialog", "Review a held result", "Accept as it is")
	b.CheckLayouts("review")
	b.fill("sampled_at", "2026-10-27T10:07")
	b.See("#lab-accept", "Save and accept")
	b.Click("#lab-accept")
	b.See(entryRow, "Edit")
	f.holds(t, entryAt, "6120 ok")

	// A colleague corrects it while the dialog is open.
	b.Click(entryRow)
	s.expect(http.StatusOK, "", http.MethodPost, "/api/labs", fmt.Sprintf(`{"target": "cod", "sampled_at": %[1]q, "revises": %[1]q, "value": 64}`, entryAt))
	b.Tolerate("400")
	b.fill("result", "61,2")
	b.Click("#lab-save")
	b.See("#lab-error", "has changed since you opened it", "it is now cod 64")
	b.Click("#lab-dialog .cancel")
	b.See("#labs", "64 mg/L")
	b.Click(entryRow)
	b.fill("result", "61,2")
	b.Click("#lab-save")
	b.seeLabOnChart("Lab 61.2 mg/L sampled 27 Oct 2026 10:07")
	f.holds(t, entryAt, "61.2 ok")

	b.Click(entryRow)
	b.Click("#lab-void")
	b.See("#labs", "61.2 mg/L void")
	b.Click(entryRow)
	b.See("#lab-dialog", "This result is void", "Bring it back")
	b.Click("#lab-dialog .cancel")
	b.Click("details:has(#changes) summary")
	b.See("#changes", "28 Oct 2026 12:00 · page 127.0.0.1", "Changed cod 64 sampled 27 Oct 2026 10:07 to cod 61.2")
	b.Click("#changes button")
	b.See("#undo-dialog", "Voided cod 61.2")
	b.Click("#undo-form .primary")
	b.See("#lab-outcome", "Undone: brought back cod 61.2")
	f.holds(t, entryAt, "61.2 ok")
}

func TestCompositesAndClockChanges(t *testing.T) {
	f := newFake(t, 60*day)
	b := openTab(t, serve(t, Settings{}, f).url)
	// Madrid's clocks showed 02:30 twice on this night, and not at all on 29 March.
	b.enterLab("<55", "2026-03-29T02:30")
	b.See("#lab-error", "never showed")
	b.fill("sampled_at", "2026-10-25T02:30")
	b.See("#lab-dialog", "came twice")
	b.fill("occurrence", "1")
	b.Click("[name=composite]")
	b.fill("sampled_from", "2026-10-24T02:30")
	b.fill("sample", browser.Markup)
	b.Click("#lab-save")
	b.See("#lab-outcome", "Saved cod <55")
	b.Set("#labs-until", "2026-10-25")
	b.See("#labs", "Sampled Result 25 Oct 2026", browser.Markup+" <55 mg/L 25 h composite") // the list is loaded anew
	b.Miss("#labs", "26 Oct")
	b.CheckNoMarkup()

	b.Click("#enter-lab")
	b.fill("result", "70")
	b.fill("sampled_at", "2026-10-25T02:30")
	b.fill("occurrence", "1")
	b.Click("#lab-save")
	b.See("#lab-outcome", "Saved cod 70")
	if got := f.resultsAt("2026-10-25T01:30:00Z"); !strings.Contains(got, "<55 censored") || !strings.Contains(got, "70 ok") {
		t.Errorf("a grab at the end of a composite left %q", got)
	}
}

func TestUsualCompositesAndInputsThatTheLabMeasures(t *testing.T) {
	f := newFake(t, 3*day)
	f.plant.Targets[0].Composite, f.plant.Inputs[0].LabDelay = day, 6*time.Hour
	input := f.plant.Inputs[0]
	b := openTab(t, serve(t, Settings{}, f).url)
	b.enterLab("61.2", "2026-10-27T11:07")
	b.See("#lab-outcome", "Saved cod 61.2 sampled 26 Oct 2026 11:07 until 27 Oct 2026 11:07")
	b.Click(`#labs [aria-label$="27 Oct 2026 11:07"]`)
	b.fill("sampled_at", "2026-10-27T10:07")
	b.Click("#lab-save")
	b.See("#lab-outcome", "to cod 61.2 sampled 26 Oct 2026 10:07 until 27 Oct 2026 10:07.")
	for _, want := range []string{"to cod 61.2 sampled 27 Oct 2026 10:07.", "to cod 61.2 sampled 26 Oct 2026 10:07 until 27 Oct 2026 10:07."} {
		b.WaitFor(fmt.Sprintf(`document.querySelector(%q)?.closest("tr").innerText.includes("composite") === %t`, entryRow, !strings.Contains(want, "until")))
		b.Click(entryRow)
		b.Click("[name=composite]")
		b.Click("#lab-save")
		b.See("#lab-outcome", want)
	}

	b.Click("#enter-lab")
	b.fill("quantity", input.Name)
	b.See("#lab-dialog", "in "+input.Unit)
	b.fill("result", "830")
	b.fill("sampled_at", "2026-10-27T10:07")
	b.Click("#lab-save")
	b.See("#lab-outcome", "Saved "+input.Name+" 830 sampled 27 Oct 2026 10:07.")
	b.See("#labs", "830 "+input.Unit)
	b.Click(entryRow)
	b.Click("#lab-void")
	b.See("#labs", "830 "+input.Unit+" void")
	f.holds(t, entryAt, "61.2 ok")
}

func TestAnAnalysersRepeatIsExplainedAndCanBeAccepted(t *testing.T) {
	f := newFake(t, day)
	f.labs = nil
	last, err := time.Parse(time.RFC3339, entryAt)
	must(t, err)
	for i := range 250 {
		at := last.Add(-time.Duration(i) * 5 * time.Minute)
		f.labs = append(f.labs, sensor.Lab{Target: "cod", SampledAt: at, ReportedAt: at, Value: 50 + float64(max(i, 1)%7)})
	}
	b := openTab(t, serve(t, Settings{}, f).url)
	b.See("#labs", "void It repeats the analyser's last result")
	b.Click(entryRow)
	b.See("#lab-dialog", "repeats the analyser's", "Accept as it is")
	b.Click("#lab-accept")
	b.See("#lab-outcome", "Brought back cod 51")
	f.holds(t, entryAt, "51 ok")
}

func TestAnUploadReplacesOnlyWhatItsPlanShowed(t *testing.T) {
	f := newFake(t, day)
	s := serve(t, Settings{}, f)
	b := openTab(t, s.url)
	b.Tolerate("409")
	b.upload("labs.csv", "time,cod\n2026-10-27 10:07,66\n")
	b.See("#upload-plan", "The plan: 1 new.")
	s.expect(http.StatusOK, "", http.MethodPost, "/api/labs", fmt.Sprintf(`{"target": "cod", "sampled_at": %q, "value": 64}`, entryAt))
	b.Click("#upload-save")
	b.See("#upload-dialog", "have changed since the file was checked", "The plan: 1 replaced.", "64 mg/L 66 mg/L")
	f.holds(t, entryAt, "64 ok")
	b.Click("#upload-save")
	b.See("#lab-outcome", "labs.csv: changed cod 64")
	f.holds(t, entryAt, "66 ok")
}

func TestASlowLinkLosesNoEntry(t *testing.T) {
	f := newFake(t, 30*day)
	b := openTab(t, serve(t, Settings{}, f).url)
	b.See("#labs", "Edit")
	b.holdRequests("api/labs")
	b.enterLab("61.2", "2026-10-27T10:07")
	b.See("#lab-dialog", "Saving cod 61.2", "Close")
	b.Click("#lab-dialog .cancel")
	b.Click("#enter-lab")
	b.fill("result", "63")
	b.fill("sampled_at", "2026-10-27T11:07")
	b.releaseRequests()
	b.See("#lab-dialog", "Saved cod 61.2")
	b.CheckLayouts("slow")
	b.Click("#lab-save")
	b.See("#lab-outcome", "Saved cod 63")
	f.holds(t, entryAt, "61.2 ok")
	f.holds(t, "2026-10-27T10:07:00Z", "63 ok")
}

func TestAnUploadIsPlannedThenStoredThenUndone(t *testing.T) {
	f := newFake(t, 60*day)
	s := serve(t, Settings{TokenFile: writeFile(t, "token", testToken)}, f)
	b := openTab(t, s.url)
	b.Tolerate("401")
	stored := f.labs[20]
	for _, l := range f.labs {
		if at := l.SampledAt.In(f.plant.Location); l.Target == "cod" && at.Month() == time.October && at.Day() == 3 {
			stored = l
		}
	}
	key, before := stored.SampledAt.UTC().Format(time.RFC3339), fmt.Sprint(stored.Value, " ok")
	file := "time,cod\n" + stored.SampledAt.In(f.plant.Location).Format("02/01/2006 15:04") + ",66.6\n04/10/2026 10:07,61.2\n"
	b.upload("labs & more.csv", file)
	b.Click("#upload-save")
	b.See("#upload-error", "token is missing or wrong")
	b.fill("token", testToken)
	b.Click("#upload-save")
	b.See("#upload-dialog", "Choose their order")
	b.WaitFor(`document.querySelector("[name=date_order] [value=dmy]").text.startsWith("Day first")`)
	b.fill("date_order", "dmy")
	b.See("#upload-plan", "Nothing is stored yet. The plan: 1 replaced, 1 new.", "Replaced cod, 3 Oct 2026", fmt.Sprint(stored.Value, " mg/L 66.6 mg/L"), "New cod, 4 Oct 2026 10:07")
	f.holds(t, key, before)
	b.CheckLayouts("upload")
	b.Click("#upload-save")
	b.See("#lab-outcome", "labs & more.csv: 1 replaced, 1 new")
	f.holds(t, key, "66.6 ok")
	b.WaitFor(`[...document.querySelectorAll("[name=token]")].every((field) => field.value === "")`)

	b.Click("#lab-outcome button")
	b.fill("token", testToken)
	b.Click("#undo-form .primary")
	b.See("#lab-outcome", "Undone: 1 replaced, 1 removed")
	f.holds(t, key, before)
	f.holds(t, "2026-10-04T08:07:00Z", "")
}

func TestAnUploadThatLooksLikeASlipMustBeConfirmed(t *testing.T) {
	f := newFake(t, 60*day)
	s := serve(t, Settings{}, f)
	influent := "time,cod\n2026-10-20 10:07,410\n2026-10-21 10:07,520\n2026-10-22 10:07,640\n2026-10-27 10:07,450\n"
	s.expect(http.StatusBadRequest, "replace=true", http.MethodPost, "/api/labs/file?name=in.csv", influent)
	s.expect(http.StatusOK, "refused rows", http.MethodPost, "/api/labs/file?name=in.csv&preview=true", "time,cod\n2027-10-20 10:07,60\n")
	b := openTab(t, s.url)
	b.upload("in.csv", influent)
	b.See("#upload-plan", "(410 to 640) are unlike the history")
	b.WaitFor(`!document.querySelector("#upload-form").checkValidity()`)
	b.Click("[name=replace]")
	b.Click("#upload-save")
	b.See("#lab-outcome", "in.csv: ")
	if got := f.resultsAt(entryAt); !strings.HasPrefix(got, "450") {
		t.Errorf("the store has %q", got)
	}
}

func TestAWorkbookOffersItsSheets(t *testing.T) {
	book := excelize.NewFile()
	for sheet, row := range map[string][]string{"influent": {"2026-10-20 10:07", "350"}, "effluent": {"2026-10-21 10:07", "62"}} {
		_, err := book.NewSheet(sheet)
		must(t, errors.Join(err, book.SetSheetRow(sheet, "A1", &[]string{"time", "cod"}), book.SetSheetRow(sheet, "A2", &row)))
	}
	file, err := book.WriteToBuffer()
	must(t, err)
	f := newFake(t, day)
	s := serve(t, Settings{}, f)
	for sheet, want := range map[string]string{"": `{"value":"*","text":"All sheets"}`, "effluent": "The plan: 1 new.", "*": `"total":2`} {
		s.expect(http.StatusOK, want, http.MethodPost, "/api/labs/file?name=book.xlsx&preview=true&sheet="+sheet, file.String())
	}
	s.expect(http.StatusBadRequest, "influent", http.MethodPost, "/api/labs/file?name=book.xlsx", file.String())
	f.holds(t, "2026-10-21T08:07:00Z", "")
}

func TestASecondSlipSaysThatItReleasesTheFirst(t *testing.T) {
	s := serve(t, Settings{}, newFake(t, 60*day))
	s.expect(http.StatusOK, "Check cod 712 sampled", http.MethodPost, "/api/labs/file?preview=true", "time,cod\n2026-10-28 09:07,712\n2026-10-28 10:07,705\n")
	s.expect(http.StatusOK, "held for review", http.MethodPost, "/api/labs", `{"target": "cod", "sampled_at": "2026-10-28T08:07:00Z", "value": 712}`)
	s.expect(http.StatusOK, "released from review", http.MethodPost, "/api/labs", `{"target": "cod", "sampled_at": "2026-10-28T09:07:00Z", "value": 705}`)
}

func TestTheMonthsReportOpensFromThePage(t *testing.T) {
	s := serve(t, Settings{}, newFake(t, 60*day))
	b := openTab(t, s.url)
	b.WaitFor(`document.querySelector("#report-month").options[1]?.text === "Sep 2026"`)
	b.Set("#report-month", "2026-09")
	s.expect(http.StatusOK, "\n2026-09-30,ss,", http.MethodGet, "/"+browser.Evaluate[string](b.Tab, `document.querySelector("#report-table").getAttribute("href")`), "")
	b.Navigate(browser.Evaluate[string](b.Tab, `document.querySelector("#report-page").href`))
	b.See("body", "mill1, September 2026", "each sample at most 90 mg/L", "90% interval")
	b.WaitFor(`document.querySelector("canvas")`)
	s.expect(http.StatusBadRequest, "has not begun", http.MethodGet, "/report?month=2026-11", "")
	s.expect(http.StatusBadRequest, "write it like 2026-10", http.MethodGet, "/report?month=October", "")
}
