package draft

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"softsensor/sensor/table"
)

// AddFiles makes an input of each column of numbers in the history files, and a target of each in the lab
// files, or of the named ones alone. It tells account what it read.
func (d *Draft) AddFiles(ctx context.Context, readingPaths, labPaths, targets []string, account io.Writer) error {
	r := table.Reader{Settings: d.Files}
	r.Plant.Location = time.Local
	readings, summary, err := r.SurveyReadings(ctx, table.Paths(readingPaths)...)
	if err != nil {
		return err
	}
	fmt.Fprint(account, summary)
	read := summary.Files
	labs, summary, err := r.SurveyLabs(ctx, table.Paths(labPaths)...)
	if err != nil {
		return err
	}
	// Without lab files of their own, the targets are columns of the history.
	shared := len(labPaths) == 0 || slices.Equal(labPaths, readingPaths)
	if shared {
		labs = readings
	} else {
		fmt.Fprint(account, summary)
		read = append(read, summary.Files...)
	}
	d.noteSheets(read)
	if shared || len(targets) > 0 {
		if labs, err = chooseTargets(labs, targets); err != nil {
			return err
		}
	}
	if shared {
		readings = slices.DeleteFunc(readings, func(f table.Found) bool { return slices.Contains(labs, f) })
	}
	d.addColumns(readings, labs)
	return nil
}

// noteSheets saves the sheets that were read, if any workbook has others, so that no later import takes one of those.
func (d *Draft) noteSheets(read []table.FileSummary) {
	var used []string
	for _, f := range read {
		if f.Sheet != "" && !slices.Contains(used, f.Sheet) {
			used = append(used, f.Sheet)
		}
		d.OtherSheets = append(d.OtherSheets, f.OtherSheets...)
	}
	d.OtherSheets = slices.DeleteFunc(d.OtherSheets, func(name string) bool { return slices.Contains(used, name) })
	slices.Sort(d.OtherSheets)
	d.OtherSheets = slices.Compact(d.OtherSheets)
	switch {
	case d.Files.Sheet == table.AllSheets:
		d.Files.Sheets = []string{table.AllSheets}
	case d.Files.Sheet != "" || slices.ContainsFunc(read, func(f table.FileSummary) bool { return f.OtherSheets != nil }):
		d.Files.Sheets = used
	}
}

func chooseTargets(columns []table.Found, targets []string) (chosen []table.Found, err error) {
	for _, name := range targets {
		at := slices.IndexFunc(columns, func(f table.Found) bool { return f.Column == name })
		if at < 0 {
			at = slices.IndexFunc(columns, func(f table.Found) bool {
				return f.Name == table.Slug(name) || table.Slug(f.Column) == table.Slug(name)
			})
		}
		switch {
		case len(columns) == 0:
			chosen = append(chosen, table.Found{Name: table.Slug(name), Varies: true})
		case at < 0:
			return nil, fmt.Errorf("--target %s is none of the columns with numbers: name one of those listed above", name)
		case !slices.Contains(chosen, columns[at]):
			chosen = append(chosen, columns[at])
		}
	}
	return chosen, nil
}
