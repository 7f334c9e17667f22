package demo

import (
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/replay"
	"softsensor/sensor/simulate"
)

func TestTheStagedUpsetIsForecastBeforeItArrivesWheneverTheDemoStarts(t *testing.T) {
	settings := simulatedPlant("").Sensor
	settings.Targets = settings.Targets[:1]
	for month := 0; month < 12; month += 5 {
		start := startFor(time.Date(2027, time.Month(1+month), 4, 15+2*month, 15, 0, 0, time.UTC))
		h := stagedMill(start).Run(imported + warmUp + 24*time.Hour)
		b, err := replay.Run(t.Context(), settings, h.Series, h.Labs, replay.Options{})
		if err != nil {
			t.Fatal(err)
		}
		upset, truth := start.Add(upsetAfter), h.Effluent[simulate.COD]
		at, _ := slices.BinarySearch(truth.Times, upset.UnixNano())
		over := slices.IndexFunc(truth.Values[at:], settings.Targets[0].Breaks)
		warning := slices.IndexFunc(b.Alarms, func(a sensor.Alarm) bool {
			return a.Name == sensor.ExceedanceAhead && a.Active && a.Since.After(start)
		})
		if over < 0 || warning < 0 {
			t.Errorf("from %v: the limit is broken at %d, and the warning is %d", start, over, warning)
			continue
		}
		a := b.Alarms[warning]
		lead := time.Unix(0, truth.Times[at+over]).Sub(a.Since)
		if lead < 3*time.Hour || !strings.Contains(a.Message, "cod_in") {
			t.Errorf("from %v: %v before the limit is broken, %q", start, lead, a.Message)
		}
	}
}
