package main_test

import (
	"encoding/json"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
	"softsensor/sensor/web"
)

func leftNothing(s *site) {
	s.t.Helper()
	if files := s.files(); len(files) > 0 {
		s.t.Errorf("the demo left %v behind", files)
	}
}

func TestDemoShowsEstimatesBesideLabsAndWritesInfluxDB(t *testing.T) {
	s, db := newSite(t), testbed.StartInflux(t)
	p := s.start("demo --duration 2s --listen 127.0.0.1:0 --influxdb-url " + db.URL + " --influxdb-bucket " + db.Database)
	p.exits(0)
	contains(t, p.stdout.String(), "simulated", "> lab of", "estimate was", "±", "off by")
	if warnings := p.stderr.String(); warnings != "" {
		t.Errorf("the demo warned: %s", warnings)
	}
	if len(db.Query("SELECT value FROM effluent_estimate WHERE plant = 'demo' AND quality = 'good'")) < 100 {
		t.Error("InfluxDB has few of the demo's estimates, or none")
	}
	leftNothing(s)
}

func TestDemoServesItsPageOnAFreePortUntilInterrupted(t *testing.T) {
	// If this fails, something else has taken the usual port, which serves as well.
	if taken, err := net.Listen("tcp", web.DefaultListen); err == nil {
		defer taken.Close()
	}
	s := newSite(t)
	p := s.start("demo")
	p.await("it showed an estimate", func() bool { return strings.Contains(p.stdout.String(), "±") })
	page := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(p.stdout.String())
	if strings.HasSuffix(page, web.DefaultListen) {
		t.Fatal("the demo claims the port that is taken")
	}
	response, err := http.Get(page + "/api/status")
	must(t, err)
	defer response.Body.Close()
	var snapshot status.Snapshot
	must(t, json.NewDecoder(response.Body).Decode(&snapshot))
	if !snapshot.Simulated || len(snapshot.Problems) > 0 || snapshot.Targets[0].Estimate.Value == nil {
		t.Errorf("want a simulated plant with an estimate and no problem, got %+v", snapshot)
	}
	p.signal(os.Interrupt)
	p.exits(0)
	leftNothing(s)
}

func TestDemoCleansUpWhenCutShort(t *testing.T) {
	t.Run("by Ctrl-C as it starts", func(t *testing.T) {
		s := newSite(t)
		p := s.start("demo --listen 127.0.0.1:0")
		p.await("it made its folders", func() bool { return len(s.files()) > 0 })
		p.signal(os.Interrupt)
		p.exits(0)
		leftNothing(s)
	})
	t.Run("by a closed pipe", func(t *testing.T) {
		s := newSite(t)
		reader, writer, err := os.Pipe()
		must(t, err)
		defer writer.Close()
		must(t, reader.Close())
		cmd := s.command("demo --listen 127.0.0.1:0")
		cmd.Stdout = writer
		start(t, cmd).exits(0)
		leftNothing(s)
	})
}
