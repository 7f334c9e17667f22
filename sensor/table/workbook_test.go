package table

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// cells is a sheet's rows; excelize stores each value by its Go type.
type cells [][]any

// workbook saves a first sheet of notes and a sheet "Effluent", and returns its path.
func workbook(t *testing.T, rows cells, since1904 bool) string {
	t.Helper()
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "plant.xlsx")
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	check(book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &since1904}))
	check(book.SetCellStr("Sheet1", "A1", "Notes"))
	_, err := book.NewSheet("Effluent")
	check(err)
	for i := range rows {
		check(book.SetSheetRow("Effluent", "B"+strconv.Itoa(i+3), &rows[i]))
	}
	check(book.SaveAs(path))
	return path
}

func TestWorkbooks(t *testing.T) {
	later, header := time.Date(2024, time.March, 13, 14, 30, 0, 0, time.UTC), []any{"Time", "Flow", "pH"}
	for name, rows := range map[string]cells{
		"typed":            {{"Monthly report"}, {nil, "Flow", "pH"}, {nil, "m3/h", "-"}, {march, 1234.5, 7.125}, {}, {later, 980, -6.9}},
		"text":             {header, {"01/03/2024 08:00", "1234.5", "7.125"}, {"13/03/2024 14:30", "980", "-6.9"}},
		"numbers and text": {header, {march, "1.234,5", 7.125}, {"13.03.2024 14:30", 980, "-6,9"}},
		"date and time": {{"Date", "Time", "Flow", "pH"}, {march.Truncate(24 * time.Hour), 8.0 / 24, 1234.5, 7.125},
			{later.Truncate(24 * time.Hour), 14.5 / 24, 980, -6.9}},
	} {
		for _, since1904 := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				got, _ := readings(t, Settings{Sheet: "effluent "}, Path(workbook(t, rows, since1904)))
				wantEqual(t, got, cleanRead)
			})
		}
	}
}

func TestAHiddenSheetIsNotTheFirst(t *testing.T) {
	book, err := excelize.OpenFile(workbook(t, cells{{"time", "flow"}, {march, 5}}, false))
	if err != nil {
		t.Fatal(err)
	}
	book.SetActiveSheet(1)
	if err := errors.Join(book.SetSheetVisible("Sheet1", false), book.Save(), book.Close()); err != nil {
		t.Fatal(err)
	}
	got, _ := readings(t, Settings{}, Path(book.Path))
	wantEqual(t, got, "Mar1T08:00=5\n")
}

func TestSheetsAndPaths(t *testing.T) {
	path := workbook(t, cells{{"time", "flow"}, {march, 1.234}}, false)
	got, _ := readings(t, Settings{Sheet: "Sheet1"}, Path(path+"#Effluent"))
	wantEqual(t, got, "Mar1T08:00=1.234\n")
	got, _ = readings(t, Settings{Sheet: "Effluent"}, Paths([]string{filepath.Join(filepath.Dir(path), "*.xlsx")})...)
	wantEqual(t, got, "Mar1T08:00=1.234\n")
	for name, want := range map[string][]string{
		path:               {`sheet "Sheet1"`, `another sheet ("Effluent")`, "--sheet"},
		path + "#Influent": {`no sheet "Influent"`, `"Sheet1", "Effluent"`},
		path + ".csv":      {"plant.xlsx.csv: no such file"},
		os.TempDir():       {"folder"},
	} {
		_, _, err := Reader{Plant: plant}.Readings(t.Context(), Path(name))
		wantError(t, err, want...)
	}
}
