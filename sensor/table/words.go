package table

import (
	"regexp"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/notation"
	"softsensor/sensor/table/xlsx"
)

// wordList holds words as Slug writes them. Headers are only hints: where none is known, a column's cells decide or the import stops.
type wordList []string

func listOf(text string) wordList { return strings.Fields(text) }

func (l wordList) has(slug string) bool { return slices.Contains(l, slug) }

// within reports whether any of the words is part of a slug. One that starts or ends with _ must start or end a word there.
func (l wordList) within(slug string) bool {
	slug = "_" + slug + "_"
	return slices.ContainsFunc(l, func(word string) bool { return strings.Contains(slug, word) })
}

// Whole headers. Those of names and values are listed best first.
var (
	nameHeaders = listOf(`target input tag tagname tag_name tag_path tagpath parameter param analyte determinand analysis
		test variable field signal sensor metric point_name pointname item varname name point tag_id tagid parámetro paramètre`)
	valueHeaders   = listOf(`value result reading val varvalue result_value measurement wert messwert valor valeur valore waarde`)
	unitHeaders    = listOf(`unit units uom result_unit result_units engunits eng_units einheit unidad unidades unité eenheid`)
	extremeHeaders = listOf(`min minimum max maximum`)
	meanHeaders    = listOf(`avg average mean mittel mittelwert media moyenne`)
	idHeaders      = listOf(`id sample_id sampleid lab_id sample_no sample_number`)
	placeHeaders   = listOf(`sample_point sampling_point sample_location location site station`)
	statusHeaders  = listOf(`status state flag q statuscode status_code`)
	faultHeaders   = listOf(`fault error fehler`)
	minuteHeaders  = listOf(`minute minuto min`)
	clockHeaders   = listOf(`time hour hora uhrzeit zeit heure ora tijd sample_time time_of_day stunde`)
	monthHeaders   = listOf(`month mon mo mm monat mes mês mois mese maand`)
	dayHeaders     = listOf(`day dd dy tag día dia jour giorno dag`)
	instantHeaders = append(listOf(`sampled_at timestamp time_stamp datetime date_time date fecha datum data day`), clockHeaders...)
)

// Parts of headers.
var (
	sampledHints  = listOf(`sampl collect taken`)
	reportedHints = listOf(`report result release approv authori complet`)
	fromHints     = listOf(`from start begin`)
	// handlingHints mark what happened at the laboratory, which is not when the sample was taken.
	handlingHints = listOf(`receiv analy enter`)
	durationHints = listOf(`retention duration elapsed run`)
	zoneHints     = listOf(`zone _tz_ utc gmt offset`)
	nameHints     = listOf(`characteristic parameter analyte tagname`)
	valueHints    = listOf(`value result wert valor valeur ergebnis résultat`)
	qualityHints  = listOf(notation.QualityHints)
	boundHints    = listOf(`qualifier _sign_ detect censor`)
	// A yes or a 1 under these headers means a sound value, a faulty one, and one below the detection limit.
	soundHints      = listOf(notation.SoundHints)
	faultHints      = listOf(notation.FaultHints)
	undetectedHints = listOf(`non_detect nondetect not_detect undetect censor below`)
	// placeHints mark numbers that are names, and numberHints those that are unless they count rows.
	placeHints  = listOf(`site station location _point_ _place_ stelle standort _lieu_ _punto_ outfall serial device`)
	numberHints = listOf(`_id_ _no_ _nr_ _code_`)
	// positionHints mark places that may be decimal numbers.
	positionHints = listOf(`_km_ _mile_ chainage latitude longitude easting northing`)
	kindHints     = listOf(`type _typ_ _tipo_ _kind_ _class categor purpose soort _qc_ _qa_ qaqc probenart`)
	// machineHints mark the state of something that is switched, or how many of them run.
	machineHints = listOf(`pump pomp bomba blower gebläse aerat mixer motor valve ventil dosing _run _on_ _open _in_service`)
	// serviceHints mark the state of a probe, which is no switch of the plant's.
	serviceHints = listOf(`_cal_ calib kalib _hold_ _maint wartung`)
	// coarseHints mark what is often set or measured in a few whole numbers.
	coarseHints = listOf(`setpoint set_point _sp_ sollwert _temp_ températ temperat _rain_ rainfall _bod _tss_ coli`)
	remarkHints = listOf(`comment remark _note_ _notes_ bemerk kommentar observa opmerking remarque`)
	personHints = listOf(`analyst technician _operator_ _by_ initials _user`)
	// asideHints mark what tells about a value without changing its meaning.
	asideHints = append(listOf(`method batch weekday _week_ _month_ _shift_ _weather_ limit _mdl_ _lod_ _loq_ _rl_
		dilution uncertainty _min_ _max_ minimum maximum _count_ _marker_`), personHints...)
)

