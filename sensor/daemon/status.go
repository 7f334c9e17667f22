package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/lab"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

const (
	shownFits = 10
	// A malformed message stays among the problems for an hour, and a recovery or a loss for a week.
	malformedShown = time.Hour
	recoveryShown  = 7 * 24 * time.Hour
)

// newSnapshot fills in what does not depend on a running daemon.
func newSnapshot(s Settings, now time.Time, targets []*target, labs []sensor.Lab, last sensor.Frame, alarms *alarm.Panel) status.Snapshot {
	snapshot := status.Snapshot{
		Plant: s.Plant, Time: now.UTC(), StepSeconds: s.Sensor.Step.Seconds(), Coverage: s.Sensor.Model.Coverage,
		Broker: status.Broker{URL: s.MQTT.Address()},
	}
	for _, t := range targets {
		shown := status.Target{
			Name: t.Name, Unit: t.Unit, Limit: t.Limit, Pinned: t.pinned, Estimate: status.EstimateOf(t.latest, now),
		}
		err := guarded(func() error {
			shown.Score, shown.Members = status.ScoreOf(t.estimator.Score()), status.MembersOf(t.estimator.Members())
			shown.Drivers = status.DriversOf(t.estimator.Drivers())
			return nil
		})
		if err != nil {
			snapshot.Problems = append(snapshot.Problems, fmt.Sprintf("the %s model cannot be explained: %v", t.Name, err))
		}
		if m := t.estimator.Model(); m != nil {
			shown.Model = m.Record.ID
		}
		if t.results == nil {
			t.results = lab.Results(labs, t.Name)
		}
		shown.SetResults(t.results)
		snapshot.Targets = append(snapshot.Targets, shown)
		if t.problem != "" {
			snapshot.Problems = append(snapshot.Problems, t.problem)
		}
	}
	for i, in := range s.Sensor.Inputs {
		shown := status.Input{Name: in.Name, Unit: in.Unit, State: sensor.Missing.String()}
		if last.Values != nil {
			shown.Value, shown.State = status.Number(last.Values[i]), last.States[i].String()
		}
		snapshot.Inputs = append(snapshot.Inputs, shown)
	}
	for _, a := range alarms.All() {
		snapshot.Alarms = append(snapshot.Alarms, status.Alarm{Name: string(a.Name), Target: a.Target, Active: a.Active, Since: a.Since.UTC(), Message: a.Message})
	}
	return snapshot
}

// snapshot runs in the loop, and leaves the store's part to Admin.addStored.
func (e *engine) snapshot() status.Snapshot {
	now := e.clock.Now()
	if e.settings.DataClock && !e.now().IsZero() {
		now = e.now()
	}
	s := newSnapshot(e.settings, now, e.targets, e.labs.All(), e.last, e.alarms)
	s.Running, s.Version, s.Simulated, s.Started, s.Counters = true, e.Version, e.Simulated, e.started.UTC(), e.counters
	for i, t := range e.targets {
		s.Targets[i].Estimate, s.Targets[i].Fitting = status.EstimateOf(e.current(t), now), e.fits.running == t
	}
	for i, input := range e.intake.inputs {
		if s.Inputs[i].Note = e.decoder.Waiting(i); input.skew != 0 && s.Inputs[i].State != sensor.Fresh.String() {
			s.Inputs[i].Note = input.note()
		}
		if !input.at.IsZero() {
			s.Inputs[i].AgeSeconds = new(max(0, now.Sub(input.at).Seconds()))
		}
	}
	link := e.broker.State()
	s.Broker.Connected, s.Broker.Error = link.Connected, link.Error
	s.Counters.Reconnects = int64(max(0, link.Connections-1))
	if e.commits.fault != nil {
		s.Disk.Error = e.commits.fault.Error()
	}
	s.Problems = append(append(s.Problems, e.problems()...), link.Warnings(time.Now())...)
	return s
}

func (e *engine) problems() (problems []string) {
	add := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	if e.time.doubt != "" {
		add("%s", e.time.doubt)
	}
	if link := e.broker.State(); !link.Connected {
		add("there is no connection to the broker: %s", link.Error)
	}
	if e.commits.fault != nil {
		add("nothing can be stored, so messages are left at the broker while estimating goes on: %v", e.commits.fault)
	}
	if shed := e.shed + e.journal.Pending().Shed; shed > 0 {
		add("%d frames and their estimates were given up while nothing could be stored", shed)
	}
	if u := e.intake.undated; u.lost > 0 && time.Since(u.lostAt) < recoveryShown {
		add("%d %s", u.lost, undatedLoss)
	}
	if fault := e.keeper.fault.Load(); fault != nil {
		add("the automatic backup is out of date: %v", *fault)
	}
	if e.fits.hung.Load() >= mostHung {
		add("refits have stopped because %d have hung: restart softsensor", mostHung)
	}
	if in := e.intake; in.malformed != nil && time.Since(in.malformedAt) < malformedShown {
		add("a message was refused (%d so far): %v", e.counters.Malformed, in.malformed)
	}
	return problems
}

