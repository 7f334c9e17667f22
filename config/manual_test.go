package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	examplePath = "../config.example.yaml"
	manualPath  = "../docs/configuration.md"
)

// keys returns, with their paths, the keys that reading the text asks for and those that it finds.
func keys(text string) (known, used []string) {
	doc := &document{}
	root, _ := doc.parse([]byte(text))
	new(Config).read(root.section())
	isUsed := map[string]bool{}
	for _, s := range doc.sections {
		for _, key := range s.known {
			isUsed[s.pathOf(key)] = isUsed[s.pathOf(key)] || s.key(key).given()
		}
	}
	known = slices.Sorted(maps.Keys(isUsed))
	return known, slices.DeleteFunc(slices.Clone(known), func(path string) bool { return !isUsed[path] })
}

func TestTheFixtureUsesEveryKey(t *testing.T) {
	known, used := keys(readFile(t, "testdata/everything.yaml"))
	equal(t, used, known)
}

// The manual has a table of keys under each heading that names sections in backquotes.
func TestTheManualListsEveryKeyAndNoOther(t *testing.T) {
	quoted := regexp.MustCompile("`([a-z_.]+)`")
	sections := []string{""}
	listed := map[string]bool{}
	for line := range strings.Lines(readFile(t, manualPath)) {
		switch {
		case strings.HasPrefix(line, "## ") && quoted.MatchString(line):
			sections = nil
			for _, match := range quoted.FindAllStringSubmatch(line, -1) {
				sections = append(sections, match[1]+".")
				listed[match[1]] = true
			}
		case strings.HasPrefix(line, "| `"):
			for _, match := range quoted.FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
				for _, section := range sections {
					listed[section+match[1]] = true
				}
			}
		}
	}
	known, _ := keys(readFile(t, "testdata/everything.yaml"))
	for _, key := range known {
		if !listed[key] {
			t.Errorf("the manual lacks %s", key)
		}
		delete(listed, key)
	}
	for key := range listed {
		t.Errorf("the manual lists %s, which is no key", key)
	}
}

func TestTheExampleIsValidWithItsOptionsSwitchedOn(t *testing.T) {
	text := readFile(t, examplePath)
	if cfg := parse(t, text); cfg.MQTT.Broker == "" || cfg.InfluxDB != nil {
		t.Error("as shipped, the example should need a broker and no database")
	}
	// Options are commented out with no space after the #, and prose with one.
	if cfg := parse(t, regexp.MustCompile(`(?m)^( *)#(\S)`).ReplaceAllString(text, "$1$2")); cfg.InfluxDB == nil || cfg.Sensor.Running == nil {
		t.Error("the options were not switched on")
	}
}

func TestTheManualsExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(readFile(t, manualPath), -1)
	if len(examples) == 0 {
		t.Fatal("found no example")
	}
	for _, example := range examples {
		parse(t, example[1])
	}
}
