package daemon

import (
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// complaints logs at a limited rate, so that a chattering gateway cannot flood the journal.
type complaints struct {
	log      *slog.Logger
	limit    *rate.Limiter
	unlogged int
}

func newComplaints(log *slog.Logger) *complaints {
	return &complaints{log: log, limit: rate.NewLimiter(rate.Every(time.Minute), 10)}
}

func (c *complaints) warn(message string, attributes ...any) {
	if !c.limit.Allow() {
		c.unlogged++
		return
	}
	if c.unlogged > 0 {
		attributes = append(attributes, "not_logged", c.unlogged)
	}
	c.unlogged = 0
	c.log.Warn(message, attributes...)
}

// roughly spells a duration in its largest unit.
func roughly(d time.Duration) string {
	const day = 24 * time.Hour
	unit, name := time.Second, "seconds"
	switch {
	case d >= 2*365*day:
		unit, name = 365*day, "years"
	case d >= 2*day:
		unit, name = day, "days"
	case d >= 2*time.Hour:
		unit, name = time.Hour, "hours"
	case d >= 2*time.Minute:
		unit, name = time.Minute, "minutes"
	}
	return fmt.Sprintf("%.0f %s", d.Seconds()/unit.Seconds(), name)
}
