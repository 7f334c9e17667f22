package config

import (
	"fmt"
	"iter"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	"gopkg.in/yaml.v3"
)

// field is a value at a place in the file. Its readers return a fallback when it
// is absent, and also when it is wrong, after reporting that.
type field struct {
	doc  *document
	path string     // such as mqtt.broker
	node *yaml.Node // nil if absent
	line int        // if absent, that of the section around it
}

func (f field) given() bool { return f.node != nil }

// fail reports a cause and, after a semicolon, its mend.
func (f field) fail(format string, args ...any) {
	f.doc.problems = append(f.doc.problems, Problem{f.line, f.path, fmt.Sprintf(format, args...)})
}

// check reports another package's verdict on the value, and returns whether it passed.
func (f field) check(err error) bool {
	if err != nil {
		f.fail("%v", err)
	}
	return err == nil
}

// quote shows a user's text within a message.
func quote(text string) string { return fmt.Sprintf("%.80q", text) }

// scalar returns a single value as it was typed.
func (f field) scalar() (string, bool) {
	switch {
	case !f.given():
	case f.node.Kind != yaml.ScalarNode:
		f.fail("expected a single value; put quotes around text that begins with [ or {")
	case isNull(f.node) || strings.TrimSpace(f.node.Value) == "":
		f.fail("there is no value; give one, in quotes if it begins with #, or remove it")
	case len(f.node.Value) > maxTextLength:
		f.fail("the value is longer than %d bytes; shorten it", maxTextLength)
	case strings.ContainsFunc(f.node.Value, unicode.IsControl):
		f.fail("%s contains a line break or another control character; remove it", quote(f.node.Value))
	case f.node.Style != 0:
		return f.node.Value, true
	case strings.IndexAny(f.node.Value, "“„‘") == 0:
		f.fail("%s has a word processor's curly quotes; type plain ones", f.node.Value)
	default:
		return strings.TrimSpace(f.node.Value), true // YAML leaves no-break spaces on
	}
	return "", false
}

// text reads free text, in which a # may have been meant as part of the value: Pump #2.
func (f field) text(fallback string) string {
	text, ok := f.scalar()
	if !ok {
		return fallback
	}
	comment := f.node.LineComment
	if whole := text + " " + comment; f.node.Style == 0 && comment != "" && !strings.HasPrefix(comment, "# ") &&
		f.node.Line <= len(f.doc.lines) && strings.Contains(f.doc.lines[f.node.Line-1], whole) {
		f.fail("YAML reads %s as a comment; write %s in quotes, or put a space after the # if it is one", quote(comment), quote(whole))
	}
	return text
}

// list returns the items of a list of at most limit.
func (f field) list(limit int) []field {
	switch {
	case !f.given() || isNull(f.node):
		return nil
	case f.node.Kind != yaml.SequenceNode:
		f.fail("expected a list; begin each item with a dash and a space")
		return nil
	case len(f.node.Content) > limit:
		f.fail("there are %d items; keep at most %d", len(f.node.Content), limit)
		return nil
	}
	items := make([]field, len(f.node.Content))
	for i, node := range f.node.Content {
		items[i] = field{doc: f.doc, path: f.path, node: resolve(node), line: node.Line}
	}
	return items
}

// values reads a list of plain values, of which a single one needs no brackets.
func (f field) values() []field {
	if f.given() && f.node.Kind == yaml.ScalarNode {
		return []field{f}
	}
	return f.list(maxListLength)
}

func (f field) texts() []string {
	var texts []string
	for _, item := range f.values() {
		texts = append(texts, item.text(""))
	}
	return texts
}

// pairs reads a set whose keys are the user's own.
func (f field) pairs() map[string]string {
	s := f.section()
	s.open = true
	if len(s.entries) == 0 {
		return nil
	}
	pairs := map[string]string{}
	for _, e := range s.entries {
		pairs[e.key.Value] = field{doc: f.doc, path: f.path, node: e.value, line: e.key.Line}.text("")
	}
	return pairs
}

// sections reads a list whose items are sets of keys.
func (f field) sections(limit int) iter.Seq[*section] {
	return func(yield func(*section) bool) {
		for _, item := range f.list(limit) {
			if isNull(item.node) {
				item.fail("this item is empty; fill it in or remove its dash")
			} else if s := item.section(); s.given() && !yield(s) {
				return
			}
		}
	}
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// bounds reads two optional numbers, of which the first must be the smaller.
func (s *section) bounds(lowKey, highKey string) (low, high *float64) {
	low, high = s.key(lowKey).optionalNumber(), s.key(highKey).optionalNumber()
	if low != nil && high != nil && *low >= *high {
		s.key(highKey).fail("%v is not greater than %s, which is %v; correct one of them", *high, lowKey, *low)
	}
	return low, high
}

// optionalNumber reads a finite decimal number, or returns nil.
func (f field) optionalNumber() *float64 {
	text, ok := f.scalar()
	if !ok {
		return nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !decimal.MatchString(text) {
		f.fail("%s is not a number; write it like 1250.5, with a decimal point and no unit", quote(text))
		return nil
	}
	return &value
}

func (f field) number(fallback, least, most float64) float64 {
	switch value := f.optionalNumber(); {
	case value == nil:
	case *value < least || *value > most:
		f.fail("%s is out of range; use a number from %v to %v", f.node.Value, least, most)
	default:
		return *value
	}
	return fallback
}

// anyNumber reads a number of any size, or returns zero.
func (f field) anyNumber() float64 { return f.number(0, -math.MaxFloat64, math.MaxFloat64) }

func (f field) integer(fallback, least, most int) int {
	value := f.number(float64(fallback), float64(least), float64(most))
	if value != math.Trunc(value) {
		f.fail("%s has a fraction; use a whole number", f.node.Value)
		return fallback
	}
	return int(value)
}

func readSize(f field, fallback, least, most uint64) int64 {
	text, ok := f.scalar()
	switch bytes, err := humanize.ParseBytes(text); {
	case !ok:
	case err != nil || strings.Contains(text, ","): // the library would read 1,5GB as 15GB
		f.fail("%s is not a size; write it like 500MB or 1.5GiB", quote(text))
	case bytes < least || bytes > most:
		f.fail("%s is out of range; use %s to %s", text, humanize.IBytes(least), humanize.IBytes(most))
	default:
		return int64(bytes)
	}
	return int64(fallback)
}

func (f field) boolean(fallback bool) bool {
	text, ok := f.scalar()
	switch word := strings.ToLower(text); {
	case !ok:
	case slices.Contains([]string{"true", "yes", "on"}, word):
		return true
	case isOff(word):
		return false
	default:
		f.fail("%s is neither true nor false; use one of those", quote(text))
	}
	return fallback
}

func isOff(word string) bool {
	return slices.Contains([]string{"false", "no", "off"}, strings.ToLower(word))
}

// off reports whether a setting that otherwise takes a value is switched off.
func (f field) off() bool { return f.given() && isOff(f.node.Value) }

// choice reads one of options, in any letter case.
func choice[T ~string](f field, fallback T, options ...T) T {
	text, ok := f.scalar()
	if !ok {
		return fallback
	}
	words := make([]string, len(options))
	for i, option := range options {
		if words[i] = string(option); strings.EqualFold(text, words[i]) {
			return option
		}
	}
	if near, ok := nearest(text, words); ok {
		f.fail("%s is not known; did you mean %s?", quote(text), near)
	} else {
		f.fail("%s is not known; use %s", quote(text), strings.Join(words, " or "))
	}
	return fallback
}
