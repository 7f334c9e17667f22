package daemon

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/export"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

const (
	// idleTurn is the longest that the loop sleeps, and so how soon it notices a
	// command's change or a jump of the clock.
	idleTurn = 200 * time.Millisecond
	// longestTurn bounds the work between two looks at commits and requests.
	longestTurn = 50 * time.Millisecond
	// lastBackupTime bounds the backup that a clean stop still tries to make.
	lastBackupTime = 3 * time.Second
)

// shared is what every part of a session works on.
type shared struct {
	*process
	db      *store.Store
	journal *store.Journal
	plant   *plant.Plant
	time    timeSource
	// end stops the session with a cause.
	end context.CancelCauseFunc
}

// engine is the estimating loop. One goroutine owns it and never writes to the
// disk or the network: it hands that to others, and hears back on channels.
type engine struct {
	*shared
	broker    *mqtt.Client
	intake    *intake
	framer    *framer
	publisher *publisher
	committer *committer
	fitter    *fitter
	loader    *loader
	keeper    *keeper
	fullDisk  fullDisk
	// exporter is nil without InfluxDB. It has failed since exportStuck, on the plant's clock.
	exporter    *export.Exporter
	exportStuck time.Time

	// requests carries functions that must run in the loop.
	requests chan func()
	// turned is when the loop last turned.
	turned atomic.Pointer[time.Time]
}

func (e *engine) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-e.intake.arrivals():
		case <-timer.C:
		case m := <-e.fullDisk.heard:
			e.checkClock()
			e.intake.take(m, true)
		case err := <-e.committer.done:
			e.committer.committed(err)
		case fit := <-e.fitter.done:
			e.fitter.fitted(ctx, fit)
		case request := <-e.requests:
			e.fault(e.loader.follow())
			request()
		}
		timer.Reset(e.turn(ctx))
	}
}

// turn does what is due, and returns how long nothing more will be.
func (e *engine) turn(ctx context.Context) time.Duration {
	began := time.Now()
	e.turned.Store(&began)
	e.systemd.feed()
	e.intake.fetch(e.fullDisk.tapped())
	busy := true
	for busy && time.Since(began) < longestTurn {
		busy = e.work(ctx)
	}
	e.publish()
	e.fault(e.loader.watch())
	e.watchExport()
	e.fault(e.fullDisk.tend(ctx, e.committer.stuck()))
	wait := idleTurn
	if len(e.framer.ready) == 0 { // the Aligner's state must not get ahead of the frames
		wait = min(wait, e.committer.commitIfDue())
	}
	if next := e.time.nextClose(); !next.IsZero() {
		wait = min(wait, e.clock.Until(next))
	}
	if busy {
		return 0
	}
	return wait
}

// work does the next piece of work, if there is one. The order is what makes a
// replay equal the backtest: a frame's fits, then the next frame, then the next message.
func (e *engine) work(ctx context.Context) bool {
	e.checkClock()
	switch {
	case e.fitter.holdsUp(ctx):
		return false
	case len(e.framer.ready) > 0 || e.framer.closeFrames(e.queue()):
		e.step(e.framer.next())
	case len(e.intake.inbox) > 0:
		e.committer.owe(e.intake.takeNext())
	default:
		e.publish()
		e.fitter.start(ctx)
		return false
	}
	return true
}

func (e *engine) queue() queue {
	return queue{link: e.broker.State(), waiting: len(e.intake.inbox) > 0, unacknowledged: e.committer.fault != nil}
}

// step estimates every target at a closed frame.
func (e *engine) step(f sensor.Frame) {
	measured := slices.Contains(f.States, sensor.Fresh)
	if imported := !f.Time.After(e.plant.Last.Time); imported || !measured && f.Time.Before(e.time.since()) {
		// Nobody waited for an estimate of this time, and InfluxDB may hold a better one.
		if measured {
			e.journal.AddFrame(f)
		}
		return
	}
	e.counters.Frames++
	out, crashed := e.plant.Step(f), false
	for _, t := range out.Targets {
		if t.Crash != nil {
			crashed = true
			e.complaints.warn("an estimate failed", "target", t.Estimate.Target, "error", t.Crash)
		}
		e.journal.AddEstimate(t.Estimate)
		e.journal.AddAhead(t.Forecasts, t.Outlooks)
	}
	if e.Stepped != nil {
		e.Stepped(out)
	}
	e.journal.AddFrame(f)
	e.publisher.raise(out.Alarms)
	e.time.stepped()
	e.committer.estimated, e.publisher.outdated = true, true
	e.fitter.ask()
	if crashed {
		e.fault(e.loader.loadAll())
	}
}

