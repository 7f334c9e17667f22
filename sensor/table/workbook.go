package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
)

// workbookSource reads one sheet's stored values, whatever format displays them.
type workbookSource struct {
	book      *excelize.File
	rows      *excelize.Rows
	sheet     string
	line      int
	since1904 bool
}

func openWorkbook(r io.Reader, sheet string) (*workbookSource, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxWorkbookBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxWorkbookBytes {
		return nil, fmt.Errorf("the workbook is larger than %d MB: save it as CSV", MaxWorkbookBytes>>20)
	}
	book, err := excelize.OpenReader(bytes.NewReader(data),
		excelize.Options{RawCellValue: true, UnzipSizeLimit: MaxUnzippedBytes, UnzipXMLSizeLimit: MaxUnzippedBytes})
	if err != nil {
		return nil, fmt.Errorf("cannot open it as an xlsx workbook (%w): save it again as .xlsx or CSV", err)
	}
	w := &workbookSource{book: book}
	if err := w.choose(sheet); err != nil {
		return nil, errors.Join(err, book.Close())
	}
	return w, nil
}

func (w *workbookSource) choose(sheet string) error {
	sheets := w.book.GetSheetList()
	at := slices.IndexFunc(sheets, func(name string) bool {
		if sheet == "" {
			visible, _ := w.book.GetSheetVisible(name) // the name is the workbook's own
			return visible
		}
		return fold(name) == fold(sheet)
	})
	switch {
	case len(sheets) == 0:
		return errors.New("this archive is no xlsx workbook: unpack it, or save it as .xlsx or CSV")
	case at < 0:
		return fmt.Errorf("there is no sheet %q: name one of %s with %s", sheet, quoteList(sheets), sheetSetting)
	}
	w.sheet = sheets[at]
	properties, err := w.book.GetWorkbookProps()
	if err != nil {
		return err
	}
	w.since1904 = properties.Date1904 != nil && *properties.Date1904
	w.rows, err = w.book.Rows(w.sheet)
	return err
}

func (w *workbookSource) next(r *row) (err error) {
	if !w.rows.Next() {
		if err := w.rows.Error(); err != nil {
			return err
		}
		return io.EOF
	}
	w.line++
	r.line = w.line
	if r.cells, err = w.rows.Columns(excelize.Options{RawCellValue: true}); err != nil {
		return fmt.Errorf("line %d is damaged (%w): save the workbook again", w.line, err)
	}
	return nil
}

// holdsNumber reports whether a cell is stored as a number, which has a decimal
// point in every locale. It loads the whole sheet, so ask only when in doubt.
func (w *workbookSource) holdsNumber(line, at int) bool {
	name, _ := excelize.CoordinatesToCellName(at+1, line)
	kind, err := w.book.GetCellType(w.sheet, name)
	return err == nil && (kind == excelize.CellTypeUnset || kind == excelize.CellTypeNumber)
}

// otherSheets is a hint for a table that is not where it was looked for.
func (w *workbookSource) otherSheets() string {
	others := slices.DeleteFunc(w.book.GetSheetList(), func(name string) bool { return strings.EqualFold(name, w.sheet) })
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("; to read another sheet (%s), name it with %s", quoteList(others), sheetSetting)
}

func (w *workbookSource) Close() error { return errors.Join(w.rows.Close(), w.book.Close()) }
