package store

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"softsensor/sensor"
)

func forecastsAt(plant sensor.Settings, at time.Time, value float64) []sensor.Forecast {
	set := plant.NoForecasts(at, "cod")
	set[0].Value, set[0].Lower, set[0].Upper, set[0].Quality, set[0].Skill = value, value-1, value+2, sensor.Uncertain, sensor.Losing
	return set
}

func scanned[T sensor.Forecast | sensor.Outlook](t testing.TB, part Ahead[T]) (all []T) {
	must(t, part.Scan(t.Context(), time.Time{}, Forever, func(item T) { all = append(all, item) }))
	return all
}

func TestForecastsAndOutlooksStandAsPublished(t *testing.T) {
	plant := plantOf(time.Hour, "a")
	plant.Horizons = []time.Duration{time.Hour, 30 * day}
	db := newStore(t, plant)
	j := journalOf(t, db, true)
	var forecasts []sensor.Forecast
	var outlooks []sensor.Outlook
	for i := range pageRows / 4 {
		at := epoch.Add(time.Duration(i) * time.Hour)
		set := forecastsAt(plant, at, float64(i)/3)
		outlook := sensor.Outlook{Time: at, Target: "cod", From: epoch, To: epoch.Add(7 * day), SoFar: none, Days: i, Value: 2, Lower: 1, Upper: 3, Headroom: -4,
			Limit: sensor.Limit{Value: 1500, Floor: true, Over: sensor.Week, Geometric: true, Load: "a", LoadFactor: 0.024, Unit: "kg/day"}}
		forecasts, outlooks = append(forecasts, set...), append(outlooks, outlook)
		j.AddAhead(set, []sensor.Outlook{outlook})
		j.AddAhead(forecastsAt(plant, at, 999), nil)
		j.AddEstimate(estimate(at, 1))
	}
	commit(t, j)
	equal(t, "forecasts", fmt.Sprint(scanned(t, db.Forecasts)), fmt.Sprint(forecasts))
	equal(t, "outlooks", fmt.Sprintf("%#v", scanned(t, db.Outlooks)), fmt.Sprintf("%#v", outlooks))
	saved, err := db.Models.Saved("cod", epoch.Add(90*time.Minute))
	must(t, err)
	equal(t, "what a restart takes up", fmt.Sprint(saved.Forecasts, saved.Outlooks), fmt.Sprint(forecasts[2:4], outlooks[1:2]))

	first, err := db.Forecasts.After(0, 1)
	must(t, err)
	for sent, want := range []int{0, 2} { // a set that was sent in part is sent again
		next, err := db.Forecasts.After(first[sent].Position, 1)
		must(t, err)
		equal(t, "the next to send", fmt.Sprint(next[0].Item), fmt.Sprint(forecasts[want]))
	}
}

func TestOldForecastsMakeRoomBeforeAnyHistory(t *testing.T) {
	plant := plantOf(5*time.Minute, "a")
	plant.Horizons = []time.Duration{time.Hour, 2 * time.Hour, 3 * time.Hour, 4 * time.Hour, 6 * time.Hour, 8 * time.Hour, 12 * time.Hour, day}
	db := openIn(t, Settings{Dir: t.TempDir(), MaxBytes: MinMaxBytes}, plant)
	j := journalOf(t, db, false)
	const days, steps = 130, 288
	for d := range days {
		for i := range steps {
			j.AddAhead(forecastsAt(plant, epoch.Add(time.Duration(d*steps+i+1)*plant.Step), 50), nil)
		}
		live(t, j, d, 1, always, func(int) {})
	}
	kept := len(scanned(t, db.Forecasts)) / len(plant.Horizons) / steps
	if used := db.Usage().Used; used > MinMaxBytes || kept < 14 || kept >= days-1 {
		t.Errorf("%d bytes, with %d days of forecasts", used, kept)
	}
	equal(t, "estimates", len(estimatesOf(t, db.History())), days*steps)
	equal(t, "frames", len(framesOf(t, db.History())), days*steps)
}

func TestRestoreKeepsTheForecastsAndOutlooksThatWaitForInfluxDB(t *testing.T) {
	plant := plantOf(time.Hour, "a")
	plant.Horizons = []time.Duration{time.Hour}
	db, file := newStore(t, plant), filepath.Join(t.TempDir(), "backup.db")
	must(t, db.Backups.Write(t.Context(), file))
	j := journalOf(t, db, true)
	for i := range 3 {
		at := epoch.Add(time.Duration(i) * time.Hour)
		j.AddAhead(forecastsAt(plant, at, 50), []sensor.Outlook{{Time: at, Target: "cod"}})
	}
	j.Sent(Cursor{Forecasts: 1, Outlooks: 2}, nil)
	commit(t, j)
	forecasts, outlooks := scanned(t, db.Forecasts), scanned(t, db.Outlooks)
	_, err := Restore(t.Context(), db.settings, plant, Restoring{Backup: file, Exporting: true})
	must(t, err)
	equal(t, "forecasts", scanned(t, db.Forecasts), forecasts[1:])
	equal(t, "outlooks", scanned(t, db.Outlooks), outlooks[2:])
}
