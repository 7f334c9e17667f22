package timestamp

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func zone(t testing.TB, name string) *time.Location {
	t.Helper()
	location, err := time.LoadLocation(name)
	if err != nil {
		t.Fatal(err)
	}
	return location
}

func TestSpellings(t *testing.T) {
	p := Parser{Location: zone(t, "Europe/Madrid")}
	for want, spellings := range map[string][]string{
		"2024-01-31T13:30:00Z": {
			"2024-01-31T13:30:00Z", "2024-01-31t13:30:00z", "2024-01-31 14:30", " 2024/1/31 14:30:00 ", "2024-01-31T15:30+02:00",
			"2024-01-31 08:30:00-05", "2024-01-31T08:30-05:00", "2024-01-31 08:30 -05:00", "2024-01-31 19:00:00 +0530", "2024-01-31 13:30 UTC", "2024-01-31 14:30 GMT+1", "2024-01-31 14:30 CET",
			"2024-01-31 14:30:00 +0100 CET", "31/01/2024 14:30", "1/31/2024 2:30 PM", "1/31/2024 2:30:00pm", "1/31/2024 2:30\u202fp. m.",
			"31.1.2024, 14.30 Uhr", "31-01-2024 14h30", "14:30 31/01/2024", "31-Jan-24 14:30:00", "31JAN2024 14:30", "January 31st, 2024 at 2:30 PM",
			"Wed, 31 Jan 2024 13:30:00 GMT", "Wed Jan 31 14:30:00 2024", "31 de enero de 2024 14:30", "2024年1月31日 14:30", "２０２４-01-31 14:30",
			"20240131T143000", "20240131_1430", "202401311430", "20240131143000", "2024-01-31-14.30.00",
			"1706707800", "1706707800000", "1706707800000000", "1706707800000000000", "1.7067078e9", "1706707800.0",
		},
		"2024-01-31T13:30:05.123456789Z": {"2024-01-31T13:30:05.123456789Z", "2024-01-31 14:30:05,1234567891", "1706707805123456789", "1706707805.123456789"},
		"2024-01-30T23:00:00Z":           {"2024-01-31", "20240131", "31 Jan 2024", "1/31/2024 12:00 AM", "2024-01-30 24:00"},
		"2024-05-05T10:00:00Z":           {"05/05/2024 12:00 PM", "2024-05-05 12:00 CEST"},
		"1990-03-13T23:00:00Z":           {"14/3/90"},
		"2031-10-01T00:00:00Z":           {"1948579200", "1948579200000"},
	} {
		for _, text := range spellings {
			if got, err := p.Parse(text); err != nil || got.Format(time.RFC3339Nano) != want {
				t.Errorf("%q gives %v, %v; want %s", text, got, err, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	p := Parser{Location: zone(t, "Europe/Madrid"), OrderSetting: "date_order"}
	for text, want := range map[string]string{
		"01/02/2024":             "1 February 2024 (dmy) or 2 January 2024 (mdy); give the order of day, month and year with date_order",
		"13-01-14":               "13 January 2014 (dmy) or 14 January 2013 (ymd)",
		"2024-03-31 02:30":       "never happened in Europe/Madrid",
		"2024-10-27 02:30":       "write 2024-10-27T02:30:00+02:00 or 2024-10-27T02:30:00+01:00",
		"2023-02-29":             "no such date",
		"31/31/2024":             "no such date",
		"9999-01-01":             "no such date",
		"2024-01-31 10:00 EST":   "no name of the time zone",
		"2024-01-31 14:00 AM":    "AM and PM",
		"2024-01-31 25:00":       "write it like",
		"2024-01-31 10:61":       "write it like",
		"2024-01-31 14.5":        "write it like",
		"2024-01":                "write it like",
		"2024-01-31 08:00-09:00": "may be a period",
		"2024-01-31 8:00 - 9:00": "may be a period",
		"1.70671E+12":            "rounded",
		"10:30":                  "write it like",
		"yesterday":              "write it like",
		"":                       "write it like",
		"86400":                  "no recent date",
		"NaN":                    "not a time",
	} {
		if got, err := p.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestOrdersAndFormats(t *testing.T) {
	madrid := zone(t, "Europe/Madrid")
	for _, c := range []struct {
		parser     Parser
		text, want string
	}{
		{Parser{Order: DMY}, "01/02/03", "2003-02-01T00:00:00Z"},
		{Parser{Order: MDY}, "01/02/03", "2003-01-02T00:00:00Z"},
		{Parser{Order: YMD}, "01/02/03", "2001-02-03T00:00:00Z"},
		{Parser{Order: DMY}, "2024-01-02", "2024-01-02T00:00:00Z"},
		{Parser{Format: "D-%d/%m/%y"}, "D-1/3/90", "1990-03-01T00:00:00Z"},
		{Parser{Format: "%d/%m/%Y %H:%M:%S.%f", Location: madrid}, "01/02/2024 10:00:00.25", "2024-02-01T09:00:00.25Z"},
		{Parser{Format: "%Y%m%d%H"}, "2024020110", "2024-02-01T10:00:00Z"},
		{Parser{Format: "%Y-%m-%dT%H:%M:%SZ", Location: madrid}, "2024-02-01T10:00:00Z", "2024-02-01T10:00:00Z"},
		{Parser{Format: "%Y-%m-%d %H:%M %z", Location: madrid}, "2024-02-01 10:00 -0300", "2024-02-01T13:00:00Z"},
		{Parser{Format: "02.01.2006 15:04", Location: madrid}, "01.07.2024 10:00", "2024-07-01T08:00:00Z"},
		{Parser{Location: zone(t, "America/New_York")}, "2024-07-01 08:00-04:00", "2024-07-01T12:00:00Z"},
		{Parser{Format: Unix}, "86400.5", "1970-01-02T00:00:00.5Z"},
		{Parser{Format: UnixMilli}, "1500", "1970-01-01T00:00:01.5Z"},
		{Parser{Location: zone(t, "America/Santiago")}, "2024-09-08", "2024-09-08T04:00:00Z"}, // that day had no midnight
	} {
		if got, err := c.parser.Parse(c.text); err != nil || got.Format(time.RFC3339Nano) != c.want {
			t.Errorf("%+v reads %q as %v, %v; want %s", c.parser, c.text, got, err, c.want)
		}
	}
	for _, p := range []Parser{{Order: "ydm"}, {Format: "dd/MM/yyyy"}, {Format: "%H:%M"}, {Format: "%Q"}} {
		if p.Validate() == nil {
			t.Errorf("%+v is taken for valid", p)
		}
	}
	if got, err := (Parser{Order: DMY}).Parse("01/31/2024"); err == nil {
		t.Errorf("a date against the order gives %v", got)
	}
}

// Every instant, written by package time on a zone's clock, must come back; in the repeated hour by what is near.
func TestParseNearInvertsFormat(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"Europe/Madrid", "America/Santiago", "Australia/Lord_Howe", "Pacific/Auckland", "Pacific/Kiritimati", "America/Adak"} {
		p := Parser{Location: zone(t, name), Order: MDY}
		for at := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() == 2024; at = at.Add(time.Duration(random.IntN(3000)) * time.Second) {
			text := at.In(p.Location).Format("1/2/06 3:04:05 PM")
			if got, err := p.ParseNear(text, at.Add(time.Minute)); err != nil || !got.Equal(at) {
				t.Fatalf("%s: %q gives %v, %v; want %v", name, text, got, err, at)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"2024-01-31T13:30:05.123+01:00", "1/31/2024 2:30 p.m.", "31 Jan 24 CET", "20240131143000", "1706707800.5", "45322,5"} {
		f.Add(text, "")
		f.Add(text, "%Y-%m-%d %H:%M")
	}
	madrid := zone(f, "Europe/Madrid")
	f.Fuzz(func(t *testing.T, text, format string) {
		got, err := Parser{Location: madrid, Format: format}.Parse(text)
		if err != nil {
			return
		}
		if got.Year() < minYear-1 || got.Year() > maxYear+1 {
			t.Fatalf("%q gives %v", text, got)
		}
		if want, err := time.Parse(time.RFC3339Nano, text); format == "" && err == nil && !got.Equal(want) {
			t.Fatalf("%q gives %v; package time says %v", text, got, want)
		}
	})
}

func TestOnlyABareDateEndsAtTheNextMidnight(t *testing.T) {
	for text, want := range map[string]string{
		"2024-03-01": "2024-03-02T00:00:00Z", "20240301": "2024-03-02T00:00:00Z", "1 March 2024": "2024-03-02T00:00:00Z",
		"2024-03-01 00:00": "2024-03-01T00:00:00Z", "1709251200": "2024-03-01T00:00:00Z", "20240301T000000Z": "2024-03-01T00:00:00Z",
	} {
		if got, err := (Parser{}).ParseEnd(text); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%s ends at %v, %v; want %s", text, got, err, want)
		}
	}
}
