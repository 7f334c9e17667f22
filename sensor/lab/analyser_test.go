package lab

import (
	"math"
	"testing"
	"time"

	"softsensor/sensor"
)

func analysed(n int, every time.Duration) []sensor.Lab {
	labs := make([]sensor.Lab, n)
	for i := range labs {
		at := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * every)
		labs[i] = sensor.Lab{Target: "cod", SampledAt: at, ReportedAt: at.Add(time.Minute), Value: 50 + 9*math.Sin(float64(i)), By: sensor.ByMessage}
	}
	return labs
}

func TestAnAnalysersRepeatsAndFaultsAreDropped(t *testing.T) {
	for name, c := range map[string]struct {
		every         time.Duration
		value         float64
		first, repeat sensor.LabStatus
	}{
		"holding its last value":   {5 * time.Minute, 52, sensor.LabOK, sensor.LabVoid},
		"reading zero":             {5 * time.Minute, 0, sensor.LabVoid, sensor.LabVoid},
		"at the top of its range":  {5 * time.Minute, 9999, sensor.LabHeld, sensor.LabVoid},
		"a lab with equal results": {24 * time.Hour, 52, sensor.LabOK, sensor.LabOK},
	} {
		labs := analysed(600, c.every)
		for i := 300; i < 500; i++ {
			labs[i].Value = c.value
		}
		for i, r := range Results(labs, "cod") {
			want := sensor.LabOK
			if i == 300 {
				want = c.first
			} else if i > 300 && i < 500 {
				want = c.repeat
			}
			if r.Status != want {
				t.Fatalf("%s: result %d is %s, not %s", name, i, r.Status, want)
			}
		}
	}
}

func TestADecisionOnOneRepeatLeavesTheOthersDropped(t *testing.T) {
	for action, want := range map[sensor.LabAction]sensor.LabStatus{sensor.Accept: sensor.LabOK, sensor.Void: sensor.LabVoid} {
		labs := analysed(400, 5*time.Minute)
		for i := 300; i < 400; i++ {
			labs[i].Value = 52
		}
		g := NewLedger(codPlant, labs...)
		g.Take(Offers(sensor.Lab{Target: "cod", SampledAt: labs[350].SampledAt, Action: action}), termsOf(command(""), 0))
		if r := g.Book("cod").Results(); r[350].Status != want || r[351].Status != sensor.LabVoid || r[399].Status != sensor.LabVoid {
			t.Errorf("%s leaves %s", action, spell(r[349:353]))
		}
	}
}

func TestTheNewestThousandResultsThatTeachSpanMonths(t *testing.T) {
	labs := analysed(300*288, 5*time.Minute)
	labs[len(labs)-2].By, labs[len(labs)-1].By = sensor.ByPage, sensor.ByCommand
	var whole, oneByOne Book
	whole.Add(Shared(labs)...)
	var taught []time.Time
	hours := map[int]bool{}
	for i, e := range whole.Entries() {
		if i < 3000 && (oneByOne.Add(&labs[i]) != i || oneByOne.Entries()[i].Thinned != e.Thinned) {
			t.Fatalf("result %d depends on how the results came", i)
		}
		if e.Teaches() {
			taught = append(taught, e.SampledAt)
		} else if e.Status != sensor.LabOK || i >= len(labs)-2 {
			t.Fatalf("result %d is %s and does not teach", i, e.Status)
		}
	}
	taught = taught[len(taught)-1000:]
	for _, at := range taught {
		hours[at.Hour()] = true
	}
	if span := taught[999].Sub(taught[0]); span < 120*24*time.Hour || len(hours) != 24 {
		t.Errorf("they span %v, at %d hours of the day", span, len(hours))
	}
}
