package table

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/notation/timestamp"
)

// plantExport returns a file that a real plant saved. They are other people's, so not in the repository.
func plantExport(t *testing.T, name string) File {
	t.Helper()
	path := filepath.Join("..", "..", "..", "shared", "exports", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip("the plants' exports are not beside this checkout")
	}
	return Path(path)
}

// The counts and means were computed with pandas.
func TestPlantExports(t *testing.T) {
	for _, c := range []struct {
		file, column string
		settings     Settings
		labs         bool
		values       int
		mean         float64
		first, last  string
		says         string
	}{
		{file: "lab-sheet.csv", column: "COD", labs: true, values: 899, mean: 43.9333, first: "2015-04-01"},
		{file: "lab-sheet.csv", column: "OG", labs: true, values: 668, mean: 1.52716, says: `142 "nil"`},
		{file: "lab-sheet.csv", column: "OG", values: 668, mean: 1.52716, says: `75 "-"`},
		{file: "lab-workbook.xlsx", column: "COD", settings: Settings{Sheet: "effluent"}, labs: true, values: 45, mean: 45.8222, first: "2021-05-10"},
		{file: "historian-events.csv", column: "NewTSS", values: 544, mean: 77.7569, last: "2019-07-23 08:00"},
		{file: "historian-events.csv", column: "NewTSS", labs: true, values: 544, mean: 77.7569, last: "2019-07-23 08:00"},
		{file: "historian-long.CSV", column: "WWSCADA2.NR4242.F_CV", settings: Settings{DateOrder: timestamp.MDY}, values: 32741, mean: 8.54601, first: "2019-09-01", last: "2019-09-04"},
		{file: "historian-daily.xlsx", column: "North.AB8.MLR.Flow", values: 1136, mean: 17.4255, says: "130 skipped"},
		{file: "scada-tabs.txt", column: "CODtot_line3", values: 8593, mean: 323.896, first: "2013-01-01 00:05"},
	} {
		t.Run(c.file+"/"+c.column, func(t *testing.T) {
			summary, err := readColumn(t, c.column, c.settings, c.labs, plantExport(t, c.file))
			if err != nil {
				t.Fatal(err)
			}
			got := summary.Files[0].Columns[0]
			first, last := summary.Files[0].span()
			if got.Values != c.values || !(math.Abs(got.Sum/float64(got.Values)/c.mean-1) <= 1e-5) || !strings.Contains(summary.String(), c.says) ||
				!strings.HasPrefix(first.Format(time.DateTime), c.first) || !strings.HasPrefix(last.Format(time.DateTime), c.last) {
				t.Errorf("want %+v, got\n%s", c, summary)
			}
		})
	}
}

func TestPlantExportsThatCannotBeRead(t *testing.T) {
	_, err := readColumn(t, "WWSCADA2.NR4242.F_CV", Settings{}, false, plantExport(t, "historian-long.CSV"))
	wantError(t, err, "ambiguous", "--date-order")
	_, err = readColumn(t, "Cond_ns", Settings{}, false, plantExport(t, "scada-tabs.txt"))
	wantError(t, err, "Cond_ns", "all 8640 cells", `"Bad"`)
}

func readColumn(t *testing.T, column string, s Settings, labs bool, f File) (summary Summary, err error) {
	t.Helper()
	s.InputColumns, s.TargetColumns = map[string]string{"flow": column}, map[string]string{"cod": column}
	r := Reader{Plant: plant, Settings: s}
	r.Plant.Inputs, r.Plant.Targets = plant.Inputs[:1], plant.Targets[:1]
	if labs {
		_, summary, err = r.Labs(t.Context(), f)
	} else {
		_, summary, err = r.Readings(t.Context(), f)
	}
	return summary, err
}
