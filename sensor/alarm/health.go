package alarm

import (
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

func unavailable(was sensor.Alarm, e sensor.Estimate) call {
	if e.Quality != sensor.Bad {
		if !was.Active {
			return call{clear: true}
		}
		return call{clear: true, message: fmt.Sprintf("the estimates of %s have just resumed", e.Target)}
	}
	c := call{raise: true, message: fmt.Sprintf("there is no estimate of %s: %s", e.Target, e.Reasons)}
	if len(e.Reasons) > 0 {
		c.cause = e.Reasons[0].Cause
	}
	return c
}

func losing(was sensor.Alarm, s sensor.Score) call {
	// Between clearly worse and no worse lies the deadband.
	c := call{raise: s.Verdict == sensor.Losing, clear: !(s.Model.RMSE > s.LastLab.RMSE) || s.Verdict == sensor.TooFewLabs}
	if c.raise || was.Active && !c.clear {
		c.message = fmt.Sprintf("over %d labs the estimates of %s were off by %s and the last lab by only %s (RMSE): check the probes and the labs' sample times",
			s.Labs, was.Target, notation.Rounded(s.Model.RMSE, 0), notation.Rounded(s.LastLab.RMSE, 0))
	}
	return c
}

func exportStalled(r rules, now, stuckSince time.Time) call {
	if stuckSince.IsZero() {
		return call{clear: true}
	}
	return call{
		raise:   now.Sub(stuckSince) >= r.settings.ExportStalledAfter,
		message: fmt.Sprintf("nothing has reached InfluxDB since %s: check the server and its token; the estimates wait on disk", r.localTime(stuckSince)),
	}
}
