package payload

import (
	"encoding/json"
	"fmt"
	"maps"

	"softsensor/sensor/notation"
	"softsensor/sensor/payload/sparkplug"
)

// names holds what gateways announce once and then refer to by number. It is stored as JSON.
type names struct {
	Births sparkplug.Births `json:"births"`
	// Points maps a Siemens data topic and id to the data point's name.
	Points map[string]map[string]string `json:"points"`
	// Qualities holds what is known of each source's quality codes.
	Qualities map[string]notation.QualityCodes `json:"qualities,omitempty"`
}

func newNames() *names {
	return &names{Births: sparkplug.Births{}, Points: map[string]map[string]string{}, Qualities: map[string]notation.QualityCodes{}}
}

// Names returns the names that gateways have announced for their numbered values.
func (d *Decoder) Names() []byte {
	stored, _ := json.Marshal(d.names) // maps of strings and integers always encode
	return stored
}

// RestoreNames takes back what Names returned before a restart.
func (d *Decoder) RestoreNames(stored []byte) error {
	if len(stored) == 0 {
		return nil
	}
	var old names
	if err := json.Unmarshal(stored, &old); err != nil {
		return fmt.Errorf("the gateways' stored names cannot be read, and will be learnt again: %w", err)
	}
	maps.Copy(d.names.Births, old.Births)
	maps.Copy(d.names.Points, old.Points)
	maps.Copy(d.names.Qualities, old.Qualities)
	return nil
}
