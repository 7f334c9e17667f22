package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	chunkBytes   = 256 << 10
	collectBytes = 64 * chunkBytes
	// maxCellLines stops a stray quote from swallowing the rest of a file.
	maxCellLines = 20
)

var errTooLarge = fmt.Errorf("the file is larger than %d GB: split it by period", MaxTextBytes>>30)

// textSource reads delimited text. Lines without quotes, nearly all of a large
// export, are cut up in place; encoding/csv reads the others.
type textSource struct {
	input  io.Reader
	buffer []byte
	// rest is the text that is read but not yet used, with \n for every line end.
	rest      string
	heldCR    bool
	ended     bool
	bytes     int64
	line      int
	unended   bool
	separator byte

	quoted *csv.Reader
	// feed is what quoted gets next, and fed counts the lines of its record.
	feed string
	fed  int
}

func openText(r io.Reader, isTime func(string) bool) (*textSource, error) {
	t := &textSource{input: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), buffer: make([]byte, chunkBytes)}
	if err := t.fill(); err != nil {
		return nil, err
	}
	const strayNULs = 2
	if strings.Count(strings.TrimRight(t.rest[:min(len(t.rest), 512)], "\x00"), "\x00") > strayNULs {
		return nil, errors.New("this is neither text nor an xlsx workbook: save it as CSV in UTF-8")
	}
	t.separator = findSeparator(t.rest, isTime)
	t.quoted = newQuotedReader(t, t.separator)
	return t, nil
}

func newQuotedReader(r io.Reader, separator byte) *csv.Reader {
	quoted := csv.NewReader(r)
	quoted.Comma, quoted.FieldsPerRecord = rune(separator), -1
	quoted.LazyQuotes, quoted.ReuseRecord, quoted.TrimLeadingSpace = true, true, separator != '\t'
	return quoted
}

// findSeparator picks the one under which most lines have a cell that is a
// time. Decimal commas and commas in titles do not mislead that.
func findSeparator(text string, isTime func(string) bool) byte {
	lines := strings.SplitN(text, "\n", 2*headRows)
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
			cells, _ := newQuotedReader(strings.NewReader(line), separator).Read()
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

func (t *textSource) fill() error {
	n, err := io.ReadFull(t.input, t.buffer)
	if t.ended = err == io.EOF || err == io.ErrUnexpectedEOF; err != nil && !t.ended {
		return err
	}
	if t.bytes += int64(n); t.bytes > MaxTextBytes {
		return errTooLarge
	}
	// Left alone, used text piles up until it equals all the numbers kept. Those
	// hold no pointers, so a collection costs next to nothing.
	if t.bytes%collectBytes == 0 && !t.ended {
		runtime.GC()
	}
	chunk := t.buffer[:n]
	if t.heldCR && n > 0 && chunk[0] == '\n' {
		chunk = chunk[1:]
	}
	t.heldCR = n > 0 && t.buffer[n-1] == '\r'
	t.rest = strings.ReplaceAll(strings.ReplaceAll(t.rest+string(chunk), "\r\n", "\n"), "\r", "\n")
	return nil
}

// nextLine returns a line with its line end.
func (t *textSource) nextLine() (string, error) {
	for {
		end := strings.IndexByte(t.rest, '\n') + 1
		switch {
		case end > MaxLineBytes || (end == 0 && len(t.rest) > MaxLineBytes):
			return "", fmt.Errorf("line %d is longer than %d MB: export fewer columns", t.line+1, MaxLineBytes>>20)
		case end > 0:
			line := t.rest[:end]
			t.rest, t.line = t.rest[end:], t.line+1
			return line, nil
		case t.ended && t.rest == "":
			return "", io.EOF
		case t.ended:
			t.rest, t.unended = t.rest+"\n", true
		default:
			if err := t.fill(); err != nil {
				return "", err
			}
		}
	}
}

func (t *textSource) next(r *row) error {
	line, err := t.nextLine()
	if err != nil {
		return err
	}
	r.line = t.line
	if t.separator == ' ' || strings.IndexByte(line, '"') >= 0 {
		err = t.splitQuoted(line, r)
	} else {
		r.cells = split(r.cells[:0], line[:len(line)-1], t.separator)
	}
	r.unended = t.unended
	return err
}

func split(cells []string, line string, separator byte) []string {
	start := 0
	for i := range len(line) {
		if line[i] == separator {
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}
	return append(cells, line[start:])
}

func (t *textSource) splitQuoted(line string, r *row) error {
	r.cells = r.cells[:0]
	if strings.TrimSpace(line) == "" {
		return nil
	}
	t.feed, t.fed = line, 1
	cells, err := t.quoted.Read()
	if err != nil && t.unended && t.fed == 1 {
		// The file was cut inside this row's last cell.
		r.cells = append(r.cells, cells[:max(0, len(cells)-1)]...)
		return nil
	}
	if err != nil {
		return fmt.Errorf("line %d: %w", r.line, err)
	}
	r.cells = append(r.cells, cells...)
	return nil
}

// Read gives the csv.Reader one line at a time, so that it takes no more than its record.
func (t *textSource) Read(p []byte) (n int, err error) {
	if t.feed == "" {
		t.feed, err = t.nextLine()
		if errors.Is(err, io.EOF) || t.fed >= maxCellLines {
			return 0, errors.New("a quote opens and never closes: remove it or close it")
		}
		t.fed++
	}
	n = copy(p, t.feed)
	t.feed = t.feed[n:]
	return n, err
}

func (t *textSource) Close() error { return nil }
