package main_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

// word is something said about a sample. Its times are days and hours of its case's month.
type word struct {
	at, from, id, value, unit string
	void                      bool
	// corrects is set where a person would first press Edit.
	corrects bool
	// by names the door, for a word that does not come through the one under test.
	by string
}

var doorCases = []struct {
	name  string
	words []word
	// want is what is stored in the end, and typed that if a person at a screen gets a refusal instead.
	want, typed string
}{
	{name: "twice", words: []word{{at: "03 08", value: "61"}, {at: "03 08", value: "61"}}, want: "03 08=61"},
	{name: "a bound", words: []word{{at: "03 08", value: "<50"}}, want: "03 08=<50 censored"},
	{name: "a correction", words: []word{{at: "03 08", value: "61"}, {at: "03 08", value: "62", corrects: true}}, want: "03 08=62"},
	{name: "a void", words: []word{{at: "03 08", value: "61"}, {at: "03 08", void: true}}, want: "03 08=61 void"},
	{name: "a repeat after a correction", words: []word{{at: "03 08", value: "61"}, {at: "03 08", value: "62", corrects: true, by: "page"}, {at: "03 08", value: "61", by: "message"}, {at: "03 08", value: "61", by: "file"}}, want: "03 08=62"},
	{name: "a repeat after a void", words: []word{{at: "03 08", value: "61"}, {at: "03 08", void: true, by: "command"}, {at: "03 08", value: "61", by: "message"}, {at: "03 08", value: "61", by: "file"}}, want: "03 08=61 void"},
	{name: "a reused id", words: []word{{at: "03 08", value: "61", id: "S3"}, {at: "13 08", value: "55", id: "S3"}}, want: "03 08=61, 13 08=55", typed: "03 08=61"},
	{name: "two samples at once", words: []word{{at: "03 08", value: "61", id: "A"}, {at: "03 08", value: "63", id: "B"}}, want: "03 08=61, 03 08=63"},
	{name: "a date after a time", words: []word{{at: "03 08", value: "61"}, {at: "03", value: "61", by: "file"}, {at: "03", value: "61", by: "message"}, {at: "03", value: "61", by: "command"}}, want: "03 08=61"},
	{name: "a time after a date", words: []word{{at: "03", value: "61", by: "file"}, {at: "03 08", value: "61"}}, want: "03 00=61"},
	{name: "a composite corrected by a file", words: []word{{from: "02 08", at: "03 08", value: "61"}, {at: "03 08", value: "62", by: "file"}}, want: "03 08=62 from 02 08"},
	{name: "grams", words: []word{{at: "03 08", value: "0.062", unit: "g/L"}}, want: "03 08=62"},
	{name: "no concentration", words: []word{{at: "03 08", value: "62", unit: "m3/h"}}},
	{name: "a composite that ends before it starts", words: []word{{from: "04 08", at: "03 08", value: "61"}}},
	{name: "an endless id", words: []word{{at: "03 08", value: "61", id: strings.Repeat("x", 256)}}},
}

// doors is a running plant with a target for each door under test.
type doors struct {
	*site
	daemon *process
	peer   *testbed.Peer
	page   string
	sent   int
}

func stampIn(month time.Time, when string) string {
	day, hour, timed := strings.Cut(when, " ")
	if date := month.Format("2006-01-") + day; !timed && day != "" {
		return date
	} else if timed {
		return date + "T" + hour + ":00:00Z"
	}
	return ""
}

// say takes a word through a door. Whether that refuses it shows in what is stored.
func (d *doors) say(door, target string, month time.Time, w word) {
	at, from := stampIn(month, w.at), stampIn(month, w.from)
	fields := fmt.Sprintf(`"target": %q, "id": %q`, target, w.id)
	if from != "" {
		fields += fmt.Sprintf(`, "sampled_from": %q`, from)
	}
	status, verb := "", "add "+target+" "+w.value+w.unit
	if w.void {
		status, verb = "void", "void "+target
	}
	switch door {
	case "message":
		d.peer.Publish("lab", fmt.Sprintf(`{%s, "sampled_at": %q, "value": %q, "unit": %q, "status": %q}`, fields, at, w.value, w.unit, status))
		// Messages are taken in order, so this one's result shows that the word has been.
		d.sent++
		d.peer.Publish("lab", fmt.Sprintf(`{"target": "marker", "sampled_at": %d, "value": 50}`, 1_600_000_000+3600*d.sent))
		d.daemon.await("it had stored the message", func() bool { return strings.Count(d.run("lab list marker -c plant.yaml"), "\n") > d.sent })
	case "file":
		d.write("labs.csv", fmt.Sprintf("sampled_at,sampled_from,target,value,unit,id,status\n%s,%s,%s,%s,%s,%s,%s\n", at, from, target, w.value, w.unit, w.id, status))
		<-d.start("import -c plant.yaml --labs labs.csv").ended
	case "command":
		<-d.start(fmt.Sprintf("lab %s -c plant.yaml --sampled-at=%s --sampled-from=%s --id=%s", verb, at, from, w.id)).ended
	case "page":
		if w.void || w.corrects {
			fields += fmt.Sprintf(`, "revises": %q, "action": %q`, at, status)
		}
		response, err := http.Post(d.page+"/api/labs", "application/json", strings.NewReader(fmt.Sprintf(`{%s, "sampled_at": %q, "value": %q}`, fields, at, w.value+" "+w.unit)))
		must(d.t, err)
		must(d.t, response.Body.Close())
	}
}

