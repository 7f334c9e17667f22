package replay

import (
	"fmt"
	"testing"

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
			e, f := i.restore(b, i.fit(b), false), i.live[0]
			b.ReportAllocs()
			for b.Loop() {
				e.Step(f)
				f.Time = f.Time.Add(p.settings.Step)
			}
		})
	}
}
