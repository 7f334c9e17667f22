package config

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

// mistake is a case of testdata/mistakes.txt: "=== name", a config, and "--> " with its error.
type mistake struct{ name, config, message string }

func mistakes(t testing.TB) []mistake {
	t.Helper()
	var cases []mistake
	for _, text := range strings.Split(readFile(t, "testdata/mistakes.txt"), "=== ")[1:] {
		name, rest, _ := strings.Cut(text, "\n")
		config, message, _ := strings.Cut(rest, "--> ")
		cases = append(cases, mistake{name, config, strings.TrimSpace(message)})
	}
	return cases
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestEachMistakeGetsItsMessage(t *testing.T) {
	for _, m := range mistakes(t) {
		t.Run(m.name, func(t *testing.T) {
			_, err := Parse("plant.yaml", []byte(m.config))
			if err == nil || err.Error() != m.message {
				t.Errorf("got  %v\nwant %s", err, m.message)
			}
		})
	}
}

func TestRefusesWhatIsPastALimitOrNotUTF8(t *testing.T) {
	inputs := func(count int) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, "  - {name: in%d, topic: plant/in%d}\n", i, i)
		}
		return "step: 1m\ntargets: [{name: cod}]\ninputs:\n" + text.String()
	}
	parse(t, inputs(MaxInputs))

	var doubling strings.Builder
	doubling.WriteString("a0: &a0 {k: v}\n")
	for i := range 60 {
		fmt.Fprintf(&doubling, "a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i+1, i)
	}
	for want, config := range map[string]string{
		"plant.yaml:3: inputs: there are 201 items": inputs(MaxInputs + 1),
		"larger than 1 MiB":                         minimal + strings.Repeat("#\n", maxFileSize),
		"once its aliases":                          doubling.String(),
		"exceeded max depth":                        strings.Repeat("[", 100_000),
		"longer than 1024 bytes":                    minimal + "state_dir: " + strings.Repeat("x", 2000),
		"200 problems, of which the first":          strings.ReplaceAll(inputs(200), "topic", "topik"),
		"plant.yaml:4: this is not UTF-8":           minimal + "# in m\xb3/h\n",
	} {
		if _, err := Parse("plant.yaml", []byte(config)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q in it", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(readFile(f, examplePath))
	f.Add(readFile(f, "testdata/everything.yaml"))
	for _, m := range mistakes(f) {
		f.Add(m.config)
	}
	namesTheFile := regexp.MustCompile(`(?m)^plant\.yaml\b`)
	f.Fuzz(func(t *testing.T, text string) {
		cfg, err := Parse("plant.yaml", []byte(text))
		if err != nil {
			if !namesTheFile.MatchString(err.Error()) {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		s := cfg.Sensor
		if s.Step <= 0 || s.Lateness < 0 || len(s.Inputs) == 0 || len(s.Targets) == 0 || len(cfg.Payload.Sources) != len(s.Inputs) {
			t.Fatalf("accepted unusable settings: %+v", s)
		}
		for i, in := range s.Inputs {
			if !validName.MatchString(in.Name) || s.InputIndex(in.Name) != i {
				t.Fatalf("accepted the name %q", in.Name)
			}
		}
	})
}
