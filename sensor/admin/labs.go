package admin

import (
	"slices"
	"strings"
	"sync"

	"softsensor/sensor"
	"softsensor/sensor/lab"
	"softsensor/sensor/store"
)

// Targets returns the named target, or all of them for an empty name.
func (s Settings) Targets(name string) ([]sensor.Target, error) { return pick(s.Sensor.Targets, name) }

// Analytes is Targets for all that the lab measures, inputs too.
func (s Settings) Analytes(name string) ([]sensor.Target, error) {
	return pick(s.Sensor.Analytes(), name)
}

func pick(all []sensor.Target, name string) ([]sensor.Target, error) {
	if name == "" {
		return all, nil
	}
	var names []string
	for i, t := range all {
		if t.Name == name {
			return all[i : i+1], nil
		}
		names = append(names, t.Name)
	}
	if i := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) }); i >= 0 {
		return all[i : i+1], nil
	}
	return nil, Refusef("there is no target %q: the config has %s", name, strings.Join(names, ", "))
}

// Results returns the results of the named analyte, or of all, by sample time.
func (a *Admin) Results(name string) ([]sensor.Result, error) {
	analytes, err := a.settings.Analytes(name)
	if err != nil {
		return nil, err
	}
	if len(analytes) == 1 && a.Live != nil {
		if results, ok := a.Live(analytes[0].Name); ok {
			return results, nil
		}
	}
	if len(analytes) == 1 {
		return a.known.results(a.Store, a.settings.Sensor, analytes[0].Name)
	}
	var all []sensor.Result
	for _, t := range analytes {
		results, err := a.Results(t.Name)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	slices.SortStableFunc(all, func(a, b sensor.Result) int { return a.SampledAt.Compare(b.SampledAt) })
	return all, nil
}

// knownLabs follows the stored labs, and reads only those that are new.
type knownLabs struct {
	mu     sync.Mutex
	ledger *lab.Ledger
	// The ledger holds the labs of this generation of the store, up to this position.
	generation, position int64
}

func (k *knownLabs) results(db *store.Store, plant sensor.Settings, analyte string) ([]sensor.Result, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	revision, err := db.Revision()
	if err != nil {
		return nil, err
	}
	if k.ledger == nil || revision.Generation != k.generation {
		k.ledger, k.generation, k.position = lab.NewLedger(plant), revision.Generation, 0
	}
	if revision.Labs != k.position {
		news, position, err := db.Labs.After(k.position)
		if err != nil {
			return nil, err
		}
		k.ledger.Add(news...)
		k.position = position
	}
	return k.ledger.Book(analyte).Results(), nil
}
