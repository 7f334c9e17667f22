package table

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"softsensor/sensor/notation"
)

// maxCodes is the most different numbers that a column of codes has.
const maxCodes = 12

// roleFinder gives roles to those of a table's columns that hold no time. What it
// cannot explain it leaves unexplained, which does harm only if that varies within a series.
type roleFinder struct {
	patterns
	*job
	head *head
	// numeric counts the columns of numbers.
	numeric     int
	statesUnits bool
}

func (f roleFinder) assign() error {
	if err := f.findNameAndValue(); err != nil {
		return err
	}
	f.numeric = len(f.columns.where(func(c *column) bool { return c.numbers > 0 && c.role != RoleTime }))
	f.statesUnits = f.long() && f.columns.first(func(c *column) bool { return c.most(notation.IsPlainlyUnit) }) != nil
	place := f.columns.the(RolePlace)
	guessed := f.columns.with(unexplained)
	for _, c := range guessed {
		c.role = f.roleOf(c)
	}
	place = cmp.Or(place, guessed.the(RolePlace))
	guessed.with(RolePlace).where(func(c *column) bool { return c != place }).give(unexplained) // names can choose by one place only
	if !f.long() {
		f.doubtCodes(guessed.with(RoleValue))
		f.findSubjects()
	}
	return nil
}

// findNameAndValue recognises a long table, which has a row for each value.
func (f roleFinder) findNameAndValue() error {
	name, value := f.columns.the(RoleName), cmp.Or(f.columns.the(RoleValue), f.columns.headed(valueHeaders))
	if value != nil && value.role != RoleValue && value.filled > 0 && value.numbers == 0 && !value.some(standsForValue) {
		value = nil
	}
	if name == nil && (value == nil || value.wanted) && f.columns.first(func(c *column) bool { return c.wanted }) != nil {
		return nil
	}
	if name = cmp.Or(name, f.findName(value)); name == nil {
		return nil
	}
	if f.name = name; value == nil {
		candidates := f.valueCandidates()
		switch {
		case len(candidates) == 1:
			value = candidates[0]
		case len(candidates) > 1 && (name.role == RoleName || name.some(f.names.knows)):
			return fmt.Errorf("both %s and %s may hold the values: give the right one the role value with %s", candidates[0], candidates[1], roleSetting)
		default:
			f.name = nil
			return nil
		}
	}
	f.value, name.role, value.role = value, RoleName, RoleValue
	return nil
}

// findName returns the column that holds most wanted names, whatever its header, or else one headed like names.
func (f roleFinder) findName(value *column) *column {
	free := f.columns.with(unexplained).where(func(c *column) bool { return c != value })
	name := cmp.Or(free.headed(nameHeaders), free.first(func(c *column) bool { return nameHints.within(c.slug) && c.numbers == 0 && c.filled > 0 }))
	most := 0
	if name != nil {
		most = name.count(f.names.knows)
	}
	for _, c := range free {
		if known := c.count(f.names.knows); known > most && !unitHeaders.has(c.slug) && !c.some(notation.IsPlainlyUnit) {
			name, most = c, known
		}
	}
	return name
}

// valueCandidates weighs a long table's columns of numbers, and returns the clear winner or those that come close.
func (f roleFinder) valueCandidates() columns {
	var numeric columns
	for _, c := range f.columns.with(unexplained) {
		isCopy := numeric.first(func(other *column) bool { return slices.Equal(c.texts, other.texts) }) != nil
		if c != f.name && c.numbers > 0 && !isCopy && !idHeaders.has(c.slug) && !statusHeaders.has(c.slug) && !f.isQuality(c) && len(numeric) < 100 {
			numeric = append(numeric, c)
		}
	}
	if mean := numeric.headed(meanHeaders); mean != nil && numeric.headed(extremeHeaders) != nil {
		return columns{mean}
	}
	weights, most := map[*column]int{}, -100
	for _, c := range numeric {
		next := f.columns.at(c.at + 1)
		for _, evidence := range []struct {
			holds  bool
			weight int
		}{
			{valueHints.within(c.slug), 1}, {asideHints.within(c.slug), -4},
			{next != nil && isUnit(next), 2}, {f.differsWithin(c, f.name.in) > 0, 2},
			{c.all(isCode) && len(c.texts) <= 2 && c.filled > 2, -2}, {countsUp(c), -2},
		} {
			if evidence.holds {
				weights[c] += evidence.weight
			}
		}
		most = max(most, weights[c])
	}
	return numeric.where(func(c *column) bool { return weights[c] > most-2 })
}

