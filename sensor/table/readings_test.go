package table

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"golang.org/x/text/encoding/unicode"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
)

const (
	cleanFile = "time,flow,ph\n2024-03-01 08:00,1234.5,7.125\n2024-03-13 14:30,980,-6.9\n"
	cleanRead = "Mar1T08:00=1234.5 Mar13T14:30=980\nMar1T08:00=7.125 Mar13T14:30=-6.9"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	swap := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanFile) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(swap(",", "\t", "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(cleanFile, "\n")
	for name, content := range map[string]string{
		"clean":                 cleanFile,
		"BOM":                   "\ufeff" + cleanFile,
		"UTF-16":                utf16,
		"Windows-1252 unit":     swap("flow", "Flow (m\xb3/h)"),
		"old Mac line ends":     swap("\n", "\r"),
		"no final line end":     strings.TrimSpace(cleanFile),
		"padded with NULs":      cleanFile + "\x00\x00\x00",
		"a stray NUL":           swap("ph\n", "ph,no\x00te\n"),
		"bars":                  swap(",", " | "),
		"spaces":                swap("time", "date time", ",", "   "),
		"decimal commas":        "sep=;\n" + swap(",", ";", "1234.5", "1.234,5", ".", ","),
		"quoted decimal commas": swap("1234.5", `"1234,5"`, "7.125", `"7,125"`, "-6.9", `"-6,9"`),
		"all quoted":            `"` + strings.TrimSuffix(swap(",", `", "`, "\n", "\"\n\""), `"`),
		"thousands":             swap("1234.5", `"1,234.5"`, "-6.9", "(6.9)", "980", "9.8E+2"),
		"headers' spelling":     swap("time", "Date/Time ", "flow", " FLOW [m3/h]", "ph", "pH"),
		"header on two lines":   swap("flow", "\"Flow\n(m3/h)\""),
		"no time header":        swap("time", ""),
		"title and details":     "Mill 1, daily report\nExported,2024-04-01 10:00\nTag count,2\n\n" + cleanFile,
		"units and tags":        "Tag,FI-101,AI-7\nTime,flow,ph\nUnit,m3/h,pH\n" + rows,
		"names below tags":      "Time,FI-101,AI-7\n,flow,ph\n" + rows,
		"empty rows, columns":   swap("\n", ",\n\n,,,\n  \n", ",", ",,"),
		"footer":                cleanFile + "Total,2214.5,0.225\n2 rows exported\n",
		"joined exports":        swap("2024-03-13", "time,flow,ph\n2024-03-13"),
		"code fence":            "```csv\n" + cleanFile + "```\n",
		"day first":             swap("2024-03-01", "01/03/2024", "2024-03-13", "13/03/2024"),
		"month first":           swap("2024-03-01 08:00", "3/1/24 8:00 AM", "2024-03-13 14:30", "3/13/24 2:30 PM"),
		"serial days":           swap("2024-03-01 08:00", "45352.33333", "2024-03-13 14:30", "45364.60417"),
		"Unix time":             swap("time", "ts", "2024-03-01 08:00", "1709280000000", "2024-03-13 14:30", "1710340200000"),
		"date and time":         swap("time", "Date,Time", " ", ","),
		"date at midnight":      swap("time", "Fecha,Hora", " ", " 00:00:00,"),
		"time as a number":      swap("time", "Date,Time", " 08:00", ",800", " 14:30", ",1430"),
		"AM and PM apart":       swap("time", "Date,Time,", " 08:00", ",8:00,AM", " 14:30", ",2:30,PM"),
		"hours and minutes":     swap("time", "Date,Hour,Minute", " 08:00", ",8,0", " 14:30", ",14,30"),
		"a quality for each column": "time,flow,Quality,ph,ph.Status\n2024-03-01 08:00,1234.5,192,7.125,Good\n2024-03-02 08:00,0,24,0,Bad\n" +
			"2024-03-13 14:30,980,192,-6.9,OK\n",
		"value and quality below": ",flow,,ph,\ntime,Value,Quality,Value,Quality\n2024-03-01 08:00,1234.5,Good,7.125,Good\n2024-03-02 08:00,0,Bad,0,Bad\n" +
			"2024-03-13 14:30,980,Good,-6.9,Good\n",
		"min, mean and max":      "time,flow,,,ph,,\n,Min,Avg,Max,Max,Min,Avg\n2024-03-01 08:00,1,1234.5,2000,9,1,7.125\n2024-03-13 14:30,1,980,2000,9,-8,-6.9\n",
		"units without brackets": swap("flow", "Flow m3/h"),
		"zone among the units":   swap("ph\n", "ph\nUTC+2,m3/h,-\n", "08:00", "10:00", "14:30", "16:30"),
		"OPC UA status codes": "time,tag,value,StatusCode\n2024-03-01 08:00,flow,1234.5,0\n2024-03-01 08:00,ph,7.125,0x00000000\n2024-03-02,ph,0,2147483648\n" +
			"2024-03-03,ph,0,0x40000000\n2024-03-04,ph,0,-2144272384\n2024-03-05,ph,0,Not Connected\n2024-03-13 14:30,flow,980,9830400\n2024-03-13 14:30,ph,-6.9,Good\n",
		"a pump's status":        "time,flow,Pump status,ph\n2024-03-01 08:00,1234.5,Off,7.125\n2024-03-13 14:30,980,Fault,-6.9\n",
		"time before date":       "Clock,Day,flow,ph\n08:00,2024-03-01,1234.5,7.125\n14:30,2024-03-13,980,-6.9\n",
		"reversed":               "ph,row,flow,time\n-6.9,45001,980,2024-03-13 14:30\n7.125,45000,1234.5,2024-03-01 08:00\n",
		"zone in the header":     swap("time", `"Date Time, GMT-03:30"`, "08:00", "04:30", "14:30", "11:00"),
		"a time for each column": "Time,flow,Time,ph\n2024-03-01 08:00,1234.5,2024-02-28 07:00,Bad\n2024-03-13 14:30,980,2024-03-01 08:00,7.125\n,,2024-03-13 14:30,-6.9\n",
		"a date and a time for each": "Date,Time,flow,Date,Time,ph\n2024-03-01,08:00,1234.5,2024-02-28,07:00,Bad\n" +
			"2024-03-13,14:30,980,2024-03-01,08:00,7.125\n,,,2024-03-13,14:30,-6.9\n",
		"long, with min and max": "time,tag,min,avg,max\n2024-03-01 08:00,flow,1,1234.5,2000\n2024-03-01 08:00,ph,1,7.125,9\n" +
			"2024-03-13 14:30,flow,1,980,2000\n2024-03-13 14:30,ph,-8,-6.9,9\n",
		"joined under one title":          "Inlet\n" + swap("2024-03-13", "\nInlet\ntime,flow,ph\n2024-03-13"),
		"start and end":                   "Start,End,flow,ph\n2024-03-01 08:00,2024-03-01 09:00,1234.5,7.125\n2024-03-13 14:30,2024-03-13 15:30,980,-6.9\n",
		"no time of day":                  swap("time", "Date,Time", " ", ",") + "2024-03-14,,1,2\n",
		"another date between":            "time,flow,calibrated,ph\n2024-03-01 08:00,1234.5,2024-01-05,7.125\n2024-03-13 14:30,980,2024-01-05,-6.9\n",
		"clocks with dots":                "Päivä;Aika;flow;ph\n01.03.2024;08.00.00;1234,5;7,125\n13.03.2024;14.30.00;980;-6,9\n",
		"short clocks with dots":          "Giorno,Orario,flow,ph\n01/03/2024,08.00,1234.5,7.125\n13/03/2024,14.30,980,-6.9\n",
		"year, month and day":             "Tag,Monat,Jahr,Stunde,Minute,flow,ph\n1,3,2024,8,0,1234.5,7.125\n13,3,2024,14,30,980,-6.9\n",
		"year first, unknown headers":     "Vuosi,Kk,Pv,Klo,flow,ph\n2024,3,1,08:00,1234.5,7.125\n2024,3,13,14:30,980,-6.9\n",
		"dates across":                    "Report\nWhat,Unit,2024-03-01 08:00,2024-03-13 14:30\nflow,m3/h,1234.5,980\nph,-,7.125,-6.9\n",
		"a zone for each row":             "time,Fuso,flow,ph\n2024-03-01 03:00,EST,1234.5,7.125\n2024-03-13 10:30,EDT,980,-6.9\n",
		"an offset for each row":          "Date,Time,x,flow,ph\n2024-03-01,09:00,+01:00,1234.5,7.125\n2024-03-13,11:00,-03:30,980,-6.9\n",
		"a zone by name":                  "time,tz,flow,ph\n2024-03-01 09:00,Europe/Madrid,1234.5,7.125\n2024-03-13 15:30,Europe/Madrid,980,-6.9\n",
		"units in cells":                  swap("1234.5", "1234.5 m3/h", "980", "980m³/h"),
		"a serial number behind the unit": swap("flow", `"Flow, m3/h (S/N 4417)"`),
		"a remark":                        swap("ph\n", "ph,Remarks\n", "-6.9", "-6.9,probe cleaned"),
		"a site that never changes":       swap("time", "Works,time", "2024-", "North,2024-"),
		"each date after its value":       "flow,Date,ph,Date\n1234.5,2024-03-01 08:00,-6.9,2024-03-13 14:30\n980,2024-03-13 14:30,7.125,2024-03-01 08:00\n",
		"repeated rows":                   cleanFile + rows,
		"long": "Tagname;TimeStamp;Value\nph;2024-03-13 14:30;-6,9\nFLOW;2024-03-01 08:00;1234,5\nlevel;2024-03-01 08:00;3\n" +
			"ph;2024-03-01 08:00;7,125\nflow;2024-03-13 14:30;980\n",
		"long, unknown headers": "Quando,Cosa,Quanto\n2024-03-01 08:00,flow,1234.5\n2024-03-01 08:00,ph,7.125\n2024-03-13 14:30,flow,980\n2024-03-13 14:30,ph,-6.9\n",
		"long, with quality": "time,name,value,quality\n2024-03-01 08:00,flow,1234.5,192\n2024-03-01 08:00,ph,7.125,Good\n2024-03-02 08:00,ph,0,0\n" +
			"2024-03-03 08:00,ph,0,Bad_CommFailure\n2024-03-13 14:30,flow,980,216\n2024-03-13 14:30,ph,-6.9,\n",
		"InfluxDB's CSV": "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,double,string\n,result,table,_start,_time,_value,_field\n" +
			",,0,2024-01-01T00:00:00Z,2024-03-01T08:00:00Z,1234.5,flow\n,,0,2024-01-01T00:00:00Z,2024-03-13T14:30:00Z,980,flow\n" +
			",,1,2024-01-01T00:00:00Z,2024-03-01T08:00:00Z,7.125,ph\n,,1,2024-01-01T00:00:00Z,2024-03-13T14:30:00Z,-6.9,ph\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := readings(t, Settings{}, text(content))
			wantEqual(t, got, cleanRead)
		})
	}
}

