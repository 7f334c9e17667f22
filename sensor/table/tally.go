package table

import (
	"fmt"
	"slices"
	"strings"
)

// tally counts what was skipped, by reason or by the cell's own text.
type tally struct {
	skips []Skip
	// texts holds, for each of skips, the cell's text or nothing.
	texts []string
}

func (t *tally) add(why string, line int) {
	at := slices.IndexFunc(t.skips, func(s Skip) bool { return s.Why == why })
	if at < 0 {
		at, t.skips, t.texts = len(t.skips), append(t.skips, Skip{Why: why, Line: line}), append(t.texts, "")
	}
	t.skips[at].Count++
}

func (t *tally) addCell(text string, line int) {
	const maxTexts = 6
	switch at := slices.Index(t.texts, text); {
	case at >= 0:
		t.skips[at].Count++
	case len(t.skips) >= maxTexts:
		t.add("with other text", line)
	default:
		t.skips, t.texts = append(t.skips, Skip{fmt.Sprintf("%.40q", text), 1, line}), append(t.texts, strings.Clone(text))
	}
}

func (t *tally) list() []Skip {
	return slices.SortedStableFunc(slices.Values(t.skips), func(a, b Skip) int { return b.Count - a.Count })
}

func describeSkips(skips []Skip) (total int, text string) {
	var parts []string
	for _, s := range skips {
		part := fmt.Sprintf("%d %s", s.Count, s.Why)
		if s.Count == 1 && s.Line > 0 {
			part += fmt.Sprintf(" (line %d)", s.Line)
		} else if s.Line > 0 {
			part += fmt.Sprintf(" (from line %d)", s.Line)
		}
		total, parts = total+s.Count, append(parts, part)
	}
	return total, strings.Join(parts, ", ")
}
