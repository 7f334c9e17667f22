package admin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
)

// Edits changes the labs and the history. Each edit makes a plan, and carries out all of it or none.
type Edits struct{ admin *Admin }

// Request says who asks for an edit, and how.
type Request struct {
	// Door is sensor.ByCommand or sensor.ByPage. Origin names the person or their address in the audit trail.
	Door   sensor.Door
	Origin string
	// DryRun only makes the plan, and shows in it what would be refused.
	DryRun bool
	// Replace confirms a plan that looks like a slip.
	Replace bool
	// Stake, unless zero, is that of the plan which was shown. An import that would now replace anything else is refused.
	Stake int64
}

// Outcome is the plan of an edit. It is also given when the edit is refused.
type Outcome struct {
	Labs   lab.Plan
	Frames store.FramePlan
	// Change is its number in the audit trail, or zero if nothing was stored.
	Change int64
	// replayDue is set if it has removed what replayed estimates were made from.
	replayDue bool
}

// NeedsReplace reports whether an import looks like a slip, which Request.Replace must confirm.
func (o Outcome) NeedsReplace() bool { return o.Labs.NeedsReplace() || o.Frames.NeedsReplace() }

// ErrNeedsReplace refuses an import that looks like a slip.
var ErrNeedsReplace = errors.New("it would replace many stored values, or is unlike the history")

// ErrPlanChanged refuses an import whose plan is no longer the one that was shown.
var ErrPlanChanged = errors.New("results for the same samples have changed since the file was checked: look at its plan again")

func (e Edits) edit(ctx context.Context, r Request, edit func(*store.Edit, *Outcome) error) (o Outcome, err error) {
	var own error // the store would word it as its own fault
	err = e.admin.Edit(ctx, e.admin.author(r.Origin), func(tx *store.Edit) error {
		err := edit(tx, &o)
		if errors.As(err, new(Refusal)) {
			own = err
		}
		return err
	})
	if err = cmp.Or(own, err); err != nil || o.Change == 0 {
		o.Change = 0
		return o, err
	}
	return o, e.admin.backUpAfter(ctx, nil)
}

// plan puts offers to the labs that bear on them.
func (e Edits) plan(tx *store.Edit, offers []lab.Offer, door sensor.Door, replace bool) (lab.Plan, error) {
	ledger, err := tx.Ledger(func(yield func(sensor.Lab) bool) {
		for _, o := range offers {
			if !yield(o.Lab) || !o.Revises.IsZero() && !yield(sensor.Lab{Target: o.Target, SampledAt: o.Revises}) {
				return
			}
		}
	})
	now, clockErr := e.admin.now()
	if err := cmp.Or(err, clockErr); err != nil {
		return lab.Plan{}, err
	}
	return ledger.Take(offers, lab.Terms{Door: door, Now: now, Replay: e.admin.settings.DataClock, Replace: replace}), nil
}

// Enter takes what a person has typed. The plan has one row. A refusal holds a *lab.RefusedError.
func (e Edits) Enter(ctx context.Context, offer lab.Offer, r Request) (Outcome, error) {
	return e.edit(ctx, r, func(tx *store.Edit, o *Outcome) (err error) {
		if o.Labs, err = e.plan(tx, []lab.Offer{offer}, r.Door, r.Replace); err != nil || r.DryRun {
			return err
		}
		if err := o.Labs.Err(); err != nil {
			return Refusal{err}
		}
		if len(o.Labs.Revisions) > 0 {
			o.Change, err = tx.Record(o.Labs.String(), o.Labs, 0)
		}
		return err
	})
}

// History is what files or another database hold.
type History struct {
	// Series has one entry for each input, or is nil.
	Series []sensor.Series
	Labs   []lab.Offer
	// Source names it in the audit trail.
	Source string
}

// Import merges history into the store.
func (e Edits) Import(ctx context.Context, h History, r Request) (Outcome, error) {
	s := e.admin.settings
	h.Labs = slices.Concat(h.Labs, lab.InReadings(s.Sensor, h.Series))
	if len(h.Labs) > store.MostLabs {
		return Outcome{}, Refusal{store.ErrTooManyLabs}
	}
	if err := refuseFuture(s.Sensor, h.Series, e.admin.Clock()); err != nil && !s.DataClock {
		return Outcome{}, err
	}
	return e.edit(ctx, r, func(tx *store.Edit, o *Outcome) (err error) {
		if o.Labs, err = e.plan(tx, h.Labs, sensor.ByFile, r.Replace); err == nil && h.Series != nil {
			o.Frames, err = tx.MergeFrames(func(visit func(sensor.Frame)) *align.Aligner { return align.History(s.Sensor, h.Series, visit) })
		}
		changes := o.Frames.Changes() || len(o.Labs.Revisions) > 0
		if err == nil && changes {
			err = tx.Room(len(o.Labs.Revisions))
		}
		switch {
		case errors.Is(err, store.ErrTooManyLabs):
			return Refusal{err}
		case err != nil || r.DryRun:
			return err
		case o.Labs.Err() != nil:
			return Refusal{o.Labs.Err()}
		case changes && r.Stake != 0 && r.Stake != o.Labs.Stake():
			return Refusal{ErrPlanChanged}
		case o.NeedsReplace() && !r.Replace:
			return Refusal{ErrNeedsReplace}
		case changes:
			o.Change, err = tx.Record(describeImport(h, *o), o.Labs, 0)
		}
		return err
	})
}

