package payload

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Settings says where a plant's data comes from.
type Settings struct {
	// Sources has an entry for each of sensor.Settings.Inputs, and LabTopics for
	// each of its Targets. An empty topic means none.
	Sources   []Source
	LabTopics []string
	// DataClock lets a lab come before its sample time, as it may in a replay.
	DataClock bool
}

// Format names a kind of message.
type Format string

// The formats. JSON, which the empty format also means, takes bare numbers too.
const (
	JSON         Format = "json"
	Kepware      Format = "kepware"
	Neuron       Format = "neuron"
	OPCUA        Format = "opcua"
	Telegraf     Format = "telegraf"
	Siemens      Format = "siemens"
	LineProtocol Format = "line"
	Sparkplug    Format = "sparkplug"
)

// Formats lists every format.
var Formats = []Format{JSON, Kepware, Neuron, OPCUA, Telegraf, Siemens, LineProtocol, Sparkplug}

// Source says how to find one input in MQTT messages. Its YAML keys sit directly
// in the input's entry. Paths are gjson's.
type Source struct {
	// Topic may hold wildcards.
	Topic  string `yaml:"topic,omitempty"`
	Format Format `yaml:"format,omitempty"`
	// Tag is the input's name at the gateway, for every format but JSON.
	Tag string `yaml:"tag,omitempty"`
	// SamplesPath leads to an array of samples; empty means the message itself.
	SamplesPath string `yaml:"samples_path,omitempty"`
	// Where keeps the samples that have this text at each of these paths.
	Where map[string]string `yaml:"where,omitempty"`
	// These paths start at the sample. Empty means the format's own.
	ValuePath   string `yaml:"value_path,omitempty"`
	TimePath    string `yaml:"time_path,omitempty"`
	QualityPath string `yaml:"quality_path,omitempty"`
	// Good lists the qualities that pass; a final * stands for any ending.
	Good []string `yaml:"good,omitempty,flow"`
	// TimeFormat is an epoch unit, a layout, or "arrival" to ignore the
	// gateway's clock. Empty takes ISO 8601, and epochs by their size.
	TimeFormat string `yaml:"time_format,omitempty"`
	// A reading is the number sent times Scale, plus Offset. Nil means 1.
	Scale  *float64 `yaml:"scale,omitempty"`
	Offset float64  `yaml:"offset,omitempty"`
	// Sentinels are numbers that, as sent, mean a fault.
	Sentinels []float64 `yaml:"sentinels,omitempty,flow"`
	// Rebirth allows asking a Sparkplug node to repeat its births.
	Rebirth bool `yaml:"rebirth,omitempty"`
}

// ByException reports whether the format sends values only as they change, so
// that the input should be ByException unless the config says otherwise.
func (s Source) ByException() bool { return s.Format == Sparkplug }

// Validate checks the source. An error begins with the config key at fault and a colon.
func (s Source) Validate() error {
	if s.Topic == "" {
		return nil
	}
	if err := CheckFilter(s.Topic); err != nil {
		return fmt.Errorf("topic: %w", err)
	}
	if s.Format != "" && !slices.Contains(Formats, s.Format) {
		return errors.New("format: unknown")
	}
	return nil
}

// CheckFilter checks an MQTT topic filter, such as a lab topic.
func CheckFilter(filter string) error {
	if filter == "" || strings.ContainsRune(filter, 0) {
		return errors.New("the topic is empty")
	}
	return nil
}
