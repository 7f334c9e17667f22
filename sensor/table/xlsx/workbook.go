// Package xlsx streams the rows of a workbook within a budget of work and memory.
//
// It stands in for excelize, whose row iterator gives only text. That cannot tell a number stored under the format
// "<"0, or a formula that was never saved, and the calls that can load the whole sheet, which a daemon must not.
package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/xuri/nfp"

	"softsensor/sensor"
	"softsensor/sensor/notation"
)

// Workbook is an opened file.
type Workbook struct {
	Sheets []Sheet
	// Since1904 is set if its dates count from that year.
	Since1904 bool

	parts map[string]*zip.File
	// budget is what is left of the bytes that may be unpacked. Columns and empty cells count too.
	budget int64
	// shared holds the shared strings end to end, and ends where each stops.
	shared  string
	ends    []int32
	formats []cellFormat
}

// Sheet is one of a workbook's tabs.
type Sheet struct {
	Name   string
	Hidden bool
	part   string
}

// cellFormat is what a number format adds to a stored value.
type cellFormat struct {
	date  bool
	bound sensor.Bound
}

const (
	maxBytes, maxTokenBytes = 100 << 20, 1 << 20
	maxDepth, maxColumns    = 32, 16384
	// maxPacking is far above how well real sheets compress.
	maxPacking = 200
	// maxListed bounds a workbook's sheets and formats, and maxCellBytes is how much of a cell is read.
	maxListed, maxCellBytes = 1 << 16, 1024
)

// ErrPadded means that the budget is spent.
var ErrPadded = errors.New("the workbook unpacks to far more than its tables need: copy them to a new workbook, or save them as CSV")

// Open reads all but the sheets' cells, which may unpack to so many bytes.
func Open(r io.Reader, maxUnzipped int64) (*Workbook, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the workbook is larger than %d MB: save it as CSV", maxBytes>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	w := &Workbook{parts: map[string]*zip.File{}, budget: min(maxUnzipped, maxPacking*int64(len(data))+24*maxTokenBytes)}
	var unzipped float64
	for _, f := range archive.File {
		name := strings.ToLower(strings.ReplaceAll(f.Name, `\`, "/"))
		if w.parts[name] = f; strings.HasPrefix(name, "xl/worksheets/") || name == "xl/sharedstrings.xml" {
			unzipped += float64(f.UncompressedSize64)
		}
	}
	switch {
	case w.parts["xl/workbook.xml"] == nil:
		return nil, errors.New("this archive is no xlsx workbook: unpack it, or save it as .xlsx or CSV")
	case unzipped > float64(maxUnzipped):
		return nil, fmt.Errorf("the workbook unpacks to more than %d MB: save the sheet that you need as CSV", maxUnzipped>>20)
	case unzipped > float64(w.budget):
		return nil, ErrPadded
	}
	w.budget += int64(unzipped) / 4 // the heads of the sheets are read twice
	for _, read := range []func() error{w.readSheets, w.readStrings, w.readFormats} {
		if err := read(); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func damaged(cause error) error {
	return fmt.Errorf("cannot read it as an xlsx workbook (%w): save it again as .xlsx or CSV", cause)
}

func (w *Workbook) readSheets() error {
	targets := map[string]string{}
	err := w.visit("xl/_rels/workbook.xml.rels", func(p *part) {
		if target := p.attribute("Target"); p.opens("Relationship") && len(targets) < maxListed {
			if !strings.HasPrefix(target, "/") {
				target = path.Join("/xl", target)
			}
			targets[p.attribute("Id")] = strings.ToLower(target[1:])
		}
	})
	return errors.Join(err, w.visit("xl/workbook.xml", func(p *part) {
		const maxSheets = 1000
		switch state := p.attribute("state"); {
		case p.opens("workbookPr") && p.attribute("date1904") != "":
			w.Since1904, _ = strconv.ParseBool(p.attribute("date1904"))
		case p.opens("sheet") && len(w.Sheets) == maxSheets:
			p.err = fmt.Errorf("the workbook has more than %d sheets: save the one that you need as CSV", maxSheets)
		case p.opens("sheet"):
			w.Sheets = append(w.Sheets, Sheet{p.attribute("name"), state != "" && state != "visible", targets[p.attribute("id")]})
		}
	}))
}

func (w *Workbook) readStrings() error {
	var all strings.Builder
	err := w.visit("xl/sharedstrings.xml", func(p *part) {
		if p.opens("si") {
			text, _, _ := p.content()
			all.WriteString(text)
			w.ends = append(w.ends, int32(all.Len()))
		}
	})
	w.shared = all.String()
	return err
}

func (w *Workbook) sharedString(index string) (string, bool) {
	switch at, err := strconv.Atoi(strings.TrimSpace(index)); {
	case err != nil || at < 0 || at >= len(w.ends):
		return "", index == ""
	case at == 0:
		return w.shared[:w.ends[0]], true
	default:
		return w.shared[w.ends[at-1]:w.ends[at]], true
	}
}

func (w *Workbook) readFormats() error {
	byID := map[string]cellFormat{}
	for builtIn := range strings.FieldsSeq("14 15 16 17 22") {
		byID[builtIn] = cellFormat{date: true}
	}
	return w.visit("xl/styles.xml", func(p *part) {
		switch {
		case p.opens("numFmt") && p.within("numFmts") && len(byID) < maxListed:
			byID[p.attribute("numFmtId")] = parseFormat(p.attribute("formatCode"))
		case p.opens("xf") && p.within("cellXfs") && len(w.formats) < maxListed:
			w.formats = append(w.formats, byID[p.attribute("numFmtId")])
		}
	})
}

func parseFormat(code string) (f cellFormat) {
	const longest = 255
	parser := nfp.NumberFormatParser()
	sections := parser.Parse(code[:min(len(code), longest)])
	if len(sections) == 0 {
		return f
	}
	for _, token := range sections[0].Items {
		switch bound, rest := notation.CutBound(token.TValue); {
		case token.TType == nfp.TokenTypeCondition: // such a format shows only some values so
			return cellFormat{}
		case token.TType == nfp.TokenTypeDateTimes:
			f.date = f.date || strings.ContainsAny(token.TValue, "dDyY")
		case bound != sensor.Exact && rest == "":
			f.bound = bound
		}
	}
	return f
}
