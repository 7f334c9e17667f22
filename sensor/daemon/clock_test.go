package daemon

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
)

func (r *rig) awaitClockDoubt(words string) {
	r.t.Helper()
	p := r.awaitEstimate("a doubt of the clock", func(p published) bool { return strings.Contains(p.Reason, words) })
	if p.Quality != "bad" || p.Value != nil {
		r.t.Errorf("with a wrong clock the estimate is %+v", p)
	}
	r.awaitProblem(words)
}

func TestWrongClockGivesBadThenRecoversWithHistoryIntact(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, words string
		wrong       func(now time.Time) time.Time
	}{
		{"1970", "1970", func(time.Time) time.Time { return time.Unix(20, 0) }},
		{"ten years ahead", "2036", func(now time.Time) time.Time { return now.AddDate(10, 0, 0) }},
		{"an hour back", "gone back", func(now time.Time) time.Time { return now.Add(-time.Hour) }},
	} {
		for _, atBoot := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, at boot %t", c.name, atBoot), func(t *testing.T) {
				t.Parallel()
				r := newRig(t).seed().start()
				before := r.tick()
				if atBoot {
					r.stop()
				}
				r.clock.set(c.wrong(before.Time))
				if atBoot {
					r.start()
				}
				r.awaitClockDoubt(c.words)
				r.peer.Publish("lab/cod", fmt.Sprintf(`{"sampled_at":%q,"value":61}`, before.Time.Format(time.RFC3339)))
				r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })

				r.wantNumber(r.tick())
				r.stop()
				if all := r.stored(); len(all) != 4 || numbers(all) != 4 || !all[0].Time.Equal(before.Time) {
					t.Errorf("stored: %v", all)
				}
				labs, err := r.admin().Labs.All()
				must(t, err)
				if l := labs[len(labs)-1]; l.Value != 61 || l.ReportedAt.Sub(before.Time).Abs() > time.Hour {
					t.Errorf("the lab is stored as %+v", l)
				}
			})
		}
	}
}

func TestBareNumbersWaitForTheClock(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.clock.set(time.Unix(20, 0))
	r.start().peer.Publish("in/flow_in", "1000")
	r.peer.Publish("in/flow_in", "junk")
	r.await("the reading", func(s status.Snapshot) bool { return s.Counters.Malformed == 1 })
	r.clock.set(epoch.Add(10 * time.Minute))
	r.await("its time", func(s status.Snapshot) bool { return s.Counters.Readings == 1 })
	r.clock.set(epoch.Add(16 * time.Minute))
	if v := r.await("its frame", func(s status.Snapshot) bool { return s.Counters.Frames == 1 }).Inputs[0].Value; v == nil || *v != 1000 {
		t.Errorf("the frame has %v", v)
	}
}

func TestLabThatCameDuringALeapCountsOnceItIsUndone(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	at := r.tick().Time
	r.clock.set(at.Add(10 * day))
	r.awaitEstimate("a bad estimate", func(p published) bool { return p.Quality == "bad" })
	r.peer.Publish("lab/cod", fmt.Sprintf(`{"sampled_at":%q,"value":61}`, at.Format(time.RFC3339)))
	r.await("the lab", func(s status.Snapshot) bool { return s.Counters.Labs == 1 })
	r.clock.set(at.Add(2 * time.Minute))
	r.awaitEstimate("the right estimate", func(p published) bool { return p.Time.Equal(at) })
	r.awaitSubscribed()
	r.wantNumber(r.tick())
	r.stop()
	labs, err := r.admin().Labs.All()
	must(t, err)
	if l := labs[len(labs)-1]; l.Value != 61 || l.ReportedAt.Sub(at) > time.Hour {
		t.Errorf("the lab is stored as %+v", l)
	}
}

func TestLongBacklogIsAwaitedWhileItBringsOldReadings(t *testing.T) {
	for _, c := range []struct {
		behind, silent time.Duration
		want           bool
	}{{day, -time.Hour, true}, {day, backlogSilence, false}, {time.Second, -time.Hour, false}} {
		w := wallTime{plant: &plant.Plant{Settings: sensor.Settings{Step: time.Minute}},
			guard: clockGuard{trusted: epoch}, newest: epoch.Add(-c.behind), newestAt: time.Now().Add(-c.silent)}
		coming := func(d time.Duration) queue {
			return queue{link: mqtt.State{Connected: true, Draining: true, Since: time.Now().Add(-d)}}
		}
		if !w.awaitsBacklog(coming(0)) || w.awaitsBacklog(coming(backlogHold)) != c.want {
			t.Errorf("wrong for %+v", c)
		}
	}
}

func TestLeapThatWasBelievedIsUndoneAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	before := r.tick()
	wrong := before.Time.AddDate(10, 0, 0)
	r.clock.set(wrong)
	r.awaitClockDoubt("2036")
	r.clock.set(wrong.Add(probation + 20*time.Minute))
	r.await("the clock to be believed", func(s status.Snapshot) bool { return !hasProblem(s, "clock") })
	r.clock.set(wrong.Add(probation + 40*time.Minute))
	r.await("a frame on the wrong clock", func(s status.Snapshot) bool { return s.Counters.Frames > 1 })

	r.clock.set(before.Time.Add(2 * time.Minute))
	r.awaitEstimate("the right estimate", func(p published) bool { return p.Time.Equal(before.Time) })
	r.wantNumber(r.tick())
	r.stop()
	r.wantNumber(r.start().tick())
}

func TestNumbersReplaceTheBadEstimatesOfAClockThatRanAhead(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed()
	r.options.commitDelay = 300 * time.Millisecond // the clock returns while the frame before its leap is not yet stored
	before := r.start().tick()
	r.clock.set(before.Time.Add(10 * day))
	r.awaitEstimate("a bad estimate", func(p published) bool { return p.Quality == "bad" })
	r.clock.set(before.Time.Add(2 * time.Minute))
	r.awaitEstimate("the right estimate", func(p published) bool { return p.Time.Equal(before.Time) })
	const ticks = 20
	for range ticks {
		r.wantNumber(r.tick())
	}
	r.stop()
	if first := r.stored()[:2*(1+ticks)]; numbers(first) != len(first) {
		t.Errorf("only %d of %d stored estimates have a number", numbers(first), len(first))
	}
}

func TestGatewayWithAWrongClockIsNamed(t *testing.T) {
	t.Parallel()
	for words, skew := range map[string]time.Duration{"60 minutes ahead": time.Hour, "10 years ahead": 3652 * day, "2 hours behind": -2 * time.Hour} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			r := newRig(t).seed().start()
			p := r.tick()
			for i := 0; p.Quality != "bad" && i < 50; i++ {
				p = r.skewedTick(skew)
			}
			if p.Quality != "bad" || !strings.Contains(p.Reason, words) {
				t.Fatalf("the estimate is %+v", p)
			}
			if p = r.tick(); p.Value == nil || strings.Contains(p.Reason, "clock") {
				t.Errorf("with the clock set right it is %+v", p)
			}
		})
	}
}

func TestAClockIsBlamedOnlyWhileReadingsKeepMissing(t *testing.T) {
	t.Parallel()
	r := newRig(t).seed().start()
	r.tick()
	sent := r.status().Counters.Late
	play := func(late bool) published {
		tick := r.plant.Next()
		if r.clock.set(tick.Time); late {
			r.send(tick.Readings, -2*time.Hour)
			r.peer.Flush()
			sent += int64(len(tick.Readings))
			r.await("the readings", func(s status.Snapshot) bool { return s.Counters.Late+s.Counters.Duplicates >= sent })
		}
		r.clock.set(tick.Time.Add(time.Minute))
		return r.awaitEstimate("the estimate", func(p published) bool { return p.Time.Equal(tick.Time) })
	}
	for i, late := range []bool{true, false, false, true, true, false, false, false, false} {
		p := play(late)
		blamed := strings.Contains(p.Reason+r.status().Inputs[0].Note, "clock")
		if blamed && (i < 3 || i == 8) || !blamed && i == 4 {
			t.Errorf("at step %d the clock is blamed: %t, in %+v", i, blamed, p)
		}
	}
}

func TestDaylightSavingLeavesTheGridAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	madrid, err := time.LoadLocation("Europe/Madrid")
	must(t, err)
	r.settings.Sensor.Location = madrid
	start := time.Date(2026, 10, 24, 23, 30, 0, 0, time.UTC) // from 01:00 UTC the local hour repeats
	r.clock.set(start)
	r.start()
	for i := range 12 {
		at := start.Add(time.Duration(i+1) * r.settings.Sensor.Step)
		r.clock.set(at)
		r.peer.Publish("in/flow_in", fmt.Sprintf(`{"time":%q,"value":%d}`, at.In(madrid).Format(time.DateTime), 1000+i))
		r.await("the reading of "+at.String(), func(s status.Snapshot) bool { return s.Counters.Readings == int64(i+1) })
		r.clock.set(at.Add(time.Minute))
		r.await("its frame", func(s status.Snapshot) bool { return s.Inputs[0].Value != nil && *s.Inputs[0].Value == float64(1000+i) })
	}
}

func TestClockGuardBelievesASteadyClockInTheEnd(t *testing.T) {
	for name, now := range map[string]time.Time{"ahead": epoch.AddDate(2, 0, 0), "behind": epoch.AddDate(-2, 0, 0)} {
		g := clockGuard{trusted: epoch}
		if g.doubt(now, epoch) == "" || g.doubt(now.Add(probation/2), epoch) == "" || g.doubt(now.Add(probation), epoch) != "" {
			t.Errorf("%s: not doubted for exactly its probation", name)
		}
	}
	g := clockGuard{}
	if g.doubt(time.Unix(0, 0), time.Time{}) == "" || g.doubt(time.Unix(0, 0).Add(2*probation), time.Time{}) == "" {
		t.Error("1970 was believed")
	}
}
