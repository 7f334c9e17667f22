package payload

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/payload/document"
)

// documents lists sources, split at |, with a message and what it must give.
var documents = []struct{ sources, body, readings, says string }{
	{"", "7.31", "a=7.31", ""},
	{"", "\ufeff -1.5e2\r\n\x00", "a=-150", ""},
	{"", "7,31", "a=7.31", ""},
	{"", "1.234", "a=1.234", ""},
	{"", `"7.31"`, "a=7.31", ""},
	{"", "[1240.5]", "a=1240.5", ""},
	{"", "ON", "a=1", ""},
	{"", "NaN", "a=faulty", ""},
	{"", "3.4e38", "a=faulty", ""},
	{"", "", "", "clears"},
	{"", "1,234", "", "error: may be 1.234 or 1234"},
	{"", "0x10", "", "error: not a number"},
	{"", "[1,2]", "", "error: not a number"},
	{"", "7.31 apples", "", "error: not a number"},
	{"", `{"value": 7.31`, "", "error: not valid JSON"},
	{"", `{"val": 7.31, "ts": 1}`, "", `error: the keys "val", "ts": set value_path`},
	{"", `{"value": false}`, "a=0", ""},
	{"", `{"value": null}`, "a=faulty", ""},
	{"", `{"value": 1, "quality": "Bad_Sensor"}`, "a=faulty", ""},
	{"", `{"value": 1, "quality": 0}`, "a=1", ""},
	{"", `{"value": 0, "quality": 24}`, "a=faulty", ""},
	{"", `{"value": 1, "quality": 192, "status": 0}`, "a=1", ""},
	{"", `{"value": 1, "quality": "good", "status": "Rejected"}`, "a=faulty", ""},
	{"", `{"value": 0, "status": "ok", "state": "Fault"}`, "a=faulty", ""},
	{"", `{"value": 0, "sensorStatus": "Not Connected"}`, "a=faulty", ""},
	{"", `{"value": 0, "isValid": false}`, "a=faulty", ""},
	{"", `{"value": 0, "questionable": 1}`, "a=faulty", ""},
	{"", `{"value": 0, "error": true}`, "a=faulty", ""},
	{"value_path: do.value", `{"do": {"value": 0, "Qualität": 24}}`, "a=faulty", ""},
	{"", `{"value": 8, "state": 8, "flag": false, "alarm_status": false, "valid": true, "error": false, "site": "Bad Ems", "pump_state": "Fault"}`, "a=8", ""},
	{"", `{"value": 8, "linkquality": 24, "signal_quality": 16, "quality_alarm": false, "battery_ok": 0, "validity": 0}`, "a=8", ""},
	{"", `{"value": 8, "wifiStatus": "disconnected", "last_calibration_status": "failed", "gps_valid": false, "bad_count": 1}`, "a=8", ""},
	{"", `{"value": 0, "a_status": "Fault"}`, "a=faulty", ""},
	{"", `{"value": 0, "has_error": true}`, "a=faulty", ""},
	{"value_path: speed", `{"speed": 0, "status": "offline", "unit": "x"}`, "a=0", ""},
	{"value_path: ph.value | value_path: do.value", `{"ph": {"value": 0, "quality": "bad"}, "do": {"value": 2}}`, "a=faulty b=2", ""},
	{"value_path: value.value", `{"value": {"value": 0}, "statusCode": {"value": 2156658688}, "sourceTimestamp": 1798869600}`, "a=faulty@06:00:00", ""},
	{"quality_path: state", `{"value": 1, "state": "valid", "status": "offline"}`, "a=1", ""},
	{"quality_path: state", `{"value": 1, "state": 0}`, "a=faulty", "error: list those that pass"},
	{"unit: m3/h", `{"value": 10, "unit": "L/s"}`, "a=36", ""},
	{"unit: mg/L", "0.062 g/L", "a=62", ""},
	{"unit: degC, sentinels: [-999]", `{"value": -999, "uom": "°F"}`, "a=faulty", ""},
	{"unit: m3/h", `{"value": 10, "unit": 3}`, "a=10", ""},
	{"unit: m3/h", `{"value": 10, "unit": "mA"}`, "a=faulty", `error: "mA" cannot be converted to "m3/h"`},
	{"unit: m3/h, scale: 2", `{"value": 10, "unit": "mA"}`, "a=20", ""},
	{"", `{"time": "2027-01-02T07:00:00+01:00", "value": "7.31"}`, "a=7.31@06:00:00", ""},
	{"", `{"time": "2027-01-02 07:00", "value": 1}`, "a=1@06:00:00", ""},
	{"", `{"timestamp": 1798869600123456789, "value": 1}`, "a=1@06:00:00.123456789", ""},
	{"", `{"ts": 1798869600.25, "value": 1}`, "a=1@06:00:00.25", ""},
	{"", `{"time": 0, "value": 1}`, "a=1", ""},
	{"", `{"time": "01/02/2027 07:00", "value": 1}`, "", "error: ambiguous"},
	{"", `{"ts": 5000, "value": 1}`, "", "error: to arrival if the gateway has no clock"},
	{"", `[{"time": 1798869600, "value": 1}, {"time": "x", "value": 2}, {"time": 1798869601, "value": 3}]`, "a=1@06:00:00 a=3@06:00:01", "error: input a"},
	{"time_format: arrival", `{"ts": 5000, "value": 1}`, "a=1", ""},
	{`time_path: at, time_format: "%d/%m/%Y %H:%M"`, `{"at": "02/01/2027 07:00", "value": 1}`, "a=1@06:00:00", ""},
	{"time_path: at", `{"value": 1}`, "a=1", "no time at at"},
	{"scale: 0.875, offset: -3.5, sentinels: [-9999]", "12", "a=7", ""},
	{"scale: 2, sentinels: [9999.9999]", "10000.0", "a=faulty", ""},
	{"value_path: x | value_path: y", `{"x": NaN, "y": 2}`, "a=faulty b=2", ""},
	{`value_path: 'p.a\.b.1' | value_path: 'q.#(k=="z").v'`, `{"p": {"a.b": [1, 2]}, "q": [{"k": "y", "v": 3}, {"k": "z", "v": 4}]}`, "a=2 b=4", ""},
	{"value_path: '1.v'", `[{"v": 1}, {"v": 2}]`, "a=2", ""},
	{"samples_path: v", `{"v": [1, 2]}`, "a=1 a=2@06:00:30.000000001", ""},
	{"samples_path: d, where: {id: 7, unit: m}", `{"ts": 1798869600, "d": [{"id": 7, "unit": "ft", "value": 1}, {"id": 7, "unit": "m", "value": 2}]}`, "a=2@06:00:00", ""},
	{"where: {id: x}", `{"id": "y", "value": 1}`, "", "no configured input"},
	{"quality_path: q, good: [1..5, ok*]", `[{"ts": 1798869600, "value": 1, "q": 5}, {"ts": 1798869601, "value": 2, "q": 0}, {"value": 3, "q": "OKAY"}]`, "a=1@06:00:00 a=faulty@06:00:01 a=3", ""},
	{"quality_path: q, good: [192]", `{"value": 1}`, "a=1", "no quality at q"},
	{"value_path: x, by_exception: true | value_path: y", `{"ts": 1798869600, "y": 2}`, "b=2@06:00:00 a=alive@06:00:00", ""},
	{"value_path: x, by_exception: true", `{"y": 2}`, "a=alive", "no configured input"},
	{"value_path: x, by_exception: true, where: {dev: one}", `{"dev": "two", "x": 2}`, "", "no configured input"},
	{"value_path: x, by_exception: true, topic: '+'", `{"y": 2}`, "", "no configured input"},

	{
		"format: kepware, tag: P.Flow | format: kepware, tag: P.pH",
		`{"timestamp":1798869602000,"values":[{"id":"P.pH","v":"","q":false,"t":1798869600000},{"id":"P.Flow","v":5,"q":true,"t":1798869601000},{"id":"P.Flow","v":6,"q":true}]}`,
		"b=faulty@06:00:00 a=5@06:00:01 a=6@06:00:02", "",
	},
	{"format: kepware, tag: x, by_exception: true", `{"timestamp":1798869600000,"values":[]}`, "a=alive@06:00:00", "no configured input"},
	{"format: kepware, tag: x, by_exception: true", `{"hello": 1}`, "", "error: expects the format kepware"},
	{"format: neuron, tag: a.b | format: neuron, tag: ss", `{"timestamp":1798869600000,"values":{"a.b":5},"errors":{"ss":3002}}`, "a=5@06:00:00 b=faulty@06:00:00", ""},
	{"format: neuron, tag: cod | format: neuron, tag: ss", `{"timestamp":1798869600000,"tags":[{"name":"ss","error":1},{"name":"cod","value":5}]}`, "b=faulty@06:00:00 a=5@06:00:00", ""},
	{"format: neuron, tag: cod, where: {node: n1}", `{"node":"n1","tags":[{"name":"cod","value":5}]}`, "a=5", ""},
	{"format: neuron, tag: cod, where: {node: n1}", `{"node":"n2","tags":[{"name":"cod","value":5}]}`, "", "no configured input"},
	{
		"format: opcua, tag: A | format: opcua, tag: B | format: opcua, tag: C",
		`{"Messages":[{"Timestamp":"2027-01-02T06:00:01Z","Payload":{"A":{"Value":1,"SourceTimestamp":"2027-01-02T06:00:00Z","Status":{"Code":1024}},"B":{"Value":2,"Status":{"Code":1073741824}},"C":{"Status":2147483648}}}]}`,
		"a=1@06:00:00 b=faulty@06:00:01 c=faulty@06:00:01", "",
	},
	{"format: opcua, tag: A | format: opcua, tag: B", `{"Status":{"Code":2147483648},"Payload":{"A":1}}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"Payload":{"A":{"Type":19,"Body":2147483648}}}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"Payload":{"A":{"Value":{"Type":19,"Body":2147483648}}}}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"Payload":{"A":{"UaType":19,"Value":{"Code":2147483648}}}}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"A":{"Code":2147483648,"Symbol":"Bad"}}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"A":{"Type":10,"Body":1.5},"Status":"stale"}`, "a=1.5", ""},
	{"format: opcua, tag: A", `{"Messages":[{"Status":2147483648,"Payload":{"A":{"Value":1}}}]}`, "a=faulty", ""},
	{"format: opcua, tag: A", `{"Timestamp":"2027-01-02T06:00:00Z","Payload":{"A":{"Value":1,"SourceTimestamp":"0001-01-01T00:00:00Z"}}}`, "a=1@06:00:00", ""},
	{"format: opcua, tag: A", `{"Timestamp":"0001-01-01T00:00:00Z","Payload":{"A":1}}`, "a=1", ""},
	{"format: opcua, tag: A | format: opcua, tag: B", `{"A":1,"B":{"Value":2}}`, "a=1 b=2", ""},
	{
		"format: telegraf, tag: x, where: {tags.line: b} | format: telegraf, tag: y",
		`{"metrics":[{"tags":{"line":"a"},"fields":{"x":1,"Quality":"Bad (0x80000000)"}},{"tags":{"line":"b"},"fields":{"x":2,"Quality":"The operation succeeded. StatusGood (0x0)"},"timestamp":1798869600}]}`,
		"a=2@06:00:00", "",
	},
	{"format: line, tag: x y | format: line, tag: n, where: {name: 'm 2'}", "m x\\ y=1.5,n=9i,Quality=\"OK (0x0)\" 1798869600000000001\n# note\nm\\ 2,k=v n=-3i", "a=1.5@06:00:00.000000001 b=-3", ""},
	{"format: line, tag: x", "m x=t,Quality=\"Bad\"\r\nm x=\nm x=2u 1798869600", "a=faulty a=2@06:00:00", "error: not line protocol"},
	{"format: line, tag: x", "m x=1,Quality=\"0xC0\"", "a=1", ""},
	{"format: line, tag: x", "m x=1,Quality=\"The value has been overridden. StatusGoodLocalOverride (0x960000)\"", "a=1", ""},
	{"format: line, tag: x", "m x=1,Quality=\"0x40000000\"", "a=faulty", ""},
	{"format: line, tag: x", "m x=1,quality=24i", "a=faulty", ""},
	{"format: line, tag: value, unit: m3/h", "m,unit=L/s value=10", "a=36", ""},
	{"format: line, tag: x", `{"x": 1}`, "", "error: not line protocol"},
}