func TestRefusedFiles(t *testing.T) {
	for content, want := range map[string][]string{
		"":                                      {"plant.csv", "empty"},
		"time,flow,ph\n":                        {"no rows of data"},
		"2024-03-01,1,2\n":                      {"files.header"},
		"time,q,acid\n2024-03-01,1,2\n":         {`none of "flow", "ph"`, `"q", "acid"`, "set column"},
		"time,tag,value\n2024-03-01,FI_101,2\n": {`its tags are "FI_101"`},
		"Date,Time,flow\n2024-03-01,08:00-09:00,1\n":                {"line 2", "may be a period"},
		"time,flow\n1.70928E+12,1\n":                                {"line 2", "rounded"},
		"flow,ph\n1,2\n":                                            {"no column holds dates"},
		"time,flow\nD-1/3/90,2\n":                                   {"line 2", "D-1/3/90", "--time-format"},
		"time,flow\n01/02/2024,1\n02/02/2024,2\n":                   {"line 2", "ambiguous", "--date-order"},
		cleanFile + "2024-02-30 08:00,1,2\n":                        {"line 4", "2024-02-30", "no such date"},
		cleanFile + "2024-03-14 08:00,1,234.5,7\n":                  {"line 4", "4 cells", "quotes"},
		cleanFile + "2024-03-14,\"1,2\n2024-03-15,1,2\n":            {"line 4", "never closes"},
		cleanFile + "time,ph,flow\n2024-03-15,7,900\n":              {"line 4", "second header"},
		"time,flow,Flow ,flow\n2024-03-01,1,2,3\n":                  {"columns 2 and 4"},
		"time;flow\n2024-03-01;1.234\n2024-03-02;980\n":             {"line 2", "1.234 or 1234", "--decimal"},
		"time,flow\n2024-03-01,\"1,234\"\n":                         {"1234 or 1.234", "--decimal"},
		"time;ph\n2024-03-01;7.1\n2024-03-02;7.125\n2024-03-03;7,2": {"line 3", "both 7.1 (line 2) and 7,2 (line 4)"},
		"time,flow\n2024-03-01,Bad\n2024-03-02,Bad\n":               {"flow", `all 2 cells skipped: 2 "Bad"`},
		"%PDF-1.7\n\"x":                       {"PDF"},
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": {"neither text nor"},
		cleanFile + "2024-03-14,\"1,2\n2024-03-15,1,2\n2024-03-16,1\",2\n":    {"line 4", "never closes"},
		"Date,flow\n2024-03-01,1\n2024-03-01,2\n2024-03-01,3\n2024-03-01,4\n": {"no time of day"},
		"\xd0\xcf\x11\xe0\xa1\xb1":          {".xls"},
		"PK\x03\x04 cut":                    {"save it again"},
		"t\x00i\x00m\x00e\x00":              {"UTF-8"},
		strings.Repeat("x", MaxLineBytes+1): {"longer than 1 MB"},
		"time" + strings.Repeat(",x", MaxColumns) + "\n2024-03-01,1\n": {"limit is 1000"},
	} {
		_, _, err := Reader{Plant: plant}.Readings(t.Context(), text(content))
		t.Run(want[0], func(t *testing.T) { wantError(t, err, want...) })
	}
}

