package table

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

const (
	chunkBytes = 256 << 10
	// maxCellLines stops a stray quote from swallowing the rest of a file.
	maxCellLines = 20
)

var (
	errTooLarge = fmt.Errorf("the file is larger than %d GB: split it by period", MaxTextBytes>>30)
	errLongLine = fmt.Errorf("it is longer than %d MB: export fewer columns, or close the quote that opens there", MaxLineBytes>>20)
	errUnclosed = errors.New("a quote opens and never closes: remove it or close it")
)

// plainText gives a file as UTF-8 with \n in every line end.
type plainText struct {
	input   io.Reader
	decoded bool
	afterCR bool
	// given counts the bytes so far, which may not pass limit, and tail holds the last of them.
	given, limit int64
	tail         []byte
}

func (t *plainText) Read(p []byte) (int, error) {
	if t.given > t.limit {
		return 0, errLongLine
	}
	n, err := t.input.Read(p)
	// The library judges an encoding by the first bytes that it gets, so it starts where ASCII ends.
	if at := firstBeyondASCII(p[:n]); at >= 0 && !t.decoded {
		t.input, err = charset.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(p[at:n])), t.input), "text/plain")
		n, t.decoded = at, true
	}
	text := p[:n]
	if n > 0 {
		if t.afterCR && p[0] == '\n' {
			text = p[:copy(p, p[1:n])]
		}
		t.afterCR = len(text) > 0 && text[len(text)-1] == '\r'
	}
	for rest := text; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			break
		}
		if at+1 == len(rest) || rest[at+1] != '\n' {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
	const tailBytes = 64
	t.tail = append(t.tail[max(0, len(t.tail)-tailBytes):], text[max(0, len(text)-tailBytes):]...)
	if t.given += int64(len(text)); t.given > MaxTextBytes {
		return 0, errTooLarge
	}
	return len(text), err
}

func firstBeyondASCII(text []byte) int {
	at := 0
	for at+8 <= len(text) && binary.LittleEndian.Uint64(text[at:])&0x8080808080808080 == 0 {
		at += 8
	}
	for ; at < len(text); at++ {
		if text[at] >= utf8.RuneSelf {
			return at
		}
	}
	return absent
}

// textFile reads delimited text.
type textFile struct {
	text     *plainText
	buffered *bufio.Reader
	cells    *csv.Reader
	// line and width are the last row's.
	line, width int
}

func openText(r io.Reader, size int64, isTime func(string) bool) (source, error) {
	if size > MaxTextBytes {
		return source{}, errTooLarge
	}
	t := &textFile{text: &plainText{input: r, limit: MaxLineBytes}}
	t.buffered = bufio.NewReaderSize(t.text, chunkBytes)
	if mark, _ := t.buffered.Peek(len("\ufeff")); string(mark) == "\ufeff" {
		_, _ = t.buffered.Discard(len(mark))
	}
	start, err := t.buffered.Peek(chunkBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return source{}, err
	}
	separator := findSeparator(string(start), isTime)
	t.cells = newCSVReader(t.buffered, separator)
	// Trimming is slow, and only a quote after a space needs it.
	t.cells.TrimLeadingSpace = t.cells.TrimLeadingSpace && (separator == ' ' || bytes.Contains(start, []byte(` "`)))
	return source{next: t.next, size: size, separator: separator}, nil
}

func newCSVReader(r io.Reader, separator byte) *csv.Reader {
	cells := csv.NewReader(r)
	cells.Comma, cells.FieldsPerRecord = rune(separator), -1
	cells.LazyQuotes, cells.ReuseRecord, cells.TrimLeadingSpace = true, true, separator != '\t'
	return cells
}

// findSeparator picks the one under which most lines have a cell that is a
// time. Decimal commas and commas in titles do not mislead that.
func findSeparator(text string, isTime func(string) bool) byte {
	lines := strings.SplitN(text, "\n", 2*headerRows)
	lines = lines[:max(1, len(lines)-1)]
	best, most := byte(','), 0
	for _, separator := range []byte("\t;|, ") {
		if separator == ' ' && most > 0 {
			break
		}
		score := 0
		for _, line := range lines {
			if strings.IndexByte(line, separator) < 0 {
				continue
			}
			if separator != ' ' {
				score++ // so that a file with no readable time still gets a fitting message
			}
			cells, _ := newCSVReader(strings.NewReader(line), separator).Read()
			if len(cells) > 1 && slices.ContainsFunc(cells, isTime) {
				score += len(lines)
			}
		}
		if score > most {
			best, most = separator, score
		}
	}
	return best
}

func (t *textFile) next(r *row) error {
	t.text.limit = t.cells.InputOffset() + MaxLineBytes
	cells, err := t.cells.Read()
	switch {
	case err == io.EOF:
		return err
	case err != nil:
		return fmt.Errorf("line %d: %w", t.line+1, err)
	}
	t.line, _ = t.cells.FieldPos(0)
	last, ended := cells[len(cells)-1], false
	if t.buffered.Buffered() == 0 {
		_, err := t.buffered.Peek(1)
		if ended = err == io.EOF; err != nil && !ended {
			return fmt.Errorf("line %d: %w", t.line, err)
		}
	}
	lastLine, _ := t.cells.FieldPos(len(cells) - 1)
	if (lastLine > t.line || strings.IndexByte(last, '\n') >= 0) && slices.ContainsFunc(cells, t.holdsRows) ||
		ended && strings.HasSuffix(last, "\n") && !bytes.HasSuffix(bytes.TrimSpace(t.text.tail), []byte(`"`)) {
		return fmt.Errorf("line %d: %w", t.line, errUnclosed)
	}
	r.unended = ended && !bytes.HasSuffix(t.text.tail, []byte("\n"))
	if r.unended && last != "" && bytes.HasSuffix(t.text.tail, []byte(`"`+last)) { // cut between its quotes
		cells = cells[:len(cells)-1]
	}
	r.cells, r.line, t.width = cells, t.line, len(cells)
	return nil
}

// holdsRows reports whether a cell of several lines is really rows between two stray quotes.
func (t *textFile) holdsRows(cell string) bool {
	lines := strings.SplitN(cell, "\n", maxCellLines+1)[1:]
	return len(lines) == maxCellLines || t.width > 1 && slices.ContainsFunc(lines, func(line string) bool {
		return strings.Count(line, string(t.cells.Comma)) == t.width-1 && hasDigit(line) && t.cells.Comma != ' '
	})
}
