package daemon

import (
	"fmt"
	"time"
)

const (
	// A clock outside these years has not been set.
	firstYear, lastYear = 2020, 2199
	// longestLeap is the largest step forward that is believed at once, as after a long shutdown.
	longestLeap = 366 * 24 * time.Hour
	// probation is how long a doubted clock must run steadily to be believed after all.
	probation = time.Hour
)

// clockGuard decides whether the wall clock can be believed. Frames made on a
// wrong clock would lie in the way of the right ones, so none are.
type clockGuard struct {
	// trusted is the last time that was believed.
	trusted time.Time
	// doubted is what the clock showed when it came into doubt.
	doubted time.Time
}

// doubt says why now cannot be believed, given the last closed frame, or nothing.
func (g *clockGuard) doubt(now, closed time.Time) string {
	const mend = ": set this machine's clock"
	var why string
	switch {
	case now.Year() < firstYear || now.Year() > lastYear:
		return fmt.Sprintf("the clock shows the year %d", now.Year()) + mend
	case now.Before(closed):
		why = "the clock has gone back to before the last estimate, made at " + closed.Format(time.RFC3339) + mend
	case !g.trusted.IsZero() && now.Sub(g.trusted) > longestLeap:
		why = fmt.Sprintf("the clock has jumped from %s to the year %d", g.trusted.UTC().Format(time.RFC3339), now.Year()) + mend
	}
	if why != "" {
		if steady := now.Sub(g.doubted); steady < 0 || steady > 24*probation {
			g.doubted = now
		}
		if now.Sub(g.doubted) < probation {
			return why + ", or wait an hour for it to be believed"
		}
	}
	g.trusted, g.doubted = now, time.Time{}
	return ""
}
