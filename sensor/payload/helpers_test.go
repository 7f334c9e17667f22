package payload

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gopkg.in/yaml.v3"

	"softsensor/sensor"
)

// Messages arrive at 06:00:30, and most are stamped 06:00:00, which is 1798869600.
var arrival = time.Date(2027, 1, 2, 6, 0, 30, 0, time.UTC)

// bench is a decoder for inputs named a, b, c..., and the targets cod, ss and tp.
type bench struct {
	*Decoder
	t testing.TB
}

// newBench takes each source as YAML, whose topic is "t" unless it says otherwise.
func newBench(t testing.TB, sources ...string) bench {
	t.Helper()
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	plant := sensor.Settings{Step: time.Minute, Location: madrid, Targets: []sensor.Target{{Name: "cod"}, {Name: "ss"}, {Name: "tp"}}}
	settings := Settings{LabTopics: []string{"lab/cod", "lab/rest", "lab/rest"}}
	for i, text := range sources {
		entry := struct {
			Source      `yaml:",inline"`
			ByException bool `yaml:"by_exception"`
			Unit        string
		}{Source: Source{Topic: "t"}}
		if err := yaml.Unmarshal([]byte("{"+text+"}"), &entry); err != nil {
			t.Fatal(err)
		}
		plant.Inputs = append(plant.Inputs, sensor.Input{Name: string(rune('a' + i)), Unit: entry.Unit, ByException: entry.ByException || entry.Source.ByException()})
		settings.Sources = append(settings.Sources, entry.Source)
	}
	d, err := NewDecoder(plant, settings)
	if err != nil {
		t.Fatal(err)
	}
	return bench{d, t}
}

func message(topic, body string) Message {
	return Message{Topic: topic, Payload: []byte(body), Arrived: arrival}
}

func clock(at time.Time) string {
	return strings.TrimPrefix(at.UTC().Format("01-02 15:04:05.999999999"), "01-02 ")
}

// spell writes readings like "a=7.31@06:00:00", leaving out a time that is the arrival.
func spell(readings []sensor.Reading) string {
	var words []string
	for _, r := range readings {
		word := string(rune('a'+r.Input)) + [...]string{fmt.Sprint("=", r.Value), "=faulty", "=alive", "=dead"}[r.Kind]
		if !r.Undated || !r.Time.Equal(arrival) {
			word += "@" + clock(r.Time)
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// expect checks the readings, and that the notes and error together say exactly
// nothing or include says, which begins with "error: " for an error.
func (b bench) expect(m Message, readings, says string) Decoded {
	b.t.Helper()
	decoded, err := b.Decode(m)
	said := strings.Join(decoded.Notes, "; ")
	says, wantError := strings.CutPrefix(says, "error: ")
	if err != nil {
		if said += err.Error(); !strings.Contains(err.Error(), m.Topic) {
			b.t.Errorf("%q does not name the topic", err)
		}
	}
	if got := spell(decoded.Readings); got != readings || (err != nil) != wantError || !strings.Contains(said, says) || (said == "") != (says == "") {
		b.t.Errorf("%s %.200q\n got %q, saying %q\nwant %q, saying %q", m.Topic, m.Payload, got, said, readings, says)
	}
	return decoded
}
