package payload

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// candidates guesses the sources in a message, or says why there are none. The
// name of each is only a hint, and is empty where the topic says it all.
func candidates(m Message, decoder *Decoder) (found []Proposal, isLab bool, cause error) {
	if len(m.Payload) > MaxSize {
		return nil, false, errTooLarge
	}
	if topic, ok := parseSparkplugTopic(m.Topic); ok {
		found, cause = sparkplugCandidates(topic, m.Payload)
		return found, false, cause
	}
	document, err := parseJSON(text(m.Payload))
	if err != nil || document.Raw == "" {
		return nil, false, err
	}
	g := &guess{topic: m.Topic}
	switch {
	case looksLikeLab(m.Topic, document):
		g.add("", Source{})
		return g.found, true, nil
	case document.Type != gjson.JSON:
		if isNumber(document) {
			g.add("", Source{})
		} else if lines, _ := linesAsJSON(m.Payload); lines.Exists() {
			g.telegraf(LineProtocol, lines)
		} else {
			cause = fmt.Errorf("%.40q is not a number, JSON, line protocol or Sparkplug B", document.Raw)
		}
	case decoder != nil && decoder.names.Points[m.Topic] != nil: // proposed with the metadata
	case siemensMetadataTopic(m.Topic) != "" && document.Get("vals").IsArray():
		cause = errors.New("its data points have only numbers, which can change: listen to " + siemensMetadataTopic(m.Topic) + " too, for their names")
	case !g.preset(document):
		g.samples(document, "")
	}
	return g.found, false, cause
}

func looksLikeLab(topic string, document gjson.Result) bool {
	if document.Type == gjson.JSON {
		if document.Get("sampled_at").Exists() || document.Get("0.sampled_at").Exists() {
			return true
		}
		document = document.Get("value")
	}
	_, bound, err := notation.ParseLabValue(document.String())
	return err == nil && (bound != sensor.Exact || slices.Contains(strings.Split(strings.ToLower(topic), "/"), "lab"))
}

func isNumber(value gjson.Result) bool {
	x, err := numberIn(&value)
	return err == nil && !math.IsNaN(x)
}

func sparkplugCandidates(topic sparkplugTopic, payload []byte) ([]Proposal, error) {
	if !strings.HasSuffix(topic.kind, "BIRTH") && !strings.HasSuffix(topic.kind, "DATA") {
		return nil, nil
	}
	var p sparkplugPayload
	if err := p.parse(payload); err != nil {
		return nil, err
	}
	topic.kind = topic.kind[:1] + "DATA"
	g := &guess{topic: topic.String()}
	names := p.names(nil)
	for i, name := range names {
		m := p.metrics[i]
		control := name == "bdSeq" || strings.HasPrefix(name, "Node Control/") || strings.HasPrefix(name, "Device Control/")
		if _, err := m.number(m.datatype); err == nil && name != "" && !control && m.datatype <= typeBoolean {
			g.add(name, Source{Format: Sparkplug, Tag: name})
		}
	}
	if slices.Contains(names, "") {
		return g.found, errors.New("its metrics have only numbers until " + strings.TrimSuffix(topic.node+"/"+topic.device, "/") + " is born again: restart its Sparkplug connection while listening")
	}
	return g.found, nil
}

// guess collects one message's candidates.
type guess struct {
	topic string
	found []Proposal
}

func (g *guess) add(name string, s Source) {
	if s.Topic == "" {
		s.Topic = g.topic
	}
	if len(g.found) < MaxProposals {
		g.found = append(g.found, Proposal{Name: name, Source: s})
	}
}

// preset proposes the tags of a known gateway's message, and reports whether it is one.
func (g *guess) preset(document gjson.Result) bool {
	has := func(paths ...string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return !document.Get(path).Exists() })
	}
	switch {
	case has("values.0.id", "values.0.v"):
		g.tags(Kepware, document, nil, "values.#.id")
	case has("node", "group") && (has("values") || has("tags")):
		g.tags(Neuron, document, []string{"node", "group"}, "values.@keys", "errors.@keys", "tags.#.name")
	case has("Messages.0.Payload"):
		for dataSet := range document.Get("Messages").Values() {
			g.tags(OPCUA, dataSet, []string{"DataSetWriterId"}, "Payload.@keys")
		}
	case has("Payload") && document.Get("Payload").IsObject():
		g.tags(OPCUA, document, []string{"DataSetWriterId"}, "Payload.@keys")
	case has("metrics.0.fields"):
		g.telegraf(Telegraf, document.Get("metrics"))
	case has("name", "fields"):
		g.telegraf(Telegraf, document)
	case has("connections.0.dataPoints"):
		points := siemensPoints(document)
		for _, topic := range slices.Sorted(maps.Keys(points)) {
			for _, name := range slices.Sorted(maps.Values(points[topic])) {
				g.add(name, Source{Topic: topic, Format: Siemens, Tag: name})
			}
		}
	default:
		return false
	}
	return true
}

