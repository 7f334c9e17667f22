// Package draft writes a starting config from what history files hold and a broker carries.
package draft

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"

	"gopkg.in/yaml.v3"

	"softsensor/config"
	"softsensor/sensor/discover"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/notation"
	"softsensor/sensor/payload"
	"softsensor/sensor/table"
)

//go:embed config.yaml.tmpl
var templateText string

// Draft is a config in the making.
type Draft struct {
	Plant string
	Step  time.Duration
	Files table.Settings
	// OtherSheets names those that the files have besides the ones that were read.
	OtherSheets     []string
	Broker          mqtt.Settings
	Inputs, Targets []entry
	taken           map[string]bool
}

// entry is an input or a target.
type entry struct {
	Name           string `yaml:"name"`
	Column         string `yaml:"column,omitempty"`
	Unit           string `yaml:"unit,omitempty"`
	Role           string `yaml:"role,omitempty"`
	payload.Source `yaml:",inline"`
	LabTopic       string `yaml:"lab_topic,omitempty"`
	// note goes above it. An entry that is left out is written as a comment.
	note    string
	leftOut bool
}

// New starts a draft with the settings that are already known.
func New(plant string, files table.Settings, broker mqtt.Settings) *Draft {
	// A config's relative paths start at its own folder.
	for _, file := range []*string{&broker.PasswordFile, &broker.CAFile, &broker.CertFile, &broker.KeyFile} {
		if whole, err := filepath.Abs(*file); *file != "" && err == nil {
			*file = whole
		}
	}
	return &Draft{Plant: plant, Step: usualSteps[0], Files: files, Broker: broker, taken: map[string]bool{"time": true}}
}

// unique makes a name that no other input or target has.
func (d *Draft) unique(wish, suffix string) string {
	const longest = 48
	wish = cmp.Or(strings.Trim(strings.ToValidUTF8(wish[:min(len(wish), longest)], ""), "_"), "value")
	if d.taken[wish] {
		wish += suffix
	}
	name := wish
	for n := 2; d.taken[name]; n++ {
		name = fmt.Sprintf("%s_%d", wish, n)
	}
	d.taken[name] = true
	return name
}

var usualSteps = []time.Duration{15 * time.Minute, 30 * time.Minute, time.Hour, 2 * time.Hour, 4 * time.Hour, 8 * time.Hour, 12 * time.Hour, 24 * time.Hour}

func (d *Draft) addColumns(readings, labs []table.Found) {
	entryOf := func(f table.Found, suffix string) entry {
		e := entry{Name: d.unique(f.Name, suffix), Column: strings.ToValidUTF8(f.Column, "?"), Unit: strings.ToValidUTF8(f.Unit, "?")}
		if e.Column == e.Name {
			e.Column = ""
		}
		return e
	}
	for _, f := range labs {
		d.Targets = append(d.Targets, entryOf(f, ""))
	}
	var intervals []time.Duration
	for _, f := range readings {
		e := entryOf(f, "_probe")
		if !f.Varies && f.Values > 1 {
			e.note, e.leftOut = "Left out: it never changes in the history.", true
		}
		d.Inputs, intervals = append(d.Inputs, e), append(intervals, f.Interval)
	}
	if slices.Sort(intervals); len(intervals) > 0 {
		// The shortest usual step that most inputs have a reading in.
		at, _ := slices.BinarySearch(usualSteps, intervals[len(intervals)/2]*9/10)
		d.Step = usualSteps[min(at, len(usualSteps)-1)]
	}
}

