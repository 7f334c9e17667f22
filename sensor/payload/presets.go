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
	id                         string
	value, time, unit, quality []string
	// passes judges the quality. Nil means the rule that files have too.
	passes func(quality string) bool
	// sharedQuality tells that the quality may be another tag's, so that it says nothing without a value.
	sharedQuality bool
	// status can disown a value whatever its quality.
	status []string
	// beside leads to the objects whose other keys can too, as columns do in a file.
	beside []string
	// fault is there only when the tag could not be read.
	fault []string
	// uaType is where OPC UA gives the value's data type.
	uaType []string
	// mark is in every sample of this layout, whichever tags it holds.
	mark string
}

// These keys are understood without any setting.
var (
	// MessageTime holds a time.
	MessageTime = []string{"sourceTimestamp", "SourceTimestamp", "time", "timestamp", "ts", "Time", "Timestamp"}
	// MessageQuality holds a quality.
	MessageQuality = slices.Concat([]string{"quality", "Quality", "QUALITY", "q", "qc", "qualityCode", "quality_code", "opcQuality", "metadata.statusCode.symbol"}, coded("statusCode"), coded("StatusCode"))
	// ValueKeys do not say what was measured, so a status or unit beside them is the value's own.
	ValueKeys = []string{"value", "val", "v", "data"}
	unitKeys  = []string{"unit", "Unit", "units", "uom", "engUnit"}
)

// coded lists the ways to write a status: as an object with a number or a name, or bare.
func coded(path string) []string {
	return append(under(path+".", []string{"Code", "code", "value", "Value", "Symbol", "symbol", "name"}), path)
}

func under(prefix string, keys []string) []string {
	paths := make([]string, len(keys))
	for i, key := range keys {
		paths[i] = prefix + key
	}
	return paths
}

func isValueKey(key string) bool { return slices.Contains(ValueKeys, strings.ToLower(key)) }

// shapes returns the layouts in which the source's format may send it.
func shapes(s Source) []shape {
	switch s.format() {
	case Kepware:
		return []shape{{samples: "values", id: "id", value: []string{"v"}, time: []string{"t"}, unit: unitKeys, quality: []string{"q"}, passes: qualities{"true"}.match}}
	case Neuron:
		return []shape{
			{mark: "values", value: []string{"values.{}"}, fault: []string{"errors.{}"}, sharedQuality: true},
			{samples: "tags", id: "name", value: []string{"value"}, fault: []string{"error"}},
		}
	case OPCUA:
		return []shape{opcUA("Payload.{}", "Payload", coded("Status")), opcUA("{}", "@this", nil)}
	case Telegraf, LineProtocol:
		telegraf := shape{
			samples: "metrics", mark: "fields", value: []string{"fields.{}"}, time: []string{"timestamp"},
			quality: []string{"fields.Quality", "tags.Quality", "fields.quality", "tags.quality"}, passes: telegrafGood, sharedQuality: true,
		}
		if isValueKey(s.Tag) {
			telegraf.unit = under("tags.", unitKeys)
		}
		return []shape{telegraf}
	case Siemens:
		return []shape{{samples: "vals", id: "id", value: []string{"val"}, time: []string{"ts"}, quality: []string{"qc"}, passes: qualities{"2", "3"}.match}}
	}
	return []shape{plainJSON(s.ValuePath)}
}

// plainJSON looks beside the value, and then at the top of the sample.
func plainJSON(valuePath string) shape {
	s := shape{value: []string{"value", "Value"}, time: MessageTime, quality: MessageQuality}
	last := strings.LastIndex(valuePath, ".") + 1
	if valuePath != "" && !isValueKey(valuePath[last:]) {
		return s
	}
	s.status, s.beside, s.unit = slices.Concat(coded("status"), coded("Status"), coded("status_code")), []string{"@this"}, unitKeys
	// The value may be wrapped in several objects, as in data.value.value. The nearest comes first.
	top, keys := s, strings.Split(valuePath, ".")
	for at := 1; at < len(keys); at++ {
		if parent := strings.Join(keys[:at], ".") + "."; isValueKey(keys[at]) {
			s.quality, s.status, s.unit = append(under(parent, top.quality), s.quality...), append(under(parent, top.status), s.status...), append(under(parent, top.unit), s.unit...)
			s.beside = append(s.beside, strings.TrimSuffix(parent, "."))
		}
	}
	return s
}

// opcUA describes a field that is sent bare, as a Variant or as a DataValue. In
// the first two, a status that is not good takes the value's place.
func opcUA(field, mark string, messageStatus []string) shape {
	in := func(paths ...string) []string { return under(field+".", paths) }
	return shape{
		samples: "Messages", mark: mark, value: append(in("Value", "Value.Body", "Body"), field), time: append(in("SourceTimestamp"), "Timestamp"),
		quality: in(slices.Concat(coded("Status"), coded("StatusCode"), []string{"Code", "Symbol", "Value.Code", "Value.Symbol", "Body.Code"})...),
		passes:  uaGood, status: messageStatus, uaType: in("UaType", "Type", "Value.Type"),
	}
}

// uaStatusType is the data type of a value that is itself a status.
const uaStatusType = 19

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
	s.quality, s.fault, s.uaType = choose(source.QualityPath, s.quality), choose("", s.fault), choose("", s.uaType)
	if source.SamplesPath != "" {
		s.samples = source.SamplesPath
	}
	if source.QualityPath != "" {
		s.status, s.beside = nil, nil
	}
	if len(source.Good) > 0 {
		s.passes = qualities(source.Good).match
	}
	return s
}
