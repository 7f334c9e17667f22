package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"softsensor/sensor/notation"
)

// wanted is an input or a target to look for.
type wanted struct {
	name string
	// column is its configured header or tag, if it has one.
	column string
	unit   string
	// optional is set for an input that has other sources than a column: a formula, or the lab.
	optional bool
}

func (w wanted) label() string { return cmp.Or(w.column, w.name) }

func (w wanted) String() string {
	if w.column == "" || w.column == w.name {
		return w.name
	}
	return fmt.Sprintf("%s (column %q)", w.name, w.column)
}

// fold drops differences of letter case and spacing.
func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(norm.NFKC.String(text)), " "))
}

// Slug drops differences of letter case, spacing and punctuation: "Flow In" is flow_in.
func Slug(text string) string {
	return strings.Join(strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_")
}

// words is Slug, except that % is a unit and no punctuation.
func words(text string) string { return Slug(strings.ReplaceAll(text, "%", " percent ")) }

// closeness says how well a text names something; the closest column is taken.
type closeness int

const (
	unrelated closeness = iota
	ownName             // its own name although it has a column, as in the files that export writes
	butForUnit
	butForPunctuation
	butForCase
	identical
)

// directory finds what a header or tag names.
type directory struct {
	wanted []wanted
	// byKey holds positions in wanted, for each closeness.
	byKey [identical + 1]map[string][]int
}

func newDirectory(all []wanted) *directory {
	d := &directory{}
	for i := range d.byKey {
		d.byKey[i] = map[string][]int{}
	}
	for _, w := range all {
		d.add(w)
	}
	return d
}

func (d *directory) add(w wanted) int {
	label := w.label()
	for level, key := range [...]string{ownName: w.name, butForUnit: words(label), butForPunctuation: words(label), butForCase: fold(label), identical: label} {
		if key != "" {
			d.byKey[level][key] = append(d.byKey[level][key], len(d.wanted))
		}
	}
	d.wanted = append(d.wanted, w)
	return len(d.wanted) - 1
}

// find returns everything that text names most closely. Two inputs may share a column.
func (d *directory) find(text string) ([]int, closeness) {
	if text == "" || len(text) > 1000 {
		return nil, unrelated
	}
	bare, unit := notation.CutUnit(text)
	keys := [...]string{ownName: text, butForUnit: words(bare), butForPunctuation: words(text), butForCase: fold(text), identical: text}
	for level := identical; level > unrelated; level-- {
		if found := d.byKey[level][keys[level]]; found != nil {
			return found, level
		}
	}
	if name, found := strings.CutSuffix(bare, " in"); found && text == bare+" "+unit { // Temperatur in °C
		return d.find(name + " (" + unit + ")")
	}
	return nil, unrelated
}

func (d *directory) knows(text string) bool {
	_, how := d.find(strings.TrimSpace(text))
	return how != unrelated
}

// endsWith reports whether a wanted name may be this one after a place, as "Effluent COD" is COD.
func (d *directory) endsWith(name string) bool {
	end := "_" + plainHeader(name)
	return slices.ContainsFunc(d.wanted, func(w wanted) bool { return strings.HasSuffix(plainHeader(w.label()), end) })
}

// quoteList spells out the first of many texts for a message.
func quoteList(texts []string) string {
	const shown = 12
	var quoted []string
	for _, text := range texts[:min(shown, len(texts))] {
		quoted = append(quoted, fmt.Sprintf("%.60q", text))
	}
	if len(texts) > shown {
		quoted[shown-1] += fmt.Sprintf(" and %d more", len(texts)-shown)
	}
	return strings.Join(quoted, ", ")
}
