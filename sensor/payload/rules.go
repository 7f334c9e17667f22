package payload

import (
	"slices"
	"strings"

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
	shape                       shape
	where                       map[place]string
	value, time, quality, fault []*document.Path
	// ownQuality tells that the quality is this input's alone, so that a bad one counts without a value.
	ownQuality bool
}

func (r *documentReader) add(in *input) {
	r.inputs = append(r.inputs, in)
	if r.headerTimes == nil {
		r.headerTimes = map[*input][]*document.Path{}
	}
	r.headerTimes[in] = r.header.AddAll(shape{time: MessageTime}.with(in.Source).time)
	for _, preset := range presets[in.format()] {
		s := preset.with(in.Source)
		whole := s.samples == "" && strings.ContainsAny(s.value[0][:1], "#0123456789")
		at := slices.IndexFunc(r.groups, func(g *group) bool { return g.samples == s.samples && g.whole == whole })
		if at < 0 {
			at, r.groups = len(r.groups), append(r.groups, &group{samples: s.samples, whole: whole})
		}
		r.groups[at].add(&r.header, in, s, in.Tag == "" || s.id != "" || len(preset.quality) > 0 && strings.Contains(preset.quality[0], "{}"))
	}
}

func (g *group) add(header *document.Paths, in *input, s shape, ownQuality bool) {
	p := &g.paths
	r := &rule{
		input: in, shape: s, where: map[place]string{}, ownQuality: ownQuality,
		value: p.AddAll(s.value), time: p.AddAll(s.time), quality: p.AddAll(s.quality), fault: p.AddAll(s.fault),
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
