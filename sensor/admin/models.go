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
	"softsensor/sensor/lab"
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
	return p, now, p.Restore(p.Targets[from:to], last, lab.Shared(labs), func(target string) (plant.Saved, error) { return a.Models.Saved(target, now) })
}

// Fits makes, finds and pins models.
type Fits struct{ admin *Admin }

// Make refits a target from the store now, and stores the outcome.
func (f Fits) Make(ctx context.Context, target sensor.Target, origin string) (sensor.FitRecord, error) {
	i := f.admin.settings.Sensor.TargetIndex(target.Name)
	p, now, err := f.admin.loadPlant(i, i+1)
	if err != nil {
		return sensor.FitRecord{}, err
	}
	request, err := p.Targets[i].Estimator.ForceFit(now)
	if err == nil {
		err = request.HoldFrames(p.Last.Time)
	}
	if err != nil {
		return sensor.FitRecord{}, err
	}
	fit := request.Run(ctx)
	if err := ctx.Err(); err != nil {
		return sensor.FitRecord{}, err
	}
	return fit.Record, f.admin.backUpAfter(ctx, f.admin.Models.AddFit(fit, f.admin.author(origin)))
}

// Named returns the model whose ID is the name, or else the serving models of the named target, or of all.
func (f Fits) Named(name string) (fits []store.StoredFit, err error) {
	targets, err := f.admin.settings.Targets(name)
	if err != nil {
		fit, err := f.find(name)
		return []store.StoredFit{fit}, err
	}
	for _, t := range targets {
		id, _, err := f.admin.Models.ServingID(t.Name)
		if err != nil {
			return nil, err
		}
		if id == "" {
			continue
		}
		fit, err := f.find(id)
		if err != nil {
			return nil, err
		}
		fits = append(fits, fit)
	}
	if len(fits) == 0 {
		return nil, fmt.Errorf("no model is serving yet: the first is fitted once there are %d labs with sensor data", estimator.MinLabs)
	}
	return fits, nil
}

// find returns the newest fit whose model's ID begins with the text given.
func (f Fits) find(prefix string) (store.StoredFit, error) {
	var found []store.StoredFit
	for _, t := range f.admin.settings.Sensor.Targets {
		fits, err := f.admin.Models.Fits(t.Name, -1)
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
	if i := slices.IndexFunc(found, func(fit store.StoredFit) bool { return fit.ID != found[0].ID }); i > 0 {
		return store.StoredFit{}, fmt.Errorf("%q fits both %s and %s: give more of the id", prefix, found[0].ID, found[i].ID)
	}
	return found[max(0, slices.IndexFunc(found, func(fit store.StoredFit) bool { return fit.Kept }))], nil
}

// Pin makes a model serve, whatever is fitted later, until Unpin.
func (f Fits) Pin(ctx context.Context, fit store.StoredFit, origin string) error {
	if err := f.canServe(fit); err != nil {
		return err
	}
	return f.admin.backUpAfter(ctx, f.admin.Models.Pin(fit.Target, fit.ID, f.admin.author(origin)))
}

var errCannotServe = errors.New("cannot serve")

func (f Fits) canServe(fit store.StoredFit) error {
	m, err := f.admin.Models.Load(fit.ID)
	if err != nil {
		return err
	}
	if m == nil {
		return fmt.Errorf("model %s %w: only its record is kept; 'softsensor model list' shows those that are", fit.ID, errCannotServe)
	}
	if fits, why := m.Serves(f.admin.settings.Sensor); fits == estimator.Unusable {
		return fmt.Errorf("model %s %w under this config: %s", fit.ID, errCannotServe, why)
	}
	return nil
}

// Unpin lets the model promoted last serve again.
func (f Fits) Unpin(ctx context.Context, target, origin string) error {
	return f.admin.backUpAfter(ctx, f.admin.Models.Unpin(target, f.admin.author(origin)))
}

// RollBack pins the model that was promoted before the serving one, and returns it.
func (f Fits) RollBack(ctx context.Context, target, origin string) (store.StoredFit, error) {
	serving, _, err := f.admin.Models.ServingID(target)
	if err != nil {
		return store.StoredFit{}, err
	}
	fits, err := f.admin.Models.Fits(target, -1)
	if err != nil {
		return store.StoredFit{}, err
	}
	at := slices.IndexFunc(fits, func(fit store.StoredFit) bool { return fit.ID == serving })
	for _, fit := range fits[at+1:] {
		if fit.Outcome == sensor.Promoted && fit.Kept && fit.ID != serving {
			if err := f.Pin(ctx, fit, origin); !errors.Is(err, errCannotServe) {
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
func (f Fits) Inspect(fit store.StoredFit) (inside Inspection, err error) {
	m, modelErr := f.admin.Models.Load(fit.ID)
	labs, labsErr := f.admin.Labs.All()
	last, frameErr := f.admin.Frames.Last(store.Forever)
	if err := errors.Join(modelErr, labsErr, frameErr); err != nil || m == nil {
		return inside, err
	}
	_, inside.Change = m.Serves(f.admin.settings.Sensor)
	e := estimator.New(f.admin.settings.Sensor, fit.Target, f.admin.History())
	err = e.Restore(estimator.Recovery{LastFrame: last, Labs: lab.Shared(labs), Model: m})
	inside.Members, inside.Influences = e.Members(), e.Influences()
	return inside, err
}
