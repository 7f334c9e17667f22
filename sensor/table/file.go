package table

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"softsensor/sensor/table/xlsx"
)

// Limits on one file. They are far above a year of 50 inputs at one-minute steps.
const (
	MaxTextBytes     = 4 << 30
	MaxLineBytes     = 1 << 20
	MaxUnzippedBytes = 1 << 30
	MaxColumns       = 16384
)

// Those for an upload are lower, as the daemon reads it while it works.
const uploadUnzippedBytes, uploadColumns = 32 << 20, 1000

// File is something to read.
type File struct {
	name string
	// sheet, if set, overrides the settings'.
	sheet       string
	maxUnzipped int64
	maxColumns  int
	// open also returns the size in bytes, or zero if it is not known.
	open func() (io.ReadCloser, int64, error)
}

// Name is the file's path, or the name that it was uploaded under.
func (f File) Name() string { return f.name }

var pathAndSheet = regexp.MustCompile(`(?i)^(.+\.xls[xm])#(.+)$`)

// Path is the file at a path. "book.xlsx#effluent" also names a sheet.
func Path(path string) File {
	sheet := ""
	if _, err := os.Stat(path); err != nil {
		if parts := pathAndSheet.FindStringSubmatch(path); parts != nil {
			path, sheet = parts[1], parts[2]
		}
	}
	return File{path, sheet, MaxUnzippedBytes, MaxColumns, func() (io.ReadCloser, int64, error) {
		f, err := os.Open(path)
		if err != nil {
			return nil, 0, errors.Unwrap(err) // the caller adds the path
		}
		info, err := f.Stat()
		if err == nil && info.IsDir() {
			err = errors.New("this is a folder: name the files in it")
		}
		if err != nil {
			return nil, 0, errors.Join(err, f.Close())
		}
		return f, info.Size(), nil
	}}
}

// Paths are the files at several paths. One that names no file may be a pattern, such as 2024-*.csv.
func Paths(paths []string) (files []File) {
	for _, path := range paths {
		matches, _ := filepath.Glob(path) // a bad pattern is reported as a missing file
		if _, err := os.Stat(path); err == nil || len(matches) == 0 {
			matches = []string{path}
		}
		for _, match := range matches {
			files = append(files, Path(match))
		}
	}
	return files
}

// Upload is a file that arrives as a stream. The name is only for messages.
func Upload(name string, r io.Reader) File {
	return File{name, "", uploadUnzippedBytes, uploadColumns, func() (io.ReadCloser, int64, error) { return io.NopCloser(r), 0, nil }}
}

// row is one line of a text file or a sheet.
type row struct {
	cells []string
	// stored marks a workbook's cells that are stored as numbers, which have a decimal point in every locale.
	stored []bool
	line   int
	// unended marks a last line with no line end, which may have been cut short.
	unended bool
}

// cell returns the text at a position without surrounding space; it is empty where there is none.
func (r *row) cell(at int) string {
	if uint(at) >= uint(len(r.cells)) {
		return ""
	}
	text := r.cells[at]
	if n := len(text); n == 0 || (text[0]-'!' <= '~'-'!' && text[n-1]-'!' <= '~'-'!') {
		return text
	}
	return strings.TrimSpace(strings.Trim(text, "\x00\x1a\ufeff\u200b"))
}

func (r *row) isStored(at int) bool { return at < len(r.stored) && r.stored[at] }

func (r *row) empty() bool { return r.lead() == "" }

// lead returns the first cell that is not empty.
func (r *row) lead() (text string) {
	for at := 0; at < len(r.cells) && text == ""; at++ {
		text = r.cell(at)
	}
	return text
}

// rows yields a file's rows: it fills r, whose cells hold until the next call, or returns io.EOF.
type rows func(r *row) error

// source is a text file, or one sheet of a workbook.
type source struct {
	next rows
	// size is in bytes, or zero if it is not known.
	size int64
	// separator is zero for a sheet.
	separator byte
	since1904 bool
}

func openSheet(book *xlsx.Workbook, sheet xlsx.Sheet) source {
	rows := book.Rows(sheet)
	return source{since1904: book.Since1904, next: func(r *row) (err error) {
		r.cells, r.stored, r.line, err = rows.Next(r.cells[:0], r.stored[:0])
		return err
	}}
}

const zipMark = "PK\x03\x04"

// refuseBinary tells the kind of file from its first bytes, since names lie.
func refuseBinary(start string) error {
	const strayControls = 2
	controls := 0
	for _, b := range []byte(strings.TrimRight(start, "\x00")) {
		if b < '\t' {
			controls++
		}
	}
	switch {
	case strings.HasPrefix(start, "%PDF"):
		return errors.New("this is a PDF, which cannot be read: ask for the same table as CSV or xlsx")
	case strings.HasPrefix(start, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an old .xls workbook or one with a password: save it as .xlsx or CSV")
	case strings.HasPrefix(start, "\x1f\x8b"):
		return errors.New("this file is compressed: unpack it first")
	case strings.HasPrefix(start, "\xff\xfe") || strings.HasPrefix(start, "\xfe\xff"): // UTF-16 is full of zeros
	case controls > strayControls:
		return errors.New("this is neither text nor an xlsx workbook: save it as .xlsx, or as CSV in UTF-8")
	}
	return nil
}