func isUnit(c *column) bool {
	return unitHeaders.has(c.slug) && c.numbers == 0 || c.some(notation.IsPlainlyUnit) && c.most(notation.LikeUnit)
}

func (f roleFinder) roleOf(c *column) Role {
	switch {
	case c.wanted && !f.long() && (c.numbers > 0 || !isUnit(c) && !c.some(isSign) && c.counts["Good"] == 0): // a name above a group heads its other columns too
		return RoleValue
	case c.header == "review" && f.sampled.date.header == "sampled_at" && !c.some(notation.Withdraws):
		return roleReview
	case isUnit(c) && (c.filled == 0 || c.most(notation.LikeUnit) || !f.statesUnits && !c.all(isInitial)): // beside real ones, a Unit is a part of the plant
		return RoleUnit
	case c.all(isFlag) && c.flagMeaning("1") != unknown && !c.asksIfSound() && (f.long() || f.labs):
		return RoleBound
	case f.isQuality(c):
		return RoleQuality
	case c.all(isFlag) && c.asksIfSound() && (f.long() || f.labs):
		return RoleStatus
	case placeHeaders.has(c.slug) || c.header == "_measurement" || c.most(isPlace) && !c.all(isKnown): // the second is InfluxDB's
		return RolePlace
	case idHeaders.has(c.slug):
		return f.roleOfID(c)
	case c.keep != nil && c.numbers > 0 && !f.long(), !f.long() && f.sortsValues(c):
		return unexplained
	case c.most(isNumber) || c.numbers > 0 && !f.long() && !f.mixesNamesAndNumbers(c):
		return f.roleOfNumbers(c)
	}
	return f.roleOfWords(c)
}

// isSensor reports whether a header shows a column to be a measurement or a machine's state. A pump stops a flow too.
func (f roleFinder) isSensor(c *column) bool {
	vessel := listOf("basin tank lane line train").has(c.slug[strings.LastIndex(c.slug, "_")+1:]) // as in Aeration basin
	return f.head.unitOf(c.at) != "" || machineHints.within(c.slug) && !vessel || coarseHints.within(c.slug) && !c.all(isFlag)
}

// sortsValues reports whether a column of a wide table, which would pass for one more
// sensor or for remarks, sorts the values as the name of a place or the mark of a valid row does.
func (f roleFinder) sortsValues(c *column) bool {
	aside, coded := asideHints.within(c.slug), c.all(isCode) || c.all(isFlag)
	switch {
	case !f.labelsRows(c, fewCells) || f.isSensor(c) || c.all(isFlag) && hasDigit(c.slug): // P101
		return false
	case aside:
		return !f.labs && c.numbers == 0 && !coded && f.separates(c)
	}
	return (coded || remarkHints.within(c.slug)) && f.separates(c)
}

// doubtCodes marks the columns of a wide table whose few whole numbers, or yes and no, may number places or flag
// rows although the values do not show it. A table with many such is a list of a plant's switches and modes.
func (f roleFinder) doubtCodes(guessed columns) {
	const mostLabels = 3
	values := f.columns.with(RoleValue)
	wanted := values.where(func(c *column) bool { return c.wanted })
	measured := values.first(func(c *column) bool { return c.wanted || !c.all(isCode) })
	var unsure columns
	headers := map[string]bool{}
	for _, c := range guessed {
		// What tells rows apart comes first. A laboratory's results are often a dozen whole numbers too.
		leads, most := !isState(c) && measured != nil && c.at < measured.at, fewCells
		if leads && !f.labs {
			most = maxCodes
		}
		switch {
		case c.wanted || !f.isCoded(c, most) || f.isSensor(c) || asideHints.within(c.slug):
		case wanted.first(c.names) != nil: // its flag, or else its setpoint
			c.doubted = isState(c)
		case isState(c) && f.followsEach(c, values):
			c.doubted, c.subject = true, f.columns.at(c.at-1)
		case hasDigit(c.slug) || f.repeatsTime(c): // a tag such as P101, or the month
		case leads:
			c.doubted = true
		case isState(c) || c.counts["1"] > 0 || !f.labs && c.all(isDigit) || c.all(isLongCode) && !c.all(isRound):
			unsure, headers[c.slug] = append(unsure, c), true
		}
	}
	for _, c := range unsure {
		c.doubted, c.maybeSwitch = len(headers) <= mostLabels, !f.labs && !c.asksIfSound() && !serviceHints.within(c.slug) &&
			(c.all(isFlag) || measured == nil || c.at > measured.at)
	}
}

