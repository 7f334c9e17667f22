package forecast

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"softsensor/sensor"
)

func scoresOf(t *testing.T, f *Forecaster) []sensor.ForecastScore {
	t.Helper()
	scores, err := f.Scores(time.Time{}, Labs{})
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestForeseesWhatADeadTimeHoldsBack(t *testing.T) {
	s := usualSite()
	all, f := s.run(t, 0)
	if skill := s.skill(all, 3000, 2500); !(skill < 0.3) {
		t.Errorf("the error is %.2f of holding the estimate", skill)
	}
	if score := scoresOf(t, f)[0]; score.Verdict != sensor.Skilled || !(math.Abs(score.Coverage-0.9) < 0.06) {
		t.Errorf("the score is %+v", score)
	}
	if last := all[len(all)-1]; last[0].Quality != sensor.Good || !(last[1].Upper-last[1].Lower > 3*(last[0].Upper-last[0].Lower)) {
		t.Errorf("want a good near forecast and a much wider far one, got %+v", last)
	}
	if drivers := f.Drivers(0); drivers[0].Input != "load" {
		t.Errorf("the drivers are %v", drivers)
	}
	var chances, over float64
	for i := 3000; i < 5500; i++ {
		if chances += all[i][0].Exceedance; s.truth[i+12] > 65 {
			over++
		}
	}
	if !(over > 50 && math.Abs(chances/over-1) < 0.25) {
		t.Errorf("%.0f exceedances were expected, and there were %.0f", chances, over)
	}
}

func TestUsesNothingThatBecomesKnownLater(t *testing.T) {
	const now = 3000
	want, _ := usualSite().run(t, 0)
	s := usualSite()
	for i := now; i < len(s.frames); i++ {
		s.frames[i].Values[1], s.estimates[i].Value = 9, 9
	}
	for i, l := range s.labs {
		if !l.ReportedAt.Before(s.frames[now].Time) {
			s.labs[i].Value *= 1.5
		}
	}
	got, _ := s.run(t, now-1) // a restart reads a history that goes on into the future
	same(t, got, want, now)
}

func TestARestartChangesNoDigit(t *testing.T) {
	eventful := usualSite()
	eventful.labs[40].ReportedAt = eventful.labs[40].SampledAt.Add(20 * day)
	eventful.labs[60].SampledFrom, eventful.labs[70].Bound = eventful.labs[60].SampledAt.Add(-day), sensor.Below
	correction := eventful.labs[50]
	correction.ReportedAt, eventful.labs[50].Value = correction.ReportedAt.Add(2*day), 2*correction.Value
	eventful.labs = append(eventful.labs, correction)
	eventful.settings.Maintenance = []sensor.Period{{From: start.Add(30 * day), To: start.Add(32 * day)}}
	for i := 4000; i < 4100; i++ {
		eventful.frames[i].States[i%2], eventful.estimates[i] = sensor.Missing, sensor.NoEstimate(eventful.frames[i].Time, "cod")
	}
	forgetful := usualSite()
	forgetful.epoch = 1500
	for name, s := range map[string]*site{
		"late, corrected, composite and censored labs, a stop and an outage": eventful,
		"steps between the ticks": newSite(time.Minute, 8*1440, 241, time.Hour, deadTime),
		"over three epochs":       forgetful,
	} {
		t.Run(name, func(t *testing.T) {
			want, _ := s.run(t, 0)
			got, _ := s.run(t, len(s.frames)/13)
			same(t, got, want, len(want))
		})
	}
}

func TestACorrectedLabLeavesNoLastingTrace(t *testing.T) {
	slipped := func(factor float64) [][]sensor.Forecast {
		s := usualSite()
		correction := s.labs[80]
		correction.ReportedAt, s.labs[80].Value = correction.ReportedAt.Add(day), factor*correction.Value
		s.labs = append(s.labs, correction)
		for i := s.upTo(s.labs[80].ReportedAt); i < s.upTo(correction.ReportedAt); i++ {
			s.estimates[i].Value *= factor
		}
		all, _ := s.run(t, 0)
		return all[s.upTo(correction.ReportedAt):]
	}
	got := slipped(2)
	same(t, got, slipped(0.7), len(got))
	clean, _ := usualSite().run(t, 0)
	for i, forecasts := range clean[len(clean)-len(got):] {
		if gap := math.Abs(got[i][0].Value - forecasts[0].Value); !(gap < 1) {
			t.Fatalf("%d steps after the correction the forecast is still off by %.2f", i, gap)
		}
	}
}

func TestIsUsefulRightAfterAnImport(t *testing.T) {
	s := usualSite()
	s.published = 5000
	all, _ := s.run(t, 0)
	if first := all[s.published][0]; first.Quality != sensor.Good || first.Skill != sensor.Skilled || !(first.Upper > first.Lower) {
		t.Errorf("the first forecast is %+v", first)
	}
	if skill := s.skill(all, s.published, 3*96); !(skill < 0.7) {
		t.Errorf("over the first three days the error is %.2f of holding the estimate", skill)
	}
}

func TestWithoutSkillItSaysSoAndFallsBack(t *testing.T) {
	s, random := usualSite(), rand.New(rand.NewPCG(1, 1))
	for i := range s.labs { // the estimates, though foreseeable, have nothing to do with the labs
		s.labs[i].Value = 50 + random.NormFloat64()
	}
	all, f := s.run(t, 0)
	for _, forecasts := range all[5000:] {
		if f := forecasts[0]; f.Quality != sensor.Uncertain || f.Skill != sensor.NoSkill || !(math.Abs(f.Value-50) < 1) {
			t.Fatalf("got %+v, want the labs' mean, uncertain and with no skill", f)
		}
	}
	if score := scoresOf(t, f)[0]; !(score.RMSE < score.HeldRMSE/3) {
		t.Errorf("the score is %+v", score)
	}
}

func TestIsNoSurerThanItsEstimate(t *testing.T) {
	s := usualSite()
	s.estimates[5000] = sensor.NoEstimate(s.frames[5000].Time, "cod")
	doubted := &s.estimates[5001]
	doubted.Quality, doubted.Upper = sensor.Uncertain, doubted.Value+100
	all, _ := s.run(t, 0)
	if f := all[5000][0]; f.Quality != sensor.Bad || !math.IsNaN(f.Value) {
		t.Errorf("from a bad estimate came %+v", f)
	}
	if f := all[5001][0]; f.Quality != sensor.Uncertain || !(f.Upper > f.Value+99) {
		t.Errorf("from an uncertain estimate came %+v", f)
	}
	if f := all[100][0]; f.Quality != sensor.Uncertain || f.Skill != sensor.TooFewLabs || !math.IsNaN(f.Upper) || !(f.Value > 0) {
		t.Errorf("after three labs came %+v", f)
	}
}

func TestForecastsAtMostOnceAMinute(t *testing.T) {
	all, _ := newSite(10*time.Second, 60, 1000, time.Hour).run(t, 0)
	for i, forecasts := range all {
		if (len(forecasts) == 1) != (i%6 == 0) {
			t.Fatalf("step %d has %d forecasts", i, len(forecasts))
		}
	}
}

func BenchmarkStep(b *testing.B) {
	for _, days := range []int{30, 3650} {
		s := newSite(15*time.Minute, days*96, 97, time.Hour, 3*time.Hour, 6*time.Hour, 12*time.Hour, day)
		b.Run(fmt.Sprint(days, " days"), func(b *testing.B) {
			for b.Loop() {
				s.run(b, 0)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(s.frames)), "ns/step")
		})
	}
}