func TestEveryDoorTakesALabAlike(t *testing.T) {
	names, broker, address := []string{"message", "file", "command", "page"}, testbed.StartBroker(t), testbed.FreeAddress(t)
	d := &doors{site: newSite(t), page: "http://" + address, peer: testbed.Connect(t, broker.URL, statusTopic)}
	config := fmt.Appendf(nil, "step: 1h\nstate_dir: state\nmqtt: {broker: %q}\nhttp: {listen: %q}\ninputs: [{name: flow, topic: flow}]\ntargets:\n", broker.URL, address)
	for _, name := range append(names, "marker") {
		config = fmt.Appendf(config, "  - {name: %s, unit: mg/L, lab_topic: lab}\n", name)
	}
	d.write("plant.yaml", string(config))
	d.daemon = d.start("run -c plant.yaml")
	d.peer.Await(statusTopic, func(status string) bool { return status == "online" })

	monthOf := func(i int) time.Time { return time.Date(2021, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC) }
	for i, c := range doorCases {
		for _, door := range names {
			for _, w := range c.words {
				d.say(cmp.Or(w.by, door), door, monthOf(i), w)
			}
		}
	}
	stored := map[string][]string{}
	hourOf := strings.NewReplacer("T", " ", ":00:00Z", "")
	for _, row := range parseCSV(t, d.run("export labs -c plant.yaml"))[1:] {
		text := strings.TrimSuffix(hourOf.Replace(row[0][8:])+"="+row[3]+" "+row[4], " ok")
		if row[6] != "" {
			text += " from " + hourOf.Replace(row[6][8:])
		}
		stored[row[2]+row[0][:7]] = append(stored[row[2]+row[0][:7]], text)
	}
	for i, c := range doorCases {
		for _, door := range names {
			want := c.want
			if door == "command" || door == "page" {
				want = cmp.Or(c.typed, want)
			}
			if got := strings.Join(slices.Sorted(slices.Values(stored[door+monthOf(i).Format("2006-01")])), ", "); got != want {
				t.Errorf("%s, by %s: %q, want %q", c.name, door, got, want)
			}
		}
	}
}

func TestAWrongFileIsRefusedAndCanBeUndone(t *testing.T) {
	s := newSite(t)
	s.write("plant.yaml", "step: 1h\nstate_dir: state\ninputs: [{name: flow}]\ntargets: [{name: cod}]\n")
	for name, level := range map[string]int{"effluent.csv": 40, "influent.csv": 300} {
		content := []byte("date,cod\n")
		for day := 1; day <= 28; day++ {
			content = fmt.Appendf(content, "2024-03-%02d,%d\n", day, level+day)
		}
		s.write(name, string(content))
	}
	stored := func() string { return s.run("export labs -c plant.yaml") }
	contains(t, s.run("import -c plant.yaml --labs effluent.csv --dry-run"), "28 new", "dry run")
	if slices.Contains(s.files(), "state") {
		t.Error("a dry run has made a store")
	}
	s.run("import -c plant.yaml --labs effluent.csv")
	right := stored()

	contains(t, s.run("import -c plant.yaml --labs influent.csv --dry-run"), "28 replaced", "2024-03-28 00:00  68   328", "unlike its history (41 to 68)", "needs --replace")
	s.start("import -c plant.yaml --labs influent.csv").exits(1)
	if stored() != right {
		t.Error("the refused import has changed the labs")
	}
	for _, mend := range []string{"lab undo", "import --labs effluent.csv --replace"} {
		s.run("import -c plant.yaml --labs influent.csv --replace")
		contains(t, stored(), ",328,")
		s.start("import -c plant.yaml --labs effluent.csv").exits(1)
		if s.run(mend + " -c plant.yaml"); stored() != right {
			t.Errorf("%s leaves:\n%s", mend, stored())
		}
	}
	contains(t, s.run("lab changes -c plant.yaml"), "imported influent.csv; labs: 28 replaced (undone)", "undid change 2")

	s.write("plant.yaml", "step: 1h\nstate_dir: state\ninputs: [{name: flow}]\ntargets: [{name: cod_out}]\n")
	contains(t, s.run("check -c plant.yaml"), "cod_out has no history", `"was: cod"`)
	s.write("plant.yaml", "step: 1h\nstate_dir: state\ninputs: [{name: flow}]\ntargets: [{name: cod_out, was: cod}]\n")
	contains(t, s.run("check -c plant.yaml"), "cod_out keeps the history of its former name, cod")
	if got := stored(); got != strings.ReplaceAll(right, ",cod,", ",cod_out,") {
		t.Errorf("under its new name:\n%s", got)
	}
}
