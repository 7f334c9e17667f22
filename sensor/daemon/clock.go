package daemon

import "time"

// clock tells the time.
type clock interface {
	Now() time.Time
	// Until returns the real time that will pass before Now reaches t.
	Until(t time.Time) time.Duration
}

type wallClock struct{}

// Now drops the monotonic reading, which would hide a jump from comparisons.
func (wallClock) Now() time.Time                  { return time.Now().Round(0) }
func (wallClock) Until(t time.Time) time.Duration { return time.Until(t.Round(0)) }
