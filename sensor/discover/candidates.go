package discover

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
	"softsensor/sensor/payload"
	"softsensor/sensor/payload/document"
	"softsensor/sensor/payload/sparkplug"
)

// candidates guesses the sources in a message, or says why there are none. The
// name of each is only a hint, and is empty where the topic says it all.
func candidates(m payload.Message) (found []Proposal, isLab bool, cause error) {
	if len(m.Payload) > payload.MaxSize {
		return nil, false, payload.ErrTooLarge
	}
	if topic, ok := sparkplug.ParseTopic(m.Topic); ok {
		found, cause = sparkplugCandidates(topic, m.Payload)
		return found, false, cause
	}
	body, err := document.ParseJSON(m.Payload)
	if err != nil || body.Raw == "" {
		return nil, false, err
	}
	g := &guess{topic: m.Topic}
	switch {
	case looksLikeLab(m.Topic, body):
		g.add("", payload.Source{})
		return g.found, true, nil
	case body.Type != gjson.JSON:
		if isNumber(body) {
			g.add("", payload.Source{})
		} else if lines, _ := document.ParseLines(m.Payload); lines.Exists() {
			g.telegraf(payload.LineProtocol, lines)
		} else {
			cause = fmt.Errorf("%.40q is not a number, JSON, line protocol or Sparkplug B", body.Raw)
		}
	case payload.SiemensMetadataTopic(m.Topic) != "" && (body.Get("vals").IsArray() || body.Get("records").IsArray()):
		cause = errors.New("its data points have only numbers, which can change: listen to " + payload.SiemensMetadataTopic(m.Topic) + " too, for their names")
	case !g.preset(body):
		g.samples(body, "")
	}
	return g.found, false, cause
}

func looksLikeLab(topic string, body gjson.Result) bool {
	if body.Type == gjson.JSON {
		if body.Get("sampled_at").Exists() || body.Get("0.sampled_at").Exists() {
			return true
		}
		body = body.Get("value")
	}
	_, bound, err := notation.ParseLabValue(body.String())
	return err == nil && (bound != sensor.Exact || slices.Contains(strings.Split(strings.ToLower(topic), "/"), "lab"))
}

func isNumber(value gjson.Result) bool {
	x, err := document.Number(&value)
	return err == nil && !math.IsNaN(x)
}

func sparkplugCandidates(topic sparkplug.Topic, message []byte) ([]Proposal, error) {
	if topic.Event() != sparkplug.Born && topic.Event() != sparkplug.Data {
		return nil, nil
	}
	p, err := sparkplug.Parse(message)
	if err != nil {
		return nil, err
	}
	topic.Kind = topic.Kind[:1] + string(sparkplug.Data)
	g := &guess{topic: topic.String()}
	for _, m := range p.Metrics {
		control := m.Name == "bdSeq" || strings.HasPrefix(m.Name, "Node Control/") || strings.HasPrefix(m.Name, "Device Control/")
		if m.Name != "" && !control && m.IsNumber() {
			g.add(m.Name, payload.Source{Format: payload.Sparkplug, Tag: m.Name})
		}
	}
	if p.Unnamed() {
		return g.found, errors.New("its metrics have only numbers until " + topic.Sender() + " is born again: restart its Sparkplug connection while listening")
	}
	return g.found, nil
}

// guess collects one message's candidates.
type guess struct {
	topic string
	found []Proposal
}

func (g *guess) add(name string, s payload.Source) {
	if s.Topic == "" {
		s.Topic = g.topic
	}
	if len(g.found) < MaxProposals {
		g.found = append(g.found, Proposal{Name: name, Source: s})
	}
}

// preset proposes the tags of a known gateway's message, and reports whether it is one.
func (g *guess) preset(body gjson.Result) bool {
	has := func(paths ...string) bool {
		return !slices.ContainsFunc(paths, func(path string) bool { return !body.Get(path).Exists() })
	}
	switch {
	case has("values.0.id", "values.0.v"):
		g.tags(payload.Kepware, body, nil, "values.#.id")
	case has("node", "group") && (has("values") || has("tags")):
		g.tags(payload.Neuron, body, []string{"node", "group"}, "values.@keys", "errors.@keys", "tags.#.name")
	case has("Messages.0.Payload"):
		for dataSet := range body.Get("Messages").Values() {
			g.tags(payload.OPCUA, dataSet, []string{"DataSetWriterId"}, "Payload.@keys")
		}
	case has("Payload") && body.Get("Payload").IsObject():
		g.tags(payload.OPCUA, body, []string{"DataSetWriterId"}, "Payload.@keys")
	case has("metrics.0.fields"):
		g.telegraf(payload.Telegraf, body.Get("metrics"))
	case has("name", "fields"):
		g.telegraf(payload.Telegraf, body)
	case has("connections.0.dataPoints"):
		points := payload.SiemensPoints(body)
		for _, topic := range slices.Sorted(maps.Keys(points)) {
			for _, name := range slices.Sorted(maps.Values(points[topic])) {
				g.add(name, payload.Source{Topic: topic, Format: payload.Siemens, Tag: name})
			}
		}
	default:
		return false
	}
	return true
}

// tags proposes the tags at some paths. The device's keys tell it from others that share the topic and a tag.
func (g *guess) tags(format payload.Format, body gjson.Result, deviceKeys []string, paths ...string) {
	var where map[string]string
	for _, key := range deviceKeys {
		if value := body.Get(key).String(); value != "" {
			if where == nil {
				where = map[string]string{}
			}
			where[key] = document.Clip(value)
		}
	}
	for _, path := range paths {
		for _, tag := range body.Get(path).Array() {
			g.add(tag.String(), payload.Source{Format: format, Tag: tag.String(), Where: where})
		}
	}
}

// telegraf proposes each field of each series, so that no two are mixed.
func (g *guess) telegraf(format payload.Format, metrics gjson.Result) {
	for _, metric := range metrics.Array() {
		if len(metric.Get("tags").Raw) > 8*document.MaxText {
			continue
		}
		where := map[string]string{"name": document.Clip(metric.Get("name").String())}
		for key, value := range metric.Get("tags").Map() {
			if !strings.EqualFold(key, "quality") {
				where["tags."+gjson.Escape(key)] = value.String()
			}
		}
		for key, value := range metric.Get("fields").All() {
			if name := key.Str; !strings.EqualFold(name, "quality") && isNumber(value) {
				if among(payload.ValueKeys, name) {
					name = where["name"]
				}
				g.add(name, payload.Source{Format: format, Tag: key.Str, Where: where})
			}
		}
	}
}
