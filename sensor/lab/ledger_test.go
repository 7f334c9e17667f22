package lab

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var (
	firstDay = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	codPlant = sensor.Settings{Targets: []sensor.Target{{Name: "cod", Unit: "mg/L", LabDelay: 24 * time.Hour}}}
)

func at(day, hour int) time.Time {
	return firstDay.Add(time.Duration(24*(day-1)+hour) * time.Hour)
}

func offer(day, hour int, value float64, changes ...func(*Offer)) Offer {
	o := Offer{Lab: sensor.Lab{Target: "cod", SampledAt: at(day, hour), Value: value}}
	for _, change := range changes {
		change(&o)
	}
	return o
}

func id(name string) func(*Offer)     { return func(o *Offer) { o.ID = name } }
func from(day, hour int) func(*Offer) { return func(o *Offer) { o.SampledFrom = at(day, hour) } }
func reported(day int) func(*Offer)   { return func(o *Offer) { o.ReportedAt = at(day, 12) } }
func revises(day int) func(*Offer) {
	return func(o *Offer) { o.Revises = at(day, 8) }
}
func stamped(minute int) func(*Offer) {
	return func(o *Offer) { o.Stamped, o.SampledAt = true, o.SampledAt.Add(time.Duration(minute)*time.Minute) }
}
func dateOnly(o *Offer) { o.SampledAs = sensor.DateOnly }
func void(o *Offer)     { o.Action = sensor.Void }
func rejected(o *Offer) { o.Then = sensor.Void }
func bare(o *Offer)     { o.Bare, o.SampledAt = true, time.Time{} }
func again(o *Offer)    { o.Redelivered = true }

// step is a batch through a door, and the outcomes that it must have.
type step struct {
	door    sensor.Door
	replace bool
	want    string
	offers  []Offer
}

func by(door sensor.Door) func(string, ...Offer) step {
	return func(want string, offers ...Offer) step { return step{door, false, want, offers} }
}

var message, file, command, page = by(sensor.ByMessage), by(sensor.ByFile), by(sensor.ByCommand), by(sensor.ByPage)

func forced(s step) step { s.replace = true; return s }

