package sparkplug

import (
	"cmp"
	"fmt"
	"time"

	"softsensor/sensor"
)

// Births holds what each node and device announced, by Topic.Sender. It is stored as JSON.
type Births map[string]*Birth

// Birth is one announcement.
type Birth struct {
	Aliases map[uint64]string `json:"aliases"`
	// Types holds every metric's data type by name, and Units those that have one.
	Types map[string]uint32 `json:"types"`
	Units map[string]string `json:"units,omitempty"`
}

// device holds the watched metrics of one device, or those of the node itself.
type device struct {
	name, key string
	births    Births
	metrics   []string
	inputs    map[string][]int
	// blind tells that its values may be changing unseen, or that it is dead.
	blind bool
	// What follows diedAt is stamped later, even by a slow clock.
	diedAt time.Time
}

func (dev *device) watch(metric string, input int) {
	if dev.inputs[metric] == nil {
		dev.metrics = append(dev.metrics, metric)
	}
	dev.inputs[metric] = append(dev.inputs[metric], input)
}

func (dev *device) birth() *Birth { return dev.births[dev.key] }

func (dev *device) awaitedBirth() string {
	return "waiting for the birth of " + dev.key + ": restart its Sparkplug connection, or set rebirth: true to let softsensor ask for it"
}

func (dev *device) lacks(metric string) error {
	if _, announced := dev.birth().Types[metric]; announced {
		return nil
	}
	return fmt.Errorf("the birth of %s has no metric %q: correct tag with the help of softsensor listen", dev.key, metric)
}

func (dev *device) learn(p *Payload, news *News) {
	b := &Birth{Aliases: map[uint64]string{}, Types: map[string]uint32{}, Units: map[string]string{}}
	for _, m := range p.Metrics {
		if b.Types[m.Name] = m.wire.GetDatatype(); m.wire.Alias != nil {
			b.Aliases[m.wire.GetAlias()] = m.Name
		}
		if m.unit() != "" {
			b.Units[m.Name] = m.unit()
		}
	}
	dev.births[dev.key], news.BirthsChanged, dev.blind = b, true, false
	for _, metric := range dev.metrics {
		if err := dev.lacks(metric); err != nil {
			dev.add(metric, Sample{Reading: sensor.Reading{Kind: sensor.SourceDead, Time: p.sent}, Fault: err}, news)
		}
	}
}

func (dev *device) forget(news *News) {
	news.BirthsChanged = news.BirthsChanged || dev.birth() != nil
	delete(dev.births, dev.key)
	dev.blind = true
}

// resolve turns a data message's aliases into names, as far as the birth can be trusted.
func (dev *device) resolve(p *Payload, inStep bool, news *News) {
	p.name(dev.birth())
	if p.Unnamed() && (dev.birth() == nil || !inStep) {
		// An alias that the stored birth lacks shows that a newer birth was
		// missed, in which the others may have changed too.
		dev.forget(news)
		news.Notes = append(news.Notes, dev.awaitedBirth())
		p.name(nil)
	} else if len(p.Metrics) > 0 {
		dev.blind = false
	}
}

func (dev *device) read(p *Payload, isBirth bool, arrived time.Time, news *News) {
	announced := cmp.Or(dev.birth(), &Birth{})
	for _, m := range p.Metrics {
		if dev.inputs[m.Name] == nil {
			continue
		}
		datatype := cmp.Or(m.wire.GetDatatype(), announced.Types[m.Name])
		if _, isInteger := m.integer(); isInteger && datatype == 0 {
			dev.blind, news.Notes = true, []string{dev.awaitedBirth()}
			continue
		}
		s := Sample{Quality: m.quality(), Unit: cmp.Or(m.unit(), announced.Units[m.Name]), Historical: m.historical}
		s.Value, s.Fault = m.number(datatype)
		if s.Time = m.time; !m.historical {
			// A birth gives the present value, however long ago that last changed.
			if s.Time.IsZero() || isBirth && p.sent.After(s.Time) {
				s.Time = p.sent
			}
			s.Time = dev.afterDeath(s.Time, arrived)
		}
		dev.add(m.Name, s, news)
	}
}

func (dev *device) afterDeath(at, arrived time.Time) time.Time {
	if at.IsZero() || at.After(dev.diedAt) || dev.diedAt.Sub(arrived) >= time.Second {
		return at
	}
	dev.diedAt = dev.diedAt.Add(time.Nanosecond)
	return dev.diedAt
}

// report says the same of every watched metric.
func (dev *device) report(kind sensor.ReadingKind, at time.Time, news *News) {
	for _, metric := range dev.metrics {
		dev.add(metric, Sample{Reading: sensor.Reading{Kind: kind, Time: at}}, news)
	}
}

func (dev *device) add(metric string, s Sample, news *News) {
	for _, s.Input = range dev.inputs[metric] {
		news.Samples = append(news.Samples, s)
	}
}
