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
func ParseNumber(text string) (Number, bool) {
	if n, ok := plainNumber(text); ok || text == "" || text[0] >= 'A' && text[0] <= 'z' {
		return n, ok
	}
	return anyNumber(text)
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainNumber reads digits with at most one mark, which is
// nearly every cell of a large file, at a twentieth of the cost.
func plainNumber(text string) (n Number, ok bool) {
	digits, sign := text, 1.0
	if strings.HasPrefix(text, "-") {
		digits, sign = text[1:], -1
	}
	var whole int64
	mark := -1
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			whole = whole*10 + int64(digit)
		} else if mark < 0 && i > 0 && (digits[i] == '.' || digits[i] == ',') {
			mark = i
		} else {
			return n, false
		}
	}
	const exactDigits = 15 // a float64 holds them, so one division rounds correctly
	value, other := sign*float64(whole), math.NaN()
	switch decimals := len(digits) - mark - 1; {
	case mark < 0:
		return Number{Point: value, Comma: value}, len(digits) > 0 && len(digits) <= exactDigits
	case decimals == 0 || mark >= exactDigits:
		return n, false
	case len(digits)-1 > exactDigits:
		value, _ = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	case decimals == 3 && mark <= 3 && digits[0] != '0':
		value, other = value/1e3, value
	default:
		value /= powersOfTen[decimals]
	}
	if digits[mark] == ',' {
		return Number{Point: other, Comma: value}, true
	}
	return Number{Point: value, Comma: other}, true
}

func anyNumber(text string) (n Number, ok bool) {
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
