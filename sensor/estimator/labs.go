package estimator

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/lab"
	"softsensor/sensor/score"
)

// labSet is one target's labs as far as they count by now, joined to their
// frames. A new result is appended; only a change to an earlier one has them collected again.
type labSet struct {
	settings sensor.Settings
	history  History

	waiting lab.Queue
	book    lab.Book
	// revision rises whenever an entry of the book changes.
	revision int
	// others is the other targets' labs.
	others companionView
	joins  map[feature.Window]*score.Join

	collection
	// score is made on demand.
	score *sensor.Score
	board score.Board
}

// admit lets the labs count that are known at now, and reports whether there were any.
func (ls *labSet) admit(now time.Time, lastFrame int64, need depth) (changed bool, err error) {
	if ls.others.refresh(now) {
		ls.collection = collection{}
	}
	// A lab waits until the frame of its sample is history.
	horizon := min(lastFrame, now.Add(-ls.settings.Step).UnixNano())
	early := func(l *sensor.Lab) bool {
		return !l.SampledAt.IsZero() && feature.WindowOf(ls.settings, *l).To > horizon
	}
	if due := ls.waiting.TakeDue(now, early); len(due) > 0 {
		before := len(ls.book.Entries())
		if before > 0 && ls.book.Entries()[before-1].Status == sensor.LabHeld {
			ls.collection = collection{} // the next result bears on how far a held one is believed
		}
		if ls.score = nil; ls.book.Add(due...) < before {
			ls.collection, ls.revision = collection{}, ls.revision+1
		}
	}
	if ls.entries == len(ls.book.Entries()) {
		return false, nil
	}
	return ls.collect(need)
}

// join reads what history holds for a lab, once.
func (ls *labSet) join(l sensor.Lab) (*score.Join, error) {
	w := feature.WindowOf(ls.settings, l)
	if join := ls.joins[w]; join != nil {
		return join, nil
	}
	join, err := score.JoinLab(ls.settings, ls.history, l)
	if err == nil {
		ls.joins[w] = join
	}
	return join, err
}

func (ls *labSet) scoreboard() sensor.Score {
	if ls.score == nil {
		board, err := ls.board.Score(ls.book.ByTime(), ls.join)
		if err != nil {
			return board // too few labs, until the history can be read again
		}
		ls.score = &board
	}
	return *ls.score
}
