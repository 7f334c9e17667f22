package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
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

// workbook is an xlsx file. Its parts are streamed here and not with excelize, whose row iterator gives only text:
// it cannot tell a number stored under the format "<"0 or a formula that was never saved, and the calls that can
// load the whole sheet into memory, which an upload to the daemon must not.
type workbook struct {
	parts map[string]*zip.File
	// budget is what is left of the bytes that may be unpacked. Columns and empty cells count too.
	budget    int64
	sheets    []sheetEntry
	since1904 bool
	// shared holds the shared strings end to end, and ends where each stops.
	shared  string
	ends    []int32
	formats []cellFormat
}

type sheetEntry struct {
	name, part string
	hidden     bool
}

// cellFormat is what a number format adds to a stored value.
type cellFormat struct {
	date  bool
	bound sensor.Bound
}

const (
	maxDepth = 32
	// maxPacking is far above how well real sheets compress.
	maxPacking = 200
	// maxListed bounds a workbook's sheets and formats, and maxCellBytes is how much of a cell is read.
	maxListed, maxCellBytes = 1 << 16, 1024
)

var errPadded = errors.New("the workbook unpacks to far more than its tables need: copy them to a new workbook, or save them as CSV")

func openWorkbook(r io.Reader, maxUnzipped int64) (*workbook, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxWorkbookBytes {
		return nil, fmt.Errorf("the workbook is larger than %d MB: save it as CSV", MaxWorkbookBytes>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged(err)
	}
	w := &workbook{parts: map[string]*zip.File{}, budget: min(maxUnzipped, maxPacking*int64(len(data))+24*MaxLineBytes)}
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
		return nil, errPadded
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

func (w *workbook) readSheets() error {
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
			w.since1904, _ = strconv.ParseBool(p.attribute("date1904"))
		case p.opens("sheet") && len(w.sheets) == maxSheets:
			p.err = fmt.Errorf("the workbook has more than %d sheets: save the one that you need as CSV", maxSheets)
		case p.opens("sheet"):
			w.sheets = append(w.sheets, sheetEntry{p.attribute("name"), targets[p.attribute("id")], state != "" && state != "visible"})
		}
	}))
}

func (w *workbook) readStrings() error {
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

func (w *workbook) sharedString(index string) (string, bool) {
	switch at, err := strconv.Atoi(strings.TrimSpace(index)); {
	case err != nil || at < 0 || at >= len(w.ends):
		return "", index == ""
	case at == 0:
		return w.shared[:w.ends[0]], true
	default:
		return w.shared[w.ends[at-1]:w.ends[at]], true
	}
}

func (w *workbook) readFormats() error {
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

// part walks through the elements of one XML file in a workbook.
type part struct {
	book    *workbook
	input   *bufio.Reader
	decoder *xml.Decoder
	// run counts the bytes of the token being read.
	run int
	// open names the elements around the last token, and start is that token if it opened one.
	open  []string
	start xml.StartElement
	text  xml.CharData
	// err is io.EOF at the end.
	err error
}

// openPart gives an empty part for one that is not there. It holds nothing that needs closing.
func (w *workbook) openPart(name string) *part {
	p := &part{book: w, err: io.EOF}
	if f := w.parts[name]; f != nil {
		input, err := f.Open()
		if p.input, p.decoder, p.err = bufio.NewReader(input), xml.NewDecoder(p), nil; err != nil {
			p.err = damaged(err)
		}
	}
	return p
}

func (w *workbook) visit(name string, each func(*part)) error {
	p := w.openPart(name)
	for p.advance() {
		each(p)
	}
	if errors.Is(p.err, io.EOF) {
		return nil
	}
	return p.err
}

// ReadByte is what the decoder reads with.
func (p *part) ReadByte() (byte, error) {
	p.book.budget--
	if p.run++; p.run > MaxLineBytes || p.book.budget < 0 {
		return 0, errPadded
	}
	return p.input.ReadByte()
}

func (p *part) Read(b []byte) (int, error) { return p.input.Read(b) }

func (p *part) advance() bool {
	if p.err != nil {
		return false
	}
	p.run, p.start, p.text = 0, xml.StartElement{}, nil
	token, err := p.decoder.RawToken()
	switch token := token.(type) {
	case xml.StartElement:
		if p.start, p.open = token, append(p.open, token.Name.Local); len(p.open) > maxDepth {
			err = fmt.Errorf("it is nested more than %d deep", maxDepth)
		}
	case xml.EndElement:
		p.open = p.open[:max(0, len(p.open)-1)]
	case xml.CharData:
		p.text = token
	}
	switch {
	case errors.Is(err, io.EOF) && len(p.open) > 0:
		p.err = damaged(io.ErrUnexpectedEOF)
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, errPadded):
		p.err = err
	default:
		p.err = damaged(err)
	}
	return p.err == nil
}

func (p *part) opens(element string) bool { return p.start.Name.Local == element }

// within reports whether the innermost open element is a child of another.
func (p *part) within(parent string) bool { return len(p.open) > 1 && p.open[len(p.open)-2] == parent }

func (p *part) attribute(name string) string {
	for _, a := range p.start.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// content reads to the end of the cell or string just opened. It returns its value, and whether it has a formula and a saved value.
func (p *part) content() (value string, formula, saved bool) {
	for depth := len(p.open); p.advance() && len(p.open) >= depth; {
		formula, saved = formula || p.opens("f"), saved || p.opens("v")
		if in := p.open[len(p.open)-1]; in == "v" || in == "t" && !p.within("rPh") { // rPh is a guide to pronunciation
			value += string(p.text[:min(len(p.text), maxCellBytes-len(value))])
		}
	}
	return value, formula, saved
}
