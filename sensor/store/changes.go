package store

import (
	"database/sql"
	"encoding/json"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
)

// Changes is the audit trail.
type Changes struct{ *database }

// Author says when and from where a change is made.
type Author struct {
	Time   time.Time
	Origin string
}

// change is an entry for the audit trail, with the lab revisions that it makes.
type change struct {
	by        Author
	what      string
	revisions []sensor.Lab
	results   []status.LabChange
	undoes    int64
	// routine marks a message that only brings new results.
	routine bool
}

const (
	// listedResults bounds the results that a change lists. All of them can be undone.
	listedResults = 100
	longestText   = 1000
)

func changeOf(by Author, what string, plan lab.Plan) change {
	c := change{by: by, what: what, revisions: plan.Revisions}
	for _, outcome := range lab.Outcomes {
		for i := 0; i < len(plan.Rows) && len(c.results) < listedResults; i++ {
			if row := &plan.Rows[i]; row.Outcome == outcome && row.Changes() {
				c.results = append(c.results, status.LabChangeOf(row.Old, row.New))
			}
		}
	}
	return c
}

// write returns the change's number.
func (c change) write(tx *sql.Tx) (int64, error) {
	before, err := lastLab(tx)
	if err == nil {
		err = putLabs(tx, c.revisions)
	}
	var results []byte
	if err == nil && len(c.results) > 0 {
		results, err = json.Marshal(c.results)
	}
	if err != nil {
		return 0, err
	}
	cut := func(text string) string { return strings.ToValidUTF8(text[:min(len(text), longestText)], "") }
	return single[int64](tx, `INSERT INTO changes SELECT NULL, ?, ?, ?, ? + 1, coalesce(max(seq), 0), ?, ?, ? FROM labs RETURNING seq`,
		nanos(c.by.Time), cut(c.by.Origin), cut(c.what), before, string(results), c.undoes, c.routine)
}

func recordChange(tx *sql.Tx, by Author, what string) error {
	_, err := change{by: by, what: what}.write(tx)
	return err
}

// Latest returns the audit trail, newest first, without the messages that only brought new results. A negative limit means no limit.
func (s Changes) Latest(limit int) ([]status.Change, error) {
	return s.list(`WHERE NOT routine`, limit)
}

// All is Latest with those messages.
func (s Changes) All(limit int) ([]status.Change, error) { return s.list(``, limit) }

func (s Changes) list(where string, limit int) (changes []status.Change, err error) {
	defer s.explain(&err, "read changes from")
	changes, err = collect(s.readers, scanChange, selectChanges+where+` ORDER BY seq DESC LIMIT ?`, limit)
	undone := map[int64]bool{}
	for i := range changes {
		c := &changes[i]
		if c.Undone = undone[c.Number]; c.Undone {
			c.Undoable = false
		} else {
			undone[c.Undoes] = true
		}
	}
	return changes, err
}

const selectChanges = `SELECT seq, time, origin, what, first_lab > 0 AND last_lab >= first_lab, undoes, results FROM changes `

func scanChange(rows *sql.Rows) (c status.Change, err error) {
	var results []byte
	err = rows.Scan(&c.Number, instant{&c.Time}, &c.Origin, &c.What, &c.Undoable, &c.Undoes, &results)
	if json.Unmarshal(results, &c.Labs) != nil {
		c.Labs = nil // the sentence still says what happened
	}
	return c, err
}

// LastRecovery returns the latest report of Recover, or the zero Change.
func (s Changes) LastRecovery() (_ status.Change, err error) {
	defer s.explain(&err, "read changes from")
	found, err := collect(s.readers, scanChange, selectChanges+`WHERE origin = '`+recoveryOrigin+`' ORDER BY seq DESC LIMIT 1`)
	if len(found) == 0 {
		return status.Change{}, err
	}
	return found[0], err
}
