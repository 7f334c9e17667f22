package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"softsensor/sensor/notation/timestamp"
)

// Summary is the account of what was read.
type Summary struct {
	// Labs tells lab files from history files.
	Labs  bool
	Files []FileSummary
	// Missing names the inputs or targets that no file has a column for.
	Missing []string
}

// FileSummary is the account of one file.
type FileSummary struct {
	Name, Sheet string
	// OtherSheets names the workbook's sheets that were not read.
	OtherSheets []string
	// times says where the times came from, and roles what each column was taken for.
	times, roles string
	// Turned is set if the dates ran across the header, so that its lines are the file's columns.
	Turned bool
	// Order is empty if no date needed one, and Zone nil if every time had an offset.
	Order timestamp.Order
	Zone  *time.Location
	// Rows counts those with a time, and skipped the others that had numbers.
	Rows    int
	skipped tally
	Columns []ColumnSummary
	// OtherRows counts the rows of tags that were not wanted, which OtherTags lists.
	OtherRows int
	OtherTags []string
	// NotKept counts the rows that Settings.Keep left out.
	NotKept int
}

// ColumnSummary is the account of one input or target in one file.
type ColumnSummary struct {
	// Name is the config's, and Column the file's.
	Name, Column string
	Values       int
	// first and last are the times of the values, in Unix nanoseconds.
	first, last   int64
	Min, Max, Sum float64
	skipped       tally
	// OutOfRange counts the values outside the input's min and max.
	OutOfRange int
	// Bounds, Voids and Corrections count the labs that are such. AssumedDelay is
	// the one given to labs without a report time.
	Bounds, Voids, Corrections int
	AssumedDelay               time.Duration
	// Unit is the config's, and ConvertedFrom lists the file's others.
	Unit          string
	ConvertedFrom []string
	// DaysOnly is set if no sample has a time of day.
	DaysOnly bool
}

func (c *ColumnSummary) count(at int64, value float64) {
	if c.Values == 0 {
		c.first, c.last, c.Min, c.Max = at, at, value, value
	}
	c.first, c.last = min(c.first, at), max(c.last, at)
	c.Min, c.Max = min(c.Min, value), max(c.Max, value)
	c.Values++
	c.Sum += value
}

// describeColumns notes where the times came from, and the roles of the other columns.
func (f *FileSummary) describeColumns(h *head, scanners []*scanner) {
	var times []string
	for _, c := range scanners[0].sampled.parts() {
		times = append(times, c.String())
	}
	if f.times = english.WordSeries(times, "and"); len(scanners) > 1 {
		f.times = "the column beside each"
	}
	const shown = 4
	var parts []string
	for _, role := range append(slices.Clone(Roles), roleReview, unexplained) {
		var names []string
		for _, c := range h.columns.with(role) {
			if !c.isSpacer() && (role != unexplained || c.filled > 0) {
				names = append(names, c.String())
			}
		}
		if more := len(names) - shown; more > 1 {
			names = append(names[:shown], fmt.Sprintf("%d more", more))
		}
		if names != nil {
			parts = append(parts, cmp.Or(roleNames[role], string(role))+" "+english.WordSeries(names, "and"))
		}
	}
	f.roles = strings.Join(parts, "; ")
}

var roleNames = map[Role]string{RoleIgnore: "no bearing", RoleKind: "sample kind", unexplained: "alike in what was read"}

func (f FileSummary) title() string {
	if f.Sheet == "" {
		return f.Name
	}
	return fmt.Sprintf("%s, sheet %q", f.Name, f.Sheet)
}

// conclude notes what no file had, and fails if the files gave nothing at all.
func (s *Summary) conclude(all []wanted) error {
	found, taken := map[string]bool{}, 0
	for _, f := range s.Files {
		for _, c := range f.Columns {
			found[c.Name], taken = true, taken+c.Values+c.Voids
		}
	}
	for _, w := range all {
		if !found[w.name] && !w.optional {
			s.Missing = append(s.Missing, w.String())
		}
	}
	if taken == 0 && len(s.Files) > 0 {
		return errors.New("there is no value to take: " + strings.Join(s.Problems(), " "))
	}
	return nil
}

// span returns the times of the first and the last value taken.
func (f FileSummary) span() (first, last time.Time) {
	for _, c := range f.Columns {
		if c.Values > 0 && (first.IsZero() || c.first < first.UnixNano()) {
			first = time.Unix(0, c.first).UTC()
		}
		if c.Values > 0 && (last.IsZero() || c.last > last.UnixNano()) {
			last = time.Unix(0, c.last).UTC()
		}
	}
	return first, last
}

// Problems says, a sentence each, what was left out or not found.
func (s Summary) Problems() (problems []string) {
	for _, f := range s.Files {
		if n, why := f.skipped.describe(); n > 0 {
			problems = append(problems, fmt.Sprintf("%s: rows skipped: %s.", f.title(), why))
		}
		for _, c := range f.Columns {
			if c.Values == 0 || len(c.skipped) > 0 {
				problems = append(problems, fmt.Sprintf("%s: %s: %s.", f.title(), wanted{name: c.Name, column: c.Column}, c.skipNote()))
			}
		}
	}
	return append(problems, s.missingNote()...)
}

