package table

import (
	"fmt"
	"slices"
)

// datesAcross returns the first row with several dates if those head columns of numbers, or else absent.
func datesAcross(first []row, isTime func(string) bool) int {
	isDate := func(text string) bool { return isTime(text) && !isNumber(text) }
	at := slices.IndexFunc(first, func(r row) bool {
		one := slices.IndexFunc(r.cells, isDate)
		return one >= 0 && slices.ContainsFunc(r.cells[one+1:], isDate)
	})
	if at < 0 {
		return absent
	}
	numbers, dates := 0, 0
	headed := make([]bool, len(widest(first).cells))
	for column, text := range first[at].cells {
		headed[column] = isDate(text)
	}
	for _, r := range first[at+1:] {
		for column, text := range r.cells {
			switch {
			case !headed[column] && isDate(text):
				return absent
			case headed[column] && isNumber(text):
				numbers++
			case headed[column] && isDate(text):
				dates++
			}
		}
	}
	if numbers == 0 || numbers < dates || headed[0] && dates > 0 {
		return absent
	}
	return at
}

// turn reads the rest of a table whose dates run across one of its rows, and makes rows of its columns.
func turn(first []row, dates int, next rows) ([]row, error) {
	const maxCells = 1 << 21
	rest, err := readRows(next, MaxColumns, maxCells)
	if err != nil {
		return nil, err
	}
	// Above the dates, a row with a cell or two is a title.
	all := slices.Concat(slices.DeleteFunc(slices.Clone(first[:dates]), func(r row) bool {
		return len(slices.DeleteFunc(slices.Clone(r.cells), func(text string) bool { return text == "" })) <= 2
	}), first[dates:], rest)
	width := len(widest(all).cells)
	if len(rest) == MaxColumns || width*len(all) >= maxCells {
		return nil, fmt.Errorf("its dates run across the header, and then the limit is %d cells: put the dates down a column", maxCells)
	}
	turned := make([]row, width)
	for at := range turned {
		turned[at].line = at + 1
		for _, r := range all {
			turned[at].cells, turned[at].stored = append(turned[at].cells, r.cell(at)), append(turned[at].stored, r.isStored(at))
		}
	}
	return slices.DeleteFunc(turned, func(r row) bool { return r.empty() }), nil
}
