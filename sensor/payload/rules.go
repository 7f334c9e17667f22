package payload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/notation"
	"softsensor/sensor/payload/document"
)

// group holds the rules that share an array of samples.
type group struct {
	samples string
	// whole keeps a message that is an array in one piece, for paths that index it.
	whole bool
	paths document.Paths
	// A rule that needs a certain text at a path is indexed by both; the others see every sample.
	indexes []*index
	rules   []*rule
	marks   []*document.Path
}

// place is a path that starts at the sample or, failing that, at the message.
type place struct{ inSample, inMessage *document.Path }

type index struct {
	at place
	// numbered tells that the text is a Siemens id, and rules are listed by name.
	numbered bool
	rules    map[string][]*rule
}

// rule is one shape, compiled for one input.
type rule struct {
	*input
	shape                          shape
	where                          map[place]string
	value, time, unit, beside      []*document.Path
	quality, status, fault, uaType []*document.Path
}

// read returns the input's value in the sample, if there is one, and whether the sample disowns it.
func (r *rule) read(d *decoding, sample *document.Paths) (value *gjson.Result, faulty bool) {
	value = sample.First(r.value)
	if whole := sample.Whole(); value == nil && r.Tag == "" && r.ValuePath == "" && !whole.IsObject() {
		value = whole
	}
	if sample.First(r.fault) != nil {
		return value, true
	}
	if value == nil && r.shape.sharedQuality {
		return nil, false
	}
	if quality := sample.First(r.quality); quality != nil && !r.passes(d, quality.String()) {
		return value, true
	} else if quality == nil && value != nil && r.QualityPath != "" {
		d.note(r.name + " has no quality at " + r.QualityPath + ", so it passes")
	}
	disowned := func(key string, value gjson.Result) bool { return disowns(key, value, r.name) }
	if value != nil && slices.ContainsFunc(r.beside, func(object *document.Path) bool { return sample.Has(object) && object.AnyOther(disowned) }) {
		return value, true
	}
	status, uaType := sample.First(r.status), sample.First(r.uaType)
	return value, value != nil && status != nil && judgeAlone(status.String()) == notation.BadQuality || uaType != nil && uaType.Int() == uaStatusType
}

func (r *rule) passes(d *decoding, quality string) bool {
	if r.shape.passes != nil {
		return r.shape.passes(quality)
	}
	verdict := d.judge(r.qualityKey, quality)
	if verdict == notation.UnknownQuality && r.QualityPath != "" {
		d.failInput(r.input, fmt.Errorf("gateways differ on whether the quality %.40q is good: list those that pass, as in good: [192]", quality))
		return false
	}
	return verdict != notation.BadQuality
}

// number returns a value with the unit that it or its sample states.
func (r *rule) number(value *gjson.Result, sample *document.Paths) (sent float64, unit string, err error) {
	// A unit that is a number is a Modbus address.
	if stated := sample.First(r.unit); stated != nil && strings.Trim(stated.Str, "0123456789") != "" {
		unit = document.Clip(stated.Str)
	}
	if sent, err = document.Number(value); err != nil {
		if text, own := notation.CutValueUnit(document.Clip(value.Str)); own != "" {
			sent, err = document.ParseNumber(text)
			unit = own
		}
	}
	return sent, unit, err
}

func (r *documentReader) add(in *input) {
	r.inputs, r.records = append(r.inputs, in), r.records || in.Format == Siemens
	if r.headerTimes == nil {
		r.headerTimes = map[*input][]*document.Path{}
	}
	r.headerTimes[in] = r.header.AddAll(shape{time: MessageTime}.with(in.Source).time)
	for _, preset := range shapes(in.Source) {
		s := preset.with(in.Source)
		whole := s.samples == "" && strings.ContainsAny(s.value[0][:1], "#0123456789")
		at := slices.IndexFunc(r.groups, func(g *group) bool { return g.samples == s.samples && g.whole == whole })
		if at < 0 {
			at, r.groups = len(r.groups), append(r.groups, &group{samples: s.samples, whole: whole})
		}
		r.groups[at].add(&r.header, in, s)
	}
}

func (g *group) add(header *document.Paths, in *input, s shape) {
	p := &g.paths
	r := &rule{
		input: in, shape: s, where: map[place]string{},
		value: p.AddAll(s.value), time: p.AddAll(s.time), unit: p.AddAll(s.unit), beside: p.AddAll(s.beside),
		quality: p.AddAll(s.quality), status: p.AddAll(s.status), fault: p.AddAll(s.fault), uaType: p.AddAll(s.uaType),
	}
	if s.mark != "" && !slices.Contains(g.marks, p.Add(s.mark)) {
		g.marks = append(g.marks, p.Add(s.mark))
	}
	key, want := s.id, in.Tag
	for path, text := range in.Where {
		r.where[place{p.Add(path), header.Add(path)}] = text
		if s.id == "" && path > key {
			key, want = path, text
		}
	}
	if key == "" {
		g.rules = append(g.rules, r)
		return
	}
	node, numbered := place{inSample: p.Add(key)}, in.Format == Siemens
	if s.id == "" {
		node.inMessage = header.Add(key)
	}
	at := slices.IndexFunc(g.indexes, func(i *index) bool { return i.at == node && i.numbered == numbered })
	if at < 0 {
		at, g.indexes = len(g.indexes), append(g.indexes, &index{at: node, numbered: numbered, rules: map[string][]*rule{}})
	}
	g.indexes[at].rules[want] = append(g.indexes[at].rules[want], r)
}
