package store

import (
	"cmp"
	"database/sql"
	"math"
	"slices"
	"time"
)

// retention keeps the store under its cap.
type retention struct{ *database }

// labBytes is about what a revision takes, with its indexes.
const labBytes = 200

// labMemory is how long before its sample a lab needs the frames.
const labMemory = 14 * 24 * time.Hour

// Shares of the cap, in 64ths. The database leaves the rest to its log and its
// backup, and is trimmed a little further than it must so as to be trimmed seldom.
const (
	trimAbove    = 48
	trimTo       = 47
	importUpTo   = 52
	backupFrames = 3
)

func (s Settings) share(sixtyFourths int64) int64 { return s.MaxBytes / 64 * sixtyFourths }

// usedBytes leaves out the free pages, which SQLite fills before it grows the file.
func usedBytes(q querier) (int64, error) {
	pages, err := single[int64](q, `SELECT page_count - freelist_count FROM pragma_page_count, pragma_freelist_count`)
	return pages * pageBytes, err
}

// span is the time (after, until], in nanoseconds.
type span struct{ after, until int64 }

var allTime = []span{{earliest, latest}}

// trim deletes history until the database fits, the least valuable first and
// of that the oldest. It goes by size alone, so no clock can make it delete.
// Labs are never deleted.
func (s retention) trim(tx *sql.Tx, exporting bool) error {
	if used, err := usedBytes(tx); err != nil || used <= s.settings.share(trimAbove) {
		return err
	}
	// A cap too small for the labs and models alone must not cost all the history.
	untouchable, err := single[int64](tx, `SELECT ? * ((SELECT count(*) FROM labs) + 2 * (SELECT count(*) FROM changes)) + (SELECT coalesce(sum(length(data)), 0) FROM models AS m WHERE `+inService+`) * 4`, labBytes)
	if err != nil {
		return err
	}
	marks, err := readMarks(tx)
	if err != nil {
		return err
	}
	sent, alarmsSent := marks[markEstimatesSent], marks[markAlarmsSent]
	forecastsSent, outlooksSent := marks[markForecastsSent], marks[markOutlooksSent]
	if !exporting {
		forecastsSent, outlooksSent = math.MaxInt64, math.MaxInt64
		sent, alarmsSent = math.MaxInt64, math.MaxInt64
	}
	samples, err := s.trainingSamples(tx)
	if err != nil {
		return err
	}
	// The newest stretch is what the next labs will need. It may take a quarter of the room.
	frameBytes := int64(30 + 9*len(s.plant.Inputs) + (150+50*len(s.plant.Horizons))*len(s.plant.Targets))
	recent := marks[markLive] - int64(min(float64(labMemory), float64(s.settings.share(16)/frameBytes)*float64(s.plant.Step)))
	step := int64(s.plant.Step)

	t := trimmer{tx: tx, goal: s.settings.share(trimTo)}
	_, t.err = tx.Exec(`DELETE FROM replayed`)
	// Nothing learns from forecasts or outlooks, so they make room for what does.
	old := []span{{earliest, recent}}
	t.ahead("forecasts", old, forecastsSent)
	t.frames(between(samples, int64(labMemory)+step, step, recent))
	t.estimates(between(samples, step, step, recent), sent)
	if t.more() {
		t.err = pruneModels(tx, 2)
	}
	t.ahead("outlooks", old, outlooksSent)
	t.ahead("forecasts", old, math.MaxInt64)
	t.goal = max(t.goal, untouchable+s.settings.share(16))
	t.oldest(old, sent)
	t.ahead("forecasts", allTime, math.MaxInt64)
	t.ahead("outlooks", allTime, math.MaxInt64)
	t.frames(allTime)
	t.estimates(allTime, sent)
	t.deleted = 0
	t.estimates(allTime, math.MaxInt64)
	if t.err != nil {
		return t.err
	}
	if t.deleted > 0 {
		if err := raiseMark(tx, markUnsent, t.deleted); err != nil {
			return err
		}
	}
	_, err = tx.Exec(`DELETE FROM alarms WHERE seq < min(?, (SELECT max(seq) FROM alarms))
		AND since < coalesce((SELECT min(time) FROM estimates), since + 1)`, alarmsSent)
	return err
}

