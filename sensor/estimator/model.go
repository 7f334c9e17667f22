package estimator

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"

	"softsensor/sensor"
	"softsensor/sensor/feature"
	"softsensor/sensor/notation"
)

// Model is a fitted ensemble with its recipe. It never changes once made.
// Its exported fields are its stored form: add to them, never rename or retype one.
type Model struct {
	Record sensor.FitRecord
	// Parent is the ID of the model that this one was tuned from, if any.
	Parent string
	// Unit is the target's unit.
	Unit    string
	Seed    uint64
	Recipe  *feature.Recipe
	Members []memberFit
	// Searched is the count of labs at which the learners last searched for their settings.
	Searched int
	// Windows and X are the training labs' frames and standardised features.
	// Their values are not kept: a model always uses the labs as they are now.
	Windows []feature.Window
	X       []float64
	// Since is when the oldest of them became known, and MaxRows the limit that they were held to.
	Since   int64
	MaxRows int
	// Forecasts holds, where there is one, what each member said of a training lab before it was known.
	Forecasts [][]float64
	// Trail and Live are the filters' memory at the last training lab and at the last frame.
	Trail, Live feature.FilterState
	Experience  feature.Experience
	Support     feature.Support
}

func (m *Model) row(i int) []float64 {
	d := m.Recipe.Width()
	return m.X[i*d : (i+1)*d]
}

// relevant returns the samples that the model works with. Even pinned for
// years it keeps no more than a quarter over its limit of rows.
func (m *Model) relevant(samples []sample) []sample {
	samples = samples[knownBy(samples, m.Since-1):]
	slack := max(m.MaxRows/4, 1)
	return samples[max(len(samples)-m.MaxRows, 0)/slack*slack:]
}

// modelFormat is the first byte of a stored model. A checksum ends it.
const modelFormat = 1

// storedModel has Model's fields without its methods, which gob would call.
type storedModel Model

// MarshalBinary returns the model's stored form.
func (m *Model) MarshalBinary() ([]byte, error) {
	b := bytes.NewBuffer([]byte{modelFormat})
	if err := gob.NewEncoder(b).Encode((*storedModel)(m)); err != nil {
		return nil, err
	}
	return binary.LittleEndian.AppendUint32(b.Bytes(), crc32.ChecksumIEEE(b.Bytes())), nil
}

// LoadModel reads what MarshalBinary wrote.
func LoadModel(data []byte) (*Model, error) {
	end := len(data) - crc32.Size
	if end < 1 || crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errors.New("the stored model is damaged: run softsensor fit to make a new one")
	}
	if data[0] > modelFormat {
		return nil, fmt.Errorf("the model has format %d and this softsensor reads up to %d: install the newer softsensor", data[0], modelFormat)
	}
	var m storedModel
	if err := gob.NewDecoder(bytes.NewReader(data[1:end])).Decode(&m); err != nil {
		return nil, fmt.Errorf("reading the stored model: %w", err)
	}
	return (*Model)(&m), nil
}

// Compatibility says what a set of settings means for a stored model.
type Compatibility int

// With NeedsRefit the model serves on its own recipe until its successor is ready.
const (
	Current Compatibility = iota
	NeedsRefit
	Unusable
)

// Serves says whether the model can work under the settings and, unless it is Current, what has changed.
func (m *Model) Serves(s sensor.Settings) (fits Compatibility, why string) {
	target := s.TargetIndex(m.Record.Target)
	switch {
	case target < 0:
		return Unusable, fmt.Sprintf("target %s is no longer configured", m.Record.Target)
	case s.Step != m.Recipe.Step:
		return Unusable, fmt.Sprintf("the step has changed from %s to %s", notation.FormatDuration(m.Recipe.Step), notation.FormatDuration(s.Step))
	case notation.OtherUnit(m.Unit, s.Targets[target].Unit):
		return Unusable, fmt.Sprintf("the unit of %s has changed from %s to %s", m.Record.Target, m.Unit, s.Targets[target].Unit)
	}
	for _, in := range m.Recipe.Inputs {
		i := s.InputIndex(in.Name)
		if i < 0 {
			return Unusable, fmt.Sprintf("input %s is no longer configured", in.Name)
		}
		if in.Derivation != s.Inputs[i].Derivation() {
			return Unusable, fmt.Sprintf("the formula or the source of %s has changed", in.Name)
		}
		if notation.OtherUnit(in.Unit, s.Inputs[i].Unit) {
			return Unusable, fmt.Sprintf("the unit of %s has changed from %s to %s", in.Name, in.Unit, s.Inputs[i].Unit)
		}
	}
	switch {
	case m.Record.SettingsDigest == modelDigest(s, m.Record.Target):
		return Current, ""
	case m.Record.Method != s.Model.Method:
		return NeedsRefit, fmt.Sprintf("the method has changed from %s to %s", m.Record.Method, s.Model.Method)
	case len(s.Inputs) > len(m.Recipe.Inputs):
		return NeedsRefit, "an input has been added"
	}
	return NeedsRefit, "the inputs' order, roles, delays or units, the time zone or the limit on rows has changed"
}

// modelDigest covers every setting that a fit depends on, other than through its labs.
func modelDigest(s sensor.Settings, target string) string {
	b := fmt.Appendln(nil, int64(s.Step), s.Location.String(), s.Model.Method, s.Model.MaxRows)
	if i := s.TargetIndex(target); i >= 0 {
		b = fmt.Appendf(b, "%q\n", s.Targets[i].Unit)
	}
	for _, in := range s.Inputs {
		b = fmt.Appendf(b, "%q %q %t %d%s\n", in.Name, in.Unit, in.Flow, int64(in.Delay), in.Derivation())
	}
	return digest(b)
}
