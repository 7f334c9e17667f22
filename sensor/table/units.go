package table

import (
	"regexp"
	"strings"
)

const unitPattern = `(?i:[^()\[\]]{0,10}[/%°º][^()\[\]]{0,12}|ntu|fnu|ph|s\.?u\.?|-|c|f|deg ?[cf]|mv|mgd|mld|gpm|pp[mb]|m?bar|kpa|psi|m[3³]?|kwh?|hz|rpm)`

// bareUnitPattern is strict, as no brackets mark the unit off from the name.
const bareUnitPattern = `(?i:(?:[mµμuk]?g|m[3³]|m?l|[µμum]s|lbs?)/(?:m?l|m[3³]|cm|s|min|hr?|d|day)|%|[°º][cf])`

var (
	unitAlone  = regexp.MustCompile(`^[(\[]?(` + unitPattern + `)[)\]]?$`)
	unitSuffix = regexp.MustCompile(`(?s)^(.+?)(?:\s*[(\[](` + unitPattern + `)[)\]]|[\s,]+(` + bareUnitPattern + `))$`)
)

// cutUnit splits "COD (mg/L)" in two. "COD (inlet)" stays whole.
func cutUnit(header string) (name, unit string) {
	if parts := unitSuffix.FindStringSubmatch(header); parts != nil {
		return parts[1], parts[2] + parts[3]
	}
	return header, ""
}

var (
	unitMarks = strings.NewReplacer(" ", "", "^", "", ".", "", "°", "", "º", "", "deg", "", "³", "3", "\xb3", "3", "\xb0", "", "\xb5", "u", "µ", "u", "μ", "u")
	unitNames = strings.NewReplacer("/hr", "/h", "/day", "/d", "mg/m3", "ug/l", "kg/m3", "g/l", "g/m3", "mg/l", "ppm", "mg/l", "ppb", "ug/l",
		"mgo2/", "mg/", "mgn/", "mg/", "mgp/", "mg/")
)

// plainUnit gives the spellings of one unit, such as m³/hr and m3/h, the same text. That of no unit is empty.
func plainUnit(unit string) string {
	unit = unitNames.Replace(unitMarks.Replace(fold(unitMarks.Replace(unit))))
	if unit == "-" || unit == "ph" || unit == "su" || unit == "n/a" {
		return ""
	}
	return unit
}
