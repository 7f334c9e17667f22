package payload

import (
	"strings"
	"testing"
	"time"

	"softsensor/sensor/payload/document"
	"softsensor/sensor/testbed"
)

const (
	codMetric   = "format: sparkplug, topic: spBv1.0/g/DDATA/n/inlet, tag: COD"
	tempMetric  = "format: sparkplug, topic: spBv1.0/g/DDATA/n/inlet, tag: Temp"
	nodeBirth   = `{"timestamp":1798869600000,"seq":0,"metrics":[{"name":"bdSeq","datatype":4,"long_value":3}]}`
	deviceBirth = `{"timestamp":1798869600000,"seq":1,"metrics":[
		{"name":"COD","alias":0,"datatype":9,"timestamp":1798000000000,"float_value":612.3},
		{"name":"Temp","alias":8,"datatype":2,"int_value":65534}]}`
	will = `{"timestamp":1700000000000,"metrics":[{"name":"bdSeq","datatype":4,"long_value":3}]}`
)

// spb makes a message of node n, such as "NBIRTH" or "DDATA/inlet".
func (b bench) spb(what, json string) Message {
	kind, device, _ := strings.Cut(what, "/")
	return message(strings.TrimSuffix("spBv1.0/g/"+kind+"/n/"+device, "/"), testbed.Sparkplug(b.t, json))
}

func born(t *testing.T, sources ...string) bench {
	b := newBench(t, sources...)
	b.expect(b.spb("NBIRTH", nodeBirth), "", "")
	if !b.expect(b.spb("DBIRTH/inlet", deviceBirth), "a=612.3@06:00:00 b=-2@06:00:00", "").NamesChanged {
		t.Error("a birth must be stored")
	}
	return b
}

func TestSparkplugValues(t *testing.T) {
	quality := func(code string) string {
		return `"properties":{"keys":["engUnit","Quality"],"values":[{"type":12},{"type":3,"int_value":` + code + `}]}`
	}
	for metric, want := range map[string]string{
		`"alias":0,"float_value":618,"timestamp":1798869600500`:                    "a=618@06:00:00.5",
		`"alias":0,"float_value":1,` + quality("192"):                              "a=1@06:00:01",
		`"alias":0,"float_value":1,` + quality("500"):                              "a=faulty@06:00:01",
		`"alias":0,"float_value":1,` + quality("0"):                                "a=faulty@06:00:01",
		`"alias":0,"is_null":true`:                                                 "a=faulty@06:00:01",
		`"alias":0,"float_value":"NaN"`:                                            "a=faulty@06:00:01",
		`"alias":0,"float_value":2,"is_historical":true,"timestamp":1798866000000`: "a=2@05:00:00",
		`"alias":8,"int_value":4294967293`:                                         "b=-3@06:00:01",
		`"alias":8,"datatype":6,"int_value":65534`:                                 "b=65534@06:00:01",
		`"name":"Temp","datatype":4,"long_value":"18446744073709551612"`:           "b=-4@06:00:01",
		`"name":"COD","double_value":0.1`:                                          "a=0.1@06:00:01",
		`"name":"COD","boolean_value":true`:                                        "a=1@06:00:01",
		`"name":"COD","string_value":"7.5"`:                                        "a=7.5@06:00:01",
		`"alias":99,"float_value":1`:                                               "",
	} {
		b := born(t, codMetric, tempMetric)
		b.expect(b.spb("DDATA/inlet", `{"timestamp":1798869601000,"seq":2,"metrics":[{`+metric+`}]}`), want, "")
	}
}

func TestSparkplugLifeAndDeath(t *testing.T) {
	b := born(t, codMetric, tempMetric)
	b.expect(b.spb("DDATA/other", `{"timestamp":1798869620000,"seq":2,"metrics":[{"alias":0,"float_value":1}]}`), "a=alive@06:00:20 b=alive@06:00:20", "")
	b.expect(b.spb("DCMD/inlet", `{"metrics":[{"alias":0,"float_value":1}]}`), "", "command")
	b.expect(b.spb("NDEATH", strings.Replace(will, ":3", ":2", 1)), "", "earlier session")
	retained := b.spb("NDEATH", will)
	retained.Retained = true
	b.expect(retained, "", "retained")

	b.expect(b.spb("DDEATH/inlet", `{"timestamp":1798869621000,"seq":3}`), "a=dead b=dead", "")
	b.expect(b.spb("NDATA", `{"timestamp":1798869700000,"seq":4}`), "", "")
	b.expect(b.spb("NDEATH", will), "a=dead b=dead", "")
	if got := b.Waiting(0); !strings.Contains(got, "g/n/inlet has gone offline") {
		t.Error(got)
	}
	// The node's clock is behind, yet its birth must come after its death.
	b.expect(b.spb("NBIRTH", nodeBirth), "", "")
	b.expect(b.spb("DBIRTH/inlet", deviceBirth), "a=612.3@06:00:30.000000001 b=-2@06:00:30.000000002", "")
	if got := b.Waiting(0); got != "" {
		t.Error(got)
	}
}

