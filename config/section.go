package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"softsensor/sensor"
)

// section is a set of keys. The keys that the code asks for are the known ones.
type section struct {
	field
	entries  []entry
	known    []string
	required []requirement
	open     bool // any key is known
	// problemsBefore counts the document's problems when the section was begun.
	problemsBefore int
}

type entry struct{ key, value *yaml.Node }

type requirement struct{ key, example string }

// mainKeys names the key that a lone value in a section's place was meant for.
var mainKeys = map[string]string{"inputs": "name", "targets": "name", "model": "method", "http": "listen", "mqtt": "broker", "influxdb": "url"}

// section reads f as keys and values. An absent or empty one has no entries.
func (f field) section() *section {
	s := &section{field: f, problemsBefore: len(f.doc.problems)}
	f.doc.sections = append(f.doc.sections, s)
	switch {
	case !f.given() || isNull(f.node):
		s.node = nil
	case f.node.Kind != yaml.MappingNode:
		if key := mainKeys[f.path]; key != "" && f.node.Kind == yaml.ScalarNode && !strings.HasPrefix(f.node.Value, key+":") {
			f.fail("expected keys with values; write it as {%s: %s}", key, quote(f.node.Value))
		} else {
			f.fail("expected keys with values; write each as key: value, with a space after the colon")
		}
		s.node = nil
	default:
		s.collect(f.node, map[string]bool{})
	}
	return s
}

// collect gathers a mapping's entries, then those it merges (<<) and does not override.
func (s *section) collect(mapping *yaml.Node, taken map[string]bool) {
	var merged []*yaml.Node
	lineOf := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := resolve(pair[0]), resolve(pair[1])
		if first, repeated := lineOf[key.Value]; repeated {
			s.doc.report(key.Line, fmt.Sprintf("%s is already set on line %d; keep one, or begin a new list item with a dash", quote(key.Value), first))
			continue
		}
		lineOf[key.Value] = key.Line
		switch {
		case key.Value == "<<" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.Value == "<<":
			merged = []*yaml.Node{value}
		case !taken[key.Value]:
			taken[key.Value] = true
			s.entries = append(s.entries, entry{key, value})
		}
	}
	for _, other := range merged {
		if other = resolve(other); other.Kind == yaml.MappingNode {
			s.collect(other, taken)
		} else {
			s.doc.report(lineOf["<<"], "<< takes an alias of a set of keys, as in <<: *gateway")
		}
	}
}

// key returns the value of an optional key.
func (s *section) key(name string) field {
	if !slices.Contains(s.known, name) {
		s.known = append(s.known, name)
	}
	f := field{doc: s.doc, path: s.pathOf(name), line: s.line}
	if i := slices.IndexFunc(s.entries, func(e entry) bool { return e.key.Value == name }); i >= 0 {
		f.node, f.line = s.entries[i].value, s.entries[i].key.Line
	}
	return f
}

// need returns the value of a key that must be there if the section is.
func (s *section) need(name, example string) field {
	f := s.key(name)
	if s.given() && !f.given() {
		s.required = append(s.required, requirement{name, example})
	}
	return f
}

// validate reports another package's verdict on the section, at the line of
// the key at fault. It holds back after a mistake of which that may be an echo.
func (s *section) validate(err error) {
	if err == nil || !s.given() || len(s.required) > 0 || len(s.doc.problems) > s.problemsBefore {
		return
	}
	if bad, ok := errors.AsType[*sensor.SettingError](err); ok && slices.Contains(s.known, bad.Key) {
		s.key(bad.Key).check(bad.Cause)
	} else {
		s.check(err)
	}
}

func (s *section) pathOf(key string) string {
	return strings.TrimPrefix(s.path+"."+key, ".")
}

// finish reports unknown and missing keys. A misspelt key counts as one mistake, not both.
func (s *section) finish(homes map[string]string) {
	meant := map[string]bool{}
	for _, e := range s.entries {
		name := e.key.Value
		if s.open || slices.Contains(s.known, name) {
			continue
		}
		mend := "the keys here are " + strings.Join(s.known, ", ")
		near, isNear := nearest(name, s.known)
		home, hasHome := homes[name]
		switch {
		case slices.Contains(s.known, name+"_file"):
			mend = "keep the secret in a file of its own, and name that with " + name + "_file"
		case strings.Contains(name, noBreakSpace):
			mend = "the line " + noBreakMend
		case strings.Contains(name, ":"):
			// What follows the colon may be a secret, so it is not repeated.
			name, _, _ = strings.Cut(name, ":")
			mend = "put a space after the colon"
		case name != "" && strings.Trim(name, "0123456789") == "":
			mend = "if these are decimals, write a point and not a comma"
		case slices.Contains(s.known, "lab_"+name):
			mend = "did you mean lab_" + name + "?"
		case hasHome:
			mend = "it belongs " + home + "; check its indentation"
		case isNear:
			mend, meant[near] = "did you mean "+near+"?", true
		}
		field{doc: s.doc, path: s.path, line: e.key.Line}.fail("unknown key %s; %s", quote(name), mend)
	}
	for _, r := range s.required {
		if !meant[r.key] {
			s.fail("%s is missing; add it, as in %s: %s", r.key, r.key, r.example)
		}
	}
}

// finish reports the unknown and missing keys of every section that was read.
func (d *document) finish() {
	homes := map[string]string{}
	for _, s := range slices.Backward(d.sections) {
		home := "under " + s.path
		if s.path == "" {
			home = "at the top level"
		}
		for _, key := range s.known {
			homes[key] = home
		}
	}
	for _, s := range d.sections {
		s.finish(homes)
	}
}

// nearest returns the candidate that word is most likely a slip for.
func nearest(word string, candidates []string) (string, bool) {
	if len(word) > 2*maxNameLength {
		return "", false
	}
	word = strings.ToLower(word)
	best, least := "", 2+utf8.RuneCountInString(word)/4
	for _, candidate := range candidates {
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate)); distance < least {
			best, least = candidate, distance
		}
	}
	return best, best != ""
}
