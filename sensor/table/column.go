package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// column is what the head shows of one column.
type column struct {
	at int
	// header is as written, and slug its plainHeader.
	header, slug string
	// wanted is set if one of its titles names an input or target.
	wanted bool
	// texts holds its different cells in order, and counts how often each is there. Empty ones are left out.
	texts           []string
	counts          map[string]int
	filled, numbers int
	// sparse is set if some row has no cell in it.
	sparse bool

	role Role
	// doubted is set for a column of values that may be one of places or flags instead.
	// If it may also be a plant's switch, only what its values do can keep up the doubt.
	doubted, maybeSwitch bool
	// subject is the one column of values that it qualifies, or nil if it speaks of its whole row.
	subject *column
	// keep, if set, holds the folded values whose rows are read.
	keep []string
}

func newColumn(h *head, at int, names *directory) *column {
	c := &column{at: at, header: h.header.cell(at), counts: map[string]int{}}
	c.slug = plainHeader(c.header)
	c.wanted = slices.ContainsFunc(h.titles(at), names.knows)
	for i := range h.data {
		if text := h.data[i].cell(at); text != "" {
			if c.counts[text]++; c.counts[text] == 1 {
				c.texts = append(c.texts, text)
			}
			c.filled++
		}
	}
	c.numbers, c.sparse = c.count(isNumber), c.filled < len(h.data)
	return c
}

// count returns how many of its cells pass a test.
func (c *column) count(test func(string) bool) (n int) {
	for _, text := range c.texts {
		if test(text) {
			n += c.counts[text]
		}
	}
	return n
}

func (c *column) some(test func(string) bool) bool { return slices.ContainsFunc(c.texts, test) }

func (c *column) most(test func(string) bool) bool { return 2*c.count(test) > c.filled }

// all reports whether it has cells, and all of them pass a test.
func (c *column) all(test func(string) bool) bool {
	return c.filled > 0 && !c.some(func(text string) bool { return !test(text) })
}

// flagMeaning reads a yes or no by the question in the header.
func (c *column) flagMeaning(text string) meaning {
	yes, no := unknown, unknown
	switch {
	case faultHints.within(c.slug) || faultHeaders.has(c.slug):
		yes, no = faulty, sound
	case soundHints.within(c.slug):
		yes, no = sound, faulty
	case undetectedHints.within(c.slug) || strings.HasPrefix(c.header, "<"):
		yes, no = below, sound
	case strings.Contains(c.slug, "detect"):
		yes, no = sound, below
	}
	if isYes(text) {
		return yes
	}
	return no
}

// asksIfSound reports whether a yes or a no under its header marks a fault.
func (c *column) asksIfSound() bool {
	return c.flagMeaning("1") == faulty || c.flagMeaning("0") == faulty
}

func (c *column) isSpacer() bool { return c.header == "" && c.filled == 0 }

// key names it as a setting would.
func (c *column) key() string { return cmp.Or(c.header, strconv.Itoa(c.at+1)) }

func (c *column) String() string {
	if c.header == "" {
		return fmt.Sprintf("column %d", c.at+1)
	}
	return fmt.Sprintf("%.60q", c.header)
}

// in returns its cell in a row. A column that the table lacks is nil, and always empty.
func (c *column) in(r *row) string {
	if c == nil {
		return ""
	}
	return r.cell(c.at)
}

// columns is some of a file's columns, in order.
type columns []*column

// first returns nil if none passes the test.
func (cs columns) first(test func(*column) bool) *column {
	if at := slices.IndexFunc(cs, test); at >= 0 {
		return cs[at]
	}
	return nil
}

func (cs columns) where(test func(*column) bool) columns {
	return slices.DeleteFunc(slices.Clone(cs), func(c *column) bool { return !test(c) })
}

func (cs columns) at(position int) *column {
	if i, found := slices.BinarySearchFunc(cs, position, func(c *column, at int) int { return c.at - at }); found {
		return cs[i]
	}
	return nil
}

func (cs columns) with(role Role) columns {
	return cs.where(func(c *column) bool { return c.role == role })
}

// the returns the first column with a role, or nil.
func (cs columns) the(role Role) *column {
	return cs.first(func(c *column) bool { return c.role == role })
}

// next returns the first column with a role after another, or else the first at all.
func (cs columns) next(role Role, after *column) *column {
	return cmp.Or(cs.first(func(c *column) bool { return c.role == role && c.at > after.at }), cs.the(role))
}

func (cs columns) give(role Role) {
	for _, c := range cs {
		c.role = role
	}
}

// headed returns the column without a role whose header comes first in a list, or nil.
func (cs columns) headed(headers wordList) *column {
	for _, header := range headers {
		if c := cs.first(func(c *column) bool { return c.slug == header && c.role == unexplained && !c.wanted }); c != nil {
			return c
		}
	}
	return nil
}
