package main_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const smallPlant = "step: 15m\nstate_dir: state\ninputs: [{name: flow}]\ntargets: [{name: cod}]\n"

func TestExitCodesAndStreams(t *testing.T) {
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"", 0, "Usage:"},
		{"version", 0, "softsensor "},
		{"--version", 0, "softsensor "},
		{"help check", 0, "--config"},
		{"completion bash", 0, "complete "},
		{"check --config plant.yaml", 0, "plant.yaml is valid"},
		{"check --config absent.yaml", 1, "there is no config at absent.yaml"},
		{"check --config misspelt.yaml", 1, `misspelt.yaml:5: unknown key "plnat"; did you mean plant?`},
		{"check --config secret.yaml", 1, "secret.yaml: mqtt: password_file: cannot read"},
		{"run --config plant.yaml", 1, "mqtt"},
		{"backtest --config plant.yaml --readings absent.csv --labs absent.csv", 1, "absent.csv"},
		{"chekc", 2, "Did you mean this?\n\tcheck"},
		{"help chekc", 2, "chekc"},
		{"check --confg plant.yaml", 2, "unknown flag: --confg"},
		{"check plant.yaml", 2, `unexpected argument "plant.yaml"`},
		{"check --config", 2, "needs an argument"},
		{"backtest --config plant.yaml", 2, "readings"},
		{"export nothing --config plant.yaml", 2, "export needs --to-influxdb or one of: alarms, estimates"},
		{"model -c plant.yaml", 2, "model needs one of"},
		{"lab", 2, "add"},
		{"completion csh", 2, "bash"},
		{"demo --duration soon", 2, "--duration"},
		{"demo --influxdb-bucket effluent", 2, "--influxdb-url"},
	} {
		t.Run(c.line, func(t *testing.T) {
			s := newSite(t)
			s.write("plant.yaml", smallPlant)
			s.write("misspelt.yaml", smallPlant+"plnat: mill1\n")
			s.write("secret.yaml", smallPlant+"mqtt: {broker: 127.0.0.1, username: mill, password_file: absent}\n")
			p := s.start(c.line)
			p.exits(c.code)
			spoke, silent := &p.stdout, &p.stderr
			if c.code != 0 {
				spoke, silent = silent, spoke
			}
			contains(t, spoke.String(), c.says)
			if silent.String() != "" {
				t.Errorf("the other stream has: %s", silent)
			}
			if files := s.files(); len(files) != 3 {
				t.Errorf("it created files: %v", files)
			}
		})
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	s := newSite(t)
	_, grouped, _ := strings.Cut(s.run("--help"), "Try it and set it up:")
	grouped, _, _ = strings.Cut(grouped, "Additional Commands:")
	var names []string
	for _, match := range regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(grouped, -1) {
		names = append(names, match[1])
		contains(t, s.run(match[1]+" --help"), "Examples:")
	}
	for name := range strings.FieldsSeq("demo run check backtest import fit export status lab model init listen backup restore") {
		if !slices.Contains(names, name) {
			t.Errorf("the help does not list %s under a heading", name)
		}
	}
}

func TestCheckSaysWhatAConfigDoesToTheStoredModels(t *testing.T) {
	s, h := newSite(t), simulatedHistory(6)
	h.install(s, "")
	original := readFile(t, s.dir+"/plant.yaml")
	contains(t, s.run("check --config plant.yaml"), "Nothing is stored yet")
	s.run("import --config plant.yaml --readings readings.csv --labs labs.csv")
	s.run("fit --config plant.yaml")
	stored := readFile(t, s.dir+"/state/softsensor.db")

	for _, c := range []struct{ was, is, says string }{
		{"limit: 90", "limit: 80", `cod: model \S+ goes on serving\.`},
		{"inputs:\n", "inputs:\n  - name: mlss\n", `cod: model \S+ goes on serving as it was fitted, until a refit replaces it: .+`},
		{"step: 15m", "step: 1h", `cod: model \S+ cannot serve, .*step`},
		{"name: ph_in", "name: ph", `cod: model \S+ .*ph_in`},
		{"name: ss,", "name: tn,", `tn: no model is stored yet`},
	} {
		s.write("edited.yaml", strings.Replace(original, c.was, c.is, 1))
		if said := s.run("check --config edited.yaml"); !regexp.MustCompile(c.says).MatchString(said) {
			t.Errorf("with %q, want %s in:\n%s", c.is, c.says, said)
		}
	}
	if readFile(t, s.dir+"/state/softsensor.db") != stored {
		t.Error("check changed the store")
	}
}
