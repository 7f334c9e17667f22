// Package plant is one step of the whole plant: a frame goes in, and every
// target's estimate and the changes of the alarms come out. The daemon and the
// backtest both run it. It has no I/O and no clock.
package plant

import (
	"cmp"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/derive"
	"softsensor/sensor/estimator"
	"softsensor/sensor/lab"
	"softsensor/sensor/permit"
)

// Plant holds the targets and their alarms. It is not safe for concurrent use.
type Plant struct {
	Settings sensor.Settings
	// Targets is in the order of the settings.
	Targets []*Target
	Alarms  *alarm.Panel
	// Last is the newest frame that the targets have seen; it may have only a Time.
	Last sensor.Frame
	// Annotate, unless nil, adds to an estimate what only the caller knows about its frame.
	Annotate func(*sensor.Estimate, sensor.Frame)
	// Book, unless nil, gives the outlooks a target's labs as they arrive. An estimator has one only a step after its sample's frame.
	Book func(target string) *lab.Book

	// atOnce is how many targets work side by side.
	atOnce     int
	history    estimator.History
	companions *estimator.Companions
	derived    *derive.Inputs
}

// Output is what one frame gives.
type Output struct {
	// Targets is in the order of the settings.
	Targets []TargetOutput
	// Alarms lists those that were raised or cleared.
	Alarms []sensor.Alarm
}

const fewTargets = 4

// New returns a plant with no labs and no models.
func New(s sensor.Settings, alarms *alarm.Panel, h estimator.History) *Plant {
	p := &Plant{Settings: s, Alarms: alarms, history: h, companions: estimator.NewCompanions(s), derived: derive.New(s)}
	// With more goroutines than cores, one target's fit does not leave a core idle at the end.
	p.atOnce = 2 * min(runtime.GOMAXPROCS(0), runtime.NumCPU())
	for _, t := range s.Targets {
		p.Targets = append(p.Targets, &Target{Target: t, Estimator: estimator.New(s, t.Name, h).With(p.companions), periods: permit.NewWatcher(s, t, h)})
	}
	return p
}

// Budget bounds the bytes that the targets keep between labs only to take the next one quickly.
// Many targets then also work one after the other, since each needs room to make again what it has shed.
func (p *Plant) Budget(bytes int) {
	if p.atOnce = min(p.atOnce, fewTargets); len(p.Targets) > fewTargets {
		p.atOnce = 1
	}
	for _, t := range p.Targets {
		t.budget = max(bytes/len(p.Targets), 1)
	}
}

// AddLab gives every target a revision, which counts from its ReportedAt and must not change.
func (p *Plant) AddLab(l *sensor.Lab) {
	p.Alarms.AddLab(l)
	p.companions.AddLab(l)
	p.derived.AddLabs(l)
	for _, t := range p.Targets {
		t.Estimator.AddLab(l)
		t.caughtUp = t.caughtUp && l.Target != t.Name
	}
}

// Step fills in the frame's derived inputs and estimates every target there. The history must show every earlier frame and estimate.
func (p *Plant) Step(f sensor.Frame) Output {
	return p.Steps([]sensor.Frame{f}, nil)[0]
}

// Steps is Step for a run of frames in which no lab is both sampled and first
// counted. Targets learn from each other only through labs, so within such a
// run they work side by side. After each of a target's frames, and on that
// target's goroutine, stepped may record the output and make a fit.
func (p *Plant) Steps(frames []sensor.Frame, stepped func(target int, out TargetOutput)) []Output {
	crashes := make([]error, len(frames))
	for k, f := range frames {
		crashes[k] = p.derived.Complete(f)
	}
	n := len(p.Targets)
	cells := make([]TargetOutput, len(frames)*n)
	_ = p.sideBySide(n, func(i int) error { // a target's failure is in its output
		for k, f := range frames {
			cells[k*n+i] = p.Targets[i].step(p, f)
			cells[k*n+i].Crash = cmp.Or(cells[k*n+i].Crash, crashes[k])
			if stepped != nil {
				stepped(i, cells[k*n+i])
			}
		}
		return nil
	})
	outputs := make([]Output, len(frames))
	for k, f := range frames {
		outputs[k].Targets = cells[k*n : (k+1)*n]
		outputs[k].Alarms = p.checkAlarms(f.Time, outputs[k].Targets)
		p.Last = f
	}
	return outputs
}

// CheckLabs judges the labs reported by now, and returns the alarms that were raised or cleared. It needs no frame.
func (p *Plant) CheckLabs(now time.Time) (changes []sensor.Alarm, crash error) {
	crash = Guarded(func() error { changes = p.Alarms.CheckLabs(now); return nil })
	return changes, crash
}

// checkAlarms also judges a target that has crashed, or it could go without estimates and nobody be told.
func (p *Plant) checkAlarms(now time.Time, targets []TargetOutput) []sensor.Alarm {
	changes, crash := p.CheckLabs(now)
	for i := range targets {
		t := &targets[i]
		t.Crash = cmp.Or(t.Crash, crash, Guarded(func() error {
			changes = append(changes, p.Alarms.CheckTarget(t.Estimate, t.score)...)
			changes = append(changes, p.Alarms.CheckAhead(t.ahead())...)
			changes = append(changes, p.Alarms.CheckPeriods(t.Outlooks, t.closed)...)
			return nil
		}))
	}
	return changes
}

// sideBySide does the work of n targets in parallel.
func (p *Plant) sideBySide(n int, work func(i int) error) error {
	if n == 1 {
		return work(0)
	}
	var group errgroup.Group
	group.SetLimit(p.atOnce)
	for i := range n {
		group.Go(func() error { return work(i) })
	}
	return group.Wait()
}
