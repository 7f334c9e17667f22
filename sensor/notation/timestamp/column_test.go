package timestamp

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func readColumn(p Parser, texts ...string) (times []string, err error) {
	c, err := p.NewColumn()
	if err != nil {
		return nil, err
	}
	tokens := make([]int64, len(texts))
	for i, text := range texts {
		if tokens[i], err = c.Add(text, i+1); err != nil {
			return nil, err
		}
	}
	if _, err := c.Settle(""); err != nil {
		return nil, err
	}
	err = c.Resolve(tokens)
	for _, ns := range tokens {
		times = append(times, time.Unix(0, ns).UTC().Format("2006-01-02 15:04:05.999"))
	}
	return times, err
}

func TestAnyRowSettlesTheWholeColumn(t *testing.T) {
	for want, texts := range map[string][]string{
		"2024-02-01 00:00:00": {"01/02/2024", "2024-03-01", "13/02/2024"},
		"2024-01-02 00:00:00": {"01/02/2024", "02/13/2024"},
		"2013-01-14 00:00:00": {"14-01-13", "1-02-13"},
		"2024-01-31 14:30:00": {"45322.604167"},
		"2024-01-31 14:30:05": {"45322,60422453704"},
	} {
		if got, err := readColumn(Parser{}, texts...); err != nil || got[0] != want {
			t.Errorf("%q gives %v, %v; want first %s", texts, got, err, want)
		}
	}
}

func TestColumnRefusals(t *testing.T) {
	p := Parser{Location: zone(t, "Europe/Madrid"), OrderSetting: "date_order"}
	for want, texts := range map[string][]string{
		`line 2: no date settles the order`:         {"01/01/2024", "02/01/2024", "03/01/2024"},
		`another order than "13/01/2024" on line 2`: {"01/01/2024", "13/01/2024", "01/14/2024"},
		`such as UTC or Etc/GMT-1`:                  {"2024-03-31 01:00", "2024-03-31 02:00"},
	} {
		if got, err := readColumn(p, texts...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, %v; want an error with %q", texts, got, err, want)
		}
	}
}

func TestOneMistypedDateDoesNotPutTheYearFirst(t *testing.T) {
	var april, nineties []string
	for day := 1; day <= 30; day++ {
		april, nineties = append(april, fmt.Sprintf("%02d.04.24", day)), append(nineties, fmt.Sprintf("94.04.%02d", day))
	}
	if got, err := readColumn(Parser{}, append(april, "31.04.24")...); err == nil || !strings.Contains(err.Error(), `"31.04.24" on line 31`) {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := readColumn(Parser{}, nineties...); err != nil || got[0] != "1994-04-01 00:00:00" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestRowOrderTellsTheRepeatedHourApart(t *testing.T) {
	for name, c := range map[string]struct{ local, utc string }{
		"as logged":       {"01:30 02:00 02:30 02:00 02:30 03:00", "23:30 00:00 00:30 01:00 01:30 02:00"},
		"irregular":       {"02:10 02:50 02:05 02:55", "00:10 00:50 01:05 01:55"},
		"hourly":          {"01:00 02:00 02:00 03:00", "23:00 00:00 01:00 02:00"},
		"newest first":    {"03:00 02:30 02:00 02:30 02:00 01:30", "02:00 01:30 01:00 00:30 00:00 23:30"},
		"sorted by clock": {"02:00 02:00 02:30 02:30", "00:00 01:00 00:30 01:30"},
		"logged once":     {"02:00 02:30 03:00", "00:00 00:30 02:00"},
	} {
		var texts []string
		for clock := range strings.FieldsSeq(c.local) {
			texts = append(texts, "2024-10-27 "+clock)
		}
		got, err := readColumn(Parser{Location: zone(t, "Europe/Madrid")}, texts...)
		if err != nil || !slices.EqualFunc(got, strings.Fields(c.utc), func(got, want string) bool { return got[11:16] == want }) {
			t.Errorf("%s: got %v, %v; want %s", name, got, err, c.utc)
		}
	}
}
