package payload

import (
	"fmt"
	"strings"
	"testing"

	"softsensor/sensor/testbed"
)

// BenchmarkDecode reads one message for a plant of 50 inputs.
func BenchmarkDecode(b *testing.B) {
	fifty := func(format string) []string {
		texts := make([]string, 50)
		for i := range texts {
			texts[i] = strings.ReplaceAll(format, "NN", fmt.Sprint(10+i))
		}
		return texts
	}
	list := func(format string) string { return strings.Join(fifty(format), ",") }
	const node = "spBv1.0/g/NDATA/n"
	for _, tc := range []struct {
		name, source, topic, body string
		readings                  int
	}{
		{"bare", "topic: in/NN", "in/30", "7.31", 1},
		{"timed", "topic: in/NN", "in/30", `{"time": "2027-01-02T06:00:00Z", "value": 7.31}`, 1},
		{"json50", "value_path: data.tagNN", "t", `{"ts": 1798869600000, "data": {` + list(`"tagNN": 1NN.5`) + `}}`, 50},
		{"kepware50", "format: kepware, tag: Plant.TagNN", "t", `{"values":[` + list(`{"id":"Plant.TagNN","v":1NN.5,"q":true,"t":17988696000NN}`) + `]}`, 50},
		{"opcua50", "format: opcua, tag: TagNN", "t", `{"Messages":[{"Payload":{` + list(`"TagNN":{"Value":1NN.5,"SourceTimestamp":"2027-01-02T06:00:NNZ"}`) + `}}]}`, 50},
		{"line50", "format: line, tag: tagNN", "t", "inlet,line=a " + list("tagNN=1NN.5") + " 1798869600000000000", 50},
		{"sparkplug50", "format: sparkplug, tag: TagNN, topic: " + node, node, testbed.Sparkplug(b, `{"metrics":[`+list(`{"name":"TagNN","timestamp":1798869600000,"float_value":1NN.5}`)+`]}`), 50},
	} {
		b.Run(tc.name, func(b *testing.B) {
			d, m := newBench(b, fifty(tc.source)...), message(tc.topic, tc.body)
			for b.Loop() {
				if got, err := d.Decode(m); err != nil || len(got.Readings) != tc.readings {
					b.Fatal(got, err)
				}
			}
		})
	}
}