// Words in cells.
var (
	placeWords   = listOf(`influent effluent inf eff inlet outlet inflow outflow raw final zulauf ablauf entrada salida afluente efluente`)
	controlWords = listOf(`blank _blanc blindw blindp _bianco_ _branco_ spike aufstock _qc_ _qa_ quality_control qualitätskontroll contrôle_qualité
		control_de_calidad _kontrol fortifi _ajout _crm_ _lcs_ _msd_ duplica replicate calibra kalibr reference_material`)
	// controlCodes mean quality control only among kinds of sample.
	controlCodes = regexp.MustCompile(`(?i)^([eflmt]b|ms|[fs]d|dup|rep|blk|spk|l[fr]b|[ci]c[bv])\d?$|control|ctrl|check|rinsate|proficiency|patrón`)
	// sampleWords are all the words of an ordinary sample's kind.
	sampleWords     = listOf(`sample routine regular normal grab composite 24 24h h hr hour field flow time weighted without parents stichprobe mischprobe routineprobe`)
	undetectedWords = listOf(`not_detect non_detect nondetect undetect no_detect non_détect nicht_nachw nicht_nachg non_rileva niet_aan não_detect`)
	belowCodes      = listOf(`u uj nd n_d bdl bql lt le n_n less_than`)
	aboveCodes      = listOf(`gt ge tntc greater_than`)
	// Alone, below and above may be places on a river, and a limit may be the permit's: they make a bound with one of limitWords.
	belowWords = listOf(`below less_than unter _onder_ kleiner inférieur inferior debajo`)
	aboveWords = listOf(`above greater_than over über oberhalb supérieur superior`)
	limitWords = listOf(`range detec détect rileva uantif reporting nachweis bestimmung rapportage _bg_ _lor_ _dl_ _mdl_ _lod_ _loq_ _lq_ _ld_ _rl_`)
	limitHints = listOf(`limit límite grenz`)
	// measuredCodes are laboratories' qualifiers for a value that stands: measured, estimated or diluted.
	measuredCodes = listOf(`m j e d eq detect detected measured actual estimated logged`)
	yesWords      = listOf(`1 true yes y ja oui si sí wahr vrai verdadero vero waar`)
	noWords       = listOf(`0 false no n nein non falsch faux falso onwaar`)
	noValueWords  = listOf(`nil nan null na n_a none nd tntc ns absent present auto manual hand local remote standby ` + Slug(xlsx.UnsavedFormula))
	weekdays      = listOf(`mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday mo di mi do fr sa so
		montag dienstag mittwoch donnerstag freitag samstag sonntag lunes martes miércoles jueves viernes sábado domingo
		lundi mardi mercredi jeudi vendredi samedi dimanche`)
)

var switchWords = map[string]float64{
	"true": 1, "on": 1, "yes": 1, "running": 1, "run": 1, "open": 1, "ein": 1, "marche": 1, "marcha": 1, "aan": 1,
	"false": 0, "off": 0, "no": 0, "stopped": 0, "stop": 0, "closed": 0, "aus": 0, "arrêt": 0, "paro": 0, "uit": 0,
}

