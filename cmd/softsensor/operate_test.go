package main_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"softsensor/sensor/status"
)

// importedSite has a simulated plant's history in its store, and no daemon.
func importedSite(t *testing.T) *site {
	s := newSite(t)
	simulatedHistory(20).install(s, "timezone: Europe/Madrid\nmodel: {method: pls}\n")
	s.run("import -c plant.yaml --readings readings.csv --labs labs.csv")
	return s
}

func statusOf(s *site) (snapshot status.Snapshot) {
	s.t.Helper()
	must(s.t, json.Unmarshal([]byte(s.run("status --json -c plant.yaml")), &snapshot))
	return snapshot
}

func TestReadingCommandsShowAnEmptyPlantAndCreateNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	simulatedHistory(1).install(s, "")
	for _, line := range []string{"export frames", "export labs", "export estimates", "export refused", "lab list", "model list"} {
		if out := s.run(line + " -c plant.yaml"); strings.Count(out, "\n") != 1 {
			t.Errorf("%s prints %q, want a header", line, out)
		}
	}
	contains(t, s.run("status -c plant.yaml"), "not running", "nothing is stored")
	contains(t, fails(s, 1, "fit -c plant.yaml"), "nothing is stored")
	contains(t, fails(s, 1, "run -c plant.yaml"), "no mqtt section")
	if slices.Contains(s.files(), "state") {
		t.Error("the state folder was created")
	}
	s.run("import -c plant.yaml --labs labs.csv")
	contains(t, fails(s, 1, "fit -c plant.yaml"), "import --readings")
}

func TestLabIsEnteredHeldCorrectedVoidedAndAccepted(t *testing.T) {
	t.Parallel()
	s := importedSite(t)
	const sampled = "2024-03-20T22:30:00Z"
	for _, c := range []struct{ line, want string }{
		{"lab add cod 6120 --sampled-at 2024-03-20T23:30 --id S1", "6120,held"},
		{"lab accept cod --id S1", "6120,ok"},
		{"lab add COD 61,2 --id S1", "61.2,ok"},
		{"lab void cod --sampled-at " + sampled, "61.2,void"},
		{"lab add cod <70 --sampled-at " + sampled, "<70,censored"},
	} {
		contains(t, s.run(c.line+" -c plant.yaml"), sampled)
		rows := rowsOf(t, s.run("export labs -c plant.yaml --from "+sampled+" --to "+sampled), 5)
		if exported := s.run("export labs -c plant.yaml --from " + sampled); len(rows) != 1 || !strings.Contains(exported, c.want) {
			t.Errorf("after %s:\n%s", c.line, exported)
		}
	}
	contains(t, fails(s, 0, "lab add cod 50 -c plant.yaml --sampled-at "+sampled+" --reported-at 2024-03-21"), "later report time still counts")
	contains(t, s.run("export labs -c plant.yaml --from 2024-03-20 --to 2024-03-20"), sampled)
	before := s.run("lab list -c plant.yaml")
	for _, c := range []struct {
		code        int
		line, words string
	}{
		{2, "lab add 61 --sampled-at now", "name the target"},
		{2, "lab add cod --sampled-at now", "give the result"},
		{2, "lab add cod 61", "--sampled-at"},
		{2, "lab add cod 61 --id new", "--sampled-at"},
		{2, "lab add cod high --sampled-at now", `"high"`},
		{2, "lab add cod 61 --sampled-at 01/02/2024", "ambiguous"},
		{1, "lab add cod 61 --sampled-at 2150-01-01", "future"},
		{1, "lab add bod 61 --sampled-at now", "cod, ss"},
		{1, "lab void cod --id S2", `no cod sample "S2"`},
	} {
		contains(t, fails(s, c.code, c.line+" -c plant.yaml"), c.words)
	}
	if s.run("lab list -c plant.yaml") != before {
		t.Error("a refused command changed the labs")
	}
}

func TestModelsAreFittedRolledBackPinnedAndRestored(t *testing.T) {
	t.Parallel()
	s := importedSite(t)
	serves := func(id string, pinned bool) {
		t.Helper()
		if cod := statusOf(s).Targets[0]; cod.Model != id || cod.Pinned != pinned {
			t.Fatalf("model %s serves, pinned %t; want %s, %t", cod.Model, cod.Pinned, id, pinned)
		}
	}
	contains(t, s.run("fit -c plant.yaml"), "cod: model", "ss: model", "promoted")
	first := statusOf(s).Targets[0].Model
	contains(t, fails(s, 1, "model rollback cod -c plant.yaml"), "no earlier cod model")
	s.run("backup copy.db -c plant.yaml")
	s.run("fit cod -c plant.yaml")
	second := statusOf(s).Targets[0].Model

	s.run("model rollback cod -c plant.yaml")
	serves(first, true)
	contains(t, s.run("model list -c plant.yaml"), first, second, "serving, pinned")
	contains(t, s.run("model show "+second[:5]+" -c plant.yaml"), second, "kept", "cod_in")
	s.run("model unpin -c plant.yaml")
	serves(second, false)
	s.run("model pin " + first[:5] + " -c plant.yaml")
	serves(first, true)

	contains(t, fails(s, 1, "restore plant.yaml -c plant.yaml"), "nothing was changed")
	contains(t, s.run("restore copy.db -c plant.yaml"), "before-restore.db")
	serves(first, false)
}