// trainingSamples returns the sampling periods of the labs that a fit would use, by their start.
func (s retention) trainingSamples(tx *sql.Tx) ([]span, error) {
	var samples []span
	for _, target := range s.plant.Targets {
		newest, err := collect(tx, func(rows *sql.Rows) (sample span, err error) {
			err = rows.Scan(&sample.after, &sample.until)
			return sample, err
		}, `SELECT min(iif(sampled_from = ?1, sampled_at, sampled_from)), sampled_at FROM labs
			WHERE target = ?2 AND sampled_at != ?1 GROUP BY sampled_at ORDER BY sampled_at DESC LIMIT ?3`,
			int64(earliest), target.Name, s.plant.Model.MaxRows)
		if err != nil {
			return nil, err
		}
		samples = append(samples, newest...)
	}
	slices.SortFunc(samples, func(a, b span) int { return cmp.Compare(a.after, b.after) })
	return samples, nil
}

// between returns the time up to end that lies outside every sample and its margins.
func between(samples []span, before, after, end int64) []span {
	var free []span
	from := int64(earliest)
	for _, sample := range append(slices.Clip(samples), span{end + before, end}) {
		if until := min(sample.after-before, end); until > from {
			free = append(free, span{from, until})
		}
		from = max(from, sample.until+after)
	}
	return free
}

// trimmer deletes in small bites, and does nothing once the goal is met or a statement has failed.
type trimmer struct {
	tx      *sql.Tx
	goal    int64
	met     bool
	deleted int64
	err     error
}

const biteRows = 256

func (t *trimmer) more() bool {
	if t.err == nil && !t.met {
		var used int64
		used, t.err = usedBytes(t.tx)
		t.met = used <= t.goal
	}
	return t.err == nil && !t.met
}

func (t *trimmer) exec(statement string, args ...any) (rows int64) {
	if t.err == nil {
		var result sql.Result
		if result, t.err = t.tx.Exec(statement, args...); t.err == nil {
			rows, t.err = result.RowsAffected()
		}
	}
	return rows
}

// bites cuts the spans into stretches of biteRows of a table's rows, while more is to be deleted.
func (t *trimmer) bites(table string, spans []span, bite func(span)) {
	for _, s := range spans {
		for s.after < s.until && t.err == nil {
			var until sql.Null[int64]
			t.err = t.tx.QueryRow(`SELECT max(time) FROM (SELECT time FROM `+table+` WHERE time > ? AND time <= ? ORDER BY time LIMIT ?)`,
				s.after, s.until, biteRows).Scan(&until)
			if !until.Valid {
				break
			}
			if !t.more() {
				return
			}
			bite(span{s.after, until.V})
			s.after = until.V
		}
	}
}

func (t *trimmer) deleteFrames(s span) {
	t.exec(`DELETE FROM frames WHERE time > ? AND time <= ?`, s.after, s.until)
}

// deleteEstimates spares those after the position sent, and the last, whose position must not be given out again.
func (t *trimmer) deleteEstimates(s span, sent int64) {
	t.deleted += t.exec(`DELETE FROM estimates WHERE time > ? AND time <= ? AND +seq <= min(?, (SELECT max(seq) - 1 FROM estimates))`, s.after, s.until, sent)
	t.exec(`DELETE FROM hours WHERE hour < (SELECT min(time) FROM estimates) / 3600000000000`)
}

func (t *trimmer) frames(spans []span) { t.bites("frames", spans, t.deleteFrames) }

func (t *trimmer) estimates(spans []span, sent int64) {
	t.bites("estimates", spans, func(s span) { t.deleteEstimates(s, sent) })
}

// ahead deletes forecasts or outlooks up to the position sent. It spares the newest frame's, whose positions must not be given out again.
func (t *trimmer) ahead(table string, spans []span, sent int64) {
	t.bites(table, spans, func(s span) {
		t.exec(`DELETE FROM `+table+` WHERE time > ? AND time <= ? AND +seq <= ? AND time != (SELECT time FROM `+table+` ORDER BY seq DESC LIMIT 1)`,
			s.after, s.until, sent)
	})
}

// oldest deletes frames together with their sent estimates.
func (t *trimmer) oldest(spans []span, sent int64) {
	t.bites("frames", spans, func(s span) {
		t.deleteFrames(s)
		t.deleteEstimates(s, sent)
	})
}
