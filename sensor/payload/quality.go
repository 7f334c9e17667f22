package payload

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/notation"
	"softsensor/sensor/payload/document"
)

// judge applies the rule that files have too. What it learns of the source's codes is stored with the names.
func (d *decoding) judge(source, quality string) notation.Quality {
	codes := d.names.Qualities[source]
	verdict := codes.Judge(quality)
	if codes != d.names.Qualities[source] {
		d.names.Qualities[source], d.NamesChanged = codes, true
	}
	return verdict
}

// judgeAlone judges a code that says nothing of the source's others.
func judgeAlone(code string) notation.Quality { return new(notation.QualityCodes).Judge(code) }

// disowns judges a key that has no other meaning here, beside the value of that name.
func disowns(key string, value gjson.Result, name string) bool {
	return value.Type != gjson.JSON && notation.Disowns(document.Clip(key), document.Clip(value.String()), name)
}

// uaGood judges an OPC UA status, whose top two bits give its severity.
func uaGood(status string) bool {
	if code, err := strconv.ParseInt(status, 0, 64); err == nil {
		return code >= 0 && code < 1<<30
	}
	return judgeAlone(status) == notation.GoodQuality
}

// Telegraf's OPC UA input writes a status in hexadecimal, after a sentence if it has one for it.
var telegrafStatus = regexp.MustCompile(`(0x[0-9A-Fa-f]+)\)?$`)

func telegrafGood(quality string) bool {
	if status := telegrafStatus.FindStringSubmatch(quality); status != nil {
		return uaGood(status[1]) && judgeAlone(status[1]) != notation.BadQuality // a wrapped classic server fails with 0x18
	}
	return quality == "0" || judgeAlone(quality) == notation.GoodQuality
}

// qualities is a list of patterns, as in Source.Good.
type qualities []string

func (patterns qualities) match(quality string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if strings.EqualFold(pattern, quality) {
			return true
		}
		if start, open := strings.CutSuffix(pattern, "*"); open {
			return len(quality) >= len(start) && strings.EqualFold(quality[:len(start)], start)
		}
		from, to, isRange := strings.Cut(pattern, "..")
		return isRange && numberOrNaN(from) <= numberOrNaN(quality) && numberOrNaN(quality) <= numberOrNaN(to)
	})
}

func numberOrNaN(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}