// mixesNamesAndNumbers tells places such as 7 and Weir, which every row has, from measurements with words among them.
func (f roleFinder) mixesNamesAndNumbers(c *column) bool {
	return !c.sparse && c.count(isCode) == c.numbers && !c.some(standsForValue) && !c.some(isKnown)
}

func isKnown(text string) bool { return meaningOf(text) != unknown }

func castsDoubt(text string) bool { return meaningOf(text) >= faulty }

func isSign(text string) bool { return Slug(text) == "" && meaningOf(text) >= below }

// isQuality recognises codes and flags. Words are left to roleOfWords.
func (f roleFinder) isQuality(c *column) bool {
	if len(c.texts) > maxCodes || c.some(func(text string) bool { return isNumber(text) && !isCode(text) }) {
		return false
	}
	before := f.columns.at(c.at - 1)
	ofValue := f.long() || before != nil && (valueHeaders.has(before.slug) || c.names(before))
	isOPC := func(text string) bool {
		code, err := strconv.Atoi(text)
		return err == nil && (code == 192 || code == 216 || code >= 0 && code < 96 && code%4 == 0)
	}
	switch {
	case qualityHints.within(c.slug) && (f.long() || ofValue || !strings.Contains(c.slug, "_") || strings.Count(c.slug, "_") == 1 && len(c.texts) <= 4):
		return true
	case c.asksIfSound():
		return c.all(isFlag) && (ofValue || !strings.Contains(c.slug, "_"))
	case ofValue && (statusHeaders.has(c.slug) || strings.HasSuffix(c.slug, "_status")) && (c.some(isCode) || c.some(isFlag)):
		return true
	}
	return c.counts["192"] > 0 && c.all(isOPC) && (f.long() || 2*c.counts["192"] >= c.filled) ||
		c.all(isCode) && c.counts["0"] > 0 && c.some(func(text string) bool { return len(text) >= len("2147483648") })
}

// roleOfID tells samples' names from row numbers, and from the names of places or bottles, which come again and again.
func (f roleFinder) roleOfID(c *column) Role {
	samples := map[[2]string]bool{}
	for i := range f.rows {
		if r := &f.rows[i]; c.in(r) != "" {
			samples[[2]string{c.in(r), f.when(r)}] = true
		}
	}
	switch exported := f.sampled.date.header == "sampled_at"; {
	case exported && f.labs:
		return RoleID
	case 2*len(c.texts) <= len(samples) && len(c.texts) <= maxCodes && c.filled > 0, namesPlaces(c), c.some(castsDoubt):
		return unexplained
	case c.counts["1"] > 0 || !f.labs:
		return RoleIgnore
	}
	return RoleID
}

func (f roleFinder) roleOfNumbers(c *column) Role {
	// A few whole numbers that tell rows of one time apart name places, such as tanks 1 and 2.
	if c.all(isCode) && 2*len(c.texts) <= c.filled && 4*f.differsWithin(c, f.instant) >= c.filled && (len(c.texts) <= maxCodes || f.long()) {
		return unexplained
	}
	fewCodes := c.all(isCode) && len(c.texts) <= maxCodes
	switch numbersRows := f.long() && f.namesRows(c) || len(c.texts) == c.filled && countsUp(c); {
	case fewCodes && placeHints.within(c.slug) && !coarseHints.within(c.slug), positionHints.within(c.slug) && f.labelsRows(c, maxCodes),
		fewCodes && !numbersRows && (statusHeaders.has(c.slug) && c.slug != "q" || numberHints.within(c.slug) || c.all(isPadded)):
		return unexplained
	case !f.long():
		return RoleValue
	case asideHints.within(c.slug) && !c.all(isFlag) && (f.labs || !isState(c)) || len(c.texts) > maxCodes || numbersRows || slices.Equal(c.texts, f.value.texts),
		!c.all(isCode) && len(c.texts) > 2 && 3*len(c.texts) > 2*c.filled:
		return RoleIgnore
	}
	return unexplained
}

