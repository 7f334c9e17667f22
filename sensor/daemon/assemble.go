package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/align"
	"softsensor/sensor/estimator"
	"softsensor/sensor/export"
	"softsensor/sensor/influx"
	"softsensor/sensor/lab"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/notify"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// modelBudget lets four targets of 1,000 labs take a new lab at once. More of them take it in about a tenth of a second each.
const modelBudget = 32 << 20

// newEngine joins a session's parts, and resumes each from the store.
func newEngine(p *process, db *store.Store, k *keeper, end context.CancelCauseFunc) (*engine, error) {
	s := p.settings
	journal, journalErr := db.NewJournal(s.InfluxDB != nil)
	decoder, decoderErr := payload.NewDecoder(s.Sensor, s.Payload)
	progress, progressErr := db.State.Progress()
	if err := errors.Join(journalErr, decoderErr, progressErr); err != nil {
		return nil, err
	}
	common := &shared{process: p, db: db, journal: journal, end: end}
	aligner, labs := align.New(s.Sensor), lab.NewLedger(s.Sensor)
	notifier := notify.New(s.Notify, s.Sender(), p.Log, func(state []byte) { journal.SetState(store.Notifications, state) })
	var filters []string
	var alarms []sensor.Alarm
	err := errors.Join(
		common.restoreState(store.Subscriptions, func(data []byte) error { return json.Unmarshal(data, &filters) }),
		common.restoreState(store.AlarmState, func(data []byte) error { return json.Unmarshal(data, &alarms) }),
		common.restoreState(store.LabTags, func(data []byte) error { return json.Unmarshal(data, &labs.Tags) }),
		common.restoreState(store.Notifications, notifier.Restore),
		common.restoreState(store.Aliases, decoder.RestoreNames),
		common.restoreState(store.AlignerState, aligner.UnmarshalBinary),
	)
	if err != nil {
		return nil, err
	}
	broker, err := mqtt.New(s.MQTT, mqtt.Options{Plant: s.Plant, Filters: decoder.Filters(), Former: filters, Log: p.Log})
	if err != nil {
		return nil, err
	}
	common.plant = plant.New(s.Sensor, alarm.NewPanel(s.Sensor, s.Alarms, alarms), journal.History())
	common.plant.Budget(modelBudget)

	e := &engine{shared: common, broker: broker, keeper: k, requests: make(chan func())}
	e.turned.Store(new(time.Now()))
	e.framer = &framer{shared: common, aligner: aligner, inputs: make([]heard, len(s.Sensor.Inputs)), undated: undated{log: p.Log, queued: map[int]sensor.Reading{}}}
	e.plant.Annotate = e.framer.blameClocks
	e.publisher = &publisher{shared: common, broker: broker, notifier: notifier}
	e.fitter = &fitter{shared: common, done: make(chan estimator.Fit, 1)}
	e.committer = &committer{shared: common, broker: broker, framer: e.framer, tags: labs.Tags, filters: decoder.Filters(), done: make(chan error, 1),
		durable: func(fits bool) {
			if e.exporter.Wake(); fits {
				k.changed.Raise()
			}
		}}
	e.loader = &loader{labs: labs, shared: common, framer: e.framer, learn: e.learn,
		changed: func() { k.changed.Raise(); e.exporter.Wake() },
		loaded:  func() { e.publisher.outdated = true; e.fitter.ask() }}
	e.intake = &intake{shared: common, broker: broker, decoder: decoder, framer: e.framer, labs: labs, followLabs: e.loader.followLabs, learn: e.learn}

	exporting := export.Options{Store: db, Journal: journal, Targets: s.Sensor.Targets, Log: p.Log, Clock: p.clock.Now}
	if s.DataClock { // a replay waits for its fits and for the disk
		e.time = &dataTime{clock: p.clock, plant: e.plant, newest: aligner.Closed()}
		e.fitter.inStep, e.fitter.mostDeaths, e.committer.linger = true, mostReplayDeaths, replayLinger
	} else {
		e.time = (&wallTime{clock: p.clock, plant: e.plant, journal: journal, log: p.Log}).resume(progress, aligner.Closed())
		e.fitter.mostDeaths, exporting.FromMemory, e.plant.Book = mostDeaths, true, labs.Book
		e.committer.linger, e.committer.urgentEstimates = p.clock.Until(p.clock.Now().Add(linger)), true
		e.fullDisk = fullDisk{heard: make(chan payload.Message, tapQueue), listen: func(ctx context.Context, heard func(payload.Message)) error {
			return mqtt.Listen(ctx, s.MQTT, e.committer.filters, heard)
		}}
	}
	if s.InfluxDB != nil {
		if exporting.Writer, err = influx.NewWriter(*s.InfluxDB, s.Plant); err != nil {
			return nil, err
		}
		e.exporter = export.New(exporting, progress.Sent)
	}

	if err := e.framer.resume(progress); err != nil {
		return nil, err
	}
	e.checkClock()
	e.publisher.resume(alarms)
	return e, e.loader.loadAll()
}

// restoreState does without a state that cannot be read: each is rebuilt in time.
func (s *shared) restoreState(name store.StateName, load func([]byte) error) error {
	data, err := s.db.State.Get(name)
	if len(data) > 0 {
		if err := load(data); err != nil {
			s.Log.Warn("a stored state is unreadable, and starts afresh", "state", name, "error", err)
		}
	}
	return err
}
