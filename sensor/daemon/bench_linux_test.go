package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/memory"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

// fastClock runs speed times as fast as the real clock.
type fastClock struct {
	start, began time.Time
	speed        float64
}

func (c fastClock) Now() time.Time {
	return c.start.Add(time.Duration(float64(time.Since(c.began)) * c.speed)).Round(0)
}

func (c fastClock) Until(t time.Time) time.Duration {
	return time.Duration(float64(t.Sub(c.Now())) / c.speed)
}

// wideRig has 50 inputs and 4 targets, on the real clock.
func wideRig(b *testing.B, step time.Duration, brokerConfig ...string) *rig {
	r := newRig(b, brokerConfig...)
	plant := sensor.Settings{Step: step, Lateness: step / 10, Model: sensor.DefaultModel,
		Horizons: []time.Duration{time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour, day}}
	for i := range 50 {
		plant.Inputs = append(plant.Inputs, sensor.Input{Name: fmt.Sprint("in", i)})
	}
	for _, name := range []string{"cod", "bod", "ss", "nh4"} {
		plant.Targets = append(plant.Targets, sensor.Target{Name: name, LabDelay: time.Hour})
	}
	broker := r.settings.MQTT
	r.settings = settingsFor(b, plant)
	r.settings.MQTT, r.options.clock = broker, nil
	return r
}

// wave is an input's value: smooth, and different for each input.
func wave(input int, at time.Time) float64 {
	hours := float64(at.UnixMilli()) / 3.6e6
	return 100 + 10*math.Sin(hours/float64(3+input)) + 3*math.Sin(hours*float64(1+input%7))
}

func waves(at time.Time) (readings []sensor.Reading) {
	for input := range 50 {
		readings = append(readings, sensor.Reading{Input: input, Time: at, Value: wave(input, at)})
	}
	return readings
}

// storeWaves stores a past up to now, with a lab of each target every so often, and fits the targets.
func (r *rig) storeWaves(length, labEvery time.Duration, estimates bool) {
	plant, a := r.settings.Sensor, r.admin()
	a.Clock = machineClock{}.Now
	j, err := a.NewJournal(false)
	must(r.t, err)
	end := plant.FrameEnd(time.Now()).Add(-plant.Step)
	state, err := align.History(plant, []sensor.Series{{Times: []int64{end.UnixNano()}, Values: []float64{100}}}, func(sensor.Frame) {}).MarshalBinary()
	must(r.t, err)
	j.SetState(store.AlignerState, state)
	for at, n := end.Add(-length), 0; !at.After(end); at, n = at.Add(plant.Step), n+1 {
		f := sensor.Frame{Time: at, States: make([]sensor.InputState, 50)}
		for _, x := range waves(at) {
			f.Values = append(f.Values, x.Value)
		}
		j.AddFrame(f)
		for i, t := range plant.Targets {
			value := f.Values[i] + f.Values[i+9]/2
			if estimates {
				j.AddEstimate(sensor.Estimate{Time: at, Target: t.Name, Value: value, Lower: value - 5, Upper: value + 5, Spread: 3, Quality: sensor.Good, Model: "0123456789"})
			}
			if n%int(labEvery/plant.Step) == 1 {
				j.AddLabs(lab.Plan{Revisions: []sensor.Lab{{Target: t.Name, SampledAt: at, ReportedAt: at.Add(plant.Step), Value: value + math.Sin(float64(n*n))}}}, store.Author{})
			}
		}
		if n%10_000 == 0 || at.Equal(end) {
			j.Seal()
			must(r.t, j.Commit())
		}
	}
	for _, t := range plant.Targets {
		_, err := a.Fits.Make(r.t.Context(), t, "benchmark")
		must(r.t, err)
	}
	must(r.t, a.Close())
}