// plainHeader is the Slug of a header without its unit.
func plainHeader(text string) string {
	name, _ := notation.CutUnit(text)
	return Slug(name)
}

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// numberOf also takes a number with a bound before it or a unit behind it.
func numberOf(text string) (notation.Number, bool) {
	_, text = notation.CutBound(text)
	if n, ok := notation.ParseNumber(text); ok || text == "" || isLetter(text[0]) {
		return n, ok
	}
	text, _ = notation.CutValueUnit(text)
	return notation.ParseNumber(text)
}

func isNumber(text string) bool {
	_, ok := numberOf(text)
	return ok
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func isInitial(text string) bool { return len(text) == 1 && isLetter(text[0]) }

var codePattern = regexp.MustCompile(`^-?(\d{1,10}(\.0)?|0[xX][[:xdigit:]]+)$`)

func isCode(text string) bool { return codePattern.MatchString(text) }

// isPadded reports whether a number is written like the name 001.
func isPadded(text string) bool { return len(text) > 1 && text[0] == '0' && text[1] != '.' }

// isMark reports whether text is a footnote's sign, such as *.
func isMark(text string) bool { return strings.Trim(text, "*!?#†") == "" }

// abbreviation is a code such as K or MS.
var abbreviation = regexp.MustCompile(`^[A-Z]{1,3}$`)

func isDigit(text string) bool { return len(text) == 1 && hasDigit(text) }

func isLongCode(text string) bool { return len(text) >= 3 }

// isRound reports whether a whole number is one that a person would choose for a setpoint.
func isRound(text string) bool { return strings.HasSuffix(text, "0") || strings.HasSuffix(text, "5") }

func isYes(text string) bool { return yesWords.has(fold(text)) }

func isFlag(text string) bool { return isYes(text) || noWords.has(fold(text)) }

func isPlace(text string) bool {
	words := strings.Split(Slug(text), "_")
	return len(words) <= 3 && !hasDigit(text) && slices.ContainsFunc(words, placeWords.has)
}

func isSampleKind(text string) bool {
	return !slices.ContainsFunc(strings.Split(Slug(text), "_"), func(word string) bool { return !sampleWords.has(word) })
}

// standsForValue reports whether text is what a sensor's or a lab's column holds in place of a number.
func standsForValue(text string) bool {
	bound, _ := notation.CutBound(text)
	return isSwitch(text) || noValueWords.has(Slug(text)) || Slug(text) == "" && bound == sensor.Exact || isFault(text) && !notation.Withdraws(text)
}

func isSwitch(text string) bool { return isMeasured(wordValue(text)) }

func isFault(text string) bool {
	return text != "" && isLetter(text[0]) && new(notation.QualityCodes).Judge(text) == notation.BadQuality
}

// meaning is what a cell says of the value that it goes with.
type meaning uint8

const (
	unknown meaning = iota
	sound
	faulty  // a bad quality, or a result that was withdrawn
	control // a blank, a spike or a duplicate
	below
	above
)

// meaningOf reads a word or sign in a column that qualifies values. Numbers and flags need their column: see qualifier.
func meaningOf(text string) meaning {
	slug := Slug(text)
	bound, rest := notation.CutBound(text)
	if len(rest) > len("reporting limit") || strings.ContainsAny(rest, "<>") {
		bound = sensor.Exact // markup, or a sentence
	}
	switch limit := limitWords.within(slug) && !controlWords.within(slug); {
	case limit && strings.Contains(text, " < ") && strings.Contains(text, " > "): // within the range of the method
		return sound
	case bound == sensor.Below || belowCodes.has(slug) || undetectedWords.within(slug) || limit && (belowWords.within(slug) || strings.Contains(text, " < ")):
		return below
	case bound == sensor.Above || aboveCodes.has(slug) || limit && (aboveWords.within(slug) || strings.Contains(text, " > ")) && !strings.Contains(slug, "detect"):
		return above
	case slug == "" && (text == "" || text == "=" || text == "~" || text == "-"):
		return sound
	case isFlag(text) || isCode(text):
		return unknown
	case isFault(text):
		return faulty
	case new(notation.QualityCodes).Judge(text) == notation.GoodQuality:
		return sound
	case controlWords.within(slug):
		return control
	case isSampleKind(text) || measuredCodes.has(slug):
		return sound
	}
	return unknown
}
