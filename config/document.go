package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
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
	problems []problem
	sections []*section
}

type problem struct {
	line int
	text string
}

// parse returns the file's top level, or false if it is not one YAML document of sane size.
func (d *document) parse(data []byte) (field, bool) {
	d.lines = strings.Split(string(data), "\n")
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	var first, next yaml.Node
	err := decoder.Decode(&first)
	for err == nil {
		if err = decoder.Decode(&next); err == nil && !isNull(next.Content[0]) {
			d.report(next.Line, "a second document begins here and would be ignored; remove the --- line")
			return field{}, false
		}
	}
	budget := maxValues
	switch {
	case !errors.Is(err, io.EOF):
		d.reportSyntax(err)
	case len(first.Content) == 0 || isNull(first.Content[0]):
		d.report(1, "the config is empty; it needs step, inputs and targets")
	case !fits(first.Content[0], &budget):
		d.report(1, fmt.Sprintf("the config has more than %d values once its aliases (*name) are expanded; use fewer", maxValues))
	default:
		return field{doc: d, node: first.Content[0], line: first.Content[0].Line}, true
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

var syntaxError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

// reportSyntax adds to the parser's words the mend for the usual causes.
func (d *document) reportSyntax(err error) {
	parts := syntaxError.FindStringSubmatch(err.Error())
	cause := parts[2]
	if strings.Contains(cause, "UTF-8") {
		line := slices.IndexFunc(d.lines, func(text string) bool { return !utf8.ValidString(text) })
		d.report(max(line+1, 1), "this is not UTF-8 text; save the file with the encoding UTF-8")
		return
	}
	line, _ := strconv.Atoi(parts[1])
	line = max(line, 1)
	for i := line - 1; i < min(line+1, len(d.lines)); i++ {
		if strings.HasPrefix(strings.TrimLeft(d.lines[i], " "), "\t") {
			d.report(i+1, "this line is indented with a tab; use spaces")
			return
		}
	}
	d.report(line, "this is not valid YAML ("+cause+"); check the indentation from here on, and put quotes around text that contains : # @ % or *")
}

func (d *document) report(line int, text string) {
	d.problems = append(d.problems, problem{line, text})
}

// err lists every problem in the order of the file, or is nil.
func (d *document) err() error {
	slices.SortStableFunc(d.problems, func(a, b problem) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	seen := map[problem]bool{} // an alias repeats the mistakes of its anchor
	for _, p := range d.problems {
		if !seen[p] {
			seen[p] = true
			lines = append(lines, fmt.Sprintf("%s:%d: %s", d.file, p.line, p.text))
		}
	}
	switch count := len(lines); {
	case count == 0:
		return nil
	case count == 1:
		return errors.New(lines[0])
	case count > maxProblems:
		return fmt.Errorf("the config has %d problems, of which the first are:\n%s", count, strings.Join(lines[:maxProblems], "\n"))
	default:
		return fmt.Errorf("the config has %d problems:\n%s", count, strings.Join(lines, "\n"))
	}
}