func TestSettingsSettleWhatFilesCannot(t *testing.T) {
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	for content, s := range map[string]Settings{
		"time,flow\n01/03/2024 08:00,1234\n":                         {DateOrder: timestamp.DMY},
		"time;flow\n2024-03-01 08:00;1.234\n":                        {Decimal: Comma},
		"time;flow\n2024-03-01 08:00;1,234\n":                        {Decimal: Point},
		"time,flow\n2024-03-01 09:00,1234\n":                         {Location: madrid},
		"time_utc,flow\n2024-03-01 08:00,1234\n":                     {Location: madrid},
		"time,flow\n2024-03-01 08:00,1234\n2024-03-01 09:00,-9999\n": {Sentinels: map[string][]float64{"flow": {-9999}}},
		"D-1/3/24 08:00,?,1234\n":                                    {TimeFormat: "D-%d/%m/%y %H:%M", Header: []string{"day", "zinc", "flow"}},
		"a,b,flow\n2024-02-01 08:00,2024-03-01 08:00,1234\n":         {TimeColumn: "B"},
		"time,flow,FI-101\n2024-03-01 08:00,5,1234\n":                {InputColumns: map[string]string{"flow": "fi_101"}},
		"time,flow\n2024-03-01 08:00,1234\n":                         {InputColumns: map[string]string{"flow": "FI_101"}},
		",Out,,In,\ntime,T,Q,T,Q\n2024-03-01 08:00,1,2,3,1234\n":     {InputColumns: map[string]string{"flow": "In Q"}},
	} {
		got, summary := readings(t, s, text(content))
		wantEqual(t, got, "Mar1T08:00=1234\n")
		wantSaid(t, summary, "Not in these files: ph")
	}
}

