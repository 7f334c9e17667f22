package notation

import (
	"strings"
	"unicode"
)

// These are parts of a column's header or a message's key. One that starts or ends with _ must start or end a word there.
const (
	// QualityHints mark a quality code.
	QualityHints = `qualit calidad qualidade kwaliteit`
	// SoundHints and FaultHints mark a yes or a 1 that means a sound value, and a faulty one.
	SoundHints = `_valid _válid _gültig _gueltig _geldig _good_ isgood isvalid _ok_ _approved _accepted _reportable`
	FaultHints = `_invalid _ungültig _questionable _bad_ isbad _rejected _void _excluded _deleted`
	// MachineHints mark the state of something that is switched, or how many of them run.
	MachineHints = `pump pomp bomba blower gebläse aerat mixer motor valve ventil dosing _run _on_ _open`
)

// Disowns reports whether text under a key marks the value beside it as faulty.
func Disowns(key, text string) bool {
	text = strings.ToLower(text)
	yes, no := text == "true" || text == "yes" || text == "1", text == "false" || text == "no" || text == "0"
	bad := new(QualityCodes).Judge(text) == BadQuality
	if !bad && !yes && !no {
		return false
	}
	key = "_" + strings.Join(strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "_") + "_"
	has := func(hints string) bool {
		for hint := range strings.FieldsSeq(hints) {
			if strings.Contains(key, hint) {
				return true
			}
		}
		return false
	}
	switch {
	case has(MachineHints):
		return false
	case (yes || no) && (has(FaultHints) || key == "_fault_" || key == "_error_"):
		return yes
	case (yes || no) && has(SoundHints):
		return no
	case has(QualityHints):
		return bad
	}
	// One value cannot show what a state's numbers or its false mean, as a whole column does.
	return !no && judgeWords(text) == BadQuality && has(`status state_ _flag_`)
}