func TestDocuments(t *testing.T) {
	for _, tc := range documents {
		newBench(t, strings.Split(tc.sources, " | ")...).expect(message("t", tc.body), tc.readings, tc.says)
	}
}

func TestRetainedMessagesAreNeverFresh(t *testing.T) {
	b := newBench(t, "value_path: x", "value_path: y, by_exception: true")
	for body, want := range map[string][2]string{`{"x": 1}`: {"", "retained"}, `{"x": 1, "ts": 1798869000}`: {"a=1@05:50:00", ""}} {
		m := message("t", body)
		m.Retained = true
		b.expect(m, want[0], want[1])
	}
}

func TestRepeatedAutumnHourFollowsTheArrival(t *testing.T) {
	for _, hour := range []int{0, 1} {
		m := message("t", `{"Time": "2027-10-31T02:30:00", "value": 1}`)
		m.Arrived = time.Date(2027, 10, 31, hour, 30, 5, 0, time.UTC)
		newBench(t, "").expect(m, fmt.Sprintf("a=1@10-31 0%d:30:00", hour), "")
	}
}

func TestLivelySourceIsReportedAliveAFewTimesAStep(t *testing.T) {
	b, alive := newBench(t, "format: kepware, tag: x"), 0
	for second := range 60 {
		decoded, _ := b.Decode(message("t", fmt.Sprintf(`{"timestamp": %d, "values": [{"id": "y", "v": 1}]}`, 1798869600+second)))
		alive += len(decoded.Readings)
	}
	if alive != 4 || !strings.Contains(b.Waiting(0), "sent when it changes") {
		t.Errorf("alive %d times, waiting %q", alive, b.Waiting(0))
	}
}