// addStored completes a snapshot with the fits, the export and the disk.
func (a *Admin) addStored(s *status.Snapshot, export exportProgress) error {
	usage := a.Usage()
	s.Disk.StoreBytes, s.Disk.CapBytes, s.Disk.FreeBytes = usage.Used, usage.Cap, usage.Free
	if usage.DiskFull && s.Disk.Error == "" {
		s.Problems = append(s.Problems, "the disk is full, and soon nothing can be stored: free some space")
	}
	if usage.Used > usage.Cap {
		s.Problems = append(s.Problems, "the store is larger than max_store_size: raise that, or if it was lowered, see the limits in the operations guide")
	}
	for i := range s.Targets {
		fits, err := a.Models.Fits(s.Targets[i].Name, shownFits)
		if err != nil {
			return err
		}
		for _, fit := range fits {
			s.Targets[i].Fits = append(s.Targets[i].Fits, fit.FitRecord)
		}
	}
	recovery, err := a.Changes.LastRecovery()
	if recovery.What != "" && a.clock.Now().Sub(recovery.Time) < recoveryShown {
		s.Problems = append(s.Problems, fmt.Sprintf("at %s %s", recovery.Time.Format(time.RFC3339), recovery.What))
	}
	if err != nil || a.settings.InfluxDB == nil {
		return err
	}
	backlog, err := a.Outbox.Backlog(export.sent)
	if err != nil {
		return err
	}
	s.InfluxDB, s.Counters.Exported = &export.InfluxDB, export.exported
	s.InfluxDB.URL, s.InfluxDB.Backlog, s.InfluxDB.DeadLetters = a.settings.InfluxDB.Address(), backlog.Waiting, backlog.Refused
	if export.Error != "" {
		s.Problems = append(s.Problems, "the estimates wait on disk for InfluxDB: "+export.Error)
	}
	if backlog.Discarded > 0 {
		s.Problems = append(s.Problems, fmt.Sprintf("%d estimates were deleted before InfluxDB had them, to keep the store under max_store_size", backlog.Discarded))
	}
	letters, err := a.Outbox.DeadLetters(1)
	if len(letters) > 0 && a.clock.Now().Sub(letters[0].Time) < recoveryShown {
		s.Problems = append(s.Problems, fmt.Sprintf("InfluxDB has refused %d points for good, the last with %q: 'softsensor export refused' lists them", backlog.Refused, letters[0].Reason))
	}
	return err
}

// Status asks the running daemon how the plant is, or else tells from the store.
func Status(ctx context.Context, s Settings, version string) (status.Snapshot, error) {
	snapshot, asked := askDaemon(ctx, s.Store.Dir)
	if asked == nil {
		return snapshot, nil
	}
	a, err := OpenToRead(s)
	if err != nil {
		return snapshot, err
	}
	defer a.Close()
	snapshot, err = a.storedStatus()
	snapshot.Version = version
	problem := "the daemon is not running, so this is the state in which it was left"
	if a.Absent != nil {
		problem = "the daemon is not running, and " + a.Absent.Error()
	}
	if !errors.Is(asked, errNoDaemon) {
		snapshot.Running, snapshot.Stalled = true, true
		problem = fmt.Sprintf("the daemon does not answer, so this is what it has stored: %v", asked)
	}
	snapshot.Problems = append([]string{problem}, snapshot.Problems...)
	return snapshot, err
}

func (a *Admin) storedStatus() (status.Snapshot, error) {
	plant := a.settings.Sensor
	targets, now, err := a.loadTargets(plant.Targets)
	if err != nil {
		return status.Snapshot{}, err
	}
	stamp, err := a.Frames.Last(now)
	last, frameErr := frameAt(plant, a.History(), stamp)
	progress, progressErr := a.State.Progress()
	state, stateErr := a.State.Get(store.AlarmState)
	labs, labsErr := a.Labs.All()
	if err := errors.Join(err, labsErr, frameErr, progressErr, stateErr); err != nil {
		return status.Snapshot{}, err
	}
	var alarms []sensor.Alarm
	_ = json.Unmarshal(state, &alarms) // none are stored before the first run
	s := newSnapshot(a.settings, now, targets, labs, last, alarm.NewPanel(plant, a.settings.Alarms, alarms))
	err = a.addStored(&s, exportProgress{sent: progress.Sent})
	return s, err
}
