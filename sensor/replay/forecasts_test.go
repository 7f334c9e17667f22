package replay

import (
	"slices"
	"testing"
	"time"
)

func TestLettingGoOfUnscoredForecastsChangesNoScore(t *testing.T) {
	p := newPlant(1, 60).sampleDaily(1)
	p.settings.Horizons = []time.Duration{time.Hour, 6 * time.Hour}
	for i := 20; i < 30; i++ {
		p.labs[i].SampledFrom = p.labs[i].SampledAt.Add(-8 * time.Hour)
	}
	lean, err := Run(t.Context(), p.settings, p.series, p.labs, Options{OnlyScores: true})
	if err != nil {
		t.Fatal(err)
	}
	got, want := lean.Targets[0], p.run(t)
	if !slices.Equal(got.ForecastScores, want.ForecastScores) || want.ForecastScores[1].Labs < 40 {
		t.Errorf("the scores are %+v, and with every forecast %+v", got.ForecastScores, want.ForecastScores)
	}
	if 4*len(got.records) > len(want.records) {
		t.Errorf("%d of %d forecasts were kept", len(got.records), len(want.records))
	}
}
