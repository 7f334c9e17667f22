package table

import (
	"cmp"
	"slices"
	"strings"

	"softsensor/sensor/notation"
)

// qualifier follows a column that says something of the values beside it, and numbers its different cells.
type qualifier struct {
	*column
	// cells starts with the empty one. now is the position of the present row's, whose text is last.
	cells []cellUse
	index map[string]int32
	now   int32
	last  string
	// maybeSeries is set if it has no number in the head of a wide table. Such a column, or a doubted one, isSeries once it shows a measurement.
	maybeSeries, isSeries bool
}

// cellUse is one of the texts in a qualifier's column.
type cellUse struct {
	example
	meaning meaning
	valueCounts
}

// valueCounts tells how many numbers came with a cell, how many of them were 0, and how many others repeated the one before.
type valueCounts struct{ numbers, zeros, held int }

// maxQualifierCells bounds a qualifier's memory. Any further text counts as the last.
const maxQualifierCells = 10_000

func newQualifier(c *column, long bool) *qualifier {
	return &qualifier{column: c, cells: []cellUse{{}}, index: map[string]int32{"": 0}, maybeSeries: !long && c.numbers == 0 && c.role == unexplained}
}

// step moves to a row, and reports whether its cell differs from the last row's.
func (q *qualifier) step(r *row) bool {
	text := r.cell(q.at)
	if text == q.last || q.isSeries {
		return false
	}
	at, known := q.index[text]
	switch {
	case q.doubted && !known && !isFlag(text) && !isNumber(text), q.doubted && text == "" && !q.sparse:
		at = q.now // a gap in a sensor's record
	case known:
	case isNumber(text) && (q.maybeSeries && (q.filled == 0 || !isCode(text)) || q.doubted && (len(q.cells) > maxCodes || !isCode(text))):
		q.isSeries, q.role = true, RoleValue
	case len(q.cells) > maxQualifierCells:
		at = maxQualifierCells
	default:
		at, text = int32(len(q.cells)), strings.Clone(text)
		q.cells, q.index[text] = append(q.cells, cellUse{example: example{text, r.line}}), at
	}
	q.now, q.last = at, text
	return true
}

// settle gives each cell its meaning, now that all are known.
func (q *qualifier) settle(long, labs bool) {
	var codes notation.QualityCodes
	for _, cell := range q.cells {
		codes.Judge(cell.text) // what shows the kind of code may come last
	}
	usual := slices.MaxFunc(q.cells, func(a, b cellUse) int { return a.numbers - b.numbers })
	q.isSeries = q.isSeries || q.maybeSwitch && q.isSwitch(usual.valueCounts)
	role := q.role
	for i := range q.cells {
		cell := &q.cells[i]
		switch {
		case i == maxQualifierCells:
		case cell.text == "" || q.isSeries || role == RoleUnit || q.maybeSeries && q.filled == 0 && standsForValue(cell.text) && !isFault(cell.text):
			cell.meaning = sound
		case role == RolePlace || role == unexplained || q.doubted:
		case isFlag(cell.text) && q.flagMeaning(cell.text) != unknown:
			cell.meaning = q.flagMeaning(cell.text)
		case isFlag(cell.text) && strings.Contains(q.slug, "flag"): // true may mean that it is raised
		case !labs && isInitial(cell.text) && meaningOf(cell.text) == sound: // a laboratory's estimate is a historian's error
		case role == RoleKind && meaningOf(cell.text) == unknown && controlCodes.MatchString(cell.text):
			cell.meaning = control
		case labs && cell.text == "R" && strings.Contains(q.slug, "qualifier"):
			cell.meaning = faulty
		case role == RoleQuality || role == RoleStatus:
			judged := map[notation.Quality]meaning{notation.GoodQuality: sound, notation.BadQuality: faulty}[codes.Judge(cell.text)]
			cell.meaning = cmp.Or(meaningOf(cell.text), judged)
		default:
			cell.meaning = meaningOf(cell.text)
		}
		// In a wide table such a column may be a pump's, and a lab writes 0 for what it did not find.
		if cell.meaning == unknown && cell.marksZeros(usual.valueCounts) && (role == RoleQuality || role == RoleStatus || role == unexplained && long && !labs) {
			cell.meaning, q.role = faulty, cmp.Or(role, RoleQuality)
		}
		// What a setting keeps belongs together, although a bad quality stays bad.
		if q.keep != nil && (cell.meaning == unknown || cell.meaning == control) {
			cell.meaning = sound
		}
	}
}

// isSwitch reports whether its cells are states, under each of which the readings go on as usual.
func (q *qualifier) isSwitch(usual valueCounts) bool {
	return (q.index["0"] > 0 || !slices.ContainsFunc(q.cells[1:], func(c cellUse) bool { return !isFlag(c.text) })) &&
		!slices.ContainsFunc(q.cells, func(c cellUse) bool {
			return c.marksZeros(usual) || c.held > 0 && 5*c.held >= 4*c.numbers && 3*usual.held < usual.numbers
		})
}

// marksZeros recognises, in any language, the code of a broken link: it is
// rarer than the usual one, and unlike that it only ever comes with a 0.
func (c valueCounts) marksZeros(usual valueCounts) bool {
	return c.zeros > 0 && c.zeros == c.numbers && c.numbers < usual.numbers && 10*usual.zeros < usual.numbers
}
