package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// document is a YAML file being read. It is read node by node, not decoded into
// structs: that gives every mistake its line, finds all of them in one pass, and
// keeps YAML's own guesses (010 is 8, 1.9 is 1, nulls vanish) out of the settings.
type document struct {
	file     string
	folder   string // the file's, as an absolute path
	lines    []string
	problems []Problem
	sections []*section
	secrets  []Secret
}

// parse returns the file's top level, or false if it is not one YAML document of sane size.
func (d *document) parse(data []byte) (field, bool) {
	d.lines = strings.SplitAfter(string(data), "\n")
	documents, err := decode(string(data))
	budget := maxValues
	switch {
	case err != nil:
		d.reportSyntax(err)
	case len(documents) == 0:
		d.report(1, "the config is empty; it needs step, inputs and targets")
	case len(documents) > 1:
		d.report(documents[1].Line, "a second document begins here and would be ignored; remove the --- line")
	case !fits(documents[0], &budget):
		d.report(1, fmt.Sprintf("the config has more than %d values once its aliases (*name) are expanded; use fewer", maxValues))
	default:
		top := documents[0].Content[0]
		return field{doc: d, node: top, line: top.Line}, true
	}
	return field{}, false
}

// fits spends one unit of budget per node, following aliases, so it also ends on a cycle.
func fits(n *yaml.Node, budget *int) bool {
	if *budget--; *budget < 0 {
		return false
	}
	return !slices.ContainsFunc(resolve(n).Content, func(child *yaml.Node) bool { return !fits(child, budget) })
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// decode returns a file's documents.
func decode(text string) ([]*yaml.Node, error) {
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		if !isNull(document.Content[0]) {
			documents = append(documents, document)
		}
	}
}

const (
	noBreakSpace = "\u00a0"
	noBreakMend  = "holds a no-break space, as text pasted from a page may; type its spaces anew"
)

var parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)

// reportSyntax adds the line and the mend to the parser's words. The parser itself
// names the start of the list or section, so the line is found by bisection.
func (d *document) reportSyntax(err error) {
	i := sort.Search(len(d.lines)-1, func(i int) bool {
		_, sooner := decode(strings.Join(d.lines[:i+1], ""))
		return sooner != nil && sooner.Error() == err.Error()
	})
	text := d.lines[i]
	switch indent := text[:len(text)-len(strings.TrimLeft(text, " \t"))]; {
	case !utf8.ValidString(text):
		d.report(i+1, "this is not UTF-8 text; save the file with the encoding UTF-8")
	case strings.Contains(d.lines[max(i-1, 0)]+text, noBreakSpace):
		d.report(i+1, "this line or the one before "+noBreakMend)
	case strings.Contains(indent, "\t"):
		d.report(i+1, "this line is indented with a tab; use spaces")
	default:
		d.report(i+1, "this is not valid YAML ("+parserPrefix.ReplaceAllString(err.Error(), "")+
			"); check the indentation, and put quotes around text that contains : # @ % or *")
	}
}

func (d *document) report(line int, text string) {
	d.problems = append(d.problems, Problem{Line: line, Text: text})
}

// err returns an *Error with every problem, or nil.
func (d *document) err() error {
	if len(d.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(d.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	seen := map[Problem]bool{} // an alias repeats the mistakes of its anchor
	return &Error{d.file, slices.DeleteFunc(d.problems, func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})}
}