func TestSparkplugAliasesSurviveARestart(t *testing.T) {
	const data = `{"timestamp":1798869660000,"seq":77,"metrics":[{"alias":8,"int_value":65535}]}`
	b := newBench(t, codMetric, tempMetric)
	if got := b.expect(b.spb("DDATA/inlet", data), "", "waiting for the birth of g/n/inlet"); got.Commands != nil || b.Waiting(1) == "" {
		t.Errorf("commands %v, waiting %q", got.Commands, b.Waiting(1))
	}

	b = newBench(t, codMetric, tempMetric)
	if err := b.RestoreNames(born(t, codMetric, tempMetric).Names()); err != nil {
		t.Fatal(err)
	}
	b.expect(b.spb("DDATA/inlet", data), "b=-1@06:01:00 a=alive@06:01:00", "")
	// An unknown alias shows that a birth was missed, so the known one is not trusted either.
	if !b.expect(b.spb("DDATA/inlet", `{"metrics":[{"alias":8,"int_value":1},{"alias":9,"int_value":1}]}`), "", "waiting for the birth").NamesChanged {
		t.Error("the outdated birth stays stored")
	}
	b.expect(b.spb("DDATA/inlet", data), "", "waiting for the birth")
	if b.RestoreNames([]byte("{")) == nil {
		t.Error("broken names were restored")
	}
}

func TestSparkplugRebirthIsAskedOnlyWhenNeeded(t *testing.T) {
	b := born(t, codMetric+", rebirth: true", tempMetric)
	send := func(seq string, later time.Duration, says string) []Command {
		m := b.spb("NDATA", `{"timestamp":1798869600000,"seq":`+seq+`}`)
		m.Arrived = arrival.Add(later)
		return b.expect(m, "", says).Commands
	}
	if got := send("2", 0, ""); got != nil {
		t.Errorf("in sequence: %v", got)
	}
	want := testbed.Sparkplug(t, `{"timestamp":1798869630000,"metrics":[{"name":"Node Control/Rebirth","timestamp":1798869630000,"datatype":11,"boolean_value":true}]}`)
	if got := send("4", 0, "was lost"); len(got) != 1 || got[0].Topic != "spBv1.0/g/NCMD/n" || string(got[0].Payload) != want {
		t.Errorf("after a gap: %q", got)
	}
	if soon, later := send("5", time.Second, ""), send("6", time.Minute, ""); soon != nil || len(later) != 1 {
		t.Errorf("asked again %d times in a second, and %d in a minute", len(soon), len(later))
	}
}

func TestSparkplugTemplatesAndMistakes(t *testing.T) {
	b := newBench(t, "format: sparkplug, topic: spBv1.0/g/NDATA/n, tag: Pump/Flow", "format: sparkplug, topic: spBv1.0/g/+/n, tag: Typo")
	b.expect(b.spb("NBIRTH", `{"timestamp":1798869600000,"seq":255,"metrics":[
		{"name":"Pump","datatype":19,"template_value":{"is_definition":true,"metrics":[{"name":"Flow","datatype":10,"double_value":0}]}},
		{"name":"Pump","alias":1,"datatype":19,"template_value":{"metrics":[{"name":"Flow","datatype":10,"double_value":4}]}}]}`),
		"b=dead@06:00:00 a=4@06:00:00", `error: the birth of g/n has no metric "Typo"`)
	b.expect(b.spb("NDATA", `{"seq":0,"timestamp":1798869602000,"metrics":[{"alias":1,"timestamp":1798869601000,"template_value":{"metrics":[{"name":"Flow","double_value":5}]}}]}`), "a=5@06:00:01", "")
	b.expect(message("spBv1.0/g/NDATA/n", `{"metrics":[]}`), "", "error: not a Sparkplug B payload")
	b.expect(b.spb("NDATA", `{"uuid":"SPBV1.0_COMPRESSED","body":"AAAA"}`), "", "error: compresses")
	deep := strings.Repeat(`{"metrics":[{"name":"x","template_value":`, document.MaxDepth+2) + "{}" + strings.Repeat("}]}", document.MaxDepth+2)
	b.expect(b.spb("NDATA", deep), "", "error: more than 32 deep")
}

func TestSparkplugUnitComesFromTheBirth(t *testing.T) {
	b := newBench(t, codMetric+", unit: mg/L")
	b.expect(b.spb("DBIRTH/inlet", `{"metrics":[{"name":"COD","alias":1,"datatype":9,"float_value":0.5,
		"properties":{"keys":["engUnit"],"values":[{"type":12,"string_value":"g/L"}]}}]}`), "a=500", "")
	b.expect(b.spb("DDATA/inlet", `{"metrics":[{"alias":1,"float_value":0.6}]}`), "a=600", "")
}