func (f roleFinder) roleOfWords(c *column) Role {
	var has [above + 1]bool
	for _, text := range c.texts {
		if isInitial(text) && (!c.sparse || !f.labs) {
			has[unknown] = true // in every row, U and D may as well be upstream and downstream
		} else {
			has[meaningOf(text)] = true
		}
	}
	if personHints.within(c.slug) && has[unknown] && !c.some(isSign) {
		has[below], has[above] = false, false // LT and ND are initials too
	}
	isPhrase := func(text string) bool { return strings.Contains(text, " ") }
	remark := remarkHints.within(c.slug) || !f.labs && !f.long() && len(c.texts) > 2 && 4*c.filled < len(f.rows) && c.most(isPhrase) && !c.all(isFault)
	coded := (f.labs || f.long()) && has[unknown] && c.all(abbreviation.MatchString)
	status := statusHeaders.has(c.slug) || strings.Contains(c.slug, "status") || qualityHints.within(c.slug)
	bound := boundHints.within(c.slug) && !asideHints.within(c.slug) || f.labs && (c.slug == "flag" || strings.HasSuffix(c.slug, "_flag"))
	// In a wide table, words such as Bad and "not detected" may be all that another sensor or analysis has to say.
	ownSeries := !f.long() && !statusHeaders.has(c.slug) && !bound && !remark && !c.some(isSign)
	switch {
	case remark && !c.some(f.isVerdict) && !coded:
		return RoleIgnore
	case remark && (has[control] || f.labs && has[faulty] && !c.some(notation.Withdraws) || (has[below] || has[above]) && (!f.long() && f.numeric > 1 || c.some(isSentence) && !has[sound])), c.all(isMark):
		return unexplained // it may be about another sample or analysis
	case f.labs && !status && !bound && c.all(func(text string) bool { return isFlag(text) && fold(text) != "true" && fold(text) != "false" }):
		return unexplained // a person's yes or no may be about the result
	case ownSeries && c.all(isFault) && 2*c.filled < len(f.rows) && !c.some(notation.Withdraws):
		return RoleQuality
	case ownSeries && (c.all(standsForValue) || c.most(isSwitch) || (has[below] || has[above]) && (f.head.unitOf(c.at) != "" || !has[sound] && !has[unknown] && !c.sparse)):
		return RoleValue
	case ownSeries && (has[below] || has[above]) && !has[sound] && f.numeric > 1:
		return unexplained
	case has[below] || has[above] || bound:
		return RoleBound
	case c.some(notation.Withdraws) || f.labs && status:
		return RoleStatus
	case has[control] && !asideHints.within(c.slug) || c.all(isSampleKind),
		kindHints.within(c.slug) && (has[control] || c.some(controlCodes.MatchString) && !c.all(controlCodes.MatchString)):
		return RoleKind
	case has[sound] && (has[faulty] || !has[unknown]) || has[faulty] && !has[unknown] || status && (f.long() || statusHeaders.has(c.slug) && has[sound]):
		return RoleQuality // one word alone is not enough: Bad Ems is a town
	case remark, placeHints.within(c.slug), numberHints.within(c.slug) && !f.namesRows(c):
	case asideHints.within(c.slug) || c.all(func(text string) bool { return weekdays.has(Slug(text)) }) && len(c.texts) > 2 || f.namesRows(c):
		return RoleIgnore
	}
	return unexplained
}

// isVerdict reports whether a remark is one that a column of statuses or bounds would have.
func (f roleFinder) isVerdict(remark string) bool {
	if !f.labs {
		return notation.Withdraws(remark) || f.long() && isFault(remark) || strings.HasPrefix(remark, "Bad") && !strings.Contains(remark, " ")
	}
	slug, meaning := Slug(remark), meaningOf(remark)
	return notation.Withdraws(remark) || slices.ContainsFunc(strings.Split(slug, "_"), notation.Withdraws) ||
		meaning == faulty && (!strings.Contains(slug, "_") || controlWords.within(slug)) || // Suspect or Failed QC, but not Bad weather
		meaning >= below || belowWords.within(slug) && limitHints.within(slug) || meaning == control && !isSentence(remark)
}

func isSentence(text string) bool { return strings.Count(Slug(text), "_") >= 5 }

// namesPlaces reports whether a column's cells tell places apart, as INF-0301 and EFF-0301 do.
func namesPlaces(c *column) bool {
	seen := map[string]bool{}
	for _, text := range c.texts {
		words := strings.FieldsFunc(fold(text), func(r rune) bool { return !unicode.IsLetter(r) })
		if at := slices.IndexFunc(words, placeWords.has); at >= 0 {
			seen[words[at]] = true
		}
	}
	return len(seen) > 1
}
