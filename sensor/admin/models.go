package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/estimator"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
)

// loadPlant makes the plant from the store, as a daemon would now. It loads the models of the targets in [from, to).
func (a *Admin) loadPlant(from, to int) (_ *plant.Plant, now time.Time, err error) {
	if now, err = a.now(); err != nil {
		return nil, now, err
	}
	last, frameErr := a.Frames.Last(now)
	labs, labsErr := a.Labs.All()
	state, stateErr := a.State.Get(store.AlarmState)
	if err := errors.Join(frameErr, labsErr, stateErr); err != nil {
		return nil, now, err
	}
	var alarms []sensor.Alarm
	_ = json.Unmarshal(state, &alarms) // none are stored before the first run
	s := a.settings
	p := plant.New(s.Sensor, alarm.NewPanel(s.Sensor, s.Alarms, alarms), a.History())
	return p, now, p.Restore(p.Targets[from:to], last, labs, func(target string) (plant.Saved, error) { return a.Models.Saved(target, now) })
}

// Fit refits a target from the store now, and stores the outcome.
func (a *Admin) Fit(ctx context.Context, target sensor.Target, origin string) (sensor.FitRecord, error) {
	i := a.settings.Sensor.TargetIndex(target.Name)
	p, now, err := a.loadPlant(i, i+1)
	if err != nil {
		return sensor.FitRecord{}, err
	}
	request, err := p.Targets[i].Estimator.ForceFit(now)
	if err != nil {
		return sensor.FitRecord{}, err
	}
	fit := request.Run(ctx)
	if err := ctx.Err(); err != nil {
		return sensor.FitRecord{}, err
	}
	return fit.Record, a.backUpAfter(ctx, a.Models.AddFit(fit, a.author(origin)))
}

// FindFit returns the newest fit whose model's ID begins with the text given.
func (a *Admin) FindFit(prefix string) (store.StoredFit, error) {
	var found []store.StoredFit
	for _, t := range a.settings.Sensor.Targets {
		fits, err := a.Models.Fits(t.Name, -1)
		if err != nil {
			return store.StoredFit{}, err
		}
		for _, fit := range fits {
			if prefix != "" && strings.HasPrefix(strings.ToLower(fit.ID), strings.ToLower(prefix)) {
				found = append(found, fit)
			}
		}
	}
	if len(found) == 0 {
		return store.StoredFit{}, fmt.Errorf("there is no model %q: 'softsensor model list' shows them", prefix)
	}
	if i := slices.IndexFunc(found, func(f store.StoredFit) bool { return f.ID != found[0].ID }); i > 0 {
		return store.StoredFit{}, fmt.Errorf("%q fits both %s and %s: give more of the id", prefix, found[0].ID, found[i].ID)
	}
	return found[max(0, slices.IndexFunc(found, func(f store.StoredFit) bool { return f.Kept }))], nil
}

// PinModel makes a model serve, whatever is fitted later, until UnpinModel.
func (a *Admin) PinModel(ctx context.Context, fit store.StoredFit, origin string) error {
	if err := a.canServe(fit); err != nil {
		return err
	}
	return a.backUpAfter(ctx, a.Models.Pin(fit.Target, fit.ID, a.author(origin)))
}

var errCannotServe = errors.New("cannot serve")

func (a *Admin) canServe(fit store.StoredFit) error {
	m, err := a.Models.Load(fit.ID)
	if err != nil {
		return err
	}
	if m == nil {
		return fmt.Errorf("model %s %w: only its record is kept; 'softsensor model list' shows those that are", fit.ID, errCannotServe)
	}
	if fits, why := m.Serves(a.settings.Sensor); fits == estimator.Unusable {
		return fmt.Errorf("model %s %w under this config: %s", fit.ID, errCannotServe, why)
	}
	return nil
}

// UnpinModel lets the model promoted last serve again.
func (a *Admin) UnpinModel(ctx context.Context, target, origin string) error {
	return a.backUpAfter(ctx, a.Models.Unpin(target, a.author(origin)))
}

// RollBack pins the model that was promoted before the serving one, and returns it.
func (a *Admin) RollBack(ctx context.Context, target, origin string) (store.StoredFit, error) {
	serving, _, err := a.Models.ServingID(target)
	if err != nil {
		return store.StoredFit{}, err
	}
	fits, err := a.Models.Fits(target, -1)
	if err != nil {
		return store.StoredFit{}, err
	}
	at := slices.IndexFunc(fits, func(f store.StoredFit) bool { return f.ID == serving })
	for _, fit := range fits[at+1:] {
		if fit.Outcome == sensor.Promoted && fit.Kept && fit.ID != serving {
			if err := a.PinModel(ctx, fit, origin); !errors.Is(err, errCannotServe) {
				return fit, err
			}
		}
	}
	return store.StoredFit{}, fmt.Errorf("there is no earlier %s model to go back to: 'softsensor model list' shows those that are kept", target)
}

// Inspection looks into a kept model, as it would work on today's labs.
type Inspection struct {
	// Change says how the config differs from the one that it was fitted under.
	Change     string
	Members    []sensor.Member
	Influences []sensor.Influence
}

// Inspect loads a kept model.
func (a *Admin) Inspect(fit store.StoredFit) (inside Inspection, err error) {
	m, modelErr := a.Models.Load(fit.ID)
	labs, labsErr := a.Labs.All()
	last, frameErr := a.Frames.Last(store.Forever)
	if err := errors.Join(modelErr, labsErr, frameErr); err != nil || m == nil {
		return inside, err
	}
	_, inside.Change = m.Serves(a.settings.Sensor)
	e := estimator.New(a.settings.Sensor, fit.Target, a.History())
	err = e.Restore(estimator.Recovery{LastFrame: last, Labs: labs, Model: m})
	inside.Members, inside.Influences = e.Members(), e.Influences()
	return inside, err
}
