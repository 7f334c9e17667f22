package admin

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
)

var epoch = time.Date(2010, 1, 1, 0, 0, 0, 0, time.UTC)

func hour(n int) time.Time { return epoch.Add(time.Duration(n) * time.Hour) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// equal compares as text, under which NaN equals itself.
func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if g, w := fmt.Sprint(got), fmt.Sprint(want); g != w {
		t.Errorf("%s:\n got %.600s\nwant %.600s", what, g, w)
	}
}

func settingsIn(t testing.TB) Settings {
	return Settings{Store: store.Settings{Dir: t.TempDir()}, Sensor: sensor.Settings{
		Step: time.Hour, Model: sensor.DefaultModel, Inputs: []sensor.Input{{Name: "flow"}}, Targets: []sensor.Target{{Name: "cod", LabDelay: time.Hour}},
	}}
}

func open(t testing.TB, s Settings) *Admin {
	t.Helper()
	a, err := Open(s)
	must(t, err)
	t.Cleanup(func() { _ = a.Close() })
	return a
}

// hourly is a flow and a lab in each of some hours, about a level.
func hourly(first, hours int, level float64) (h History) {
	h.Series = make([]sensor.Series, 1)
	for n := first; n < first+hours; n++ {
		value := level * (1 + float64(n*n%17)/50)
		h.Series[0].Times, h.Series[0].Values = append(h.Series[0].Times, hour(n).UnixNano()), append(h.Series[0].Values, value)
		h.Labs = append(h.Labs, lab.Offer{Lab: sensor.Lab{Target: "cod", SampledAt: hour(n), Value: value}})
	}
	return h
}

func mustImport(t testing.TB, a *Admin, h History, r Request) Outcome {
	t.Helper()
	o, err := a.Edits.Import(t.Context(), h, r)
	must(t, err)
	return o
}

func resultsOf(t testing.TB, a *Admin) []sensor.Result {
	t.Helper()
	results, err := a.Results("")
	must(t, err)
	return results
}

func flowsOf(t testing.TB, a *Admin) (flows []float64) {
	t.Helper()
	must(t, a.Frames.Visit(time.Time{}, store.Forever, func(f sensor.Frame) { flows = append(flows, f.Values[0]) }))
	return flows
}

func TestAnImportThatLooksLikeASlipChangesNothing(t *testing.T) {
	labsOnly := func(h History) History { return History{Labs: h.Labs} }
	readingsOnly := func(h History) History { return History{Series: h.Series} }
	for name, c := range map[string]struct {
		history History
		slip    bool
	}{
		"new labs and readings":  {hourly(300, 50, 55), false},
		"a few corrections":      {hourly(100, lab.Few, 55), false},
		"many labs replaced":     {labsOnly(hourly(100, lab.Few+1, 55)), true},
		"many frames replaced":   {readingsOnly(hourly(100, lab.Few+1, 55)), true},
		"labs of another place":  {labsOnly(hourly(300, 50, 400)), true},
		"a flow in another unit": {readingsOnly(hourly(300, 50, 50/3.6)), true},
	} {
		a := open(t, settingsIn(t))
		mustImport(t, a, hourly(0, 300, 50), Request{})
		before, _ := a.Revision()
		dry := mustImport(t, a, c.history, Request{DryRun: true})
		if after, _ := a.Revision(); after != before || dry.Change != 0 || dry.NeedsReplace() != c.slip {
			t.Errorf("%s: the dry run needs replace: %t, and leaves %v of %v", name, dry.NeedsReplace(), after, before)
		}
		_, err := a.Edits.Import(t.Context(), c.history, Request{})
		if after, _ := a.Revision(); errors.Is(err, ErrNeedsReplace) != c.slip || (after == before) != c.slip {
			t.Errorf("%s: %v, and leaves %v of %v", name, err, after, before)
		}
		if c.slip {
			done := mustImport(t, a, c.history, Request{Replace: true})
			equal(t, name, fmt.Sprint(done.Labs, done.Frames, done.Change), fmt.Sprint(dry.Labs, dry.Frames, 2))
		}
	}
}

func TestAnUploadIsRefusedAsSoonAsItIsTooLong(t *testing.T) {
	content := []byte("sampled_at,cod\n")
	for n := range mostUploaded + 1 {
		content = fmt.Appendf(content, "%s,50\n", hour(n).Format(time.RFC3339))
	}
	_, _, err := open(t, settingsIn(t)).Edits.Upload(t.Context(), Upload{Name: "labs.csv", Content: append(content, "\"never closed"...)}, Request{DryRun: true})
	if !errors.As(err, new(Refusal)) || !strings.Contains(err.Error(), "in parts") {
		t.Error(err)
	}
}

