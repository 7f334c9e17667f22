package table

import (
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
	TimeColumn  string
	// Order is empty if no date needed one, and Zone nil if every time had an offset.
	Order timestamp.Order
	Zone  *time.Location
	// Rows counts those with a time, and Skipped the others that had numbers.
	Rows    int
	Skipped []Skip
	Columns []ColumnSummary
	// OtherRows counts the rows of tags that were not wanted, which OtherTags lists.
	OtherRows int
	OtherTags []string
	// IDsIgnored is set if the id column does not name samples.
	IDsIgnored bool
}

// ColumnSummary is the account of one input or target in one file.
type ColumnSummary struct {
	// Name is the config's, and Column the file's.
	Name, Column string
	Values       int
	// first and last are the times of the values, in Unix nanoseconds.
	first, last   int64
	Min, Max, Sum float64
	Skipped       []Skip
	// OutOfRange counts the values outside the input's min and max.
	OutOfRange int
	// Bounds, Voids and Corrections count the labs that are such. AssumedDelay is
	// the one given to labs without a report time.
	Bounds, Voids, Corrections int
	AssumedDelay               time.Duration
	// OtherUnit is the file's unit, if that is not the config's.
	OtherUnit string
	// DaysOnly is set if no sample has a time of day.
	DaysOnly bool
}

// Skip counts the cells or rows left out for one reason. Line is the first, or zero.
type Skip struct {
	Why         string
	Count, Line int
}

func (c *ColumnSummary) count(at int64, value float64) {
	if c.Values == 0 {
		c.first, c.last, c.Min, c.Max = at, at, value, value
	}
	c.first, c.last = min(c.first, at), max(c.last, at)
	if value < c.Min {
		c.Min = value
	} else if value > c.Max {
		c.Max = value
	}
	c.Values++
	c.Sum += value
}

func (s *sheet) summarise(c *column, sum ColumnSummary) {
	sum.Name, sum.Column, sum.Skipped = s.names.wanted[c.want].name, c.title, c.skipped.list()
	if own, theirs := plainUnit(s.names.wanted[c.want].unit), plainUnit(c.unit.text); own != "" && theirs != "" && own != theirs {
		sum.OtherUnit = c.unit.text
	}
	s.summary.Columns = append(s.summary.Columns, sum)
}

// tally counts what was skipped, by reason or by the cell's own text.
type tally struct {
	skips []Skip
	// texts holds, for each of skips, the cell's text or nothing.
	texts []string
}

func (t *tally) has(text string) bool { return slices.Contains(t.texts, text) }

func (t *tally) add(why string, line int) {
	at := slices.IndexFunc(t.skips, func(s Skip) bool { return s.Why == why })
	if at < 0 {
		at, t.skips, t.texts = len(t.skips), append(t.skips, Skip{Why: why, Line: line}), append(t.texts, "")
	}
	t.skips[at].Count++
}

func (t *tally) addCell(text string, line int) {
	const maxTexts = 6
	switch at := slices.Index(t.texts, text); {
	case at >= 0:
		t.skips[at].Count++
	case len(t.skips) >= maxTexts:
		t.add("with other text", line)
	default:
		t.skips, t.texts = append(t.skips, Skip{fmt.Sprintf("%.40q", text), 1, line}), append(t.texts, strings.Clone(text))
	}
}

func (t *tally) list() []Skip {
	return slices.SortedStableFunc(slices.Values(t.skips), func(a, b Skip) int { return b.Count - a.Count })
}

func describeSkips(skips []Skip) (total int, text string) {
	var parts []string
	for _, s := range skips {
		part := fmt.Sprintf("%d %s", s.Count, s.Why)
		if s.Count == 1 && s.Line > 0 {
			part += fmt.Sprintf(" (line %d)", s.Line)
		} else if s.Line > 0 {
			part += fmt.Sprintf(" (from line %d)", s.Line)
		}
		total, parts = total+s.Count, append(parts, part)
	}
	return total, strings.Join(parts, ", ")
}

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
		if !found[w.name] {
			s.Missing = append(s.Missing, w.String())
		}
	}
	if taken == 0 && len(s.Files) > 0 {
		return errors.New("there is no value to take: " + strings.Join(s.Problems(), " "))
	}
	return nil
}

// Span returns the times of the first and the last value taken.
func (s Summary) Span() (first, last time.Time) {
	var all ColumnSummary
	for _, f := range s.Files {
		for _, c := range f.Columns {
			if c.Values > 0 {
				all.count(c.first, 0)
				all.count(c.last, 0)
			}
		}
	}
	if all.Values == 0 {
		return first, last
	}
	return time.Unix(0, all.first).UTC(), time.Unix(0, all.last).UTC()
}

// Problems says, a sentence each, what was left out or not found.
func (s Summary) Problems() (problems []string) {
	for _, f := range s.Files {
		if n, why := describeSkips(f.Skipped); n > 0 {
			problems = append(problems, fmt.Sprintf("%s: rows skipped: %s.", f.title(), why))
		}
		for _, c := range f.Columns {
			if c.Values == 0 || len(c.Skipped) > 0 {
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
			if target, ok := targets[[2]string{f.title(), c.Column}]; ok {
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
	switch n, why := describeSkips(c.Skipped); {
	case c.Values == 0 && n == 0:
		return "no values: every cell is empty"
	case c.Values == 0:
		return fmt.Sprintf("no values: all %d cells skipped: %s", n, why)
	case len(c.Skipped) == 1:
		return "skipped " + why
	case n > 0:
		return fmt.Sprintf("%d skipped: %s", n, why)
	}
	return ""
}

func (c ColumnSummary) notes() string {
	notes := []string{c.skipNote()}
	for _, kind := range [...]Skip{
		{Why: "outside the config's min and max, and not used", Count: c.OutOfRange},
		{Why: "given as < or >", Count: c.Bounds}, {Why: "void", Count: c.Voids}, {Why: "correcting an earlier row", Count: c.Corrections},
	} {
		if kind.Count > 0 {
			notes = append(notes, fmt.Sprintf("%d %s", kind.Count, kind.Why))
		}
	}
	if c.OtherUnit != "" {
		notes = append(notes, fmt.Sprintf("in %.30q, which is not the config's unit; nothing is converted", c.OtherUnit))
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
		first, last := Summary{Files: []FileSummary{f}}.Span()
		fmt.Fprintf(&text, "%s: %d %s", f.title(), f.Rows, english.PluralWord(f.Rows, "row", ""))
		if !first.IsZero() {
			fmt.Fprintf(&text, ", %s to %s", first.Format(time.RFC3339), last.Format(time.RFC3339))
		}
		text.WriteString("\n")
		if f.Zone != nil {
			fmt.Fprintf(&text, "  times from %s,%s in the zone %s\n", f.TimeColumn, orderNames[f.Order], zoneName(f.Zone, first))
		}
		if n, why := describeSkips(f.Skipped); n > 0 {
			fmt.Fprintf(&text, "  rows skipped: %s\n", why)
		}
		if f.IDsIgnored {
			text.WriteString("  ids ignored, as they do not each name one sample\n")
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