// AddHeard gives each column the source that has its name. The other sources
// become entries of their own: left out where there is history, which they lack.
func (d *Draft) AddHeard(inputs, targets []discover.Proposal) {
	merge := func(entries []entry, heard []discover.Proposal) []entry {
		columns := len(entries)
		for _, p := range heard {
			names := []string{p.Name, table.Slug(p.Source.Tag), table.Slug(p.Source.Topic), table.Slug(path.Base(p.Source.Topic))}
			if p.Source.Tag != "" || p.Source.ValuePath != "" || p.Source.Where != nil {
				names = names[:2] // the topic is shared
			}
			at := slices.IndexFunc(entries[:columns], func(e entry) bool {
				return e.Topic == "" && (slices.Contains(names, e.Name) || (e.Column != "" && slices.Contains(names, table.Slug(e.Column))))
			})
			switch {
			case at >= 0:
				entries[at].Source = p.Source
			case columns > 0:
				entries = append(entries, entry{Name: d.unique(p.Name, "_live"), Source: p.Source, leftOut: true,
					note: "Heard, but no column has its name. If it is one of those above, move its topic and format there."})
			default:
				entries = append(entries, entry{Name: d.unique(p.Name, "_probe"), Source: p.Source})
			}
		}
		return entries
	}
	d.Targets = merge(d.Targets, targets)
	d.Inputs = merge(d.Inputs, inputs)
}

var flowName = regexp.MustCompile(`flow|caudal|durchfluss|zulauf|debit|débit|portata|^q(_|$)`)

// finish fills in what neither files nor broker told, and leaves out what is past the limits.
func (d *Draft) finish() error {
	if len(d.Targets) == 0 {
		d.Targets = []entry{{Name: d.unique("cod", "_lab"), note: "CHECK: no lab results were given, so this is only an example."}}
	}
	var flows []*entry
	for i := range d.Inputs {
		e := &d.Inputs[i]
		if e.Topic == "" {
			e.Topic = "plant/sensors/" + e.Name
			if d.Broker.Broker != "" && !e.leftOut {
				e.note = "CHECK: nothing with this name was heard, so the topic is made up."
			}
		}
		if flowName.MatchString(e.Name) && !e.leftOut {
			flows = append(flows, e)
		}
	}
	if len(flows) == 1 {
		flows[0].Role = "flow"
	}
	for i := range d.Targets {
		e := &d.Targets[i]
		e.LabTopic, e.Source = cmp.Or(e.Topic, "plant/lab/"+e.Name), payload.Source{}
	}
	d.Targets, d.Inputs = keepAtMost(d.Targets, config.MaxTargets), keepAtMost(d.Inputs, config.MaxInputs)
	if !slices.ContainsFunc(d.Inputs, func(e entry) bool { return !e.leftOut }) {
		return errors.New("no column is left to be an input: give a file with readings that change")
	}
	return nil
}

// maxLeftOut keeps the entries that are comments from filling the config.
const maxLeftOut = 500

func keepAtMost(entries []entry, limit int) (listed []entry) {
	used, unlisted := 0, 0
	for _, e := range entries {
		if !e.leftOut && used == limit {
			e.note, e.leftOut = fmt.Sprintf("Left out: the limit is %d.", limit), true
		}
		switch {
		case !e.leftOut:
			used++
		case len(listed)-used == maxLeftOut:
			unlisted++
			continue
		}
		listed = append(listed, e)
	}
	if unlisted > 0 {
		last := &listed[len(listed)-1]
		last.note = strings.TrimSpace(fmt.Sprintf("%s Another %d are left out and not listed.", last.note, unlisted))
	}
	return listed
}

// YAML writes the entry as an item of a list.
func (e entry) YAML() (string, error) {
	var item bytes.Buffer
	encoder := yaml.NewEncoder(&item)
	encoder.SetIndent(2)
	if err := encoder.Encode([]entry{e}); err != nil {
		return "", err
	}
	var text strings.Builder
	if e.note != "" {
		text.WriteString("  # " + e.note + "\n")
	}
	for line := range strings.Lines(item.String()) {
		if text.WriteString("  "); e.leftOut {
			text.WriteString("#")
		}
		text.WriteString(line)
	}
	return text.String(), nil
}

// texts writes a list for YAML, in which one text needs no brackets.
func texts(list []string) string {
	quoted := make([]string, len(list))
	for i, text := range list {
		quoted[i] = strconv.Quote(text)
	}
	if len(list) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// Render returns the config's text.
func (d *Draft) Render() ([]byte, error) {
	if err := d.finish(); err != nil {
		return nil, err
	}
	page, err := template.New("config").Funcs(template.FuncMap{"duration": notation.FormatDuration, "texts": texts}).Parse(templateText)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = page.Execute(&text, d)
	return text.Bytes(), err
}
