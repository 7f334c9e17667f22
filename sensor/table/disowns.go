package table

import (
	"strings"

	"softsensor/sensor/notation"
)

// Disowns reports whether a cell under a header marks the value beside it as faulty.
// It lets a message's keys mean what a file's columns do.
func Disowns(header, cell string) bool {
	bad := new(notation.QualityCodes).Judge(cell) == notation.BadQuality
	if !bad && !isFlag(cell) {
		return false
	}
	c := column{slug: Slug(header)}
	switch {
	case machineHints.within(c.slug):
		return false
	case isFlag(cell) && c.flagMeaning(cell) != unknown:
		return c.flagMeaning(cell) == faulty
	case qualityHints.within(c.slug):
		return bad
	}
	// One cell cannot show what a state's numbers or its false mean, as a whole column does.
	return !isFlag(cell) && isFault(cell) && (statusHeaders.has(c.slug) || strings.Contains(c.slug, "status") || strings.HasSuffix(c.slug, "state"))
}
