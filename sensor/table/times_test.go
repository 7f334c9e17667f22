package table

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/notation/timestamp"
)

func TestADateWrittenOnceADay(t *testing.T) {
	got, summary := readings(t, Settings{}, text("Date,Time,flow\n2024-03-01,08:00,1\n,16:00,2\n,00:00,3\n,18:00,4\n2024-03-02,08:00,5\n,16:00,6\n,,21\n"))
	wantEqual(t, got, "Mar1T08:00=1 Mar1T16:00=2 Mar2T08:00=5 Mar2T16:00=6\n")
	wantSaid(t, summary, "3 without a time (from line 4)")
}

func TestWorkbookTimes(t *testing.T) {
	day := func(month time.Month, day int) time.Time { return time.Date(2024, month, day, 0, 0, 0, 0, time.UTC) }
	effluent := Settings{Sheet: "Effluent"}
	got, _ := readings(t, effluent, Path(savedBook(t, cells{{"Date", "Time", "flow"}, {day(3, 1), 0.5, 1}, {day(3, 1), 1, 2}}, false)))
	wantEqual(t, got, "Mar1T12:00=1 Mar2T00:00=2\n")

	swapped := savedBook(t, cells{{"Date", "flow"}, {day(11, 2), 1}, {day(12, 2), 2}, {"13/02/2024", 3}, {"14/02/2024", 4}}, false)
	_, _, err := Reader{plant, effluent}.Readings(t.Context(), Path(swapped))
	wantError(t, err, "line 4", "swapped day and month in 2 November 2024", `"13/02/2024" on line 6`)
}

func TestAReportOnTheDayOfSamplingIsKnownByItsEnd(t *testing.T) {
	got, _ := labResults(t, Settings{}, text("Sampled,Reported,COD\n2024-03-01,2024-03-01,50\n2024-03-05 00:00,2024-03-05 00:00,51\n"))
	wantEqual(t, got, "03-01T00:00,03-02T00:00,cod,50,ok\n03-05T00:00,03-05T00:00,cod,51,ok\n")
}

func TestALengthOfTimeIsNoTimeOfDay(t *testing.T) {
	got, _ := readings(t, Settings{}, text("Date,Pump run time,flow\n2024-03-01,12:30,1\n"))
	wantEqual(t, got, "Mar1T00:00=1\n")
}

func TestEachFileSettlesItsDateOrder(t *testing.T) {
	dayFirst := Settings{DateOrder: timestamp.DMY}
	for content, want := range map[string]string{
		"time,flow\n04/03/2024,1\n":               "Mar4T00:00=1\n",
		"time,flow\n04/03/2024,1\n04/13/2024,2\n": "Apr3T00:00=1 Apr13T00:00=2\n",
		"Date (m/d/y),flow\n04/03/2024,1\n":       "Apr3T00:00=1\n",
		"Datum [JJ.MM.TT],flow\n24.03.04,1\n":     "Mar4T00:00=1\n",
	} {
		got, _ := readings(t, dayFirst, text(content))
		wantEqual(t, got, want)
	}
	slip := []byte("time,flow\n01/13/2024,1\n")
	for month := range 12 {
		slip = fmt.Appendf(slip, "01/%d/2023,1\n", month+1)
	}
	_, _, err := Reader{plant, dayFirst}.Readings(t.Context(), text(string(slip)))
	wantError(t, err, `"01/13/2024" on line 2 is no date in the order dmy`)

	_, _, err = Reader{Plant: plant}.Readings(t.Context(), text("time,flow\n04/03/2024,1\n"))
	wantQuestion(t, err, DateOrderQuestion, "dmy", "mdy")
}

func TestABareReportDateCountsFromItsEnd(t *testing.T) {
	got, _ := labResults(t, Settings{}, text("Sampled,Reported,COD\n2024-03-01 08:00,2024-03-04,50\n"))
	wantEqual(t, got, "03-01T08:00,03-05T00:00,cod,50,ok\n")
}

func TestEncodings(t *testing.T) {
	names := Settings{InputColumns: map[string]string{"flow": "Débit"}}
	got, _ := readings(t, names, text("time;D\xe9bit\n2024-03-01;5\n"))
	wantEqual(t, got, "Mar1T00:00=5\n")
	got, _ = readings(t, names, text("time;tag;value\n"+strings.Repeat("2024-03-01;other;1\n", 30_000)+"2024-03-01;Débit;5\n"))
	wantEqual(t, got, "Mar1T00:00=5\n")
}
