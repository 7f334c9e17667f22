package discover

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/testbed"
)

const (
	siemensData  = "ie/d/j/simatic/v1/s7c1/dp/r/plc1/default"
	siemensNames = "ie/m/j/simatic/v1/s7c1/dp"
)

func message(topic, body string) payload.Message {
	return payload.Message{Topic: topic, Payload: []byte(body), Arrived: time.Date(2027, 1, 2, 6, 0, 30, 0, time.UTC)}
}

// discovered spells the readings of the last message by their proposed names.
func discovered(d *Discovery, messages ...payload.Message) string {
	var words []string
	for _, m := range messages {
		sighting, err := d.Hear(m)
		words = nil
		for _, r := range sighting.Readings {
			word := fmt.Sprint(sighting.Inputs[r.Input].Name, "=", r.Value)
			if r.Kind != sensor.Measured {
				word = sighting.Inputs[r.Input].Name + "=faulty"
			}
			if !r.Undated {
				word += r.Time.Format("@15:04:05")
			}
			words = append(words, word)
		}
		for _, lab := range sighting.Offers {
			words = append(words, fmt.Sprintf("lab %s=%s%g", lab.Target, lab.Bound, lab.Value))
		}
		if err != nil {
			words = append(words, err.Error())
		}
	}
	return strings.Join(words, " ")
}