func BenchmarkBacklogIntakeOnSlowFlash(b *testing.B) {
	shipped, err := os.ReadFile("../../deploy/mosquitto.conf")
	must(b, err)
	for _, c := range []struct {
		name, config string
		rows         int
	}{{"shipped broker", string(shipped), 2000}, {"stock broker", "", 100}} {
		b.Run(c.name, func(b *testing.B) {
			r := wideRig(b, time.Minute, strings.ReplaceAll(c.config, "max_queued_messages", "#"))
			r.options.commitDelay = 10 * time.Millisecond
			r.start().stop()
			first := time.Now().Add(-time.Duration(c.rows) * 10 * time.Second)
			r.settings.Store.Dir = b.TempDir()
			for i := range c.rows {
				r.send(waves(first.Add(time.Duration(i)*10*time.Second)), 0)
			}
			r.peer.Flush()
			began := time.Now()
			r.launch()
			r.await("the backlog", func(s status.Snapshot) bool {
				time.Sleep(20 * time.Millisecond)
				return s.Counters.Readings == int64(50*c.rows)
			})
			b.ReportMetric(float64(50*c.rows)/time.Since(began).Seconds(), "messages/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}

// The figure is the highest rate, in steps of 250, that a running daemon keeps up with for 5 s.
func BenchmarkLiveIntakeFromAStockBrokerOnSlowFlash(b *testing.B) {
	r := wideRig(b, time.Second, "max_queued_messages 1000")
	r.options.commitDelay = 10 * time.Millisecond
	r.start()
	for rate := 500; ; rate += 250 {
		want, began := r.status().Counters.Messages+int64(5*rate), time.Now()
		for i := range 5 * rate / 50 {
			time.Sleep(time.Until(began.Add(time.Duration(50*i) * time.Second / time.Duration(rate))))
			r.send(waves(time.Now()), 0)
		}
		r.peer.Flush()
		time.Sleep(100 * time.Millisecond) // too short to work off a queue
		if r.status().Counters.Messages < want {
			b.ReportMetric(0, "ns/op")
			return
		}
		b.ReportMetric(float64(rate), "messages/s")
	}
}

func bytesWritten(b *testing.B) (n float64) {
	text, err := os.ReadFile("/proc/self/io")
	must(b, err)
	_, rest, _ := strings.Cut(string(text), "\nwrite_bytes: ")
	_, err = fmt.Sscan(rest, &n)
	must(b, err)
	return n
}

// Each input sends a message of its own every 10 s, evenly spread, on a clock
// ten times as fast. The count includes emptying the log at the end.
func BenchmarkDiskWrites(b *testing.B) {
	for _, step := range []time.Duration{10 * time.Second, time.Minute} {
		b.Run("step "+step.String(), func(b *testing.B) {
			const length = 10 * time.Minute
			r := wideRig(b, step)
			r.settings.Sensor.Model.Method = sensor.PLS
			r.storeWaves(1000*step, 25*step, false)
			r.withInflux()
			clock := fastClock{time.Now(), time.Now(), 10}
			r.options.clock = clock
			r.start()
			before, began := bytesWritten(b), clock.Now()
			for i := range int(length / (200 * time.Millisecond)) {
				at := began.Add(time.Duration(i) * 200 * time.Millisecond)
				time.Sleep(clock.Until(at))
				r.send(waves(at)[i%50:][:1], 0)
			}
			r.stop()
			b.ReportMetric((bytesWritten(b)-before)/1e9*float64(day/length), "GB/day")
			b.ReportMetric(0, "ns/op")
		})
	}
}

const year = 365 * day

func BenchmarkStartToFirstEstimateWithFiveYearsStored(b *testing.B) {
	r := wideRig(b, 15*time.Minute)
	plant := r.settings.Sensor
	r.storeWaves(5*year, day, true)
	end := plant.FrameEnd(time.Now())
	for b.Loop() {
		b.StopTimer()
		r.stop()
		r.reconnect()
		end = end.Add(plant.Step)
		r.options.clock = fastClock{end.Add(plant.Lateness), time.Now(), 1}
		b.StartTimer()
		r.launch()
		r.awaitEstimate("the estimate", func(p published) bool { return p.Time.Equal(end) })
	}
}

func BenchmarkTrendOfOneMinuteEstimates(b *testing.B) {
	a, err := admin.Open(settingsFor(b, sensor.Settings{Step: time.Minute}).Admin())
	must(b, err)
	defer a.Close()
	j, err := a.NewJournal(false)
	must(b, err)
	for at := epoch; at.Before(epoch.Add(year)); at = at.Add(time.Minute) {
		j.AddEstimate(sensor.Estimate{Time: at, Target: "cod", Value: wave(1, at), Quality: sensor.Good, Model: "0123456789"})
	}
	j.Seal()
	must(b, j.Commit())
	for name, length := range map[string]time.Duration{"27 days, each read": 27 * day, "a year": year} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := a.Past.Trend("cod", epoch, epoch.Add(length), 1000)
				must(b, err)
			}
		})
	}
}

func BenchmarkFrameCloseToSubscriber(b *testing.B) {
	seed := wideRig(b, 15*time.Minute)
	seed.storeWaves(250*day, 6*time.Hour, false)
	for _, refitting := range []bool{false, true} {
		b.Run(fmt.Sprintf("refitting %t", refitting), func(b *testing.B) {
			r := wideRig(b, 15*time.Minute, "set_tcp_nodelay true")
			plant := r.settings.Sensor
			defer memory.Tune(memory.Daemon)()
			must(b, os.CopyFS(r.settings.Store.Dir, os.DirFS(seed.settings.Store.Dir)))
			if refitting {
				r.needRefit().options.fit = func(request *estimator.FitRequest, ctx context.Context) (fit estimator.Fit) {
					for ctx.Err() == nil {
						fit = request.Run(ctx)
					}
					return fit
				}
			}
			clock := fastClock{time.Now(), time.Now(), float64(plant.Step / (50 * time.Millisecond))}
			r.options.clock = clock
			ctx, cancel := context.WithCancel(b.Context())
			var delays []float64
			var listening sync.WaitGroup
			var measuring atomic.Bool
			listening.Go(func() {
				_ = mqtt.Listen(ctx, r.settings.MQTT, []string{"softsensor/mill/estimate/nh4"}, func(m payload.Message) {
					var p published
					if json.Unmarshal(m.Payload, &p) == nil && p.Value != nil && measuring.Load() {
						delays = append(delays, -1000*clock.Until(p.Time.Add(plant.Lateness)).Seconds())
					}
				})
			})
			r.start()
			for i := range 420 {
				measuring.Store(i >= 20)
				end := plant.FrameEnd(clock.Now())
				r.send(waves(clock.Now()), 0)
				time.Sleep(clock.Until(end.Add(plant.Step / 2)))
			}
			cancel()
			listening.Wait()
			slices.Sort(delays)
			b.ReportMetric(delays[len(delays)/2], "median-ms")
			b.ReportMetric(delays[len(delays)*99/100], "p99-ms")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func BenchmarkStartWithManyLabs(b *testing.B) {
	for _, labs := range []int{2000, 100_000} {
		b.Run(fmt.Sprint(labs), func(b *testing.B) {
			r := wideRig(b, time.Hour)
			r.settings.Sensor.Targets, r.settings.Payload.LabTopics = r.settings.Sensor.Targets[:1], r.settings.Payload.LabTopics[:1]
			r.storeWaves(time.Duration(2*labs)*time.Hour, 2*time.Hour, false)
			for b.Loop() {
				r.launch()
				b.StopTimer()
				r.stop()
				b.StartTimer()
			}
		})
	}
}