func TestLaterNumbersSettleEarlierOnes(t *testing.T) {
	for content, want := range map[string]string{
		"time;flow\n2024-03-01;1.234\n2024-03-02;980,5\n": "Mar1T00:00=1234 Mar2T00:00=980.5\n",
		"time;flow\n2024-03-01;1.234\n2024-03-02;0.125\n": "Mar1T00:00=1.234 Mar2T00:00=0.125\n",
		"time;flow;ph\n2024-03-01;1,234;7,1\n":            "Mar1T00:00=1.234\nMar1T00:00=7.1",
		"time,flow\n2024-03-01,1.234\n":                   "Mar1T00:00=1.234\n",
		"time;flow;x\n2024-03-01;1,234;7,1\n":             "Mar1T00:00=1.234\n",
	} {
		got, _ := readings(t, Settings{}, text(content))
		wantEqual(t, got, want)
	}
}

func TestADecimalSettingDoesNotOverruleTheFile(t *testing.T) {
	got, _ := readings(t, Settings{Decimal: Comma}, text(strings.ReplaceAll(cleanFile, ",", ";")))
	wantEqual(t, got, cleanRead)
}

func TestSkippedCellsAreAccountedFor(t *testing.T) {
	got, summary := readings(t, Settings{}, text("time,flow,ph\n2024-03-01,True,Bad\n2024-03-02,off,Off\n2024-03-03,1,7\n2024-03-03,0,7\n"+
		"2024-03-04,NaN,<2\n1970-01-01,1,\n,1,8\n2024-03-05,1"))
	wantEqual(t, got, "Mar1T00:00=1 Mar2T00:00=0 Mar3T00:00=1\nMar3T00:00=7")
	wantSaid(t, summary, "6 rows, 2024-03-01T00:00:00Z to 2024-03-03T00:00:00Z", `1 "Bad" (line 2)`, `1 "<2" (line 6)`, `1 "NaN"`, "1 on/off words",
		"1 repeated", "1 at a time that already has another value", "1 dated before 1971", "1 without a time (line 8)", "1 cut short (line 9)")
	if problems := summary.Problems(); len(problems) != 3 {
		t.Errorf("want a problem for the rows and one for each column, got %q", problems)
	}
}

