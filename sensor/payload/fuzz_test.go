package payload

import (
	"math"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

// checkSound holds for whatever any message decodes to.
func checkSound(t *testing.T, decoded Decoded, inputs int) {
	for _, r := range decoded.Readings {
		if r.Input >= inputs || r.Time.IsZero() || !(math.Abs(r.Value) < sensor.MaxValue) {
			t.Errorf("reading %+v", r)
		}
	}
	for _, o := range decoded.Offers {
		if o.Target == "" || o.Bare && !o.SampledAt.IsZero() {
			t.Errorf("offer %+v", o)
		}
	}
}

func addDocuments(f *testing.F) {
	for _, tc := range documents {
		f.Add(tc.body)
	}
	for _, tc := range labs {
		f.Add(tc.body)
	}
	f.Add(string(siemensMetadata("1").Payload))
}

func FuzzDocuments(f *testing.F) {
	addDocuments(f)
	sources := []string{
		"scale: 1e10", "value_path: x, by_exception: true", "samples_path: d, where: {id: 7}", "format: kepware, tag: x", "format: neuron, tag: cod",
		"format: opcua, tag: A", "format: telegraf, tag: x", "format: line, tag: x", "format: siemens, tag: pH, topic: " + siemensData,
	}
	b := newBench(f, sources...)
	f.Fuzz(func(t *testing.T, body string) {
		for _, topic := range []string{"t", "lab/cod", "lab/rest", SiemensMetadataTopic(siemensData), siemensData} {
			decoded, _ := b.Decode(message(topic, body))
			checkSound(t, decoded, len(sources))
		}
	})
}

func FuzzSparkplug(f *testing.F) {
	for _, json := range []string{nodeBirth, deviceBirth, will, `{"metrics":[{"alias":0,"template_value":{"metrics":[{"name":"x","int_value":1,"properties":{"keys":["Quality"],"values":[{"int_value":192}]}}]}}]}`} {
		f.Add(testbed.Sparkplug(f, deviceBirth), testbed.Sparkplug(f, json))
	}
	f.Fuzz(func(t *testing.T, birth, data string) {
		b := newBench(t, codMetric+", rebirth: true", tempMetric)
		for _, m := range []Message{message("spBv1.0/g/DBIRTH/n/inlet", birth), message("spBv1.0/g/DDATA/n/inlet", data), message("spBv1.0/g/NDEATH/n", data)} {
			decoded, _ := b.Decode(m)
			checkSound(t, decoded, 2)
		}
		if err := b.RestoreNames(b.Names()); err != nil {
			t.Error(err)
		}
	})
}
