package draft

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"softsensor/config"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/table"
)

func TestADraftReadsItsFilesAgainTheSameWay(t *testing.T) {
	book, path := excelize.NewFile(), filepath.Join(t.TempDir(), "plant.xlsx")
	_, err := book.NewSheet("influent")
	for _, sheet := range []string{"Sheet1", "influent"} {
		for cell, row := range map[string][]any{
			"A1": {"date", "Site", "Shift", "flow", "COD", "COD"}, "A2": {nil, nil, nil, "m3/h", "mg/L", "mg/L"},
			"A3": {"2024-03-01", "North", "A", 5, 600, 60}, "A4": {"2024-03-02", "North", "B", 6, 610, 61}, "A5": {"2024-03-02", "South", "B", 9, 900, 90},
		} {
			err = errors.Join(err, book.SetSheetRow(sheet, cell, &row))
		}
	}
	files := table.Settings{Roles: map[string]table.Role{"Shift": table.RoleIgnore}, Keep: map[string][]string{"Site": {"North"}}}
	d := New("plant1", files, mqtt.Settings{})
	if err := errors.Join(err, book.SaveAs(path), d.AddFiles(t.Context(), []string{path}, nil, []string{"COD #6"}, io.Discard)); err != nil {
		t.Fatal(err)
	}
	text, err := d.Render()
	if err != nil || !strings.Contains(string(text), `not read: "influent"`) {
		t.Fatalf("%v\n%s", err, text)
	}
	cfg, err := config.Parse("draft", text)
	if err != nil {
		t.Fatal(err)
	}
	labs, _, err := table.Reader{Plant: cfg.Sensor, Settings: cfg.Table}.Offers(t.Context(), table.Path(path))
	if err != nil || len(labs) != 2 || labs[1].Value != 61 || !slices.Equal(cfg.Table.Sheets, []string{"Sheet1"}) || cfg.Sensor.Inputs[0].Unit != "m3/h" {
		t.Errorf("got %+v, %v from\n%s", labs, err, text)
	}
}
