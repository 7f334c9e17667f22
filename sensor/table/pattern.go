package table

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// patterns tells how a column's cells go with the rest of their rows, which is evidence in any language.
type patterns struct {
	*table
	rows []row
}

// differsWithin counts the rows in which a column differs from the first row with the same key.
func (p patterns) differsWithin(c *column, keyOf func(*row) string) (n int) {
	firsts := map[string]string{}
	for i := range p.rows {
		key, text := keyOf(&p.rows[i]), c.in(&p.rows[i])
		if firsts[key] = cmp.Or(firsts[key], text); text != "" && text != firsts[key] {
			n++
		}
	}
	return n
}

// when is the same for the rows of one time, and instant for those of one name too.
func (p patterns) when(r *row) string {
	t := p.sampled
	return strings.Join([]string{t.year.in(r), t.month.in(r), t.date.in(r), t.clock.in(r), t.rest.in(r)}, "\n")
}

func (p patterns) instant(r *row) string { return p.name.in(r) + "\n" + p.when(r) }

// namesRows reports whether a column gives each time a number of its own, such as S-1041, so that it cannot split a series.
func (p patterns) namesRows(c *column) bool {
	const fewest = 3
	sampled := map[string]string{}
	for i := range p.rows {
		at, text := p.when(&p.rows[i]), c.in(&p.rows[i])
		if sampled[text] = cmp.Or(sampled[text], at); text != "" && sampled[text] != at {
			return false
		}
	}
	return len(c.texts) >= fewest && c.all(hasDigit) && !namesPlaces(c) && p.differsWithin(c, p.instant) <= c.filled/10
}

// fewCells is the most different cells of a column of places or states that only its pattern gives away.
const fewCells = 4

// labelsRows reports whether every row has one of a column's few cells, as with places and states.
func (p patterns) labelsRows(c *column, most int) bool {
	return !c.sparse && len(c.texts) <= most && 2*len(c.texts) <= c.filled+1
}

// isCoded reports whether a column labels its rows with whole numbers, or with yes and no. A no may be left empty.
func (p patterns) isCoded(c *column, most int) bool {
	return c.all(isCode) && p.labelsRows(c, most) || c.all(isFlag) && len(c.texts) < len(p.rows) && (!c.sparse || c.all(isYes))
}

// isState tells codes for a state, one of which is 0 or no, from those for places.
func isState(c *column) bool { return c.all(isFlag) || c.counts["0"] > 0 }

// followsEach reports whether every measurement is followed by a column headed like this one, as with pH, F1, Temp, F2.
func (p patterns) followsEach(c *column, values columns) bool {
	stem := func(c *column) string { return strings.TrimRight(c.slug, "_0123456789") }
	for i, other := range values {
		if (stem(other) == stem(c)) != (i%2 == 1) || i%2 == 0 && stem(other) != other.slug { // Flow1, P1 is a pump and its flow
			return false
		}
	}
	return len(values) >= 4 && len(values)%2 == 0
}

// repeatsTime reports whether a column has a part of each row's time, such as its year.
func (p patterns) repeatsTime(c *column) bool {
	return !isState(c) && !slices.ContainsFunc(p.rows, func(r row) bool {
		parts := strings.FieldsFunc(p.when(&r), func(r rune) bool { return !unicode.IsDigit(r) })
		return !slices.Contains(parts, c.in(&r)) && !slices.Contains(parts, "0"+c.in(&r))
	})
}

// band is the range of the numbers that come with one cell.
type band struct{ low, high float64 }

func (p patterns) bands(c, value *column) []band {
	byText := map[string]band{}
	for i := range p.rows {
		if x, text := numberIn(value.in(&p.rows[i])), c.in(&p.rows[i]); !math.IsNaN(x) {
			b, seen := byText[text]
			if !seen {
				b = band{x, x}
			}
			byText[text] = band{min(b.low, x), max(b.high, x)}
		}
	}
	return slices.SortedFunc(maps.Values(byText), func(a, b band) int { return cmp.Compare(a.low, b.low) })
}

// separates reports whether a column's cells sort the numbers of a wanted column into bands that lie well apart.
// For a state, one of them must be a single number, such as the 0 of a broken link.
func (p patterns) separates(c *column) bool {
	return p.columns.first(func(value *column) bool {
		if !value.wanted || len(value.texts) <= len(c.texts) || c.names(value) { // a setpoint does that too
			return false
		}
		bands, widest := p.bands(c, value), 0.0
		for _, b := range bands {
			widest = max(widest, b.high-b.low)
		}
		for i := 1; i < len(bands); i++ {
			lower, upper := bands[i-1], bands[i]
			apart := upper.low-lower.high > 2*widest || upper.low > 2*max(lower.high, 0)
			if apart && (!isState(c) || lower.low == lower.high || upper.low == upper.high) {
				return true
			}
			bands[i].high = max(upper.high, lower.high)
		}
		return false
	}) != nil
}

// numberIn reads a cell with whichever decimal mark fits, or gives NaN.
func numberIn(text string) float64 {
	switch n, ok := numberOf(text); {
	case !ok:
		return math.NaN()
	case n.FitsPoint():
		return n.Point
	default:
		return n.Comma
	}
}

// countsUp reports whether a column's numbers rise in near equal steps, as row numbers and times do.
func countsUp(c *column) bool {
	const fewest = 3
	if len(c.texts) < fewest {
		return false
	}
	step := numberIn(c.texts[1]) - numberIn(c.texts[0])
	for i, text := range c.texts[1:] {
		if rise := numberIn(text) - numberIn(c.texts[i]); !(step >= 1 && rise > 0.99*step && rise < 1.01*step) {
			return false
		}
	}
	return true
}