// tags proposes the tags at some paths. The device's keys tell it from others that share the topic and a tag.
func (g *guess) tags(format Format, document gjson.Result, deviceKeys []string, paths ...string) {
	var where map[string]string
	for _, key := range deviceKeys {
		if value := document.Get(key).String(); value != "" {
			if where == nil {
				where = map[string]string{}
			}
			where[key] = clip(value)
		}
	}
	for _, path := range paths {
		for _, tag := range document.Get(path).Array() {
			g.add(tag.String(), Source{Format: format, Tag: tag.String(), Where: where})
		}
	}
}

// telegraf proposes each field of each series, so that no two are mixed.
func (g *guess) telegraf(format Format, metrics gjson.Result) {
	for _, metric := range metrics.Array() {
		if len(metric.Get("tags").Raw) > 8*maxText {
			continue
		}
		where := map[string]string{"name": clip(metric.Get("name").String())}
		for key, value := range metric.Get("tags").Map() {
			if key != "Quality" {
				where["tags."+gjson.Escape(key)] = value.String()
			}
		}
		for key, value := range metric.Get("fields").All() {
			if name := key.Str; name != "Quality" && isNumber(value) {
				if among(valueKeys, name) {
					name = where["name"]
				}
				g.add(name, Source{Format: format, Tag: key.Str, Where: where})
			}
		}
	}
}

// Keys by which home-made and unlisted formats commonly name a sample's parts.
var (
	idKeys    = []string{"id", "name", "tag", "tagName", "full_addr", "key"}
	timeKeys  = []string{"time", "timestamp", "ts", "t", "received_at", "datetime", "date"}
	valueKeys = []string{"value", "val", "v", "data"}
	// otherKeys hold numbers that are no measurement.
	otherKeys = []string{"seq", "q", "qc", "quality", "status", "metadata", "rxInfo", "txInfo", "rx_metadata", "deviceInfo", "ApiVersion", "CollectionId", "fPort", "f_port", "fCnt", "f_cnt"}
)

func among(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool { return strings.EqualFold(k, key) })
}

// samples proposes the numbers in an object, or in each object of an array, at a path.
func (g *guess) samples(samples gjson.Result, path string) {
	for _, sample := range samples.Array() {
		if !sample.IsObject() {
			continue
		}
		base, id := Source{SamplesPath: path}, ""
		for key, value := range sample.All() {
			switch {
			case among(timeKeys, key.Str) && base.TimePath == "" && !slices.Contains(messageTime, key.Str):
				base.TimePath = gjson.Escape(key.Str)
			case among(idKeys, key.Str) && id == "" && value.Type != gjson.JSON && (value.Type == gjson.String || samples.IsArray()):
				id = clip(value.String())
				base.Where = map[string]string{gjson.Escape(key.Str): id}
			}
		}
		g.members(sample, "", base, id)
	}
}

func (g *guess) members(object gjson.Result, prefix string, base Source, id string) {
	for key, value := range object.All() {
		path := prefix + gjson.Escape(key.Str)
		switch {
		case key.Str == "" || len(path) >= maxText || among(timeKeys, key.Str) || among(idKeys, key.Str) || among(otherKeys, key.Str):
		case value.IsObject():
			g.members(value, path+".", base, id)
		case value.IsArray() && value.Get("0").IsObject():
			if base.SamplesPath == "" {
				g.samples(value, path)
			}
		case isNumber(value):
			source, name := base, id
			if path != "value" {
				source.ValuePath = path
			}
			if !among(valueKeys, path) {
				name += "_" + key.Str
			}
			g.add(name, source)
		}
	}
}
