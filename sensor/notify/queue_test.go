package notify

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
)

var six = time.Date(2027, 1, 2, 6, 0, 0, 0, time.UTC)

func newQueue() *queue { return &queue{Alarms: map[string]*followed{}} }

// change makes an alarm from words such as "+lab_overdue cod".
func change(words string) sensor.Alarm {
	fields := append(strings.Fields(words[1:]), "", "")
	return sensor.Alarm{Name: sensor.AlarmName(fields[0]), Target: fields[1], Message: fields[2], Active: words[0] == '+', Since: six}
}

// drain spells and delivers what waits.
func drain(q *queue) string {
	var words []string
	for ; len(q.Waiting) > 0; q.delivered() {
		m := q.Waiting[0]
		words = append(words, fmt.Sprint(map[bool]string{true: "+", false: "-"}[m.Active], m.Alarm, m.Targets))
	}
	return strings.Join(words, " ")
}

func TestWhatIsTold(t *testing.T) {
	for _, tc := range []struct {
		to            Destination
		changes, want string
	}{
		{Destination{}, "-lab_overdue cod, +lab_overdue cod, +lab_overdue cod later, -lab_overdue cod", "+lab_overdue[cod] -lab_overdue[cod]"},
		{Destination{}, "+estimate_unavailable cod, +lab_overdue cod, +estimate_unavailable ss", "+estimate_unavailable[cod ss] +lab_overdue[cod]"},
		{Destination{}, "+lab_exceeded cod 95, +lab_exceeded ss 40, +lab_exceeded cod 95, +lab_exceeded cod 99", "+lab_exceeded[cod] +lab_exceeded[ss] +lab_exceeded[cod]"},
		{Destination{}, "+sample_advised cod, -sample_advised cod", ""},
		{Destination{Alarms: []sensor.AlarmName{sensor.SampleAdvised}}, "+sample_advised cod, +lab_overdue cod", "+sample_advised[cod]"},
		{Destination{Targets: []string{"ss"}}, "+model_losing cod, +model_losing ss, +export_stalled", "+model_losing[ss] +export_stalled[]"},
	} {
		var alarms []sensor.Alarm
		for words := range strings.SplitSeq(tc.changes, ", ") {
			alarms = append(alarms, change(words))
		}
		q := newQueue()
		q.observe(tc.to, alarms, six, six)
		if got := drain(q); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.changes, got, tc.want)
		}
	}
}

func TestEachPeriodAtRiskIsToldOnce(t *testing.T) {
	q, a := newQueue(), change("+period_at_risk cod")
	for _, step := range []struct {
		periods string
		told    bool
	}{{"june", true}, {"", false}, {"june", false}, {"june monday", true}, {"june", false}, {"july", true}} {
		a.Periods = step.periods
		if q.observe(Destination{}, []sensor.Alarm{a}, six, six); (drain(q) != "") != step.told {
			t.Errorf("%+v", step)
		}
	}
}

func TestAFurtherCauseHasThePlantsTime(t *testing.T) {
	q, later, wall := newQueue(), six.Add(time.Hour), six.AddDate(9, 0, 0)
	q.observe(Destination{}, []sensor.Alarm{change("+lab_exceeded cod 95")}, six, wall)
	q.observe(Destination{}, []sensor.Alarm{change("+lab_exceeded cod 99")}, later, wall)
	if len(q.Waiting) != 2 || !q.Waiting[0].Time.Equal(six) || !q.Waiting[1].Time.Equal(later) {
		t.Errorf("got %+v", q.Waiting)
	}
}

func TestLearningIsNoAlarmUntilItsCauseChanges(t *testing.T) {
	q, a := newQueue(), change("+estimate_unavailable cod")
	for _, step := range []struct {
		cause sensor.Cause
		want  string
	}{{sensor.NeedsLabs, ""}, {sensor.TooFewInputs, "+estimate_unavailable[cod]"}} {
		a.Cause = step.cause
		if q.observe(Destination{}, []sensor.Alarm{a}, six, six); drain(q) != step.want {
			t.Errorf("%+v", step)
		}
	}
}

func TestFlappingIsLimitedAndNeverHidesARaise(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20 {
		q, a, now := newQueue(), change("-likely_exceedance cod"), six
		for now.Sub(six) < 24*time.Hour {
			now, a.Active = now.Add(time.Duration(1+random.IntN(40))*time.Minute), !a.Active
			q.release(now)
			if q.observe(Destination{}, []sensor.Alarm{a}, six, now); a.Active && !q.Waiting[len(q.Waiting)-1].Active {
				t.Fatalf("at %v the last word is that all is well", now)
			}
		}
		a.Active = false
		q.observe(Destination{}, []sensor.Alarm{a}, six, now)
		if wait := q.release(now); len(q.Waiting) != 7 || !q.Waiting[6].Flapping || wait <= 0 {
			t.Fatalf("a day of flapping gives %d messages, and a wait of %v", len(q.Waiting), wait)
		}
		if q.release(now.Add(settleFor)); len(q.Waiting) != 8 || q.Waiting[7].Active {
			t.Fatalf("after the quiet: %+v", q.Waiting)
		}
	}
}

func TestLongOutageKeepsEachAlarmsLatestChange(t *testing.T) {
	q := newQueue()
	q.observe(Destination{}, []sensor.Alarm{change("+lab_overdue cod"), change("+lab_exceeded cod")}, six, six)
	for day := range maxWaiting {
		q.observe(Destination{}, []sensor.Alarm{change("+model_losing cod"), change("-model_losing cod")}, six, six.AddDate(0, 0, day))
	}
	if len(q.Waiting) != maxWaiting || q.Dropped != maxWaiting+2 || q.Waiting[1].Alarm != sensor.LabExceeded || q.Waiting[maxWaiting-1].Active {
		t.Errorf("%d wait and %d were dropped", len(q.Waiting), q.Dropped)
	}
}

func BenchmarkObserve(b *testing.B) {
	for _, targets := range []int{1, 20} {
		b.Run(fmt.Sprint(targets, " targets"), func(b *testing.B) {
			n := New(Settings{Destinations: []Destination{{Webhook: "http://127.0.0.1"}}}, Plant{}, nil, func([]byte) {})
			alarms := make([]sensor.Alarm, targets)
			for b.Loop() {
				for i := range alarms {
					alarms[i] = sensor.Alarm{Name: sensor.ModelLosing, Target: fmt.Sprint(i), Active: !alarms[i].Active}
				}
				n.Observe(alarms, six)
			}
		})
	}
}
