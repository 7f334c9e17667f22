package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// wanted is an input or a target to look for.
type wanted struct {
	name string
	// column is its configured header or tag, if it has one.
	column string
	unit   string
}

func (w wanted) label() string {
	if w.column == "" {
		return w.name
	}
	return w.column
}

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
	bare, _ := cutUnit(text)
	keys := [...]string{ownName: text, butForUnit: words(bare), butForPunctuation: words(text), butForCase: fold(text), identical: text}
	for level := identical; level > unrelated; level-- {
		if found := d.byKey[level][keys[level]]; found != nil {
			return found, level
		}
	}
	return nil, unrelated
}

// role lists, best first, the headers that a column with a given job goes by.
type role []string

var (
	tagRole = role(strings.Fields(`target input tag tagname tag_name tag_path tagpath parameter param analyte determinand analysis
		test variable field signal sensor metric point_name pointname item varname name point tag_id tagid parámetro paramètre`))
	valueRole   = role(strings.Fields(`value result reading val varvalue result_value measurement wert messwert valor valeur valore waarde`))
	statusRole  = role(strings.Fields(`status quality opcquality qualitydetail state flag`))
	qualityRole = role(strings.Fields(`quality opcquality quality_code statuscode status_code status good isgood qualitydetail state flag`))
	unitRole    = role(strings.Fields(`unit units uom result_unit result_units engunits eng_units einheit unidad unidades unité eenheid`))
	extremeRole = role(strings.Fields(`min minimum max maximum`))
	meanRole    = role(strings.Fields(`avg average mean mittel mittelwert media moyenne`))
	idRole      = role(strings.Fields(`id sample_id sampleid lab_id sample_no sample_number`))
	boundRole   = role(strings.Fields(`qualifier operator sign`))
	reviewRole  = role{"review"}
	placeRole   = role(strings.Fields(`sample_point sampling_point sample_location location site station`))
	minuteRole  = role{"minute", "minuto"}
	clockRole   = role(strings.Fields(`time hour hora uhrzeit zeit heure ora tijd sample_time time_of_day`))
	instantRole = append(role(strings.Fields(`sampled_at timestamp time_stamp datetime date_time date fecha datum data day`)), clockRole...)
)

// rank returns the header's position in the role, or -1.
func (r role) rank(header string) int {
	name, _ := cutUnit(header)
	return slices.Index(r, Slug(name))
}

func mentions(header string, words ...string) bool {
	header = Slug(header)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(header, word) })
}

// quoteList spells out the first of many texts for a message.
func quoteList(texts []string) string {
	const shown = 12
	var quoted []string
	for _, text := range texts[:min(shown, len(texts))] {
		quoted = append(quoted, fmt.Sprintf("%.60q", text))
	}
	if len(texts) > shown {
		return strings.Join(quoted, ", ") + " and " + strconv.Itoa(len(texts)-shown) + " more"
	}
	return strings.Join(quoted, ", ")
}
