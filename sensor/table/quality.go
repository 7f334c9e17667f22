package table

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// qualityOf returns the column that qualifies the values in another, or absent.
// A bare "Status" beside a wide column may be a pump's, so it does not count.
func (l *layout) qualityOf(at int) int {
	if l.long() {
		return l.quality
	}
	for _, r := range l.fromHeader() {
		own, _ := cutUnit(r.cell(at))
		own, next := Slug(own), Slug(r.cell(at+1))
		subject := strings.TrimSuffix(own, "_value")
		if slices.Contains([]string{"quality", "opcquality", subject + "_quality", subject + "_status"}, next) || own == "value" && next == "status" {
			return at + 1
		}
	}
	return absent
}

const (
	badQuality = "of bad quality"
	// opcGood is classic OPC's code for a good value; lower ones are not good.
	opcGood = "192"
	// uaUncertain is the lowest of OPC UA's status codes that are not good.
	uaUncertain = 1 << 30
)

var badQualities = strings.Split("bad,uncertain,questionable,doubtful,suspect,invalid,false,fault,fail,err,comm,"+
	"not ,no data,i/o,timeout,scan timeout,out of,stale,offline", ",")

// flagged reports whether a quality cell disowns the column's next value. Zero is good to
// some historians and bad to others, so a low number is only noted, for settleQualities.
func (c *column) flagged(quality string) bool {
	switch {
	case quality[0] > '9':
		return quality[0]|0x20 != 'g' && slices.ContainsFunc(badQualities, func(word string) bool {
			return len(quality) >= len(word) && strings.EqualFold(quality[:len(word)], word)
		})
	case len(quality) > len(opcGood):
		code, err := strconv.ParseInt(quality, 0, 64)
		return err == nil && (code >= uaUncertain || code <= -uaUncertain) // some exports print them signed
	case quality == opcGood:
		c.classicOPC = true
	case len(quality) < len(opcGood) || quality < opcGood:
		if last := len(c.lowQuality) - 1; last >= 0 && c.lowQuality[last][1] == len(c.values) {
			c.lowQuality[last][1]++
		} else {
			c.lowQuality = append(c.lowQuality, [2]int{len(c.values), len(c.values) + 1})
		}
	}
	return false
}

// settleQualities drops the values of low quality if their column of qualities has OPC's 192 anywhere.
func (s *sheet) settleQualities() {
	classic := map[int]bool{s.quality: s.count(s.quality, func(text string) bool { return text == opcGood }) > 0}
	for _, c := range s.columns {
		classic[c.qualityAt] = classic[c.qualityAt] || c.classicOPC
	}
	for _, c := range s.columns {
		for _, run := range c.lowQuality {
			for i := run[0]; i < run[1] && classic[c.qualityAt]; i++ {
				if !math.IsNaN(c.values[i]) {
					c.values[i] = math.NaN()
					c.skipped.add(badQuality, 0)
				}
			}
		}
	}
}

// qualifierOf returns the column that may hold the < or > of the results in another.
func (l *layout) qualifierOf(at int) int {
	if l.long() {
		return l.bound
	}
	heads := func(q, value int) bool {
		name, _ := cutUnit(l.header.cell(value))
		return name != "" && strings.Contains("_"+Slug(l.header.cell(q))+"_", "_"+Slug(name)+"_")
	}
	// A header that names no result is repeated beside each: after it, if it also ends the row.
	last := len(l.header.cells) - 1
	for last > 0 && l.header.cell(last) == "" {
		last--
	}
	trailing := func(q int) bool { return l.header.cell(q) == l.header.cell(last) && !heads(q, q+1) }
	switch {
	case heads(at-1, at) && l.count(at-1, isNumber) == 0:
		return at - 1
	case heads(at+1, at) || trailing(at+1) && l.count(at+1, isNumber) == 0:
		return at + 1
	case heads(at-1, at-2) || trailing(at-1):
		return absent
	}
	return at - 1
}