func TestMisspeltTagIsNamed(t *testing.T) {
	b := newBench(t, "format: kepware, tag: flwo")
	b.expect(message("t", `{"values": [{"id": "flow", "v": 1}]}`), "a=alive", "no configured input")
	if got := b.Waiting(0); !strings.Contains(got, `none has held the tag "flwo"`) {
		t.Error(got)
	}
}

const siemensData = "ie/d/j/simatic/v1/s7c1/dp/r/plc1/default"

func siemensMetadata(id string) Message {
	return message("ie/m/j/simatic/v1/s7c1/dp", `{"connections":[{"dataPoints":[{"topic":"`+siemensData+`","dataPointDefinitions":[{"name":"pH","id":"`+id+`"}]}]}]}`)
}

func TestSiemensIDsFollowTheMetadata(t *testing.T) {
	source := "format: siemens, tag: pH, topic: " + siemensData
	data := message(siemensData, `{"vals":[{"id":"1","val":7,"qc":3},{"id":"2","val":8,"qc":1}]}`)
	b := newBench(t, source)
	b.expect(data, "", "waiting for the names")
	if !b.expect(siemensMetadata("1"), "", "names").NamesChanged || b.expect(siemensMetadata("1"), "", "names").NamesChanged {
		t.Error("the names change once")
	}
	restarted := newBench(t, source)
	if err := restarted.RestoreNames(b.Names()); err != nil {
		t.Fatal(err)
	}
	restarted.expect(data, "a=7", "")
	restarted.expect(message(siemensData, `{"seq":1,"records":[{"rseq":1,"ts":"2027-01-02T06:00:00Z","vals":[{"id":"1","val":5,"qc":3}]},
		{"rseq":2,"ts":"2027-01-02T06:00:01Z","vals":[{"id":"1","val":6,"qc":0}]}]}`), "a=5@06:00:00 a=faulty@06:00:01", "")
	restarted.expect(siemensMetadata("2"), "", "names")
	restarted.expect(data, "a=faulty", "")
}

