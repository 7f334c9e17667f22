package replay

import (
	"fmt"
	"testing"
	"time"

	"softsensor/sensor"
)

// BenchmarkEstimate times one whole estimate from a model of 903 labs and nine hourly inputs.
func BenchmarkEstimate(b *testing.B) {
	p := newPlant(1, 904).sampleDaily(3)
	for k, s := range newPlant(2, 904).series[1:] {
		p.settings.Inputs, p.series = append(p.settings.Inputs, sensor.Input{Name: fmt.Sprint("a", k)}), append(p.series, s)
	}
	for k, s := range newPlant(3, 904).series[2:] {
		p.settings.Inputs, p.series = append(p.settings.Inputs, sensor.Input{Name: fmt.Sprint("b", k)}), append(p.series, s)
	}
	p.labs = p.labs[:903]
	for _, p.settings.Model.Method = range sensor.Methods {
		b.Run(string(p.settings.Model.Method), func(b *testing.B) {
			i := importDays(p, 903)
			fit := i.fit(b)
			// Without labs the estimates would soon carry a reason, so each round starts afresh.
			const round = 200
			var took time.Duration
			var allocations float64
			for b.Loop() {
				e, f := i.restore(b, fit, false), i.live[0]
				e.Step(f)
				began := time.Now()
				allocations += testing.AllocsPerRun(round-1, func() {
					f.Time = f.Time.Add(p.settings.Step)
					e.Step(f)
				})
				took += time.Since(began)
			}
			b.ReportMetric(took.Seconds()*1e6/float64(b.N*round), "µs/estimate")
			b.ReportMetric(allocations/float64(b.N), "allocs/estimate")
		})
	}
}

// BenchmarkLongRecord backtests two inputs with a lab every four steps. Its time should grow in proportion to the labs.
func BenchmarkLongRecord(b *testing.B) {
	for _, labs := range []int{2000, 20_000} {
		p := newPlant(1, labs/6)
		p.settings.Inputs, p.series = p.settings.Inputs[:2], p.series[:2]
		for hour := 0; hour < len(p.truth); hour += 4 {
			p.labs = append(p.labs, sensor.Lab{Target: "y", SampledAt: at(hour), ReportedAt: at(hour + 2), Value: p.truth[hour] + p.noise()})
		}
		b.Run(fmt.Sprint("labs=", labs), func(b *testing.B) {
			for b.Loop() {
				p.run(b)
			}
		})
	}
}

// BenchmarkStoredLabs times a start, and a new lab, which should not depend on how many are stored.
func BenchmarkStoredLabs(b *testing.B) {
	for _, labs := range []int{2000, 100_000} {
		days := labs / 6
		p := newPlant(1, days+2)
		p.settings.Model.Method = sensor.PLS
		for hour := 0; hour < 24*days; hour += 4 {
			p.labs = append(p.labs, sensor.Lab{Target: "y", SampledAt: at(hour), ReportedAt: at(hour + 2), Value: p.truth[hour] + p.noise()})
		}
		i := importDays(p, days)
		fit := i.fit(b)
		b.Run(fmt.Sprint("start/labs=", labs), func(b *testing.B) {
			for b.Loop() {
				i.restore(b, fit, false).Step(i.live[0])
			}
		})
		b.Run(fmt.Sprint("new/labs=", labs), func(b *testing.B) {
			var took time.Duration
			for b.Loop() {
				e := i.restore(b, fit, false)
				e.Step(i.live[0])
				began := time.Now()
				for _, f := range i.live[1:] {
					e.AddLab(&sensor.Lab{Target: "y", SampledAt: f.Time.Add(-time.Hour), ReportedAt: f.Time, Value: 50 + p.noise()})
					e.Step(f)
				}
				took += time.Since(began)
			}
			b.ReportMetric(took.Seconds()*1e6/float64(b.N*len(i.live[1:])), "µs/lab")
		})
	}
}