// Shared names, a sentence each, the columns of these readings that were also read as labs.
func (s Summary) Shared(labs Summary) (problems []string) {
	targets := map[[2]string]string{}
	for _, f := range labs.Files {
		for _, c := range f.Columns {
			targets[[2]string{f.title(), c.Column}] = c.Name
		}
	}
	for _, f := range s.Files {
		for _, c := range f.Columns {
			if target, ok := targets[[2]string{f.title(), c.Column}]; ok && target != c.Name {
				problems = append(problems, fmt.Sprintf("%s: %q is both the input %s and the target %s, so the model is told the answer: remove that input.",
					f.title(), c.Column, c.Name, target))
			}
		}
	}
	return problems
}

func (s Summary) missingNote() []string {
	if len(s.Missing) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Not in these files: %s. If one is there under another name, set that %s's column in the config.",
		strings.Join(s.Missing, ", "), kindOf(s.Labs))}
}

func (c ColumnSummary) skipNote() string {
	switch n, why := c.skipped.describe(); {
	case c.Values == 0 && n == 0:
		return "no values: every cell is empty"
	case c.Values == 0:
		return fmt.Sprintf("no values: all %d cells skipped: %s", n, why)
	case len(c.skipped) == 1:
		return "skipped " + why
	case n > 0:
		return fmt.Sprintf("%d skipped: %s", n, why)
	}
	return ""
}

func (c ColumnSummary) notes() string {
	notes := []string{c.skipNote()}
	for _, kind := range [...]skip{
		{why: "outside the config's min and max, and not used", count: c.OutOfRange},
		{why: "given as < or >", count: c.Bounds}, {why: "void", count: c.Voids}, {why: "correcting an earlier row", count: c.Corrections},
	} {
		if kind.count > 0 {
			notes = append(notes, fmt.Sprintf("%d %s", kind.count, kind.why))
		}
	}
	if c.ConvertedFrom != nil {
		notes = append(notes, fmt.Sprintf("converted from %s to %q", quoteList(c.ConvertedFrom), c.Unit))
	}
	if c.DaysOnly {
		notes = append(notes, "taken as sampled at 00:00")
	}
	if c.AssumedDelay > 0 {
		notes = append(notes, fmt.Sprintf("taken as reported %.4g h after sampling", c.AssumedDelay.Hours()))
	}
	return strings.TrimPrefix(strings.Join(notes, "; "), "; ")
}

var orderNames = map[timestamp.Order]string{timestamp.DMY: " as day/month/year", timestamp.MDY: " as month/day/year", timestamp.YMD: " as year/month/day"}

// String lays the summary out for a terminal.
func (s Summary) String() string {
	var text strings.Builder
	for _, f := range s.Files {
		first, last := f.span()
		fmt.Fprintf(&text, "%s: %d %s", f.title(), f.Rows, english.PluralWord(f.Rows, "row", ""))
		if !first.IsZero() {
			fmt.Fprintf(&text, ", %s to %s", first.Format(time.RFC3339), last.Format(time.RFC3339))
		}
		text.WriteString("\n")
		if f.OtherSheets != nil {
			fmt.Fprintf(&text, "  sheets not read: %s\n", quoteList(f.OtherSheets))
		}
		if f.Turned {
			text.WriteString("  dates run across the header, so line numbers count its columns\n")
		}
		fmt.Fprintf(&text, "  roles: %s\n", f.roles)
		if f.Zone != nil {
			fmt.Fprintf(&text, "  times from %s,%s in the zone %s\n", f.times, orderNames[f.Order], zoneName(f.Zone, first))
		}
		if n, why := f.skipped.describe(); n > 0 {
			fmt.Fprintf(&text, "  rows skipped: %s\n", why)
		}
		if f.NotKept > 0 {
			fmt.Fprintf(&text, "  rows left out by keep: %d\n", f.NotKept)
		}
		if f.OtherRows > 0 {
			fmt.Fprintf(&text, "  rows for names that the config does not have: %d (%s)\n", f.OtherRows, quoteList(f.OtherTags))
		}
		text.WriteString(f.columnTable(kindOf(s.Labs)))
	}
	for _, note := range s.missingNote() {
		text.WriteString(note + "\n")
	}
	return text.String()
}

func zoneName(zone *time.Location, at time.Time) string {
	if zone.String() == "Local" {
		return "of this machine (" + at.In(zone).Format("MST") + ")"
	}
	return zone.String()
}

func (f FileSummary) columnTable(kind string) string {
	lines := []string{"  " + kind + "\tcolumn\tvalues\tmin\tmean\tmax\t"}
	for _, c := range f.Columns {
		figures := "\t\t"
		if c.Values > 0 {
			figures = fmt.Sprintf("%.6g\t%.6g\t%.6g", c.Min, c.Sum/float64(c.Values), c.Max)
		}
		lines = append(lines, fmt.Sprintf("  %s\t%s\t%d\t%s\t%s", Printable(c.Name), Printable(c.Column), c.Values, figures, c.notes()))
	}
	var aligned, trimmed strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, _ = w.Write([]byte(strings.Join(lines, "\n"))) // a Builder cannot fail
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

// Printable keeps the control characters in text from a file or the network away from the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