// learn takes a lab that is news, by whichever door it came.
func (e *engine) learn(l *sensor.Lab) {
	e.counters.Labs++
	e.plant.AddLab(l)
	e.fitter.askBetweenFrames()
}

// publish gives the broker the current estimates and alarms, and never those of a backlog.
func (e *engine) publish() {
	if len(e.framer.ready) > 0 || e.time.behind(e.queue()) {
		return
	}
	e.fault(e.publisher.catchUp(e.framer.aligner.Closed()))
	if e.publisher.checkLabs(); e.publisher.outdated {
		e.publisher.publish()
	}
}

// checkClock has every part follow a change of the clock.
func (e *engine) checkClock() {
	change := e.time.check(e.framer.aligner.Closed())
	if change.doubted {
		e.publisher.outdated = true
	}
	if change.paused && !e.fullDisk.tapped() {
		e.intake.fallBehind()
	}
	if change.setBack {
		e.framer.rewind(e.time.now())
		e.plant.Last = sensor.Frame{}
	}
	if change.undone && slices.ContainsFunc(e.loader.labs.All(), func(l *sensor.Lab) bool { return l.ReportedAt.After(e.time.now()) }) {
		e.end(errResume) // to read them again, with their new times
	}
	if change.believed {
		e.fault(e.loader.loadAll())
	}
}

// watchExport raises and clears the export's alarm.
func (e *engine) watchExport() {
	now := e.time.now()
	if e.exporter != nil {
		switch p := e.exporter.Progress(); {
		case p.Error != "":
			e.exportStuck = cmp.Or(e.exportStuck, now)
		case !p.Works:
			return
		default:
			e.exportStuck = time.Time{}
		}
	}
	e.publisher.raise(e.plant.Alarms.CheckExport(now, e.exportStuck))
}

// fault deals with an error from the store.
func (e *engine) fault(err error) {
	if endsSession(err) {
		e.end(err)
	} else if err != nil {
		e.complaints.warn("the store cannot be read", "error", err)
	}
}

// snapshot runs in the loop, and leaves the store's part to Admin.AddStored.
func (e *engine) snapshot() status.Snapshot {
	s := e.settings.Admin().Snapshot(e.plant, e.time.shown())
	s.Running, s.Version, s.Simulated, s.Started, s.Counters = true, e.Version, e.Simulated, e.started.UTC(), e.counters
	for i, t := range s.Targets {
		s.Targets[i].SetResults(e.loader.labs.Book(t.Name).All())
	}
	for _, show := range []func(*status.Snapshot){e.publisher.show, e.committer.show, e.framer.show, e.keeper.show, e.fitter.show, e.intake.show} {
		show(&s)
	}
	return s
}

func addProblem(s *status.Snapshot, format string, args ...any) {
	s.Problems = append(s.Problems, fmt.Sprintf(format, args...))
}

// finish winds the engine down after its loop. Without a sound store it leaves
// the last messages unacknowledged, and the broker sends them again.
func (e *engine) finish(sound bool) {
	e.fullDisk.close()
	e.fitter.abandon()
	e.committer.await()
	if e.exporter != nil {
		defer e.exporter.Writer.Close()
	}
	switch {
	case !sound: // the store is about to be replaced, without the last estimates
		e.journal.Abandon()
		e.exporter.Flush()
	case len(e.framer.ready) == 0:
		e.committer.commitNow()
		e.exporter.Flush()
		e.committer.commitNow()
		ctx, cancel := context.WithTimeout(context.Background(), lastBackupTime)
		defer cancel()
		e.keeper.backUp(ctx)
	}
	e.shed += e.journal.Pending().Shed
}
