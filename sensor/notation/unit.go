package notation

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Conversion turns a value in one unit into another. The zero Conversion changes nothing.
type Conversion struct{ scale, offset float64 }

// Apply converts a value. It keeps 13 digits, so that 0.062 g/L is exactly the 62 mg/L that someone else typed.
func (c Conversion) Apply(value float64) float64 {
	if c == (Conversion{}) {
		return value
	}
	value = value*c.scale + c.offset
	if size := math.Abs(value); size > 1e-9 && size < 1e12 {
		shift := math.Pow10(12 - int(math.Floor(math.Log10(size))))
		return math.Round(value*shift) / shift
	}
	return value
}

// Convert returns the way from one unit to another, or an error. It knows concentration, flow, mass
// load, conductivity and temperature. Where either unit is not given, or both are one unit, nothing changes.
func Convert(from, to string) (Conversion, error) {
	a, b := parseUnit(from), parseUnit(to)
	switch {
	case a.measures == "" || b.measures == "":
		return Conversion{}, nil
	case a.measures != b.measures || a.basis != b.basis && a.basis != "" && b.basis != "":
		return Conversion{}, fmt.Errorf("%.30q cannot be converted to %.30q", from, to)
	case math.Abs(a.size/b.size-1) < 1e-12 && a.zero == b.zero:
		return Conversion{}, nil
	}
	return Conversion{a.size / b.size, (a.zero - b.zero) / b.size}, nil
}

// SameUnit reports whether values in the two units can be mixed as they are, as with m³/hr and m3/h, or with no unit.
func SameUnit(a, b string) bool {
	c, err := Convert(a, b)
	return err == nil && c == Conversion{}
}

// OtherUnit reports whether two units plainly differ. A word that is not known may be another spelling of any, so
// Nm3/h and Nm3/min differ, and % and percent do not.
func OtherUnit(a, b string) bool {
	differ := func(a, b string) bool { return IsUnit(a) && IsUnit(b) && !SameUnit(a, b) }
	aboveA, belowA, ratioA := strings.Cut(a, "/")
	aboveB, belowB, ratioB := strings.Cut(b, "/")
	return !SameUnit(a, b) && (differ(a, b) || ratioA && ratioB && (differ(aboveA, aboveB) || differ(belowA, belowB)))
}

// StatesUnit reports whether text is more than a way to write "no unit", such as - or s.u.
func StatesUnit(text string) bool { return parseUnit(text).measures != "" }

// IsUnit reports whether text is a known unit.
func IsUnit(text string) bool { return len(text) <= longestUnit && text != "" && parseUnit(text).known }

// IsPlainlyUnit leaves out the known units that are also words or codes, such as min and F.
func IsPlainlyUnit(text string) bool {
	return plainUnit.MatchString(text) && IsUnit(text) && StatesUnit(text)
}

var plainUnit = regexp.MustCompile(`(?i)[/%°º]|^(pp[mb]|[nf][tn]u|mgd|gpm|lps|deg ?[cf])$`)

const longestUnit = 30

// unit is a multiple of the base unit of what it measures. One that is not known measures only itself.
type unit struct {
	measures   string
	size, zero float64
	// basis is what a mass is counted as: the N of "mg N/L".
	basis string
	known bool
}

const (
	gallon = 3.785411784 // US, in litres
	day    = 86400
)

