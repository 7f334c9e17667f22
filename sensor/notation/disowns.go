package notation

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// These are parts of a column's header or a message's key. One that starts or ends with _ must start or end a word there.
const (
	// QualityHints mark a quality code.
	QualityHints = `qualit calidad qualidade kwaliteit`
	// SoundHints and FaultHints mark a yes or a 1 that means a sound value, and a faulty one.
	SoundHints = `_valid _válid _gültig _gueltig _geldig _good_ isgood isvalid _ok_ _approved _accepted _reportable`
	FaultHints = `_invalid _ungültig _questionable _bad_ isbad _rejected _void _excluded _deleted`
)

// aboutValue cuts off the words by which a key speaks of the value itself, or of the instrument that gives it.
var aboutValue = regexp.MustCompile(`^(?:is|has|value|data|reading|measurement|meas|result|sample|lab|qc|qa|tag|point|channel|process|pv|` +
	`sensor|probe|analy[sz]er|instrument|meter|transmitter|device|opc|ua|mess|wert|daten)*(.+?)(?:code|flags?|text|string|state|status)?$`)

// Disowns reports whether text under a key marks the value beside it as faulty. The key may begin with the value's name.
// One about anything else, such as link_quality, battery_ok or permit_status, never does.
func Disowns(key, text, name string) bool {
	text = strings.ToLower(text)
	yes, no := text == "true" || text == "yes" || text == "1", text == "false" || text == "no" || text == "0"
	bad := new(QualityCodes).Judge(text) == BadQuality
	if !bad && !yes && !no {
		return false
	}
	key = letters(key)
	whole, unnamed := gist(key), gist(strings.TrimPrefix(key, letters(name)))
	is := func(hints string) bool { return isHint(whole, hints) || isHint(unnamed, hints) }
	switch {
	case (yes || no) && is(FaultHints+` fault error_`):
		return yes
	case (yes || no) && is(SoundHints):
		return no
	case is(QualityHints):
		return bad
	}
	// One value cannot show what a state's numbers or its false mean, as a whole column does.
	return !no && judgeWords(text) == BadQuality && is(`status_ state_ flag`)
}

func gist(key string) string { return aboutValue.ReplaceAllString(key, "$1") }

// isHint allows for an ending, as in válido or qualität.
func isHint(word, hints string) bool {
	return slices.ContainsFunc(strings.Fields(hints), func(hint string) bool {
		ending, found := strings.CutPrefix(word, strings.Trim(hint, "_"))
		return found && (ending == "" || !strings.HasSuffix(hint, "_") && utf8.RuneCountInString(ending) <= 2)
	})
}

func letters(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }), "")
}
