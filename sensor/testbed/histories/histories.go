// Package histories loads the plants' histories of the accuracy benchmark for tests.
// They are not part of the repository, and a test that needs one skips without it.
package histories

import (
	"path/filepath"
	"testing"

	"softsensor/config"
	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/table"
)

// The histories of the two benchmarks.
var (
	Cases  = []string{"agtrup", "bsm1", "debutanizer", "manresa", "sru", "turbine"}
	Plants = []string{"boulder", "denver", "oosterhorn", "petrochemical", "pulpmill", "superior", "waterworks"}
)

// History is one plant's record.
type History struct {
	Dir      string
	Settings sensor.Settings
	Series   []sensor.Series
	Labs     []sensor.Lab
}

// Load reads a history, for the test of a package directly under sensor.
func Load(t testing.TB, name string) History {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join("..", "..", "..", "shared", "*", name, "config.yaml"))
	if len(found) == 0 {
		t.Skip("the benchmark folder is not beside the checkout")
	}
	c, err := config.Load(found[0])
	if err != nil {
		t.Fatal(err)
	}
	h := History{Dir: filepath.Dir(found[0]), Settings: c.Sensor}
	h.Series = h.Read(t, "readings.csv", h.Settings)
	offers, _, err := table.Reader{Plant: h.Settings}.Offers(t.Context(), table.Path(filepath.Join(h.Dir, "labs.csv")))
	if err == nil {
		h.Labs, err = lab.FromFiles(h.Settings, offers)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// Read returns the columns of one of the history's files that the settings have as inputs.
func (h History) Read(t testing.TB, file string, s sensor.Settings) []sensor.Series {
	t.Helper()
	series, _, err := table.Reader{Plant: s}.Readings(t.Context(), table.Path(filepath.Join(h.Dir, file)))
	if err != nil {
		t.Fatal(err)
	}
	return series
}
