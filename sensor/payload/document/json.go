package document

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// text returns the payload without the byte-order mark and padding that some controllers add.
func text(payload []byte) string {
	return string(bytes.Trim(bytes.TrimPrefix(payload, []byte("\ufeff")), " \t\r\n\x00"))
}

// Python writes these for a failed probe. They must not cost the message its other values.
var notFinite = regexp.MustCompile(`([:,\[]\s*)-?(?:NaN|Infinity)\b`)

// ParseJSON checks a message. Text that does not begin like JSON comes back as a string.
func ParseJSON(payload []byte) (gjson.Result, error) {
	body := text(payload)
	if strings.IndexAny(body, `{["`) != 0 {
		return gjson.Result{Type: gjson.String, Str: body, Raw: body}, nil
	}
	if tooDeep(body) {
		return gjson.Result{}, fmt.Errorf("the JSON is nested more than %d deep: flatten it", MaxDepth)
	}
	if !gjson.Valid(body) {
		if body = notFinite.ReplaceAllString(body, "${1}null"); !gjson.Valid(body) {
			return gjson.Result{}, fmt.Errorf("%.60q is not valid JSON: check the gateway's template for a missing quote, comma or bracket", body)
		}
	}
	return gjson.Parse(body), nil
}

func tooDeep(body string) bool {
	depth, quoted := 0, false
	for i := 0; i < len(body) && depth <= MaxDepth; i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
			if c == '\\' {
				i++
			}
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		}
	}
	return depth > MaxDepth
}

// Keys lists an object's first keys, for an error message.
func Keys(object gjson.Result) string {
	var keys []string
	for key := range object.Keys() {
		if keys = append(keys, fmt.Sprintf("%.30q", key.String())); len(keys) == 8 {
			return strings.Join(keys, ", ") + ", ..."
		}
	}
	return strings.Join(keys, ", ")
}
