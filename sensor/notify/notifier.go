package notify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
	"softsensor/sensor/wait"
)

const (
	// A webhook that hangs has its second try within 10 s of its first.
	firstTimeout = 7 * time.Second
	firstRetry   = 2 * time.Second
	lastRetry    = 5 * time.Minute
	// idleLook bounds a wait, so that a change of the clock is noticed.
	idleLook = time.Minute
)

// Notifier keeps each destination's messages until they are delivered, at least once and
// in order for each alarm. Its methods suit any goroutine and, but for Run, never block.
type Notifier struct {
	settings Settings
	plant    Plant
	log      *slog.Logger
	save     func([]byte)

	mu      sync.Mutex
	workers []*worker
	saved   []byte
}

// worker serves one destination, so that none holds up another.
type worker struct {
	to Destination
	queue
	name, key string
	news      wait.Signal
	fault     error
	lastSent  time.Time
}

// New prepares a notifier, which hands save its whole state whenever that changes.
func New(s Settings, plant Plant, log *slog.Logger, save func([]byte)) *Notifier {
	n := &Notifier{settings: s, plant: plant, log: log, save: save, saved: []byte("{}")}
	for i, d := range s.Destinations {
		n.workers = append(n.workers, &worker{to: d, name: s.Name(i), key: s.key(i), news: wait.NewSignal(), queue: queue{Alarms: map[string]*followed{}}})
	}
	return n
}

// Restore takes back what was saved, before anything else is called.
func (n *Notifier) Restore(saved []byte) error {
	var queues map[string]queue
	if err := json.Unmarshal(saved, &queues); err != nil {
		return err
	}
	for _, w := range n.workers {
		old := queues[w.key]
		w.Waiting, w.Dropped = old.Waiting, old.Dropped
		maps.Copy(w.Alarms, old.Alarms)
	}
	n.saved = saved
	return nil
}

// Observe takes alarms that have changed, in order, and the plant's time. Those that have not do no harm.
func (n *Notifier) Observe(alarms []sensor.Alarm, at time.Time) {
	if len(alarms) == 0 {
		return
	}
	n.change(func() {
		for _, w := range n.workers {
			w.observe(w.to, alarms, at, time.Now())
			w.news.Raise()
		}
	})
}

// change saves what it does to the queues.
func (n *Notifier) change(edit func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	edit()
	queues := map[string]queue{}
	for _, w := range n.workers {
		queues[w.key] = w.queue
	}
	if state, err := json.Marshal(queues); err != nil {
		n.log.Warn("the notifications cannot be stored", "error", err)
	} else if !bytes.Equal(state, n.saved) {
		n.saved = state
		n.save(state)
	}
}

// Run delivers until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	var workers sync.WaitGroup
	for _, w := range n.workers {
		workers.Go(func() { n.serve(ctx, w) })
	}
	workers.Wait()
}

func (n *Notifier) serve(ctx context.Context, w *worker) {
	for retry := firstRetry; ctx.Err() == nil; {
		var next *message
		var pause time.Duration
		n.change(func() {
			if pause = min(cmp.Or(w.release(time.Now()), idleLook), idleLook); len(w.Waiting) > 0 {
				next = new(w.Waiting[0])
			}
		})
		if next != nil {
			if n.deliver(ctx, w, *next) {
				retry = firstRetry
				continue
			}
			pause, retry = retry, min(2*retry, lastRetry)
			wait.Sleep(ctx, firstRetry) // even news does not bring a try sooner
			pause -= firstRetry
		}
		select {
		case <-ctx.Done():
		case <-w.news:
		case <-time.After(pause):
		}
	}
}

func (n *Notifier) deliver(ctx context.Context, w *worker, m message) (delivered bool) {
	patience := sendTimeout
	if w.to.Email == "" && w.fault == nil { // only this goroutine changes it
		patience = firstTimeout
	}
	try, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := n.settings.send(try, w.to, n.plant, m)
	if err != nil && ctx.Err() != nil {
		return false
	}
	n.change(func() {
		switch failure, _ := errors.AsType[*failure](err); {
		case err == nil:
			w.delivered()
			w.lastSent = time.Now()
			n.log.Info("notified", "to", w.name, "alarm", m.Alarm, "targets", m.Targets, "active", m.Active)
		case failure != nil && failure.ofMessage:
			w.giveWay()
		}
		if err != nil && w.fault == nil {
			n.log.Warn("a notification cannot be sent; retrying", "to", w.name, "error", err)
		}
		w.fault = err
	})
	return err == nil
}

// Status tells how each destination is doing.
func (n *Notifier) Status() []status.Destination {
	n.mu.Lock()
	defer n.mu.Unlock()
	var all []status.Destination
	for _, w := range n.workers {
		d := status.Destination{Name: w.name, Waiting: len(w.Waiting), Dropped: w.Dropped, LastSent: w.lastSent.UTC()}
		if w.fault != nil {
			d.Error = w.fault.Error()
		}
		all = append(all, d)
	}
	return all
}
