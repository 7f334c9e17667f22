package payload

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// shape says where one layout of JSON keeps a sample's parts. Each list holds
// paths to try in turn, in which {} stands for the input's tag.
type shape struct {
	// samples leads to the array of samples; without it, the message is one or is the array.
	samples string
	// id is where a sample names its tag, if the paths do not.
	id                   string
	value, time, quality []string
	// fault is there only when the tag could not be read.
	fault []string
	// mark is in every sample of this layout, whichever tags it holds.
	mark string
	// A quality passes if it is good or, where only bad is given, not bad.
	good, bad qualities
}

// MessageTime lists the keys at which a time is found without any setting.
var MessageTime = []string{"time", "timestamp", "ts", "Time", "Timestamp"}

var telegraf = []shape{{
	samples: "metrics", mark: "fields", value: []string{"fields.{}"}, time: []string{"timestamp"},
	// As its OPC UA inputs word it, in older and newer releases.
	quality: []string{"fields.Quality", "tags.Quality"}, good: qualities{"OK*", "Good*", "StatusGood*", "The operation succeeded*", "0"},
}}

var presets = map[Format][]shape{
	JSON: {{
		value: []string{"value", "Value"}, time: MessageTime,
		// Numbers are left alone: 0 is good at one gateway and bad at the next.
		quality: []string{"quality", "Quality", "q", "metadata.statusCode.symbol"}, bad: qualities{"false", "bad*", "uncertain*"},
	}},
	Kepware: {{samples: "values", id: "id", value: []string{"v"}, time: []string{"t"}, quality: []string{"q"}, good: qualities{"true"}}},
	Neuron: {
		{mark: "values", value: []string{"values.{}"}, fault: []string{"errors.{}"}},
		{samples: "tags", id: "name", value: []string{"value"}, fault: []string{"error"}},
	},
	OPCUA:        slices.Concat(opcUA("Payload.{}", "Payload"), opcUA("{}", "@this")),
	Telegraf:     telegraf,
	LineProtocol: telegraf,
	Siemens:      {{samples: "vals", id: "id", value: []string{"val"}, time: []string{"ts"}, quality: []string{"qc"}, good: qualities{"2", "3"}}},
}

// opcUA describes a field sent with its own status and time, and one sent bare.
func opcUA(field, mark string) []shape {
	good := qualities{"0..1073741823", "Good*"} // the top two bits give the severity
	status := func(path string) []string { return []string{path + ".Code", path + ".Symbol", path} }
	return []shape{
		{
			samples: "Messages", mark: mark, value: []string{field + ".Value", field + ".Value.Body", field + ".Body"},
			time:    []string{field + ".SourceTimestamp", "Timestamp"},
			quality: slices.Concat(status(field+".Status"), status(field+".StatusCode")), good: good,
		},
		{samples: "Messages", mark: mark, value: []string{field}, time: []string{"Timestamp"}, quality: status("Status"), good: good},
	}
}

// with returns the shape with the source's own settings in place of the preset's.
func (s shape) with(source Source) shape {
	choose := func(own string, preset []string) []string {
		if own != "" {
			return []string{own}
		}
		paths := make([]string, len(preset))
		for i, path := range preset {
			paths[i] = strings.ReplaceAll(path, "{}", gjson.Escape(source.Tag))
		}
		return paths
	}
	s.value, s.time = choose(source.ValuePath, s.value), choose(source.TimePath, s.time)
	s.quality, s.fault = choose(source.QualityPath, s.quality), choose("", s.fault)
	if source.SamplesPath != "" {
		s.samples = source.SamplesPath
	}
	if len(source.Good) > 0 {
		s.good, s.bad = source.Good, nil
	}
	return s
}

func (s shape) passes(quality string) bool {
	return s.good.match(quality) || s.good == nil && !s.bad.match(quality)
}
