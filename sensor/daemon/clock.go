package daemon

import "time"

// Clock tells the time.
type Clock interface {
	Now() time.Time
	// Until returns the real time that will pass before Now reaches t.
	Until(t time.Time) time.Duration
}

// FastClock returns a clock that starts at start and runs speed times as fast as the real one.
func FastClock(start time.Time, speed float64) Clock { return fastClock{start, time.Now(), speed} }

type fastClock struct {
	start, began time.Time
	speed        float64
}

func (c fastClock) Now() time.Time {
	return c.start.Add(time.Duration(float64(time.Since(c.began)) * c.speed)).Round(0)
}

func (c fastClock) Until(t time.Time) time.Duration {
	return time.Duration(float64(t.Sub(c.Now())) / c.speed)
}

type wallClock struct{}

// Now drops the monotonic reading, which would hide a jump from comparisons.
func (wallClock) Now() time.Time                  { return time.Now().Round(0) }
func (wallClock) Until(t time.Time) time.Duration { return time.Until(t.Round(0)) }
