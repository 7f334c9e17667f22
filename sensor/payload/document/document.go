// Package document reads the text of a message: JSON, line protocol and numbers,
// within limits. It does not know what they mean.
package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/notation"
)

// A message past one of these limits is refused.
const (
	MaxDepth   = 32
	MaxSamples = 100_000
)

// ErrTooManySamples comes with what the first MaxSamples gave.
var ErrTooManySamples = fmt.Errorf("only the first %d samples of a message are read: send fewer in each", MaxSamples)

// MaxText is longer than any name, id or time that a config can ask for.
const MaxText = 1025

// Clip shortens a text that each of a message's samples may refer to, so that
// the work grows with the message and not with its square.
func Clip(text string) string { return text[:min(len(text), MaxText)] }

// Number reads a JSON number, or one in a string.
func Number(value *gjson.Result) (float64, error) {
	if value.Type == gjson.Number {
		return value.Num, nil
	}
	return ParseNumber(value.String())
}

// ParseNumber reads a number in text. A word for "no value" gives NaN.
func ParseNumber(text string) (float64, error) {
	word := strings.TrimSpace(text)
	if len(word) > 2 && word[0] == '[' && word[len(word)-1] == ']' && !strings.Contains(word, ",") {
		word = strings.TrimSpace(word[1 : len(word)-1])
	}
	if x, err := strconv.ParseFloat(word, 64); err == nil && !strings.ContainsAny(word, "xX_") {
		return x, nil
	}
	if len(word) < 64 {
		switch strings.ToLower(word) {
		case "true", "on":
			return 1, nil
		case "false", "off":
			return 0, nil
		case "", "null", "none", "bad", "unavailable", "unknown":
			return math.NaN(), nil
		}
		switch n, ok := notation.ParseNumber(word); {
		case ok && n.Ambiguous():
			return 0, fmt.Errorf("%q may be %g or %g: send it with a decimal point and no thousands mark", word, n.Comma, n.Point)
		case ok && n.FitsPoint():
			return n.Point, nil
		case ok:
			return n.Comma, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not a number: send one such as 7.31, or set format or value_path to find it", text)
}
