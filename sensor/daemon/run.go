package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"softsensor/sensor/memory"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
	"softsensor/sensor/wait"
)

// process is what outlives a session, which ends when the store is replaced.
type process struct {
	settings Settings
	Options
	systemd    *systemd
	complaints *complaints
	started    time.Time
	counters   status.Counters
	// shed counts the frames that earlier sessions gave up.
	shed     int
	announce sync.Once
}

// rivalPatience is how long a start waits for a running daemon with its client id to answer.
const rivalPatience = 2 * time.Second

// errResume ends a session so that a new one starts from the store and the broker's queue.
var errResume = errors.New("resuming from the store")

// endsSession reports whether an error means that the store must be opened anew.
func endsSession(err error) bool {
	return errors.Is(err, errResume) || errors.Is(err, store.ErrCorrupt) || errors.Is(err, store.ErrReplaced)
}

// Run runs the sensor until ctx ends, and then returns nil.
func Run(ctx context.Context, s Settings, o Options) (err error) {
	s.Payload.DataClock = s.DataClock
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	o.clock = cmp.Or[clock](o.clock, machineClock{})
	unlock, err := store.Lock(s.Store.Dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	asking, asked := context.WithTimeout(ctx, cmp.Or(o.rivalPatience, rivalPatience))
	err = mqtt.CheckRival(asking, s.MQTT, s.Plant)
	if asked(); err != nil {
		return err
	}
	p := &process{settings: s, Options: o, systemd: newSystemd(), complaints: newComplaints(o.Log), started: o.clock.Now()}
	o.Log.Info("starting", "plant", s.Plant, "version", o.Version, "state_dir", s.Store.Dir, "step", s.Sensor.Step)

	var recovered time.Time
	for {
		switch err := p.session(ctx); {
		case ctx.Err() != nil && (err == nil || errors.Is(err, context.Canceled)):
			o.Log.Info("stopped")
			return nil
		case errors.Is(err, store.ErrReplaced), errors.Is(err, errResume):
			o.Log.Info("reloading", "cause", err)
		// Damage that returns at once is the disk's, and another recovery would bury the first's evidence.
		case errors.Is(err, store.ErrCorrupt) && time.Since(recovered) > time.Minute:
			if err := p.recoverStore(ctx, err); err != nil {
				return err
			}
			recovered = time.Now()
		default:
			return err
		}
	}
}

func (p *process) recoverStore(ctx context.Context, cause error) error {
	p.Log.Error("recovering from the automatic backup", "cause", cause)
	defer p.systemd.excuse()()
	report, err := store.Recover(ctx, p.settings.Store, p.clock.Now())
	if err == nil {
		p.Log.Warn(report)
	}
	return err
}

// session runs on one open store until ctx ends or the store must be opened anew.
func (p *process) session(parent context.Context) (err error) {
	db, err := store.Open(p.settings.Store, p.settings.Sensor)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	ctx, end := context.WithCancelCause(parent)
	defer end(nil)
	keeper := &keeper{db: db, log: p.Log, end: end, changed: wait.NewSignal()}
	if err := keeper.checkIfSmall(ctx); err != nil {
		return err
	}
	memory.Release()
	e, err := newEngine(p, db, keeper, end)
	if err != nil {
		return err
	}

	// The broker's connection outlasts the rest, to send the last acknowledgements.
	connection, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	var client, workers sync.WaitGroup
	client.Go(func() { e.broker.Run(connection) })
	workers.Go(func() { keeper.run(ctx) })
	workers.Go(func() { e.publisher.notifier.Run(ctx) })
	if e.exporter != nil {
		workers.Go(func() { end(e.exporter.Run(ctx)) })
	}
	url := newPage(e).start(ctx, &workers)
	p.announce.Do(func() {
		p.systemd.ready()
		if p.Ready != nil {
			p.Ready(url)
		}
	})

	e.loop(ctx)
	if parent.Err() != nil {
		p.systemd.stopping()
	} else {
		err = context.Cause(ctx)
	}
	workers.Wait()
	e.finish(err == nil || errors.Is(err, errResume))
	disconnect()
	client.Wait()
	return err
}