func TestValuesOutOfRangeAreCountedAndPassedOn(t *testing.T) {
	ranged := sensor.Settings{Inputs: []sensor.Input{{Name: "ph", Min: new(0.0), Max: new(14.0)}}}
	series, summary, err := Reader{Plant: ranged}.Readings(t.Context(), text("time,ph\n2024-03-01,-9999\n2024-03-02,14\n2024-03-03,15\n"))
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, show(series), "Mar1T00:00=-9999 Mar2T00:00=14 Mar3T00:00=15")
	wantSaid(t, summary, "2 outside the config's min and max")
}

func TestFilesMerge(t *testing.T) {
	got, summary := readings(t, Settings{}, text("time,flow\n2024-03-13 14:30,980\n"), text("ph;time\n7,125;2024-03-01 08:00\n-6,9;2024-03-13 14:30\n"),
		text("time,tag,value\n2024-03-01 08:00,flow,1234.5\n2024-03-01 08:00,flwo,3\n"))
	wantSaid(t, summary, `rows for names that the config does not have: 1 ("flwo")`)
	wantEqual(t, got, cleanRead)
	if len(summary.Missing) > 0 {
		t.Errorf("%v are said to be missing", summary.Missing)
	}
}

// generate writes a simulated history on Madrid's clock, across the autumn change.
func generate(t testing.TB, rows int, long bool) (content []byte, s Settings, want []sensor.Series) {
	t.Helper()
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(3, 4))
	want, content = make([]sensor.Series, 2), []byte("time;flow;ph\r\n")
	if long {
		content = []byte("time;tag;value\r\n")
	}
	for i := range rows {
		at := time.Date(2024, 10, 20, 0, i, 0, 0, time.UTC)
		var cells [2]string
		for j := range want {
			cells[j] = strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(6)), 'f', random.IntN(8)-1, 64)
			value, _ := strconv.ParseFloat(cells[j], 64)
			want[j].Times, want[j].Values = append(want[j].Times, at.UnixNano()), append(want[j].Values, value)
			cells[j] = strings.Replace(cells[j], ".", ",", 1)
		}
		layout := "%[1]s;%s;%s\r\n"
		if long {
			layout = "%[1]s;flow;%s\r\n%[1]s;\"ph\";%[3]s\r\n"
		}
		content = fmt.Appendf(content, layout, at.In(madrid).Format("02.01.2006 15:04"), cells[0], cells[1])
	}
	return content, Settings{Location: madrid}, want
}

func TestLargeFilesReadExactly(t *testing.T) {
	for _, long := range []bool{false, true} {
		content, s, want := generate(t, 25_000, long)
		if got, _ := readings(t, s, Upload("big.csv", bytes.NewReader(content))); got != show(want) {
			t.Errorf("long %v: the values or times differ from those written", long)
		}
	}
}

func BenchmarkReadings(b *testing.B) {
	for _, long := range []bool{false, true} {
		content, s, _ := generate(b, 100_000, long)
		b.Run(fmt.Sprint("long=", long), func(b *testing.B) {
			b.SetBytes(int64(len(content)))
			for b.Loop() {
				if _, _, err := (Reader{plant, s}).Readings(b.Context(), Upload("big.csv", bytes.NewReader(content))); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	f.Add(cleanFile)
	f.Add("Date;Time;Tag;Value;Status\n1.3.24;8:00;cod;\"<5,0\";void\n13.3.24;0,5;flow;1.234\n")
	f.Add("sampled_at,reported_at,sampled_from,id,cod\n2024-03-01,,2024-02-29,a,5")
	f.Fuzz(func(t *testing.T, content string) {
		r := Reader{Plant: plant}
		series, _, _ := r.Readings(t.Context(), text(content))
		for _, s := range series {
			for i := range s.Values {
				if s.Values[i] != fault && math.Abs(s.Values[i]) >= sensor.MaxValue || (i > 0 && s.Times[i] < s.Times[i-1]) {
					t.Fatalf("bad series %v", s)
				}
			}
		}
		labs, _, _ := r.Labs(t.Context(), text(content))
		for _, lab := range labs {
			if lab.SampledAt.IsZero() || lab.ReportedAt.Before(lab.SampledAt) || !(math.Abs(lab.Value) < sensor.MaxValue) {
				t.Fatalf("%+v is no result", lab)
			}
		}
		_, _, _ = r.SurveyReadings(t.Context(), text(content))
	})
}