func TestClassicOPCCodesAreRememberedOverARestart(t *testing.T) {
	b, restarted := newBench(t, ""), newBench(t, "")
	good := message("t", `{"value": 7, "quality": 192}`)
	if !b.expect(good, "a=7", "").NamesChanged || b.expect(good, "a=7", "").NamesChanged {
		t.Error("what is known of the codes changes once")
	}
	if err := restarted.RestoreNames(b.Names()); err != nil {
		t.Fatal(err)
	}
	restarted.expect(message("t", `{"value": 0, "quality": 0}`), "a=faulty", "")
}

func TestFiltersDoNotNeedAHashToMatchItsParent(t *testing.T) {
	got := newBench(t, "topic: x", "topic: 'x/#'", "topic: x/y", codMetric).Filters()
	if want := []string{"lab/cod", "lab/rest", "spBv1.0/g/+/n", "spBv1.0/g/+/n/+", "x", "x/#"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestLimits(t *testing.T) {
	nested := func(depth int) string {
		return `{"value": 1, "s": "[[\"[[", "x": ` + strings.Repeat("[", depth-1) + strings.Repeat("]", depth-1) + "}"
	}
	b := newBench(t, "")
	b.expect(message("t", nested(document.MaxDepth)), "a=1", "")
	b.expect(message("t", nested(document.MaxDepth+1)), "", "error: nested more than 32")
	b.expect(message("t", "1"+strings.Repeat(" ", MaxSize-1)), "a=1", "")
	b.expect(message("t", "1"+strings.Repeat(" ", MaxSize)), "", "error: larger than 4 MiB")
	b.expect(message("t", "[{}"+strings.Repeat(",{}", document.MaxSamples)+"]"), "", "error: first 100000 samples")
}

func TestWildcards(t *testing.T) {
	b := newBench(t, "topic: plant/+/ph", "topic: 'plant/b/#'", "topic: plant/b/ph")
	b.expect(message("plant/a/ph", "1"), "a=1", "")
	b.expect(message("plant/b/ph", "1"), "c=1 a=1 b=1", "")
	b.expect(message("plant/b", "1"), "b=1", "")
	b.expect(message("plant/a/ph/raw", "1"), "", "no input or target")
	if got, want := b.Filters(), []string{"lab/cod", "lab/rest", "plant/+/ph", "plant/b/#"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if covers("#", "$SYS/load") || covers("a/+", "a/#") || covers("a/+", "a") || !covers("a/+", "a/") {
		t.Error("a corner of the specification's matching is wrong")
	}
}

func TestValidate(t *testing.T) {
	zero := 0.0
	for _, tc := range []struct {
		key    string
		source Source
	}{
		{"topic", Source{Topic: "a/#/b"}},
		{"topic", Source{Topic: "a/b+"}},
		{"topic", Source{Topic: "$share/g/a"}},
		{"topic", Source{Topic: "spBv1.0/g/NDATA/n"}},
		{"topic", Source{Topic: "spBv1.0/g/DDATA/n", Format: Sparkplug, Tag: "x"}},
		{"topic", Source{Topic: "spBv1.0/g/DDATA/n/+", Format: Sparkplug, Tag: "x"}},
		{"topic", Source{Topic: "t", Format: Siemens, Tag: "x"}},
		{"value_path", Source{Topic: "spBv1.0/g/NDATA/n", Format: Sparkplug, Tag: "x", ValuePath: "v"}},
		{"value_path", Source{Topic: "t", ValuePath: "$.data[0]"}},
		{"format", Source{Topic: "t", Format: Kepware}},
		{"format", Source{Topic: "t", Format: "xml"}},
		{"tag", Source{Topic: "t", Tag: "x"}},
		{"good", Source{Topic: "t", Good: []string{"1"}}},
		{"scale", Source{Topic: "t", Scale: &zero}},
		{"time_format", Source{Topic: "t", TimeFormat: "millis"}},
		{"rebirth", Source{Topic: "t", Rebirth: true}},
	} {
		if err := tc.source.Validate(); err == nil || !strings.HasPrefix(err.Error(), tc.key+": ") {
			t.Errorf("%+v: got %v", tc.source, err)
		}
	}
}
