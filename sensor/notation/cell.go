package notation

import "strings"

// formulaStarts make a spreadsheet run a cell instead of showing it.
const formulaStarts = "=+-@\t\r"

func isFormula(text string) bool {
	text = strings.TrimLeft(text, "' ")
	return text != "" && strings.Contains(formulaStarts, text[:1])
}

// GuardCell puts an apostrophe before text that a spreadsheet would take for a formula.
func GuardCell(text string) string {
	if isFormula(text) {
		return "'" + text
	}
	return text
}

// UnguardCell undoes GuardCell.
func UnguardCell(text string) string {
	if isFormula(text) {
		return strings.TrimPrefix(text, "'")
	}
	return text
}
