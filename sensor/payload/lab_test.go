package payload

import (
	"fmt"
	"strings"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

var labs = []struct{ topic, body, want, says string }{
	{"cod", "61.2", "cod 61.2 bare", ""},
	{"cod", `{"value": "61,2", "quality": "good"}`, "cod 61.2 bare", ""},
	{"cod", "< 5", "cod <5 bare", ""},
	{"cod", "0.06 g/L", "cod 0.06 g/L bare", ""},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "value": ">400", "id": 17, "reported_at": null}`, "cod >400 #17 at 05:00:00", ""},
	{"cod", `{"SampledAt": "2027-01-02 06:00", "sampled_from": "2027-01-01 06:00", "reported_at": 1798869600, "value": 0}`, "cod 0 from 01-01 05:00:00 at 05:00:00 reported 06:00:00", ""},
	{"cod", `{"sampled_at": "2027-01-02", "value": 1}`, "cod 1 at 01-01 23:00:00 date only", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 1, "Unit": "g/L", "analyst": "x"}`, "cod 1 g/L at 05:00:00", `"analyst" is ignored`},
	{"cod", `{"sampled_at": "2027-01-02T08:00:00Z", "value": 1}`, "cod 1 at 08:00:00", "still to come"},
	{"cod", `{"id": "S1", "action": "Void"}`, "cod void0 #S1", ""},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "accept": true, "value": 450}`, "cod accept0 at 05:00:00", ""},
	{"rest", `[{"target": "TP", "value": 1}, {"value": 2}, {"target": "ss", "value": 3}]`, "tp 1 bare; ss 3 bare", "error: this topic is for ss and tp"},
	{"cod", `{"target": "ss", "value": 3}`, "", "error: this topic is for cod"},
	{"cod", `{"sample_time": "2027-01-01T05:00:00Z", "value": 1}`, "cod 1", `"sample_time" is ignored`},
	{"cod", `{"id": "S1", "value": 45}`, "cod 45 #S1", ""},
	{"cod", `{"id": "S1", "action": "delete"}`, "", "error: use void or accept"},
	{"cod", `{"sampled_at": "2027-01-02T05:00:00Z", "value": null}`, "", "error: has no value"},
	{"cod", `{"sampled_at": "02/01/2027", "value": 1}`, "", "error: sampled_at: the date"},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "qualifier": "<"}`, "cod <5 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 400, "bound": ">", "status": "censored"}`, "cod >400 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "status": "Void"}`, "cod 5 at 05:00:00 then void", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "status": "Rejected"}`, "cod 5 at 05:00:00 then void", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": "n/a", "status": "cancelled"}`, "cod void0 at 05:00:00", ""},
	{"cod", `{"id": "S1", "value": 5, "status": "invalid"}`, "cod void0 #S1", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "status": "final"}`, "cod 5 at 05:00:00", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "quality": "bad"}`, "cod 5 at 05:00:00 then void", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "State": "Fault", "quality": "good"}`, "cod 5 at 05:00:00 then void", ""},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "limit_ok": false, "compliance_status": "Fail"}`, "cod 5 at 05:00:00", "is ignored"},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "qc_status": "Failed"}`, "cod 5 at 05:00:00 then void", ""},
	{"cod", `{"value": 0, "valid": false}`, "", "no result"},
	{"cod", `{"value": 0, "quality": 24}`, "", "no result"},
	{"cod", `{"time": "2027-01-02T05:00:00Z", "value": 5, "censored": true}`, "", "error: on which side"},
	{"cod", "true", "", "error: no lab value"},
	{"cod", "NaN", "", "error: no lab value"},
}

func spellOffer(o lab.Offer) string {
	text := fmt.Sprintf("%s %s%s%g", o.Target, o.Action, o.Bound, o.Value)
	add := func(when bool, word string) {
		if when {
			text += " " + word
		}
	}
	add(o.Unit != "", o.Unit)
	add(o.ID != "", "#"+o.ID)
	add(!o.SampledFrom.IsZero(), "from "+clock(o.SampledFrom))
	add(!o.SampledAt.IsZero(), "at "+clock(o.SampledAt))
	add(o.SampledAs == sensor.DateOnly, "date only")
	add(!o.ReportedAt.IsZero(), "reported "+clock(o.ReportedAt))
	add(o.Then != sensor.Report, "then "+string(o.Then))
	add(o.Bare, "bare")
	return text
}

func TestLabs(t *testing.T) {
	for _, tc := range labs {
		var got []string
		for _, o := range newBench(t).expect(message("lab/"+tc.topic, tc.body), "", tc.says).Offers {
			got = append(got, spellOffer(o))
		}
		if strings.Join(got, "; ") != tc.want {
			t.Errorf("%s\n got %q\nwant %q", tc.body, got, tc.want)
		}
	}
}

func TestOnlyAValueWithAGatewaysStampMayBeAnEcho(t *testing.T) {
	for keys, want := range map[string]bool{
		`"timestamp": 1798869000`: true, `"time": 1798869000, "quality": "good"`: true, `"time": 1798869000, "quality": "bad"`: false,
		`"sampled_at": 1798869000, "time": 1798869000`: false, `"time": 1798869000, "id": "S1"`: false,
	} {
		if o := newBench(t).expect(message("lab/cod", `{"value": 61, `+keys+`}`), "", "").Offers[0]; o.Stamped != want {
			t.Errorf("%s: %+v", keys, o)
		}
	}
}

func TestRetainedLabNeedsItsOwnTime(t *testing.T) {
	b, m := newBench(t), message("lab/cod", "61")
	if m.Retained = true; b.expect(m, "", "retained").Offers != nil {
		t.Error("a retained bare lab was offered")
	}
	if m.Payload = []byte(`{"time": 1798869000, "value": 61}`); !b.expect(m, "", "").Offers[0].Redelivered {
		t.Error("a retained lab is not marked as one that may have come before")
	}
}

func TestOverlappingLabTopicsAreRefused(t *testing.T) {
	_, err := NewDecoder(sensor.Settings{Targets: []sensor.Target{{Name: "cod"}, {Name: "ss"}}}, Settings{LabTopics: []string{"lab/#", "lab/ss"}})
	if err == nil || !strings.Contains(err.Error(), "also count as labs of cod") {
		t.Errorf("got %v", err)
	}
}