func TestADryRunMakesNoStore(t *testing.T) {
	s := settingsIn(t)
	a, err := OpenToTry(s)
	must(t, err)
	o := mustImport(t, a, hourly(0, 30, 50), Request{DryRun: true})
	must(t, a.Close())
	files, _ := os.ReadDir(s.Store.Dir)
	equal(t, "frames, labs and files", []int{o.Frames.New, o.Labs.Count(lab.New), len(files)}, []int{30, 30, 0})
}

func TestUndoLeavesNoTraceAndCanBeUndone(t *testing.T) {
	a := open(t, settingsIn(t))
	mustImport(t, a, History{Labs: hourly(0, 100, 50).Labs}, Request{})
	right := slices.Clone(resultsOf(t, a))
	slip := mustImport(t, a, History{Labs: hourly(80, 40, 400).Labs}, Request{Replace: true})
	wrong := slices.Clone(resultsOf(t, a))

	undo, err := a.Edits.Undo(t.Context(), 0, Request{Door: sensor.ByPage})
	must(t, err)
	if !slices.Equal(resultsOf(t, a), right) || undo.Labs.Count(lab.Removed) != 20 || undo.Labs.Count(lab.Replaced) != 20 {
		t.Errorf("%s, leaving %d results", undo.Labs, len(resultsOf(t, a)))
	}
	if _, err := a.Edits.Undo(t.Context(), slip.Change, Request{}); !errors.As(err, new(Refusal)) {
		t.Errorf("undoing it twice: %v", err)
	}
	changes, err := a.Changes.Latest(10)
	must(t, err)
	equal(t, "undone", []bool{changes[0].Undone, changes[1].Undone, changes[1].Undoable, changes[2].Undoable}, []bool{false, true, false, true})
	equal(t, "the old and the new value", []float64{changes[1].Labs[0].Old.Value, changes[1].Labs[0].New.Value}, []float64{right[80].Value, wrong[80].Value})

	_, err = a.Edits.Undo(t.Context(), undo.Change, Request{})
	must(t, err)
	if !slices.Equal(resultsOf(t, a), wrong) {
		t.Error("undoing the undo does not bring the import back")
	}
}

// An entry reads only the labs around it, and must find what all of them would show.
func TestAnEntryFindsItsSampleInALongHistory(t *testing.T) {
	a := open(t, settingsIn(t))
	h := History{Labs: hourly(0, 5000, 50).Labs}
	h.Labs[1000].ID = "S1"
	mustImport(t, a, h, Request{})
	enter := func(door sensor.Door, o lab.Offer, want lab.Outcome) {
		t.Helper()
		o.Target = "cod"
		done, _ := a.Edits.Enter(t.Context(), o, Request{Door: door})
		row := done.Labs.Rows[0]
		if row.Outcome != want || !slices.ContainsFunc(resultsOf(t, a), func(r sensor.Result) bool { return r.Lab == row.New.Lab && r.Status == row.New.Status }) {
			t.Errorf("%s: %+v", row.Outcome, row.New)
		}
	}
	enter(sensor.ByCommand, lab.Offer{Lab: sensor.Lab{ID: "S1", Value: 555}}, lab.Held)
	enter(sensor.ByPage, lab.Offer{Lab: sensor.Lab{ID: "S1", SampledAt: hour(4000).Add(time.Minute), Value: 55}, Revises: hour(1000)}, lab.Replaced)
	equal(t, "its first row again", mustImport(t, a, History{Labs: h.Labs[1000:1001]}, Request{}).Labs.Count(lab.Overruled), 1)
	enter(sensor.ByCommand, lab.Offer{Lab: sensor.Lab{ID: "S1", Action: sensor.Void}}, lab.Replaced)
	enter(sensor.ByPage, lab.Offer{Lab: sensor.Lab{SampledAt: hour(2000), Value: 1}}, lab.Refused)
	enter(sensor.ByPage, lab.Offer{Lab: sensor.Lab{SampledAt: hour(5000), Value: 5}}, lab.Held)
	equal(t, "results", len(resultsOf(t, a)), 5001)
}

func TestAnEntryIsScreenedAsInTheWholeHistoryOfAStuckAnalyser(t *testing.T) {
	a := open(t, settingsIn(t))
	h := History{Labs: hourly(0, 2000, 50).Labs}
	for i := range h.Labs {
		h.Labs[i].Value = 50 + float64(min(i, 300)%7)
	}
	mustImport(t, a, History{Labs: h.Labs[:1999]}, Request{})
	equal(t, "the next repeat", mustImport(t, a, History{Labs: h.Labs[1999:]}, Request{}).Labs.Rows[0].New.Status, sensor.LabVoid)
	done, err := a.Edits.Enter(t.Context(), lab.Offer{Lab: sensor.Lab{Target: "cod", SampledAt: h.Labs[1990].SampledAt, Action: sensor.Accept}}, Request{Door: sensor.ByCommand})
	must(t, err)
	row := done.Labs.Rows[0]
	equal(t, "before and after accepting one", fmt.Sprint(row.Old.Status, " ", row.New.Status, " ", resultsOf(t, a)[1990].Status), "void ok ok")
}

