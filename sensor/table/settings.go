// Package table reads readings and lab results from the files that plants
// keep: CSV, TSV and xlsx, as historians and people save them.
//
// A source gives rows. Their head shows the header, the tables that stand side by side, and
// each column's role. A scanner then gathers each table's series, and labels every value with
// what its row says of it. Only at the end of the file are dates, decimal marks and labels settled.
package table

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"softsensor/sensor/notation/timestamp"
)

// Settings says what a file cannot say for itself. The zero value suits most files.
type Settings struct {
	// InputColumns and TargetColumns give, by name, the header or tag that an
	// input or target has in files. Its own name is always understood too.
	InputColumns, TargetColumns map[string]string
	// Sentinels gives, by input, the numbers that stand for a fault.
	Sentinels map[string][]float64
	// Sheet names the sheet to read from every workbook, or is AllSheets. Without it, the one
	// sheet with a wanted column is read, of those in Sheets if that lists any.
	Sheet  string
	Sheets []string
	// TimeColumn names the column of times; empty finds it.
	TimeColumn string
	// DateOrder settles dates such as 01/02/2024 where their file does not.
	DateOrder timestamp.Order
	// TimeFormat is as timestamp.Parser's Format; the usual spellings are read too.
	TimeFormat string
	// Location is the zone of times without an offset; nil means the plant's.
	Location *time.Location
	// Decimal settles numbers such as 1,234 where their file does not.
	Decimal Decimal
	// Header names the columns of files that have no header row.
	Header []string
	// Roles gives columns their roles. Keep lists, for a column, the values whose rows are read.
	// Their keys are headers or positions from 1, and may be for some files alone, as in "lab*.csv#4".
	Roles map[string]Role
	Keep  map[string][]string
	// MostLabs, unless zero, is how many results are read before giving up with ErrTooManyLabs.
	MostLabs int
}

// AllSheets reads every sheet that has a wanted column. No sheet can have this name.
const AllSheets = "*"

// emptyCell stands for an empty cell in Keep and in messages.
const emptyCell = "(empty)"

// Role is what a column says of its row.
type Role string

// The roles.
const (
	RoleTime     Role = "time" // of the reading or the sample: its date, its time of day, or both
	RoleReported Role = "reported"
	RoleFrom     Role = "from" // the start of a composite sample
	RoleZone     Role = "zone"
	RoleName     Role = "name"
	RoleValue    Role = "value"
	RoleUnit     Role = "unit"
	RoleBound    Role = "bound"
	RoleQuality  Role = "quality"
	RoleStatus   Role = "status"
	RoleKind     Role = "kind" // tells samples from blanks and spikes
	RolePlace    Role = "place"
	RoleID       Role = "id"
	RoleIgnore   Role = "ignore"

	roleReview  Role = "review" // in exported labs
	unexplained Role = ""
)

// Roles lists those that a setting may give.
var Roles = []Role{RoleTime, RoleReported, RoleFrom, RoleZone, RoleName, RoleValue, RoleUnit, RoleBound, RoleQuality, RoleStatus, RoleKind, RolePlace, RoleID, RoleIgnore}

// namesColumn reports whether a key of Roles or Keep means a column of the named file.
func namesColumn(key, file string, c *column) bool {
	if pattern, rest, _ := strings.Cut(key, "#"); rest != "" {
		if fits, _ := filepath.Match(strings.ToLower(pattern), strings.ToLower(filepath.Base(file))); fits {
			key = rest
		}
	}
	return fold(key) == fold(c.header) || key == strconv.Itoa(c.at+1)
}

// Decimal is a decimal mark.
type Decimal string

// The decimal marks.
const (
	Point Decimal = "point"
	Comma Decimal = "comma"
)

// Validate checks the settings that have a fixed set of values.
func (s Settings) Validate() error {
	if s.Decimal != "" && s.Decimal != Point && s.Decimal != Comma {
		return fmt.Errorf("%q is no decimal mark: use point (1234.5) or comma (1234,5)", s.Decimal)
	}
	for _, role := range s.Roles {
		if !slices.Contains(Roles, role) {
			return fmt.Errorf("%q is no role: use one of %s", role, strings.Trim(fmt.Sprint(Roles), "[]"))
		}
	}
	return timestamp.Parser{Order: s.DateOrder, Format: s.TimeFormat}.Validate()
}

// How messages name the settings.
const (
	sheetSetting   = "--sheet (files.sheet in the config)"
	timeSetting    = "--time-column (files.time_column in the config)"
	orderSetting   = "--date-order (files.date_order in the config)"
	formatSetting  = "--time-format (files.time_format in the config)"
	roleSetting    = "--role (files.roles in the config)"
	decimalSetting = "--decimal point or --decimal comma (files.decimal in the config)"
)

// OpenQuestion is the error for a file that can be read in several ways, of which a person must choose one.
type OpenQuestion struct { //nolint:errname // callers ask it, and do not report it
	// Setting takes the answer, which is one of Choices. For a sheet, AllSheets is an answer too.
	Setting Question
	Choices []string
	cause   error
}

func (q *OpenQuestion) Error() string { return q.cause.Error() }

// Question names the field of Settings that answers it.
type Question string

// The questions.
const (
	SheetQuestion     Question = "sheet"
	DateOrderQuestion Question = "date_order"
)
