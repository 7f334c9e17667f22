package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
)

// cells is a sheet's rows; excelize stores each value by its Go type.
type cells [][]any

// savedBook saves a first sheet of notes and a sheet "Effluent", and returns its path.
func savedBook(t *testing.T, rows cells, since1904 bool) string {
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
				got, _ := readings(t, Settings{Sheet: "effluent "}, Path(savedBook(t, rows, since1904)))
				wantEqual(t, got, cleanRead)
			})
		}
	}
}

func TestAHiddenSheetIsNotTheFirst(t *testing.T) {
	book, err := excelize.OpenFile(savedBook(t, cells{{"time", "flow"}, {march, 5}}, false))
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
	path := savedBook(t, cells{{"time", "flow"}, {march, 1.234}}, false)
	got, _ := readings(t, Settings{Sheet: "Sheet1"}, Path(path+"#Effluent"))
	wantEqual(t, got, "Mar1T08:00=1.234\n")
	got, _ = readings(t, Settings{Sheet: "Effluent"}, Paths([]string{filepath.Join(filepath.Dir(path), "*.xlsx")})...)
	wantEqual(t, got, "Mar1T08:00=1.234\n")
	for name, want := range map[string][]string{
		path + "#Sheet1":   {`sheet "Sheet1"`, `another sheet ("Effluent")`, "--sheet"},
		path + "#Influent": {`no sheet "Influent"`, `"Sheet1", "Effluent"`},
		path + ".csv":      {"plant.xlsx.csv: no such file"},
		os.TempDir():       {"folder"},
	} {
		_, _, err := Reader{Plant: plant}.Readings(t.Context(), Path(name))
		wantError(t, err, want...)
	}
}

// edited changes a saved workbook.
func edited(t *testing.T, path string, edit func(*excelize.File) error) File {
	t.Helper()
	book, err := excelize.OpenFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(edit(book), book.Save(), book.Close()); err != nil {
		t.Fatal(err)
	}
	return Path(path)
}

func TestSeveralSheetsAreAQuestion(t *testing.T) {
	file := edited(t, savedBook(t, cells{{"time", "flow"}, {march, 5}}, false), func(book *excelize.File) error {
		_, err := book.NewSheet("Influent")
		return errors.Join(err, book.SetSheetRow("Influent", "A1", &[]any{"time", "flow"}), book.SetSheetRow("Influent", "A2", &[]any{"2024-03-02", 9}))
	})
	_, _, err := Reader{Plant: plant}.Readings(t.Context(), file)
	wantQuestion(t, err, SheetQuestion, "Effluent", "Influent")
	got, summary := readings(t, Settings{Sheets: []string{"influent", "of another file"}}, file)
	wantEqual(t, got, "Mar2T00:00=9\n")
	wantSaid(t, summary, `sheets not read: "Sheet1", "Effluent"`)
	got, _ = readings(t, Settings{Sheet: AllSheets}, file)
	wantEqual(t, got, "Mar1T08:00=5 Mar2T00:00=9\n")
}

func TestFormatsAndFormulas(t *testing.T) {
	day := func(n int) time.Time { return march.AddDate(0, 0, n) }
	path := savedBook(t, cells{{nil, "COD", nil, nil, "TSS"}, {day(0), 5, nil, day(3), 12}, {day(1), 6}, {day(2)}}, false)
	got, summary := labResults(t, Settings{}, edited(t, path, func(book *excelize.File) error {
		style, err := book.NewStyle(&excelize.Style{CustomNumFmt: new(`"<"0`)})
		return errors.Join(err, book.SetCellStyle("Effluent", "C4", "C4", style), book.SetCellFormula("Effluent", "C6", "C5*2"))
	}))
	wantEqual(t, got, "03-01T08:00,03-01T14:00,cod,<5,censored\n03-02T08:00,03-02T14:00,cod,6,ok\n03-04T08:00,03-05T08:00,tss,12,ok\n")
	wantSaid(t, summary, `1 "formula with no saved result" (line 6)`)
}

// bookOf packs one sheet's XML as a workbook.
func bookOf(t testing.TB, sheet string) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for name, content := range map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="labs" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/worksheets/sheet1.xml":   "<worksheet><sheetData>" + sheet + "</sheetData></worksheet>",
	} {
		part, err := archive.Create(name)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(part, content) // Close returns the error
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func TestPaddedAndNestedWorkbooksAreRefused(t *testing.T) {
	const rows = `<row><c t="str"><v>time</v></c><c t="str"><v>cod</v></c></row><row><c><v>45352</v></c><c><v>50</v></c></row>`
	for sheet, want := range map[string]string{
		rows + strings.Repeat(" ", 2*MaxLineBytes):                           "far more than its tables need",
		rows + strings.Repeat("<row/>", 6<<20):                               "unpacks to more than 32 MB",
		rows + strings.Repeat(`<row><c r="ALA1"><v>1</v></c></row>`, 20_000): "far more than its tables need",
		rows + strings.Repeat("<a>", 100):                                    "nested more than",
		rows + `<row><c t="s"><v>7</v></c></row>`:                            "line 3 is damaged",
	} {
		_, _, err := Reader{Plant: plant}.Labs(t.Context(), Upload("labs.xlsx", bytes.NewReader(bookOf(t, sheet))))
		wantError(t, err, want)
	}
}

func BenchmarkWorkbook(b *testing.B) {
	for _, rows := range []int{100, 100_000} {
		sheet := []byte(`<row><c t="str"><v>time</v></c><c t="str"><v>flow</v></c></row>`)
		for i := range rows {
			sheet = fmt.Appendf(sheet, `<row r="%d"><c r="A%[1]d"><v>%f</v></c><c r="B%[1]d"><v>%[3]d.5</v></c></row>`, i+2, 45000+float64(i)/24, i%977)
		}
		packed := bookOf(b, string(sheet))
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			b.SetBytes(int64(len(sheet)))
			for b.Loop() {
				if _, _, err := (Reader{Plant: plant}).Readings(b.Context(), Upload("big.xlsx", bytes.NewReader(packed))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