func TestEraseTakesOnlyItsPeriod(t *testing.T) {
	a := open(t, settingsIn(t))
	mustImport(t, a, hourly(0, 10, 50), Request{})
	want := flowsOf(t, a)
	before, _ := a.Revision()
	period := sensor.Period{From: hour(2), To: hour(4).Add(time.Minute)}
	for _, dry := range []bool{true, false} {
		o, err := a.Edits.Erase(t.Context(), "flow", period, Request{DryRun: dry})
		must(t, err)
		if !dry {
			want[3], want[4], want[5] = math.NaN(), math.NaN(), math.NaN()
		}
		after, _ := a.Revision()
		equal(t, "frames, and whether the history has a new revision", fmt.Sprint(o.Frames.Replaced, after != before), fmt.Sprint(3, !dry))
		equal(t, "flows", flowsOf(t, a), want)
	}
}

func TestAFormerNameKeepsItsHistory(t *testing.T) {
	for name, ranWithout := range map[string]bool{"at once": false, "after a run without was": true} {
		s := settingsIn(t)
		a := open(t, s)
		mustImport(t, a, hourly(0, 20, 50), Request{})
		renamed := s
		renamed.Sensor.Inputs, renamed.Sensor.Targets = []sensor.Input{{Name: "inflow"}}, []sensor.Target{{Name: "cod_out"}}
		coverage, err := a.Coverage(renamed.Sensor)
		must(t, err)
		equal(t, "without was", coverage, store.Coverage{Without: []string{"inflow", "cod_out"}, Unclaimed: []string{"flow", "cod"}})
		want := hourly(0, 20, 50)
		if ranWithout {
			later := hourly(20, 5, 50)
			for i := range later.Labs {
				later.Labs[i].Target = "cod_out"
			}
			mustImport(t, open(t, renamed), later, Request{})
			want = hourly(0, 25, 50)
		}
		withoutWas := renamed
		renamed.Sensor.Inputs, renamed.Sensor.Targets = []sensor.Input{{Name: "inflow", Was: "flow"}}, []sensor.Target{{Name: "cod_out", Was: "cod"}}
		must(t, open(t, renamed).Backups.Refresh(t.Context()))
		_, err = store.Recover(t.Context(), s.Store, epoch)
		must(t, err)
		a = open(t, withoutWas)
		equal(t, name+": flows", flowsOf(t, a), want.Series[0].Values)
		equal(t, name+": results", len(resultsOf(t, a)), len(want.Labs))
		coverage, err = a.Coverage(withoutWas.Sensor)
		must(t, err)
		equal(t, name+": coverage", coverage, store.Coverage{})
	}
}

func TestDeclaredCompositesFollowTheConfig(t *testing.T) {
	s := settingsIn(t)
	declared := s
	declared.Sensor.Targets = []sensor.Target{{Name: "cod", Composite: 24 * time.Hour}}
	mustImport(t, open(t, s), History{Labs: hourly(0, 1, 50).Labs}, Request{})
	equal(t, "new", mustImport(t, open(t, declared), History{Labs: hourly(0, 2, 50).Labs}, Request{}).Labs.Count(lab.New), 1)
	with, without := resultsOf(t, open(t, declared)), resultsOf(t, open(t, s))
	equal(t, "starts", []time.Time{with[0].SampledFrom, with[1].SampledFrom, without[0].SampledFrom, without[1].SampledFrom}, []time.Time{hour(-24), hour(-23), {}, {}})
}

func BenchmarkEnterALab(b *testing.B) {
	for _, stored := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(stored), func(b *testing.B) {
			a, n := open(b, settingsIn(b)), stored
			mustImport(b, a, History{Labs: hourly(0, stored, 50).Labs}, Request{})
			resultsOf(b, a)
			for b.Loop() {
				_, err := a.Edits.Enter(b.Context(), hourly(n, 1, 50).Labs[0], Request{Door: sensor.ByPage})
				must(b, err)
				n++
				resultsOf(b, a)
			}
		})
	}
}

func BenchmarkImportLabs(b *testing.B) {
	for _, labs := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(labs), func(b *testing.B) {
			for b.Loop() {
				mustImport(b, open(b, settingsIn(b)), History{Labs: hourly(0, labs, 50).Labs}, Request{})
			}
		})
	}
}
