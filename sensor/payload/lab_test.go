package payload

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var labs = []struct{ topic, body, want, says string }{
	{"cod", "61.2", "cod 61.2 at 06:00:30", ""},
	{"cod", `{"value": "61,2"}`, "cod 61.2 at 06:00:30", ""},
	{"cod", "< 5", "cod <5 at 06:00:30", ""},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "value": ">400", "id": 17, "reported_at": null}`, "cod >400 #17 at 05:00:00", ""},
	{"cod", `{"SampledAt": "2027-01-02 06:00", "sampled_from": "2027-01-01 06:00", "reported_at": 1798869600, "value": 0}`, "cod 0 from 01-01 05:00:00 at 05:00:00 reported 06:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 1, "unit": "mg/L"}`, "cod 1 at 05:00:00", `"unit" is ignored`},
	{"cod", `{"sampled_at": "2027-01-02T08:00:00Z", "value": 1}`, "cod 1 at 08:00:00 reported 08:00:00", "still to come"},
	{"cod", `{"id": "S1", "action": "Void"}`, "cod void0 #S1", ""},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "accept": true, "value": 450}`, "cod accept0 at 05:00:00", ""},
	{"rest", `[{"target": "TP", "value": 1}, {"value": 2}, {"target": "ss", "value": 3}]`, "tp 1 at 06:00:30; ss 3 at 06:00:30", "error: this topic is for ss and tp"},
	{"cod", `{"target": "ss", "value": 3}`, "", "error: this topic is for cod"},
	{"cod", `{"sample_time": "2027-01-01T05:00:00Z", "value": 1}`, "", "error: add sampled_at"},
	{"cod", `{"id": "S1", "value": 45}`, "", "error: add sampled_at"},
	{"cod", `{"action": "void"}`, "", "error: add sampled_at"},
	{"cod", `{"id": "S1", "action": "delete"}`, "", "error: use void or accept"},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "value": null}`, "", "error: has no value"},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "reported_at": "2027-01-01T05:00:00Z", "value": 1}`, "", "error: before its sample"},
	{"cod", `{"sampled_at": "02/01/2027", "value": 1}`, "", "error: sampled_at: the date"},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "qualifier": "<"}`, "cod <5 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 400, "bound": ">", "status": "censored"}`, "cod >400 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "status": "Void"}`, "cod void0 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "censored": true}`, "", "error: on which side"},
	{"cod", "true", "", "error: no lab value"},
	{"cod", "NaN", "", "error: no lab value"},
	{"cod", `{"value": 1e999}`, "", "error: no measurement"},
}

func TestLabs(t *testing.T) {
	for _, tc := range labs {
		var got []string
		for _, lab := range newBench(t).expect(message("lab/"+tc.topic, tc.body), "", tc.says).Labs {
			text := fmt.Sprintf("%s %s%s%g #%s from %s at %s reported %s", lab.Target, lab.Action, lab.Bound, lab.Value, lab.ID, clock(lab.SampledFrom), clock(lab.SampledAt), clock(lab.ReportedAt))
			got = append(got, strings.NewReplacer(" # from 01-01 00:00:00", "", " # ", " ", " from 01-01 00:00:00", "", " at 01-01 00:00:00", "", " reported 06:00:30", "").Replace(text))
		}
		if strings.Join(got, "; ") != tc.want {
			t.Errorf("%s\n got %q\nwant %q", tc.body, got, tc.want)
		}
	}
}

func TestSecondCopyOfALabCanBeRecognised(t *testing.T) {
	b := newBench(t)
	decode := func(body string, later time.Duration, redelivered bool) (Message, sensor.Lab) {
		m := Message{Topic: "lab/cod", Payload: []byte(body), Arrived: arrival.Add(later), Redelivered: redelivered}
		return m, b.expect(m, "", "").Labs[0]
	}
	_, first := decode("61", 0, false)
	for _, tc := range []struct {
		body                 string
		later                time.Duration
		redelivered, repeats bool
	}{{"61", time.Minute, true, true}, {"61", time.Minute, false, false}, {"62", time.Minute, true, false}, {"61", 24 * time.Hour, true, false}} {
		if m, lab := decode(tc.body, tc.later, tc.redelivered); m.Repeats([]sensor.Lab{first}, lab) != tc.repeats {
			t.Errorf("%+v", tc)
		}
	}
	for body, want := range map[string]bool{`{"time": 1798869000, "value": 1}`: true, `{"time": 1798869000, "reported_at": 1798869001, "value": 1}`: false} {
		if m, lab := decode(body, 0, false); m.Dates(lab) != want {
			t.Errorf("%s: the report time is assumed: want %v", body, want)
		}
	}
	if got := b.expect(Message{Topic: "lab/cod", Payload: []byte("61"), Arrived: arrival, Retained: true}, "", "retained"); got.Labs != nil {
		t.Errorf("a retained bare lab gave %v", got.Labs)
	}
}

func TestOverlappingLabTopicsAreRefused(t *testing.T) {
	_, err := NewDecoder(sensor.Settings{Targets: []sensor.Target{{Name: "cod"}, {Name: "ss"}}}, Settings{LabTopics: []string{"lab/#", "lab/ss"}})
	if err == nil || !strings.Contains(err.Error(), "also count as labs of cod") {
		t.Errorf("got %v", err)
	}
}
