package sensor

import (
	"math"
	"time"
)

// Forecast is the sensor's word, at one frame, on what a lab sample taken later would read. An absent number is NaN.
type Forecast struct {
	// MadeAt is the frame that it was made at, and Time the one that it is for.
	MadeAt, Time time.Time
	Target       string
	Value        float64
	// Lower and Upper bound the interval, once there is evidence for one.
	Lower, Upper float64
	// Exceedance is the chance that the sample would break the limit or the floor.
	Exceedance float64
	Quality    Quality
	// Skill is how this horizon had done by then, beside holding the estimate.
	Skill Verdict
}

// Horizon is how far ahead the forecast looks.
func (f Forecast) Horizon() time.Duration { return f.Time.Sub(f.MadeAt) }

// ForecastScore compares one horizon's forecasts with the labs that came later. Without labs each number is NaN.
type ForecastScore struct {
	Horizon time.Duration
	Labs    int
	// HeldRMSE is the error of holding the estimate of the forecast's own time, and MeanRMSE that of the labs' mean.
	RMSE, HeldRMSE, MeanRMSE float64
	// Coverage is the share of labs inside their interval.
	Coverage float64
	Verdict  Verdict
}

// ForecastsAt reports whether the frame that ends at t has forecasts. Each has, up to one a minute.
func (s Settings) ForecastsAt(t time.Time) bool {
	return t.UnixNano()%int64((time.Minute+s.Step-1).Truncate(s.Step)) == 0
}

// NoForecasts returns a Bad forecast for each horizon.
func (s Settings) NoForecasts(t time.Time, target string) []Forecast {
	forecasts, nan := make([]Forecast, len(s.Horizons)), math.NaN()
	for k, horizon := range s.Horizons {
		forecasts[k] = Forecast{MadeAt: t, Time: t.Add(horizon), Target: target,
			Value: nan, Lower: nan, Upper: nan, Exceedance: nan, Quality: Bad, Skill: TooFewLabs}
	}
	return forecasts
}

// Qualities and Verdicts give each a number, by its place, where forecasts are kept in bulk. The numbers are stored.
var (
	Qualities = [...]Quality{Good, Uncertain, Bad}
	Verdicts  = [...]Verdict{Skilled, NoSkill, TooFewLabs, Losing}
)
