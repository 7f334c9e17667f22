package payload

import (
	"slices"
	"strings"
)

// group holds the rules that share an array of samples.
type group struct {
	samples string
	// whole keeps a message that is an array in one piece, for paths that index it.
	whole bool
	paths pathSet
	// A rule that needs a certain text at a path is indexed by both; the others see every sample.
	indexes []*index
	rules   []*rule
	marks   []*pathNode
}

// place is a path that starts at the sample or, failing that, at the message.
type place struct{ inSample, inMessage *pathNode }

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
	value, time, quality, fault []*pathNode
	// ownQuality tells that the quality is this input's alone, so that a bad one counts without a value.
	ownQuality bool
}

func (r *documentReader) add(in *input) {
	r.inputs = append(r.inputs, in)
	if r.headerTimes == nil {
		r.headerTimes = map[*input][]*pathNode{}
	}
	r.headerTimes[in] = r.header.addAll(shape{time: messageTime}.with(in.Source).time)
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

func (g *group) add(header *pathSet, in *input, s shape, ownQuality bool) {
	p := &g.paths
	r := &rule{
		input: in, shape: s, where: map[place]string{}, ownQuality: ownQuality,
		value: p.addAll(s.value), time: p.addAll(s.time), quality: p.addAll(s.quality), fault: p.addAll(s.fault),
	}
	if s.mark != "" && !slices.Contains(g.marks, p.add(s.mark)) {
		g.marks = append(g.marks, p.add(s.mark))
	}
	key, want := s.id, in.Tag
	for path, text := range in.Where {
		r.where[place{p.add(path), header.add(path)}] = text
		if s.id == "" && path > key {
			key, want = path, text
		}
	}
	if key == "" {
		g.rules = append(g.rules, r)
		return
	}
	node, numbered := place{inSample: p.add(key)}, in.Format == Siemens
	if s.id == "" {
		node.inMessage = header.add(key)
	}
	at := slices.IndexFunc(g.indexes, func(i *index) bool { return i.at == node && i.numbered == numbered })
	if at < 0 {
		at, g.indexes = len(g.indexes), append(g.indexes, &index{at: node, numbered: numbered, rules: map[string][]*rule{}})
	}
	g.indexes[at].rules[want] = append(g.indexes[at].rules[want], r)
}
