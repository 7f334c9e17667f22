package payload

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload/sparkplug"
)

// Settings says where a plant's data comes from.
type Settings struct {
	// Sources has an entry for each of sensor.Settings.Inputs, and LabTopics for
	// each of its Analytes. An empty topic means none.
	Sources   []Source
	LabTopics []string
	// DataClock tells that time follows the readings, so that news of a source
	// must not be stamped with its arrival.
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
	// Good lists the qualities that pass: a text in any letter case, a beginning
	// such as Good*, or a range such as 192..255.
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
func (s Source) ByException() bool { return s.Format == Sparkplug || s.Format == Kepware }

// Clashes reports whether the source's messages would be read as labs on that
// topic, or the labs as its readings. Tags and paths keep the labs out.
func (s Source) Clashes(labTopic string) bool {
	return s.Topic != "" && covers(labTopic, s.Topic) || covers(s.Topic, labTopic) && s.Tag == "" && s.ValuePath == "" && s.Where == nil
}

// Arrival is the TimeFormat that ignores the gateway's clock.
const Arrival = "arrival"

// Validate checks the source. An error begins with the config key at fault and a colon.
func (s Source) Validate() error {
	if s.Topic == "" {
		return nil
	}
	if err := CheckFilter(s.Topic); err != nil {
		return sensor.BadSetting("topic", "%w", err)
	}
	if s.TimeFormat != Arrival {
		if err := (timestamp.Parser{Format: s.TimeFormat}).Validate(); err != nil {
			return sensor.BadSetting("time_format", "%w", err)
		}
	}
	format := s.format()
	switch {
	case !slices.Contains(Formats, format):
		return sensor.BadSetting("format", "%q is not known: use one of %v", format, Formats)
	case s.Scale != nil && *s.Scale == 0:
		return sensor.BadSetting("scale", "0 would give every reading the same value: remove it, or give the true factor")
	case format == JSON && strings.HasPrefix(s.Topic, sparkplug.Prefix):
		return sensor.BadSetting("topic", "this is a Sparkplug B topic: add format: sparkplug, and the metric's name as tag")
	case format == JSON && s.Tag != "":
		return sensor.BadSetting("tag", "it needs a gateway's format: add format, or choose the number with value_path and where")
	case format != JSON && s.Tag == "":
		return sensor.BadSetting("format", "%s messages hold many values: name this input's with tag", format)
	case (format == JSON || format == Neuron) && s.QualityPath == "" && len(s.Good) > 0:
		return sensor.BadSetting("good", "there is no quality to compare it with: add quality_path")
	case format != Sparkplug && s.Rebirth:
		return sensor.BadSetting("rebirth", "only Sparkplug has births: remove it, or add format: sparkplug")
	case format == Sparkplug:
		return s.validateSparkplug()
	case format == Siemens && SiemensMetadataTopic(s.Topic) == "":
		return sensor.BadSetting("topic", "this is no Industrial Edge data topic: write it like ie/d/j/simatic/v1/s7c1/dp/r/plc1/default")
	}
	return s.validatePaths()
}

func (s Source) format() Format { return cmp.Or(s.Format, JSON) }

// paths lists the keys that hold a path, each with its path.
func (s Source) paths() [][2]string {
	paths := [][2]string{{"samples_path", s.SamplesPath}, {"value_path", s.ValuePath}, {"time_path", s.TimePath}, {"quality_path", s.QualityPath}}
	for _, path := range slices.Sorted(maps.Keys(s.Where)) {
		paths = append(paths, [2]string{"where", path})
	}
	return slices.DeleteFunc(paths, func(p [2]string) bool { return p[1] == "" })
}

func (s Source) validatePaths() error {
	for _, p := range s.paths() {
		if strings.HasPrefix(p[1], "$.") || strings.Contains(strings.ReplaceAll(p[1], `\[`, ""), "[") {
			return sensor.BadSetting(p[0], "%q looks like JSONPath: write keys and positions with dots alone, as in data.0.flow", p[1])
		}
	}
	return nil
}

func (s Source) validateSparkplug() error {
	if paths := s.paths(); len(paths) > 0 {
		return sensor.BadSetting(paths[0][0], "Sparkplug messages are not JSON: remove it, as tag names the metric")
	}
	if topic, ok := sparkplug.ParseTopic(s.Topic); !ok || strings.ContainsAny(topic.Kind, "#") || strings.ContainsAny(topic.Node+topic.Device, "+#") {
		return sensor.BadSetting("topic", "Sparkplug needs one node or device: write spBv1.0/group/NDATA/node or spBv1.0/group/DDATA/node/device")
	}
	return nil
}
