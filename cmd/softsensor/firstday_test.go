package main_test

import (
	"fmt"
	"strings"
	"testing"

	"softsensor/sensor/testbed"
)

func TestImportReplaysThePastAsTheBacktestDoes(t *testing.T) {
	s := drivenSite(t)
	s.run("backtest -c plant.yaml --out estimates.csv" + drivenFiles)
	contains(t, s.run("import -c plant.yaml"+drivenFiles), "Replayed")
	replayed, backtested := s.run("export replayed -c plant.yaml"), readFile(t, s.dir+"/estimates.csv")
	if rows := strings.SplitAfterN(replayed, "\n", 2)[1]; len(rows) < len(backtested)/2 || !strings.HasSuffix(backtested, rows) {
		t.Errorf("replayed:\n%s\nbacktested:\n%s", replayed, backtested)
	}
	if published := s.run("export estimates -c plant.yaml"); strings.Count(published, "\n") != 1 {
		t.Errorf("these count as published:\n%s", published)
	}
	contains(t, s.run("status -c plant.yaml"), "skilled over 100 labs", "replayed")
	if again := s.run("import -c plant.yaml" + drivenFiles); strings.Contains(again, "Replayed") {
		t.Errorf("an import that changes nothing says:\n%s", again)
	}
	s.write("new.csv", "sampled_at,reported_at,cod\n2024-03-01 03:00,2025-01-01 12:00,"+strings.Split(strings.Split(replayed, "\n")[1], ",")[2]+"\n")
	if late := s.run("import -c plant.yaml --labs new.csv"); strings.Contains(late, "Replayed") {
		t.Errorf("a lab that no replayed estimate could have known says:\n%s", late)
	}
}

func TestHistoryIsSentToANewInfluxDB(t *testing.T) {
	s, db := drivenSite(t), testbed.StartInflux(t)
	s.run("import -c plant.yaml" + drivenFiles)
	contains(t, fails(s, 1, "export --to-influxdb -c plant.yaml"), "no influxdb section")
	s.write("plant.yaml", readFile(t, s.dir+"/plant.yaml")+fmt.Sprintf("influxdb: {url: %q, bucket: %s}\n", db.URL, db.Database))
	count := func(measurement string) int { return len(db.Query("SELECT * FROM " + measurement)) }
	contains(t, s.run("export --to-influxdb --from 2024-04-20 -c plant.yaml"), "took 40 points")
	s.run("export --to-influxdb -c plant.yaml")
	if want := strings.Count(s.run("export replayed -c plant.yaml"), "\n") - 1; count("effluent_lab") != 120 || count("effluent_replayed") != want || count("effluent_estimate") != 0 {
		t.Errorf("InfluxDB has %d labs and %d replayed estimates, want 120 and %d", count("effluent_lab"), count("effluent_replayed"), want)
	}
	db.Stop()
	contains(t, fails(s, 1, "export --to-influxdb -c plant.yaml"), "was not sent")
}

func TestNoReplayedEstimateOutlivesTheDataThatItWasMadeFrom(t *testing.T) {
	s := drivenSite(t)
	s.run("import -c plant.yaml" + drivenFiles)
	whole := s.run("export replayed -c plant.yaml")
	s.write("more.csv", "sampled_at,cod\n2024-03-01 03:00,"+strings.Split(strings.Split(whole, "\n")[1], ",")[2]+"\n")
	s.run("import -c plant.yaml --labs more.csv")
	more := s.run("export replayed -c plant.yaml")
	s.run("lab undo -c plant.yaml")
	if undone := s.run("export replayed -c plant.yaml"); more == whole || undone != whole {
		t.Errorf("the import changed them: %t, and its undo brought them back: %t", more != whole, undone == whole)
	}
	s.run("erase load --from 2024-03-25 --to 2024-04-10 -c plant.yaml")
	erased := s.run("export replayed -c plant.yaml")
	if last := len(erased) - 200; last < len(whole)/2 || erased[:500] != whole[:500] || strings.HasSuffix(whole, erased[last:]) {
		t.Errorf("after the erasure they are:\n%s", erased)
	}
}
