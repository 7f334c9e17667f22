// Package table reads readings and lab results from the files that plants
// keep (CSV, TSV and xlsx, as historians and people save them), and writes
// estimates, frames and labs as CSV.
package table

import (
	"fmt"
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
	// Sheet names a workbook's sheet; empty means the first.
	Sheet string
	// TimeColumn names the column of times; empty finds it.
	TimeColumn string
	// DateOrder settles dates such as 01/02/2024; empty lets the column settle it.
	DateOrder timestamp.Order
	// TimeFormat is as timestamp.Parser's Format; the usual spellings are read too.
	TimeFormat string
	// Location is the zone of times without an offset; nil means the plant's.
	Location *time.Location
	// Decimal settles numbers such as 1,234 where their file does not.
	Decimal Decimal
	// Header names the columns of files that have no header row.
	Header []string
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
	return timestamp.Parser{Order: s.DateOrder, Format: s.TimeFormat}.Validate()
}

// How messages name the settings.
const (
	sheetSetting   = "--sheet (files.sheet in the config)"
	timeSetting    = "--time-column (files.time_column in the config)"
	orderSetting   = "--date-order (files.date_order in the config)"
	formatSetting  = "--time-format (files.time_format in the config)"
	decimalSetting = "--decimal point or --decimal comma (files.decimal in the config)"
)
