package main_test

import (
	"regexp"
	"strings"
	"testing"
)

func TestAChangedUnitStopsEverythingUntilItsHistoryIsSettled(t *testing.T) {
	s := newSite(t)
	configure := func(flow, cod string) {
		s.write("plant.yaml", "plant: mill\nstep: 1h\nstate_dir: state\nmqtt: {broker: 'tcp://127.0.0.1:1'}\n"+
			"inputs: [{name: flow, topic: flow, unit: "+flow+"}]\ntargets: [{name: cod, unit: "+cod+"}]\n")
	}
	configure("m3/h", "g/L")
	s.write("readings.csv", "time,flow\n2026-01-01 10:00,36\n2026-01-01 11:00,72\n")
	s.run("import -c plant.yaml --readings readings.csv")
	s.run("lab add cod 0.062 --sampled-at 2026-01-01T10:00 -c plant.yaml")
	s.run("backup old.db -c plant.yaml")

	configure("L/s", "mg/L")
	for _, command := range []string{"check", "run", "lab add cod 60 --sampled-at 2026-01-01T11:00", "units --convert flow"} {
		contains(t, fails(s, 1, command+" -c plant.yaml"), "cod is stored in g/L", "softsensor units --convert")
	}
	s.run("units --convert flow,cod -c plant.yaml")
	contains(t, s.run("export frames -c plant.yaml"), "T10:00:00Z,10", "T11:00:00Z,20")
	contains(t, s.run("export labs -c plant.yaml"), ",62,")
	contains(t, s.run("lab changes -c plant.yaml"), "converted cod from g/L to mg/L")
	contains(t, fails(s, 1, "units --convert flow -c plant.yaml"), "flow has no history in another unit")
	contains(t, fails(s, 1, "restore old.db -c plant.yaml"), "flow is stored in m3/h", "--force")

	configure("l/s", "NTU")
	contains(t, fails(s, 1, "units --convert cod -c plant.yaml"), "cannot be converted")
	s.run("units --relabel cod -c plant.yaml")
	if labs := s.run("export labs -c plant.yaml"); !strings.Contains(labs, ",62,") {
		t.Errorf("relabelling changed the numbers:\n%s", labs)
	}
}

func TestAUnitThatIsOnlyNamedOrRespeltNeedsNothing(t *testing.T) {
	s := newSite(t)
	s.write("readings.csv", "time,air\n2026-01-01 10:00,36\n2026-01-01 11:00,72\n")
	configure := func(unit string) {
		if unit != "" {
			unit = ", unit: " + unit
		}
		s.write("plant.yaml", "step: 1h\nstate_dir: state\ninputs: [{name: air, topic: air"+unit+"}]\ntargets: [{name: cod}]\nmqtt: {broker: 'tcp://127.0.0.1:1'}\n")
	}
	for _, unit := range []string{"", "m3/h", "m³/hr", "", "cubic metres an hour", "Nm3/h", "Nm³/hr"} {
		configure(unit)
		s.run("import -c plant.yaml --readings readings.csv")
	}
	configure("Nm3/min")
	contains(t, fails(s, 1, "check -c plant.yaml"), "air is stored in Nm³/hr")
}

func TestAPinnedModelThatCannotServeGivesWay(t *testing.T) {
	s := drivenSite(t)
	s.run("import -c plant.yaml --no-replay" + drivenFiles)
	s.run("fit -c plant.yaml")
	pinned := strings.Fields(strings.Split(s.run("model list -c plant.yaml"), "\n")[1])[0]
	s.run("model pin " + pinned + " -c plant.yaml")
	s.write("plant.yaml", regexp.MustCompile(`step: \w+`).ReplaceAllString(readFile(t, s.dir+"/plant.yaml"), "step: 1h"))
	s.run("fit -c plant.yaml")
	if said := s.run("status -c plant.yaml") + s.run("model list -c plant.yaml"); strings.Contains(said, "pinned") || !strings.Contains(said, "serving") {
		t.Errorf("the refit does not serve:\n%s", said)
	}
	contains(t, s.run("model unpin -c plant.yaml"), "unpinned")
}