func spell(results []sensor.Result) string {
	var all []string
	for _, r := range results {
		text := r.SampledAt.Format("2/15h=") + Value(r.Lab)
		if r.IsComposite() {
			text += fmt.Sprintf(" of %.0fh", r.SampledAt.Sub(r.SampledFrom).Hours())
		}
		if r.Status != sensor.LabOK {
			text += " " + string(r.Status)
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func outcomes(p Plan) string {
	var all []string
	for _, r := range p.Rows {
		all = append(all, strings.TrimSuffix(string(r.Outcome)+":"+string(r.Why), ":"))
	}
	return strings.Join(all, " ")
}

func termsOf(s step, n int) Terms {
	now := at(25, 0).Add(time.Duration(n) * time.Minute)
	return Terms{Door: s.door, Now: now, Arrived: now, Replace: s.replace}
}

func TestPlans(t *testing.T) {
	for name, c := range map[string]struct {
		steps []step
		want  string
	}{
		"a message after its correction":     {[]step{message("new", offer(1, 8, 450)), command("replaced", offer(1, 8, 45)), message("overruled:decided", offer(1, 8, 450))}, "1/08h=45"},
		"a message after its void":           {[]step{message("new", offer(1, 8, 45)), page("replaced", offer(1, 8, 0, void, revises(1))), message("overruled:decided", offer(1, 8, 45))}, "1/08h=45 void"},
		"a message with a fresh report time": {[]step{message("new", offer(1, 8, 450, reported(2))), command("replaced", offer(1, 8, 45)), message("overruled:decided", offer(1, 8, 450, reported(26)))}, "1/08h=45"},
		"a message after its time was moved": {[]step{message("new", offer(1, 8, 45)), page("replaced", offer(2, 8, 45, revises(1))), message("overruled:decided", offer(1, 8, 45)), message("new", offer(1, 8, 50))}, "1/08h=50, 2/08h=45"},
		"a void after the result came back":  {[]step{message("new", offer(1, 8, 45, rejected)), command("replaced", offer(1, 8, 45)), message("overruled:decided", offer(1, 8, 45, rejected))}, "1/08h=45"},
		"the laboratory goes back":           {[]step{message("new", offer(1, 8, 45, reported(2))), message("replaced", offer(1, 8, 54, reported(3))), message("overruled:decided", offer(1, 8, 45, reported(2))), message("replaced", offer(1, 8, 45, reported(4)))}, "1/08h=45"},
		"a person goes back":                 {[]step{command("new", offer(1, 8, 45)), command("replaced", offer(1, 8, 54)), command("replaced", offer(1, 8, 45)), command("unchanged", offer(1, 8, 45))}, "1/08h=45"},
		"an older report":                    {[]step{message("new", offer(1, 8, 45, reported(3))), message("overruled:outdated", offer(1, 8, 54, reported(2)))}, "1/08h=45"},
		"a tag that holds the result":        {[]step{message("new", offer(0, 0, 55, bare)), message("unchanged", offer(0, 0, 55, bare)), message("new", offer(0, 0, 60, bare)), message("unchanged", offer(0, 0, 55, bare, again)), message("new", offer(0, 0, 55, bare))}, "25/00h=55, 25/00h=60, 25/00h=55"},
		"a file with its own correction":     {[]step{file("new", offer(1, 8, 450), offer(1, 8, 45)), file("unchanged", offer(1, 8, 450), offer(1, 8, 45))}, "1/08h=45"},
		"the right file after the wrong one": {[]step{file("new", offer(1, 8, 62)), file("replaced", offer(1, 8, 350)), file("overruled:superseded", offer(1, 8, 62)), forced(file("replaced", offer(1, 8, 62)))}, "1/08h=62"},
		"a file cannot undo a person":        {[]step{file("new", offer(1, 8, 450)), command("replaced", offer(1, 8, 45)), forced(file("overruled:decided", offer(1, 8, 450)))}, "1/08h=45"},
		"a reused ID in a file":              {[]step{file("new new:reused_id", offer(3, 8, 45, id("S3")), offer(13, 8, 45, id("S3"))), file("unchanged unchanged", offer(13, 8, 45, id("S3")), offer(3, 8, 45, id("S3")))}, "3/08h=45, 13/08h=45"},
		"a reused ID in a message":           {[]step{message("new", offer(3, 8, 45, id("S3"))), message("new:reused_id", offer(13, 8, 50, id("S3"))), message("replaced", offer(3, 8, 46, id("S3")))}, "3/08h=46, 13/08h=50"},
		"a reused ID by hand":                {[]step{command("new", offer(3, 8, 45, id("S3"))), command("refused:reused_id", offer(13, 8, 50, id("S3"))), page("refused:reused_id", offer(13, 8, 50, id("S3"))), forced(command("replaced", offer(4, 8, 45, id("S3"))))}, "4/08h=45"},
		"a time corrected by its ID":         {[]step{message("new", offer(3, 8, 45, id("S3"))), message("replaced", offer(3, 10, 45, id("S3"))), message("replaced", offer(3, 11, 46, id("S3"))), message("overruled:decided", offer(3, 8, 45, id("S3")))}, "3/11h=46"},
		"equal results under one ID":         {[]step{message("new", offer(3, 8, 45, id("out"))), message("new:reused_id", offer(4, 8, 45, id("out"))), file("new:reused_id", offer(5, 8, 45, id("out"))), message("unchanged", offer(3, 8, 45, id("out")))}, "3/08h=45, 4/08h=45, 5/08h=45"},
		"a tag that stamps what it holds":    {[]step{message("new", offer(1, 8, 55, stamped(0))), message("unchanged", offer(1, 8, 55, stamped(40))), message("unchanged", offer(1, 9, 55, stamped(20))), message("new", offer(1, 10, 60, stamped(0))), message("new", offer(1, 14, 60, stamped(0)))}, "1/08h=55, 1/10h=60, 1/14h=60"},
		"an hourly tag":                      {[]step{message("new", offer(1, 8, 45, id("out"))), message("replaced", offer(1, 9, 46, id("out"))), message("new", offer(1, 10, 47, id("out"))), message("new", offer(1, 11, 48, id("out"))), message("unchanged", offer(1, 9, 46, id("out")))}, "1/08h=45, 1/09h=46, 1/10h=47, 1/11h=48"},
		"a date against a typed result":      {[]step{page("new", offer(1, 8, 77)), file("unchanged", offer(1, 0, 77, dateOnly)), file("replaced", offer(1, 0, 95, dateOnly)), file("unchanged", offer(1, 0, 95, dateOnly))}, "1/08h=95"},
		"a typed result against a date":      {[]step{file("new", offer(1, 0, 77, dateOnly)), page("unchanged", offer(1, 8, 77)), page("new", offer(1, 14, 80))}, "1/00h=77, 1/14h=80"},
		"a date against two results":         {[]step{file("new new", offer(1, 8, 70), offer(1, 14, 80)), file("overruled:ambiguous", offer(1, 0, 75, dateOnly)), file("unchanged", offer(1, 0, 80, dateOnly))}, "1/08h=70, 1/14h=80"},
		"a composite stays one":              {[]step{page("new", offer(2, 8, 77, from(1, 8))), file("unchanged", offer(2, 8, 77)), file("replaced", offer(2, 8, 78)), message("replaced", offer(2, 8, 79)), command("replaced", offer(2, 8, 80))}, "2/08h=80 of 24h"},
		"a grab as a composite ends":         {[]step{page("new", offer(2, 8, 77, from(1, 8))), page("new", offer(2, 8, 90)), command("replaced", offer(2, 8, 91)), file("unchanged unchanged", offer(2, 8, 91), offer(2, 8, 77, from(1, 8)))}, "2/08h=77 of 24h, 2/08h=91"},
		"the page replaces nothing unasked":  {[]step{page("new", offer(1, 8, 45)), page("new", offer(2, 8, 50)), page("refused:taken", offer(1, 8, 54)), page("refused:taken", offer(1, 8, 50, revises(2)))}, "1/08h=45, 2/08h=50"},
		"a void of nothing":                  {[]step{message("unchanged:no_such_sample", offer(1, 8, 0, void)), command("refused:no_such_sample", offer(1, 8, 0, void))}, ""},
		"the future":                         {[]step{file("refused:in_the_future", offer(26, 8, 45)), page("refused:in_the_future", offer(26, 8, 45)), message("new", offer(26, 8, 45))}, "26/08h=45"},
		"units":                              {[]step{message("new refused:other_unit", offer(1, 8, 0.062, func(o *Offer) { o.Unit = "g/L" }), offer(2, 8, 62, func(o *Offer) { o.Unit = "m3/h" }))}, "1/08h=62"},
		"what cannot be":                     {[]step{message("refused:bad_id refused:bad_start refused:reported_early refused:bad_value", offer(1, 8, 1, id(strings.Repeat("x", MaxID+1))), offer(1, 8, 1, from(2, 8)), offer(5, 8, 1, reported(2)), offer(1, 8, 1e16))}, ""},
	} {
		g := NewLedger(codPlant)
		for n, s := range c.steps {
			if got := outcomes(g.Take(s.offers, termsOf(s, n))); got != s.want {
				t.Errorf("%s, step %d: %s, want %s", name, n, got, s.want)
			}
		}
		for _, results := range [][]sensor.Result{g.Book("cod").Results(), Results(stored(g), "cod")} {
			if got := spell(results); got != c.want {
				t.Errorf("%s: %s, want %s", name, got, c.want)
			}
		}
	}
}

func TestAFileBringsBackWhatAReusedIDCostInFormatOne(t *testing.T) {
	rows := []Offer{offer(3, 8, 45, id("S3"), reported(4)), offer(13, 8, 50, id("S3"), reported(14))}
	g := NewLedger(codPlant, rows[0].Lab, rows[1].Lab)
	before := spell(g.Book("cod").Results())
	plan := g.Take(rows, termsOf(file(""), 0))
	if after := spell(Results(stored(g), "cod")); before != "13/08h=50" || outcomes(plan) != "new:reused_id unchanged" || after != "3/08h=45, 13/08h=50" {
		t.Errorf("%s, then %s, leaving %s", before, outcomes(plan), after)
	}
}

func TestReportTimes(t *testing.T) {
	onDay := func(o *Offer) { o.ReportedAt, o.ReportedAs = at(2, 0), sensor.DateOnly }
	for name, c := range map[string]struct {
		offer Offer
		terms Terms
		want  time.Time
		as    sensor.TimeSource
	}{
		"a date counts from its end":   {offer(1, 8, 45, onDay), Terms{Door: sensor.ByFile, Replay: true}, at(3, 0), sensor.DateOnly},
		"today's date counts from now": {offer(1, 8, 45, onDay), Terms{Door: sensor.ByFile, Now: at(2, 9)}, at(2, 9), sensor.DateOnly},
		"a file's lab delay":           {offer(1, 8, 45), Terms{Door: sensor.ByFile, Now: at(9, 0)}, at(2, 8), sensor.Assumed},
		"a message's arrival":          {offer(1, 8, 45), Terms{Door: sensor.ByMessage, Now: at(9, 0)}, at(9, 0), sensor.OnArrival},
		"sent ahead in a replay":       {offer(1, 8, 45), Terms{Door: sensor.ByMessage, Replay: true}, at(2, 8), sensor.Assumed},
	} {
		if l := NewLedger(codPlant).Take([]Offer{c.offer}, c.terms).Revisions[0]; !l.ReportedAt.Equal(c.want) || l.ReportedAs != c.as || l.By != c.terms.Door {
			t.Errorf("%s: %+v", name, l)
		}
	}
}

func TestATargetOfComposites(t *testing.T) {
	plant := sensor.Settings{Targets: []sensor.Target{{Name: "cod", Composite: 24 * time.Hour}}}
	g := NewLedger(plant)
	for n, s := range []step{
		message("new", offer(2, 8, 45)), file("new", offer(3, 8, 46, from(3, 0))), file("replaced", offer(3, 8, 47)),
		command("new", offer(2, 8, 90, from(2, 8))), page("new", offer(4, 8, 48)), page("replaced", offer(4, 8, 48, revises(4), from(4, 8))),
		page("new", offer(5, 8, 49, from(5, 8))), page("replaced", offer(5, 8, 49, revises(5))), page("replaced", offer(6, 8, 50, revises(5))),
	} {
		if got := outcomes(g.Take(s.offers, termsOf(s, n))); got != s.want {
			t.Errorf("step %d: %s, want %s", n, got, s.want)
		}
	}
	if got, want := spell(g.Book("cod").Results()), "2/08h=45 of 24h, 2/08h=90, 3/08h=47 of 8h, 4/08h=48, 6/08h=50 of 24h"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}

func usualLedger() *Ledger {
	g := NewLedger(codPlant)
	var offers []Offer
	for day := range 20 {
		offers = append(offers, offer(1+day/2, 8+day%2, []float64{45, 52, 38, 41, 60}[day%5]))
	}
	g.Take(offers, termsOf(file(""), 0))
	return g
}

func TestReview(t *testing.T) {
	g := usualLedger()
	first := g.Take([]Offer{offer(20, 8, 450)}, termsOf(page(""), 1))
	second := g.Take([]Offer{offer(21, 8, 480)}, termsOf(page(""), 2))
	if outcomes(first) != "held" || outcomes(second) != "new" || spell(second.Released) != "20/08h=450" {
		t.Errorf("%s, then %s releasing %s", outcomes(first), outcomes(second), spell(second.Released))
	}
	if undo := g.Undo(second.Revisions, sensor.ByPage); outcomes(undo) != "removed" || spell(undo.Detained) != "20/08h=450 held" {
		t.Errorf("%s, holding %s", outcomes(undo), spell(undo.Detained))
	}
	if got := outcomes(g.Take([]Offer{offer(21, 8, 480)}, termsOf(message(""), 3))); got != "overruled:undone" {
		t.Errorf("a message after the undo: %s", got)
	}
	accept := func(o *Offer) { o.Then = sensor.Accept }
	if plan := g.Take([]Offer{offer(20, 9, 450, revises(20), accept)}, termsOf(page(""), 4)); spell([]sensor.Result{*plan.Rows[0].New}) != "20/09h=450" {
		t.Errorf("accepted with a corrected time: %+v", plan.Rows[0].New)
	}
}

func TestTwoSlipsInOneFileAreNamed(t *testing.T) {
	plan := usualLedger().Take([]Offer{offer(19, 8, 50), offer(20, 8, 450), offer(21, 8, 480)}, termsOf(file(""), 1))
	if got := outcomes(plan); got != "new new:borne_out new:borne_out" {
		t.Error(got)
	}
}

func TestAnEditOfAStaleResultIsRefused(t *testing.T) {
	for name, colleague := range map[string]Offer{"corrected": offer(1, 8, 46), "moved": offer(2, 8, 45), "voided": offer(1, 8, 0, void)} {
		g := NewLedger(codPlant)
		seen := g.Take([]Offer{offer(1, 8, 45)}, termsOf(page(""), 0)).Rows[0].New.Revision
		edit := func(o Offer, n int) string {
			o.Revises, o.Seen = at(1, 8), seen
			return outcomes(g.Take([]Offer{o}, termsOf(page(""), n)))
		}
		if first, second := edit(colleague, 1), edit(offer(1, 8, 54), 2); first != "replaced" || second != "refused:changed" || len(g.Book("cod").Results()) != 1 {
			t.Errorf("%s: %s, then %s", name, first, second)
		}
	}
}

func TestBatchesThatLookLikeSlips(t *testing.T) {
	batch := func(day int, values ...float64) (offers []Offer) {
		for i, v := range values {
			offers = append(offers, offer(day+i, 8, v))
		}
		return offers
	}
	for name, c := range map[string]struct {
		offers []Offer
		want   bool
	}{
		"influent":           {batch(15, 210, 640, 400, 350), true},
		"grams":              {batch(15, 0.045, 0.05, 0.06), true},
		"a bad week":         {batch(15, 70, 95, 110, 90, 80), false},
		"one typo":           {batch(15, 45, 450, 50), false},
		"a few corrections":  {batch(1, 46, 47, 48, 49, 50), false},
		"many replacements":  {batch(1, 46, 47, 48, 49, 50, 51), true},
		"the same once more": {batch(1, 45, 38, 60, 52, 41, 45, 38), false},
	} {
		if got := usualLedger().Take(c.offers, termsOf(file(""), 1)).NeedsReplace(); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

// Whatever has come before: a restart changes nothing, nor does a batch that comes twice, and an undo leaves no trace.
func TestLedgerProperties(t *testing.T) {
	for seed := range uint64(120) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := usualLedger()
		for n := range 25 {
			s := step{door: sensor.Door(1 + random.IntN(4)), replace: random.IntN(8) == 0}
			for len(s.offers) == 0 || s.door == sensor.ByFile && random.IntN(3) > 0 {
				o := offer(9+random.IntN(4), 8+random.IntN(2), []float64{45, 46, 47, 450}[random.IntN(4)])
				for _, change := range []func(*Offer){id("A"), id("B"), void, rejected, from(8, 8), reported(14 + random.IntN(3)), func(o *Offer) {
					o.SampledAt, o.SampledAs = o.SampledAt.Truncate(24*time.Hour), sensor.DateOnly
				}} {
					if random.IntN(7) == 0 {
						change(&o)
					}
				}
				s.offers = append(s.offers, o)
			}
			ids := func() string { return g.accounts["cod"].tags.plain("A") + g.accounts["cod"].tags.plain("B") }
			before, idsBefore := slices.Clone(g.Book("cod").Results()), ids()
			plan := g.Take(s.offers, termsOf(s, n))
			after := g.Book("cod").Results()
			if restarted := NewLedger(codPlant, stored(g)...).Book("cod").Results(); spell(restarted) != spell(after) {
				t.Fatalf("seed %d, step %d: a restart makes\n%s of\n%s", seed, n, spell(restarted), spell(after))
			}
			// An ID that the batch shows to be a tag names other samples the second time.
			if s.replace = false; !s.door.Typed() && ids() == idsBefore {
				twice := NewLedger(codPlant, stored(g)...)
				if twice.Take(s.offers, termsOf(s, n+1)); spell(twice.Book("cod").Results()) != spell(after) {
					t.Fatalf("seed %d, step %d: a repeat makes\n%s of\n%s", seed, n, spell(twice.Book("cod").Results()), spell(after))
				}
			}
			undone := NewLedger(codPlant, stored(g)...)
			undo := undone.Undo(plan.Revisions, sensor.ByCommand)
			if got := undone.Book("cod").Results(); spell(got) != spell(before) {
				t.Fatalf("seed %d, step %d: an undo leaves\n%s, not\n%s", seed, n, spell(got), spell(before))
			}
			if undone.Undo(undo.Revisions, sensor.ByCommand); spell(undone.Book("cod").Results()) != spell(after) {
				t.Fatalf("seed %d, step %d: an undo cannot be undone", seed, n)
			}
		}
	}
}

func BenchmarkANewLab(b *testing.B) {
	for _, stored := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(stored), func(b *testing.B) {
			g, n := NewLedger(codPlant), 0
			next := func() {
				n++
				g.Take([]Offer{offer(1, n, float64(40+n%17))}, Terms{Door: sensor.ByMessage, Now: at(1, n)})
				g.Book("cod").Results()
			}
			for range stored {
				next()
			}
			for b.Loop() {
				next()
			}
		})
	}
}

// stored returns a ledger's revisions as a store would give them back.
func stored(g *Ledger) (labs []sensor.Lab) {
	for _, l := range g.All() {
		labs = append(labs, *l)
	}
	return labs
}