func describeImport(h History, o Outcome) string {
	what := fmt.Sprintf("imported %.300s", h.Source)
	if f := o.Frames; f.Changes() {
		what += fmt.Sprintf("; frames: %d new, %d changed", f.New, f.Filled+f.Replaced)
	}
	if len(o.Labs.Revisions) > 0 {
		what += "; " + o.Labs.String()
	}
	return what
}

// refuseFuture catches a wrong zone, date order or year in the readings.
func refuseFuture(plant sensor.Settings, series []sensor.Series, now time.Time) error {
	for i, s := range series {
		for at := len(s.Times) - 1; at >= 0 && s.Times[at] > now.Add(align.MaxAhead).UnixNano(); at-- {
			if !math.IsNaN(s.Values[at]) {
				return Refusef("%s has a reading at %s, which is in the future: check that date, the time zone (--timezone) and this machine's clock, now %s",
					plant.Inputs[i].Name, time.Unix(0, s.Times[at]).UTC().Format(time.RFC3339), now.UTC().Format(time.RFC3339))
			}
		}
	}
	return nil
}

// mostUploaded bounds the memory that an upload takes in the daemon.
const mostUploaded = 50_000

// Upload is a lab file from the page.
type Upload struct {
	// Name is the browser's, fit only to be shown and to tell the file's type.
	Name    string
	Content []byte
	// Choose, unless nil, changes how the config says to read it: its sheet, say.
	Choose func(*table.Settings)
}

// Upload imports a lab file, and also returns what the reader made of it.
func (e Edits) Upload(ctx context.Context, u Upload, r Request) (Outcome, table.Summary, error) {
	reader := table.Reader{Plant: e.admin.settings.Sensor, Settings: e.admin.settings.Table}
	reader.Settings.MostLabs = mostUploaded
	if u.Choose != nil {
		u.Choose(&reader.Settings)
	}
	offers, summary, err := reader.Offers(ctx, table.Upload(u.Name, bytes.NewReader(u.Content)))
	if errors.Is(err, table.ErrTooManyLabs) {
		return Outcome{}, summary, Refusef("the file has more than %d results: upload it in parts, or load it with 'softsensor import'", mostUploaded)
	}
	if err != nil {
		return Outcome{}, summary, Refusal{err}
	}
	o, err := e.Import(ctx, History{Labs: offers, Source: u.Name}, r)
	return o, summary, err
}

// Undo takes back what a change did to the labs. Zero means the latest change that is no undo itself.
func (e Edits) Undo(ctx context.Context, change int64, r Request) (Outcome, error) {
	if change == 0 {
		latest, err := e.admin.Changes.Latest(-1)
		if err != nil {
			return Outcome{}, err
		}
		for _, c := range slices.Backward(latest) {
			if c.Undoable && c.Undoes == 0 {
				change = c.Number
			}
		}
		if change == 0 {
			return Outcome{}, Refusef("there is no change to the labs to undo")
		}
	}
	return e.edit(ctx, r, func(tx *store.Edit, o *Outcome) error {
		revisions, err := tx.Revisions(change)
		if err != nil || len(revisions) == 0 {
			return cmp.Or(err, Refusef("there is no change %d to the labs that can be undone", change))
		}
		ledger, err := tx.Ledger(slices.Values(revisions))
		if err != nil {
			return err
		}
		if o.Labs = ledger.Undo(revisions, r.Door); len(o.Labs.Revisions) == 0 {
			return Refusef("change %d has been undone already", change)
		}
		first := slices.MinFunc(revisions, func(a, b sensor.Lab) int { return a.ReportedAt.Compare(b.ReportedAt) })
		if o.replayDue, err = tx.DropReplayed(first.ReportedAt, change); err == nil && !r.DryRun {
			o.Change, err = tx.Record(fmt.Sprintf("undid change %d; %s", change, o.Labs), o.Labs, change)
		}
		return err
	})
}

// Erase removes an input's values over a period from the history. The frames that had one count as replaced.
func (e Edits) Erase(ctx context.Context, input string, period sensor.Period, r Request) (Outcome, error) {
	plant := e.admin.settings.Sensor
	i := plant.InputIndex(input)
	switch {
	case i < 0:
		return Outcome{}, Refusef("the config has no input %.40q", input)
	case plant.Inputs[i].Formula != nil:
		return Outcome{}, Refusef("%s is computed from other inputs: erase the one that was wrong", input)
	case plant.Inputs[i].LabDelay > 0:
		return Outcome{}, Refusef("%s is measured by the lab: withdraw its results with 'softsensor lab void'", input)
	case !period.To.After(period.From):
		return Outcome{}, Refusef("the period must end after it begins")
	}
	return e.edit(ctx, r, func(tx *store.Edit, o *Outcome) (err error) {
		if o.Frames.Replaced, err = tx.Erase(i, period); err != nil || o.Frames.Replaced == 0 || r.DryRun {
			return err
		}
		if o.replayDue, err = tx.DropReplayed(period.From, 0); err == nil {
			o.Change, err = tx.Record(fmt.Sprintf("erased %s from %s to %s: %d frames", input, lab.Clock(period.From, plant.Location), lab.Clock(period.To, plant.Location), o.Frames.Replaced), lab.Plan{}, 0)
		}
		return err
	})
}
