package table

import (
	"fmt"
	"slices"
	"strings"
)

// tally counts the cells or rows that were left out.
type tally []skip

// skip counts those of one reason. line is the first, or zero.
type skip struct {
	why string
	// isCell is set if the reason is the cell's own text.
	isCell      bool
	count, line int
}

func (t *tally) add(why string, line int) { t.count(skip{why: why, line: line}) }

func (t *tally) addCell(text string, line int) { t.count(skip{why: text, isCell: true, line: line}) }

func (t *tally) count(s skip) {
	const maxTexts = 6
	switch at := slices.IndexFunc(*t, func(other skip) bool { return other.why == s.why }); {
	case at >= 0:
		(*t)[at].count++
	case s.isCell && len(*t) >= maxTexts:
		t.add("with other text", s.line)
	default:
		*t = append(*t, skip{strings.Clone(s.why), s.isCell, 1, s.line})
	}
}

// describe lists the commonest first.
func (t tally) describe() (total int, text string) {
	var parts []string
	for _, s := range slices.SortedStableFunc(slices.Values(t), func(a, b skip) int { return b.count - a.count }) {
		if s.isCell {
			s.why = fmt.Sprintf("%.40q", s.why)
		}
		if s.count == 1 && s.line > 0 {
			s.why += fmt.Sprintf(" (line %d)", s.line)
		} else if s.line > 0 {
			s.why += fmt.Sprintf(" (from line %d)", s.line)
		}
		total, parts = total+s.count, append(parts, fmt.Sprintf("%d %s", s.count, s.why))
	}
	return total, strings.Join(parts, ", ")
}
