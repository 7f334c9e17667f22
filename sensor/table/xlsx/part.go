package xlsx

import (
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
)

// part walks through the elements of one XML file in a workbook.
type part struct {
	book    *Workbook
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
func (w *Workbook) openPart(name string) *part {
	p := &part{book: w, err: io.EOF}
	if f := w.parts[name]; f != nil {
		input, err := f.Open()
		if p.input, p.decoder, p.err = bufio.NewReader(input), xml.NewDecoder(p), nil; err != nil {
			p.err = damaged(err)
		}
	}
	return p
}

func (w *Workbook) visit(name string, each func(*part)) error {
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
	if p.run++; p.run > maxTokenBytes || p.book.budget < 0 {
		return 0, ErrPadded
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
	case err == nil || errors.Is(err, io.EOF) || errors.Is(err, ErrPadded):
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
