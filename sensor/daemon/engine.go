package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/payload"
	"softsensor/sensor/store"
)

const (
	// idleTurn is the longest that the loop sleeps, and so how soon it notices a
	// command's change or a jump of the clock.
	idleTurn = 200 * time.Millisecond
	// longestTurn bounds the work between two looks at commits and requests.
	longestTurn = 50 * time.Millisecond
	// farewell bounds each thing that a clean stop still tries to do.
	farewell = 3 * time.Second
)

// engine is the estimating loop. One goroutine owns it and never writes to the
// disk or the network: it hands that to others, and hears back on channels.
type engine struct {
	*process
	plant   sensor.Settings
	db      *store.Store
	journal *store.Journal
	broker  *mqtt.Client
	keeper  *keeper
	// exporter is nil without InfluxDB.
	exporter *exporter
	// end stops the session with a cause.
	end context.CancelCauseFunc

	decoder *payload.Decoder
	aligner *align.Aligner
	targets []*target
	alarms  *alarm.Panel
	labs    store.LabBook
	// seen is the store's revision that the estimators reflect.
	seen    store.Revision
	watched time.Time

	// inbox holds the messages, and ready the closed frames, that wait their turn.
	inbox []mqtt.Message
	ready []sensor.Frame
	// last is the newest frame that the estimators have seen; it may have only a Time.
	last sensor.Frame
	// unpublished is set while the broker has older estimates than the targets.
	unpublished bool

	intake  intake
	time    timekeeper
	commits committer
	fits    fitter
	tap     tap

	// requests carries functions that must run in the loop.
	requests chan func()
	// turned is when the loop last turned.
	turned atomic.Pointer[time.Time]
}

func newEngine(p *process, db *store.Store, k *keeper, end context.CancelCauseFunc) (_ *engine, err error) {
	s := p.settings
	e := &engine{
		process: p, plant: s.Sensor, db: db, keeper: k, end: end,
		aligner: align.New(s.Sensor), targets: newTargets(s.Sensor.Targets), intake: newIntake(s.Sensor), requests: make(chan func()),
	}
	e.commits.done, e.fits.done, e.tap.heard = make(chan error, 1), make(chan estimator.Fit, 1), make(chan payload.Message, tapQueue)
	e.turned.Store(new(time.Now()))
	if e.journal, err = db.NewJournal(s.InfluxDB != nil); err != nil {
		return nil, err
	}
	if e.decoder, err = payload.NewDecoder(s.Sensor, s.Payload); err != nil {
		return nil, err
	}
	progress, err := db.State.Progress()
	if err != nil {
		return nil, err
	}
	if s.InfluxDB != nil {
		if e.exporter, err = newExporter(e, progress.Sent); err != nil {
			return nil, err
		}
	}
	var filters []string
	var alarms []sensor.Alarm
	err = errors.Join(
		e.restoreState(store.Subscriptions, func(data []byte) error { return json.Unmarshal(data, &filters) }),
		e.restoreState(store.AlarmState, func(data []byte) error { return json.Unmarshal(data, &alarms) }),
		e.restoreState(store.Aliases, e.decoder.RestoreNames),
		e.restoreState(store.AlignerState, e.aligner.UnmarshalBinary),
	)
	if err != nil {
		return nil, err
	}
	e.broker, err = mqtt.New(s.MQTT, mqtt.Options{Plant: s.Plant, Filters: e.decoder.Filters(), Former: filters, Log: p.Log})
	if err != nil {
		return nil, err
	}
	e.alarms = alarm.NewPanel(s.Sensor, s.Alarms, alarms)
	for _, alarm := range e.alarms.All() {
		e.broker.PublishAlarm(alarm)
	}
	if err := e.resumeTime(progress); err != nil {
		return nil, err
	}
	e.retire(alarms)
	return e, e.loadTargets()
}

// restoreState does without a state that cannot be read: each is rebuilt in time.
func (e *engine) restoreState(name store.StateName, load func([]byte) error) error {
	data, err := e.db.State.Get(name)
	if len(data) > 0 {
		if err := load(data); err != nil {
			e.Log.Warn("a stored state is unreadable, and starts afresh", "state", name, "error", err)
		}
	}
	return err
}

func (e *engine) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		arrivals := e.broker.Ready()
		if len(e.inbox) > 0 {
			arrivals = nil // the rest waits in the client's bounded queue
		}
		select {
		case <-ctx.Done():
			return
		case <-arrivals:
		case <-timer.C:
		case m := <-e.tap.heard:
			e.take(m, true)
		case err := <-e.commits.done:
			e.committed(err)
		case fit := <-e.fits.done:
			e.fitted(ctx, fit)
		case request := <-e.requests:
			e.watched = time.Time{}
			e.watchStore()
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
	if len(e.inbox) == 0 {
		e.inbox = e.broker.Take()
		e.intake.backlog = e.broker.Draining() && e.tap.cancel == nil
	}
	e.checkClock()
	busy := true
	for busy && time.Since(began) < longestTurn {
		busy = e.work(ctx)
	}
	e.publish()
	e.watchStore()
	e.watchExport()
	e.tendTap(ctx)
	wait := min(idleTurn, e.commitIfDue(), e.untilNextFrame())
	if busy {
		return 0
	}
	return wait
}

// work does the next piece of work, if there is one. The order is what makes a
// replay equal the backtest: a frame's fits, then the next frame, then the next message.
func (e *engine) work(ctx context.Context) bool {
	switch {
	case e.settings.DataClock && e.startFit(ctx):
		return false
	case len(e.ready) > 0:
		e.step(e.ready[0])
		e.ready = e.ready[1:]
	case len(e.inbox) > 0:
		e.take(e.inbox[0].Message, false)
		e.commits.owe(e.inbox[0])
		e.inbox[0] = mqtt.Message{}
		e.inbox = e.inbox[1:]
	case !e.advanceWallClock():
		e.publish()
		e.startFit(ctx)
		return false
	}
	return true
}

// fault deals with an error from the store.
func (e *engine) fault(err error) {
	if errors.Is(err, store.ErrCorrupt) || errors.Is(err, store.ErrReplaced) {
		e.end(err)
	} else if err != nil {
		e.intake.complain(e.Log, "the store cannot be read", "error", err)
	}
}

// finish winds the engine down after its loop. Without a sound store it leaves
// the last messages unacknowledged, and the broker sends them again.
func (e *engine) finish(sound bool) {
	e.tap.close()
	e.abandonFit()
	if e.commits.busy {
		e.committed(<-e.commits.done)
	}
	if e.exporter != nil {
		defer e.exporter.writer.Close()
	}
	switch {
	case !sound: // the store is about to be replaced, without the last estimates
		e.journal.Abandon()
		e.exporter.flush()
	case len(e.ready) == 0:
		e.commitNow()
		e.exporter.flush()
		e.commitNow()
		ctx, cancel := context.WithTimeout(context.Background(), farewell)
		defer cancel()
		e.keeper.backUp(ctx)
	}
}
