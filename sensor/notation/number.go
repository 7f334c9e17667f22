// Package notation reads and writes numbers, durations and units as people write them.
package notation

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"softsensor/sensor"
)

// Number is a written number under each decimal mark, the other mark grouping
// thousands. A reading that the spelling rules out is NaN.
type Number struct {
	Point, Comma float64
}

// FitsPoint reports whether the number can have a decimal point.
func (n Number) FitsPoint() bool { return !math.IsNaN(n.Point) }

// FitsComma reports whether the number can have a decimal comma.
func (n Number) FitsComma() bool { return !math.IsNaN(n.Comma) }

// Ambiguous reports whether the marks give different numbers, as for 1,234.
func (n Number) Ambiguous() bool { return n.FitsPoint() && n.FitsComma() && n.Point != n.Comma }

// plainRune turns full-width digits, typographic minus signs and every mark of
// thousands but the point and the comma into ASCII.
func plainRune(r rune) rune {
	switch {
	case r == '\'' || r == '’' || unicode.IsSpace(r):
		return ' '
	case r == '−' || r == '–':
		return '-'
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	return r
}

// ParseNumber reads a number as people and spreadsheets write it: 1234.5,
// 1.234,5, 1 234,5, 1.2E3, (5) or 5-. Its size is below MaxValue.
func ParseNumber(text string) (n Number, ok bool) {
	text = strings.TrimSpace(strings.Map(plainRune, text))
	sign := 1.0
	switch last := len(text) - 1; {
	case last < 1:
	case text[0] == '(' && text[last] == ')':
		sign, text = -1, text[1:last]
	case text[0] == '-':
		sign, text = -1, text[1:]
	case text[0] == '+':
		text = text[1:]
	case text[last] == '-':
		sign, text = -1, text[:last]
	}
	if text == "" || text[0] > '9' || text[0] == '-' || text[0] == '+' {
		return n, false
	}
	n = Number{sign * unsigned(text, ".", ","), sign * unsigned(text, ",", ".")}
	return n, n.FitsPoint() || n.FitsComma()
}

// unsigned reads text with the given decimal and thousands marks, or returns NaN.
func unsigned(text, decimal, thousands string) float64 {
	end := strings.IndexAny(text, decimal+"eE")
	if end < 0 {
		end = len(text)
	}
	whole, rest := text[:end], text[end:]
	if strings.Contains(rest, thousands) || strings.ContainsAny(text, "xX_") {
		return math.NaN()
	}
	if !strings.Contains(whole, thousands) {
		thousands = " "
	}
	if strings.Contains(whole, thousands) {
		groups := strings.Split(whole, thousands)
		if !grouped(groups) || (rest != "" && rest[:1] != decimal) {
			return math.NaN()
		}
		whole = strings.Join(groups, "")
	}
	value, err := strconv.ParseFloat(whole+strings.Replace(rest, ",", ".", 1), 64)
	if err != nil || value >= sensor.MaxValue {
		return math.NaN()
	}
	return value
}

// grouped reports whether digits are split into thousands, or lakhs as in 1,23,456.
func grouped(groups []string) bool {
	last := len(groups) - 1
	for _, group := range groups[1:last] {
		if len(group) != 2 && len(group) != 3 {
			return false
		}
	}
	return len(groups[0]) >= 1 && len(groups[0]) <= 3 && groups[0][0] != '0' && len(groups[last]) == 3
}
