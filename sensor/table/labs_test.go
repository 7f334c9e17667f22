package table

import (
	"strings"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/csvout"
	"softsensor/sensor/lab"
)

// labResults reads labs and returns them as export writes their results, without the header.
func labResults(t *testing.T, s Settings, f File) (string, Summary) {
	t.Helper()
	labs, summary, err := Reader{plant, s}.Labs(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	_, rows, _ := strings.Cut(export(t, labs), "\n")
	return strings.NewReplacer("2024-", "", ":00Z", "").Replace(rows), summary
}

func export(t *testing.T, labs []sensor.Lab) string {
	t.Helper()
	var out strings.Builder
	if err := csvout.WriteLabs(&out, append(lab.Results(labs, "cod"), lab.Results(labs, "tss")...)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLabLayouts(t *testing.T) {
	const want = "03-01T08:00,03-01T14:00,cod,61.2,ok\n03-13T08:00,03-13T14:00,cod,>400,censored\n03-01T08:00,03-02T08:00,tss,<5,censored\n"
	for name, content := range map[string]string{
		"long": "sampled_at,reported_at,target,value\n2024-03-01T08:00:00Z,2024-03-01T14:00:00Z,cod,61.2\n" +
			"2024-03-01T08:00:00Z,2024-03-02T08:00:00Z,tss,<5\n2024-03-13T08:00:00Z,,cod,>400\n",
		"wide":                       "Date;Time;COD (mg/L);TSS;Remarks\n01.03.2024;08:00;61,2;< 5;\n02.03.2024;08:00;;nil;no flow\n13.03.2024;08:00;>400;-;\n",
		"side by side":               "Date,TSS,,Date,COD\n2024-03-01 08:00,<5,,2024-03-13 08:00,>400\n,,,2024-03-01 08:00,61.2\n",
		"a place in the other table": "Prélevé,COD,TSS,Date MES,MES,Lieu\n2024-03-01 08:00,61.2,<5,2024-03-02,3100,Bassin A\n2024-03-13 08:00,>400,,2024-03-03,3200,Bassin B\n",
		"signs under any header":     "Quando,Cosa,Segno,Quanto\n2024-03-01 08:00,COD,=,61.2\n2024-03-01 08:00,TSS,<,5\n2024-03-13 08:00,COD,>,400\n",
		"bounds in words":            "Wann,Was,Befund,Zahl\n2024-03-01 08:00,COD,,61.2\n2024-03-01 08:00,TSS,nicht nachweisbar,5\n2024-03-13 08:00,COD,Above range,400\n",
		"a flag for detection":       "Date,Test,Detected,Result\n2024-03-01 08:00,COD,Y,61.2\n2024-03-01 08:00,TSS,N,5\n2024-03-13 08:00,COD,Y,>400\n",
		"blanks and spikes": "Art,Wann,Was,Zahl\nProbe,2024-03-01 08:00,COD,61.2\nBlindwert,2024-03-01 09:00,COD,0.1\nProbe,2024-03-01 08:00,TSS,<5\n" +
			"Aufstockung,2024-03-02 08:00,COD,90\nProbe,2024-03-13 08:00,COD,>400\n",
		"several columns of numbers": "Y,Wann,Was,Zahl,E,NWG\n52.1,2024-03-01 08:00,COD,61.2,mg/L,5\n52.1,2024-03-01 08:00,TSS,<5,mg/L,2\n52.1,2024-03-13 08:00,COD,>400,mg/L,5\n",
		"dates across":               "Parameter,2024-03-01 08:00,2024-03-13 08:00\nCOD,61.2,>400\nTSS,<5,\n",
		"two dates headed alike":     "Sample,Analysis,,\nDate,Date,COD,TSS\n2024-03-01 08:00,2024-03-20,61.2,<5\n2024-03-13 08:00,2024-03-21,>400,\n",
		"signs before":               "Date,,COD,,TSS\n2024-03-01 08:00,,61.2,<,5\n2024-03-13 08:00,>,400,,\n",
		"signs after":                "Date,COD,Flag,TSS,Flag\n2024-03-01 08:00,61.2,,5,<\n2024-03-13 08:00,400,>,,\n",
		"named signs":                "Date,COD,COD flag,TSS qualifier,TSS\n2024-03-01 08:00,61.2,,<,5\n2024-03-13 08:00,400,>,,\n",
		"one column of signs":        "Date,COD,Sign,TSS\n2024-03-01 08:00,61.2,<,5\n2024-03-13 08:00,>400,,\n",
		"wide, one empty":            "reported_at,sampled_at,cod,tss\n,2024-03-01 08:00,61.2,<5\n,2024-03-13 08:00,>400,\n",
		"corrected":                  "time,cod,tss\n2024-03-01 08:00,612,<5\n2024-03-13 08:00,>400,\n2024-03-01 08:00,61.2,\n",
		"ids that count rows":        "ID,Date,COD,TSS\n1,2024-03-01 08:00,612,<5\n2,2024-03-13 08:00,>400,\n3,2024-03-01 08:00,61.2,\n",
		"later dates first":          "Sample received,Analysed,Taken,COD,TSS\n2024-03-04,2024-03-05,2024-03-01 08:00,61.2,<5\n2024-03-14,2024-03-15,2024-03-13 08:00,>400,\n",
		"one id for two samples":     "ID,Date,COD,TSS\nW1,2024-03-01 08:00,61.2,<5\nW1,2024-03-13 08:00,>400,\n",
		"laboratory system": "Received,Report Date,Report Time,Sample Date,Sample Time,Analyte,Qualifier,Result,Units\n" +
			"3/20/2024,3/1/2024,2:00 PM,3/1/2024,8:00 AM,COD,,61.2,mg/L\n3/20/2024,3/2/2024,8:00 AM,3/1/2024,8:00 AM,TSS,<,5,mg/L\n" +
			"3/20/2024,3/13/2024,2:00 PM,3/13/2024,8:00 AM,COD,>,400,mg/L\n3/20/2024,3/13/2024,2:00 PM,3/13/2024,8:00 AM,Zinc,,1,mg/L\n",
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := labResults(t, Settings{}, text(content))
			wantEqual(t, got, want)
		})
	}
}

func TestLabDetails(t *testing.T) {
	got, summary := labResults(t, Settings{}, text(`id,sampled_from,sampled_at,reported_at,target,value,status
A7,2024-03-01 08:00,2024-03-02 08:00,2024-03-02,cod,50,
A8,,2024-03-02 08:00,,cod,51,ok
A8,,2024-03-02 08:00,2024-03-05 10:00,cod,,Void
A9,,2024-03-03 08:00,,cod,ND,
`))
	wantEqual(t, got, "03-02T08:00,03-02T14:00,cod,51,void,A8,,\n03-02T08:00,03-03T00:00,cod,50,ok,A7,03-01T08:00,\n")
	wantSaid(t, summary, `1 "ND" (line 5)`, "1 void", "taken as reported 6 h after sampling", "Not in these files: tss")
}

func TestAnIDThatNamesThePlaceDoesNotMergeSamples(t *testing.T) {
	got, summary := labResults(t, Settings{}, text("Sample ID,Date,COD\nEFF,2024-03-01,50\nEFF,2024-03-02,51\nEFF,2024-03-03,52\n"))
	wantEqual(t, got, "03-01T00:00,03-01T06:00,cod,50,ok\n03-02T00:00,03-02T06:00,cod,51,ok\n03-03T00:00,03-03T06:00,cod,52,ok\n")
	wantSaid(t, summary, `place "Sample ID"`, "sampled at 00:00")
}

func TestSamplingPointsAreNotMixed(t *testing.T) {
	for _, header := range []string{"Location", "Stream", "Sample ID"} {
		content := "Date," + header + ",Parameter,Result\n2024-03-01,Effluent,COD,50\n2024-03-01,Influent,COD,600\n"
		_, _, err := Reader{Plant: plant}.Labs(t.Context(), text(content))
		wantError(t, err, "line 3", `"Influent"`, `"Effluent"`)
		got, _ := labResults(t, Settings{TargetColumns: map[string]string{"cod": "Effluent COD"}}, text(content))
		wantEqual(t, strings.Split(got, ",ok")[0], "03-01T00:00,03-01T06:00,cod,50")
		found, _, err := Reader{}.SurveyLabs(t.Context(), text(content))
		if err != nil || len(found) != 2 || found[0].Column != "Effluent COD" {
			t.Errorf("%s: the survey finds %+v, %v", header, found, err)
		}
	}
}

func TestRefusedLabFiles(t *testing.T) {
	for content, want := range map[string][]string{
		"sampled_at,reported_at,cod\n2024-03-05 08:00,2024-03-01 08:00,50\n":                    {"before its sample", "plant.csv", "line 2"},
		"Influent\nDate,COD\n2024-03-01,600\n,\nEffluent,\n\nDate,COD\n2024-03-02,60\n":         {`second table, of "Effluent"`, "line 7"},
		"Date,COD,Päivä,TSS\n2024-03-01,60,2024-03-05,5\n":                                      {`"Päivä" may or may not`, "--role"},
		"Date,COD\nInfluent,\n2024-03-01,600\nEffluent,\n2024-03-02,60\n":                       {`starts here`, "line 5"},
		"Date,COD,Checked\n2024-03-01,60,Yes\n2024-03-02,600,No\n":                              {`column "Checked"`},
		"Date,Time,x,COD\n2024-03-01,08:00,ACST,60\n":                                           {"ACST is no name of the time zone UTC"},
		"Fecha informe,Fecha muestra,cod\n2024-03-05,2024-03-01,50\n":                           {"--time-column", `"Fecha muestra"`},
		"Date,cod\n2024-03-01,50\n2024-03-01,51\n2024-03-01,52\n2024-03-02,53\n2024-03-02,54\n": {"too many to be corrections", "line 3"},
	} {
		_, _, err := Reader{Plant: plant}.Labs(t.Context(), text(content))
		t.Run(want[0], func(t *testing.T) { wantError(t, err, want...) })
	}
}