// simpleUnits holds, by spelling, the units that others are made of.
var simpleUnits = func() map[string]unit {
	units := map[string]unit{}
	for measures, sizes := range map[string]map[string]float64{
		"mass": {"ng": 1e-9, "ug mcg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "t tonne tonnes": 1e6, "lb lbs": 453.59237},
		"volume": {"ml cm3": 1e-3, "dl 100ml": 0.1, "l lt ltr liter litre liters litres dm3": 1, "m3 mc cbm kl": 1e3, "megal": 1e6,
			"gal": gallon, "mgal": 1e6 * gallon, "ft3 cf": 28.316846592},
		"time":        {"s sec seg sek": 1, "min": 60, "h hr hour std u uur ora hora": 3600, "d day dia día j jour tag dag": day},
		"length":      {"mm": 1e-3, "cm": 1e-2, "m meters metres": 1, "ft feet": 0.3048},
		"conductance": {"us umho umhos": 1e-6, "ms": 1e-3, "ds": 0.1},
		"count":       {"cfu mpn ufc kbe nmp": 1},
		"turbidity":   {"ntu fnu ftu": 1},
	} {
		for names, size := range sizes {
			for name := range strings.FieldsSeq(names) {
				units[name] = unit{measures: measures, size: size, known: true}
			}
		}
	}
	for name := range strings.FieldsSeq("% mv bar mbar kpa hpa psi kw kwh hz rpm psu ppt") {
		units[name] = unit{measures: name, size: 1, known: true}
	}
	for name := range strings.FieldsSeq("- ph su n/a none stdunits phunits") {
		units[name] = unit{known: true}
	}
	units["%sat"] = units["%"]
	celsius := unit{measures: "temperature", size: 1, known: true}
	fahrenheit := unit{measures: "temperature", size: 5.0 / 9, zero: -32 * 5.0 / 9, known: true}
	units["c"], units["celsius"], units["oc"], units["f"], units["fahrenheit"] = celsius, celsius, celsius, fahrenheit, fahrenheit
	units["k"] = unit{measures: "temperature", size: 1, zero: -273.15, known: true}
	return units
}()

var (
	// shortUnits takes a litre of water for a kilogram.
	shortUnits = map[string]string{"ppm": "mg/l", "ppb": "ug/l", "mgd": "mgal/d", "mld": "megal/d", "gpm": "gal/min", "gph": "gal/h", "gpd": "gal/d",
		"cfs": "ft3/s", "cfm": "ft3/min", "lps": "l/s", "lpm": "l/min", "cmh": "m3/h", "cmd": "m3/d", "m3h": "m3/h", "mgl": "mg/l"}
	unitMarks   = strings.NewReplacer(" ", "", "^", "", ".", "", "·", "", "°", "", "*", "", "degrees", "", "deg", "", "μ", "u", "−", "-")
	megalitres  = regexp.MustCompile(`^M[Ll] ?/ ?[dDhH]`)
	inverse     = regexp.MustCompile(`^(.+?)[ .·]+(?:([a-z]+)\^?[-−]1|(m|dm)\^?[-−]3)$`) // mg L-1, g m-3
	basisBehind = regexp.MustCompile(`^(.+/\S+) (?:as |als |como |en )?([a-z][a-z0-9-]*)$`)
	basisWithin = regexp.MustCompile(`^([mukn]?g)-?((?:n[ho]\d|po4)?-?[np]|o2?|c|caco3|no[23]|nh[34]|po4|cod|bod5?|t?ss)$`)
)

func parseUnit(text string) unit {
	text = strings.TrimSpace(norm.NFKC.String(strings.ReplaceAll(text, "º", "°")))
	if text == "" {
		return unit{}
	}
	if megalitres.MatchString(text) {
		text = "megal" + text[2:]
	}
	text, basis := strings.ReplaceAll(strings.ToLower(text), " per ", "/"), ""
	if parts := inverse.FindStringSubmatch(text); parts != nil {
		text = parts[1] + "/" + parts[2] + strings.Replace(parts[3], "m", "m3", 1)
	}
	if parts := basisBehind.FindStringSubmatch(text); parts != nil && isBasis(parts[2]) {
		text, basis = parts[1], parts[2]
	}
	text = unitMarks.Replace(text)
	if long, ok := shortUnits[text]; ok {
		text = long
	}
	if simple, ok := simpleUnits[text]; ok {
		return simple
	}
	above, below, _ := strings.Cut(text, "/")
	if parts := basisWithin.FindStringSubmatch(above); parts != nil {
		above, basis = parts[1], parts[2]
	}
	if last := len(basis) - 1; last > 0 && (basis[last] == 'n' || basis[last] == 'p') {
		basis = basis[last:] // NH4-N is counted as N
	}
	a, b := simpleUnits[above], simpleUnits[below]
	if a.measures == "" || b.measures == "" {
		return unit{measures: text, size: 1, basis: basis}
	}
	return unit{measures: a.measures + "/" + b.measures, size: a.size / b.size, basis: basis, known: true}
}

func isBasis(text string) bool { return basisWithin.MatchString("g" + text) }

var (
	bracketed    = regexp.MustCompile(`(?s)^(.*?)\s*[(\[]([^()\[\]]+)[)\]]$`)
	serialMark   = regexp.MustCompile(`(?s)^(.+?)\s*(?:[(\[][^()\[\]]*\d[^()\[\]]*[)\]]|(?:[#(]|\pL:)\s*\d+)$`)
	unlikeUnit   = regexp.MustCompile(`[:()\[\]]|\d{4}|^[02-9]|^1[^/]`) // a remark, a serial number or a date
	tagEnding    = regexp.MustCompile(`(?i)^[^l]/.$`)                   // the T_H of a tag is no unit
	oneOverOther = regexp.MustCompile(`^\pL{2,5}[³3]?/\pL{1,3}[³3]?$`)
	valueFirst   = regexp.MustCompile(`^([<>≤≥]?=?\s*[-+−]?\d(?:[\d.,\s]*\d)?(?:[eE][-+]?\d+)?)[\s\pZ]*(\D.*)$`)
)

// CutUnit splits a header such as "COD (mg/L)" or "Temp, °C (S/N 1234)" into its name and unit. "COD (inlet)" stays whole.
func CutUnit(header string) (name, unit string) {
	if parts := bracketed.FindStringSubmatch(header); parts != nil && parts[1] != "" && LikeUnit(parts[2]) {
		return strings.TrimRight(parts[1], ", "), parts[2]
	}
	// With no brackets to mark it off, only a unit that no name would end in counts.
	for at := max(1, len(header)-longestUnit); at < len(header); at++ {
		mark, rest := header[at-1], header[at:]
		if mark == '_' {
			rest = strings.Replace(rest, "_", "/", 1) // flow_m3_d
		}
		if at > 1 && strings.IndexByte(" ,_\n", mark) >= 0 && rest[0] != ' ' &&
			(IsPlainlyUnit(rest) && (mark != '_' || !tagEnding.MatchString(rest)) || mark == ' ' && header[at-2] == ',' && IsUnit(rest)) {
			return strings.TrimRight(header[:at], ",-/_ \r\n"), rest
		}
	}
	if parts := serialMark.FindStringSubmatch(header); parts != nil && len(header) < 200 {
		if name, unit := CutUnit(parts[1]); unit != "" {
			return name, unit
		}
	}
	return header, ""
}

// LikeUnit reports whether text that stands where a unit may, as in brackets, is one. It need not be a known one.
func LikeUnit(text string) bool {
	return IsUnit(text) || len(text) <= 20 && strings.ContainsAny(text, "/%°º") && strings.Count(text, "/") <= 2 &&
		!unlikeUnit.MatchString(text)
}

// CutValueUnit splits a value such as "16.4 °C" or "<5 mg/L" from its unit. Other text stays whole.
func CutValueUnit(text string) (value, unit string) {
	if !strings.ContainsAny(text, "0123456789") {
		return text, "" // a dead sensor's word fills its column
	}
	if parts := valueFirst.FindStringSubmatch(text); parts != nil {
		unit = strings.Trim(parts[2], "[]()")
		// Any other lone letter is more often a laboratory's flag.
		plain := len(unit) > 1 || unit == "%" || strings.ContainsAny(unit, "mCF") && strings.HasSuffix(text, " "+unit)
		known := plain && IsUnit(unit) && (StatesUnit(unit) || unit == "pH")
		if known || oneOverOther.MatchString(unit) && StatesUnit(unit) {
			return parts[1], unit
		}
	}
	return text, ""
}
