package admin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/align"
	"softsensor/sensor/plant"
	"softsensor/sensor/status"
	"softsensor/sensor/store"
)

const (
	shownFits = 10
	// LossShown is how long a recovery or a loss stays among the problems.
	LossShown = 7 * 24 * time.Hour
)

// Snapshot shows what does not depend on a running daemon, and leaves the store's part to AddStored.
func (s Settings) Snapshot(p *plant.Plant, now time.Time) status.Snapshot {
	snapshot := status.Snapshot{
		Plant: s.Plant, Time: now.UTC(), StepSeconds: s.Sensor.Step.Seconds(), Coverage: s.Sensor.Model.Coverage,
		Broker: status.Broker{URL: s.Broker},
	}
	forecastScores := p.ForecastScores()
	for i, t := range p.Targets {
		shown := status.Target{
			Name: t.Name, Unit: t.Unit, Limit: t.Limit, Floor: t.Floor, Pinned: t.Pinned, Estimate: status.EstimateOf(t.Latest.Estimate, now),
		}
		shown.Forecasts, shown.Outlooks = status.ForecastsOf(t.Forecasts), status.OutlooksOf(t.Outlooks)
		if shown.ForecastScores = status.ForecastScoresOf(forecastScores[i]); t.ForecastError != nil {
			snapshot.Problems = append(snapshot.Problems, fmt.Sprintf("%s cannot be forecast: %v", t.Name, t.ForecastError))
		}
		err := plant.Guarded(func() error {
			shown.Score, shown.Members = status.ScoreOf(t.Estimator.Score()), status.MembersOf(t.Estimator.Members())
			t.Estimator.Recall(t.Latest.Estimate)
			shown.Drivers = status.DriversOf(t.Estimator.Drivers())
			return nil
		})
		if err != nil {
			snapshot.Problems = append(snapshot.Problems, fmt.Sprintf("the %s model cannot be explained: %v", t.Name, err))
		}
		if m := t.Estimator.Model(); m != nil {
			shown.Model = m.Record.ID
		}
		snapshot.Targets = append(snapshot.Targets, shown)
		if t.Problem != "" {
			snapshot.Problems = append(snapshot.Problems, t.Problem)
		}
	}
	for i, in := range s.Sensor.Inputs {
		shown := status.Input{Name: in.Name, Unit: in.Unit, State: sensor.Missing.String()}
		if p.Last.Values != nil && now.Sub(p.Last.Time) <= s.Sensor.Validity() {
			shown.Value, shown.State = status.Number(p.Last.Values[i]), p.Last.States[i].String()
		}
		snapshot.Inputs = append(snapshot.Inputs, shown)
	}
	for _, a := range p.Alarms.All() {
		snapshot.Alarms = append(snapshot.Alarms, status.Alarm{Name: string(a.Name), Target: a.Target, Active: a.Active, Since: a.Since.UTC(), Message: a.Message})
	}
	return snapshot
}

// AddStored completes a snapshot with the fits, the disk, and the export as of its cursor.
func (a *Admin) AddStored(s *status.Snapshot, sent store.Cursor) error {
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
	if recovery.What != "" && a.Clock().Sub(recovery.Time) < LossShown {
		s.Problems = append(s.Problems, fmt.Sprintf("at %s %s", recovery.Time.Format(time.RFC3339), recovery.What))
	}
	if err != nil || s.InfluxDB == nil {
		return err
	}
	backlog, err := a.Outbox.Backlog(sent)
	if err != nil {
		return err
	}
	s.InfluxDB.LastWrite = sent.LastWrite
	s.InfluxDB.URL, s.InfluxDB.Backlog, s.InfluxDB.DeadLetters = a.settings.InfluxDB, backlog.Waiting, backlog.Refused
	if s.InfluxDB.Error != "" {
		s.Problems = append(s.Problems, "the estimates wait on disk for InfluxDB: "+s.InfluxDB.Error)
	}
	if backlog.Discarded > 0 {
		s.Problems = append(s.Problems, fmt.Sprintf("%d estimates were deleted before InfluxDB had them, to keep the store under max_store_size", backlog.Discarded))
	}
	letters, err := a.Outbox.DeadLetters(1)
	if len(letters) > 0 && a.Clock().Sub(letters[0].Time) < LossShown {
		s.Problems = append(s.Problems, fmt.Sprintf("InfluxDB has refused %d points for good, the last with %q: 'softsensor export refused' lists them", backlog.Refused, letters[0].Reason))
	}
	return err
}

// Status asks the running daemon how the plant is, or else tells from the store.
func Status(ctx context.Context, s Settings, version string) (status.Snapshot, error) {
	snapshot, asked := AskDaemon(ctx, s.Store.Dir)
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
	p, now, err := a.loadPlant(0, len(a.settings.Sensor.Targets))
	progress, progressErr := a.State.Progress()
	state, stateErr := a.State.Get(store.AlignerState)
	if err := errors.Join(err, progressErr, stateErr); err != nil {
		return status.Snapshot{}, err
	}
	s := a.settings.Snapshot(p, now)
	if aligner := align.New(p.Settings); aligner.UnmarshalBinary(state) == nil {
		for i := range s.Inputs {
			s.Inputs[i].SetAge(aligner.LastReading(i), now)
		}
	}
	for i, t := range s.Targets {
		results, err := a.Results(t.Name)
		if err != nil {
			return s, err
		}
		s.Targets[i].SetResults(slices.Values(results))
	}
	if a.settings.InfluxDB != "" {
		s.InfluxDB = &status.InfluxDB{}
	}
	err = a.AddStored(&s, progress.Sent)
	return s, err
}