func TestDiscovery(t *testing.T) {
	spb := func(topic, json string) payload.Message {
		return message("spBv1.0/g/"+topic, testbed.Sparkplug(t, json))
	}
	one := func(topic, body string) []payload.Message { return []payload.Message{message(topic, body)} }
	for want, messages := range map[string][]payload.Message{
		"flow_in=7.31":       one("plant/Flow-In", "7.31"),
		"b_ph=2":             {message("a/ph", "1"), message("b/ph", "2"), message("b/ph", "2")},
		"in_4=1@06:00:00":    one("ai/4", `{"time": 1798869600, "value": 1, "seq": 9}`),
		"":                   one("softsensor/mill/estimate/cod", `{"value": 61}`),
		"lab cod=61":         one("x/cod", `{"sampled_at": 1798869600, "value": 61}`),
		"lab tn=6":           one("plant/lab/tn", `{"time": 1798869600, "value": 6}`),
		"x=faulty@06:00:00":  one("x", `{"value":{"dataType":"Float","value":0},"statusCode":{"value":2156658688,"name":"BadSensorFailure"},"sourceTimestamp":"2027-01-02T06:00:00Z"}`),
		"y=faulty@06:00:00":  {message("y", `{"val":2,"dataQuality":{"n":0,"text":"Good"},"takenAt":"2027-01-02T05:59:00Z"}`), message("y", `{"val":0,"dataQuality":{"n":1,"text":"Bad"},"takenAt":"2027-01-02T06:00:00Z"}`)},
		"z=faulty@06:00:00":  one("z", `{"data":{"value":{"dataType":11,"value":0},"statusCode":{"value":2156658688},"sourceTimestamp":"2027-01-02T06:00:00Z"}}`),
		"pv=faulty@06:00:00": one("t", `{"pv":0,"meta":{"guete":"Bad","erfasst":1798869600000}}`),
		"a=1@06:00:00 b=2":   one("t", `{"a":{"v":1,"serverTimestamp":"2027-01-02T06:00:09Z","sourceTimestamp":"2027-01-02T06:00:00Z"},"b":{"v":2}}`),
		"w=faulty":           {message("w", `{"value":2,"qc":216}`), message("w", `{"value":0,"qc":0}`)},
		"do=faulty@06:00:00": one("t", `tank do=0,Quality="0x18" 1798869600000000000`),
		"ph=7 do=faulty":     one("t", `{"ph":{"value":7,"quality":192},"do":{"value":0,"quality":24}}`),
		"t=faulty":           one("t", `{"v":0,"q":false}`),
		"do=faulty":          one("t", `{"value":0,"tagName":"do","metadata":{"statusCode":{"code":2147483648,"symbol":"Bad"}}}`),
		"x=1 o_x=2":          one("o", `{"Messages":[{"DataSetWriterId":1,"Payload":{"X":1}},{"DataSetWriterId":2,"Payload":{"X":2}}]}`),
		"n_cod=6":            {message("n", `{"node":"in","group":"g","values":{"cod":600}}`), message("n", `{"node":"out","group":"g","values":{"cod":6}}`)},
		`topic "` + siemensData + `": its data points have only numbers, which can change: listen to ` + siemensNames +
			" too, for their names": one(siemensData, `{"vals":[{"id":"1","val":7,"qc":0}]}`),
		"lab ss=<5":            one("x/ss", "<5"),
		"p_flow=5 p_ph=faulty": one("k", `{"values":[{"id":"P.Flow","v":5,"q":true},{"id":"P.pH","v":0,"q":false}]}`),
		"cod=5 ss=faulty":      one("n", `{"node":"n","group":"g","values":{"cod":5},"errors":{"ss":1}}`),
		"x=1 y=2":              one("o", `{"Messages":[{"Payload":{"X":{"Value":1}}},{"Payload":{"Y":2}}]}`),
		"cod=1 t_cod=2":        one("t", "inlet,line=a cod=1\ninlet,line=b cod=2"),
		"level=3":              one("t", `{"name":"level","tags":{"a.b":"c"},"fields":{"value":3,"note":"x"}}`),
		"in_41=0.3 in_43=1.2":  one("t", `[{"full_addr":"41","data":0.3},{"full_addr":"43","data":1.2}]`),
		"flow=9@06:00:00":      one("t", `{"TagData":[{"Time":"2027-01-02T06:00:00Z","Values":{"Flow":9}}]}`),
		"ec=12@06:00:00":       one("t", `{"received_at":"2027-01-02T06:00:00Z","up":{"f_port":2,"decoded":{"ec":12}}}`),
		"ph=7":                 {message(siemensNames, `{"connections":[{"dataPoints":[{"topic":"`+siemensData+`","dataPointDefinitions":[{"name":"pH","id":"1"}]}]}]}`), message(siemensData, `{"vals":[{"id":"1","val":7}]}`)},
		"temp=-1@06:00:01":     {spb("DBIRTH/n/inlet", `{"metrics":[{"name":"Temp","alias":8,"datatype":2,"int_value":1}]}`), spb("DDATA/n/inlet", `{"seq":2,"timestamp":1798869601000,"metrics":[{"alias":8,"int_value":65535}]}`)},
		`topic "t": "hello" is not a number, JSON, line protocol or Sparkplug B`: one("t", "hello"),
	} {
		if got := discovered(new(Discovery), messages...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDiscoveryProposesFromRetainedMessagesAndIsBounded(t *testing.T) {
	var d Discovery
	if got := discovered(&d, payload.Message{Topic: "lab/cod", Payload: []byte("61"), Retained: true}, payload.Message{Topic: "ph", Payload: []byte("7"), Retained: true}); got != "" ||
		len(d.Inputs()) != 1 || d.Targets()[0].Source.Topic != "lab/cod" {
		t.Errorf("read %q, proposed %v and %v", got, d.Inputs(), d.Targets())
	}
	var last string
	for i := range MaxProposals {
		last = discovered(&d, message(fmt.Sprint("in/", i), "1"))
	}
	if len(d.Inputs())+len(d.Targets()) != MaxProposals || !strings.Contains(last, "narrower topic") {
		t.Errorf("%d inputs; %s", len(d.Inputs()), last)
	}
}

func TestDiscoveryTakesTagsOneMessageAtATime(t *testing.T) {
	var d Discovery
	hear := func(i int) string {
		return discovered(&d, message("t", fmt.Sprintf(`{"values":[{"id":"tag%d","v":%[1]d,"q":true}]}`, i)))
	}
	for round := range 2 {
		for i := range MaxProposals {
			if got, want := hear(i), fmt.Sprintf("tag%d=%[1]d", i); got != want {
				t.Fatalf("round %d gives %s, want %s", round, got, want)
			}
		}
	}
}

func FuzzDiscovery(f *testing.F) {
	for _, body := range []string{"7.31", "m,k=v x=1", `{"d":[{"id":"a","t":1798869600,"v":5}]}`, `{"Messages":[{"Payload":{"X":{"Value":1}}}]}`,
		testbed.Sparkplug(f, `{"metrics":[{"name":"x","datatype":9,"float_value":1}]}`)} {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		var d Discovery
		for _, topic := range []string{"t", "spBv1.0/g/NBIRTH/n"} {
			sighting, _ := d.Hear(message(topic, body))
			for _, r := range sighting.Readings {
				if r.Input >= len(sighting.Inputs) || r.Time.IsZero() || !(math.Abs(r.Value) < sensor.MaxValue) {
					t.Errorf("reading %+v", r)
				}
			}
		}
	})
}
