package main_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

const statusTopic = "softsensor/plant/status"

// shippedMosquitto starts Mosquitto with the settings that the package ships.
func shippedMosquitto(t *testing.T) *testbed.Broker {
	t.Helper()
	const stockQueue = "max_queued_messages 1000" // undoes the testbed's own larger queue
	return testbed.StartBroker(t, stockQueue, readFile(t, "../../deploy/mosquitto.conf"))
}

// replay is a history set up to be sent through real servers under the data clock.
type replay struct {
	*site
	history history
	db      *testbed.Influx
	peer    *testbed.Peer
	want    []string
}

func newReplay(t *testing.T, h history, brokerURL, more string) *replay {
	t.Helper()
	r := &replay{site: newSite(t), history: h, db: testbed.StartInflux(t)}
	h.install(r.site, fmt.Sprintf("clock: data\nmqtt: {broker: %q}\ninfluxdb: {url: %q, bucket: %s}\n%s", brokerURL, r.db.URL, r.db.Database, more))
	r.want = backtest(r.site)
	r.peer = testbed.Connect(t, brokerURL, statusTopic)
	return r
}

// startOnline starts the daemon and waits until it has subscribed.
func (r *replay) startOnline() *process {
	r.t.Helper()
	before := len(r.peer.Heard(statusTopic))
	daemon := r.start("run --config plant.yaml")
	daemon.await("it was online", func() bool {
		return slices.ContainsFunc(r.peer.Heard(statusTopic)[before:], func(h testbed.Heard) bool { return h.Payload == "online" })
	})
	return daemon
}

// verify waits for the last estimate, and compares InfluxDB and the store with the backtest.
func (r *replay) verify(daemon *process) {
	r.t.Helper()
	last, _, _ := strings.Cut(r.want[len(r.want)-1], " ")
	targets := len(r.want) - slices.IndexFunc(r.want, func(row string) bool { return strings.HasPrefix(row, last) })
	daemon.await("InfluxDB had the last estimates", func() bool {
		time.Sleep(100 * time.Millisecond) // leaves the processor to the daemon
		return len(r.db.Query("SELECT * FROM effluent_estimate WHERE time = '"+last+"'")) == targets
	})
	sameRows(r.t, "the estimates in InfluxDB and the backtest's", influxEstimates(r.db), r.want)
	sameRows(r.t, "the stored estimates and the backtest's", rowsOf(r.t, r.run("export estimates --config plant.yaml"), estimateColumns), r.want)
	sameRows(r.t, "the stored forecasts and the backtest's", rowsOf(r.t, r.run("export forecasts --config plant.yaml"), forecastColumns),
		rowsOf(r.t, readFile(r.t, r.dir+"/forecasts.csv"), forecastColumns))
	sameRows(r.t, "the stored labs and those sent", r.storedLabs(), rowsOf(r.t, r.history.labs, labColumns))
}

func (r *replay) storedLabs() []string {
	r.t.Helper()
	return rowsOf(r.t, r.run("export labs --config plant.yaml"), labColumns)
}

func TestLiveEqualsBacktest(t *testing.T) {
	simulated := func(*testing.T) history { return simulatedHistory(16) }
	mosquitto := func(t *testing.T) string { return shippedMosquitto(t).URL }
	for _, c := range []struct {
		name    string
		history func(*testing.T) history
		broker  func(*testing.T) string
	}{
		{"manresa through Mosquitto", manresaHistory, mosquitto},
		{"simulated through Mosquitto", simulated, mosquitto},
		{"simulated through the embedded broker", func(t *testing.T) history { return simulated(t).onOneTopic() }, func(t *testing.T) string { return testbed.StartEmbeddedBroker(t) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newReplay(t, c.history(t), c.broker(t), "")
			daemon := r.startOnline()
			labs := r.history.labMessages(t)
			publish(r.peer, labs)
			daemon.await("it had stored the labs", func() bool { return len(r.storedLabs()) >= len(labs) })
			publish(r.peer, r.history.readingMessages(t))
			r.verify(daemon)
			checkPeakMemory(t, daemon)
			daemon.signal(syscall.SIGTERM)
			daemon.exits(0)
			r.peer.Await(statusTopic, func(status string) bool { return status == "offline" })
			if said := daemon.stdout.String(); said != "" {
				t.Errorf("the daemon logged to standard output: %s", said)
			}
		})
	}
}

func TestShippedMosquittoHoldsEverythingWhileTheDaemonIsAway(t *testing.T) {
	broker := shippedMosquitto(t)
	r := newReplay(t, simulatedHistory(16), broker.URL, "")
	daemon := r.startOnline()
	daemon.signal(syscall.SIGTERM)
	daemon.exits(0)

	publish(r.peer, r.history.labMessages(t))
	for part := range slices.Chunk(r.history.readingMessages(t), 500) { // one gateway can only send at QoS 0
		r.peer.PublishQoS0(part[0].topic, part[0].payload)
		publish(r.peer, part[1:])
	}
	broker.Restart()
	r.verify(r.start("run --config plant.yaml"))
}

// checkPeakMemory reads the high-water mark from /proc, since the one in rusage
// includes that of the test process from which the daemon was forked.
func checkPeakMemory(t *testing.T, daemon *process) {
	t.Helper()
	const limit = 100e6 // room above the usual 71 MB for a busy machine, whose collector lags
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", daemon.cmd.Process.Pid))
	match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		t.Log("this system does not tell the daemon's peak memory")
		return
	}
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	must(t, err)
	t.Logf("peak resident memory: %.1f MB", kibibytes*1024/1e6)
	if kibibytes*1024 > limit {
		t.Errorf("that is over %v MB", limit/1e6)
	}
}

func TestKillsLoseAndChangeNothing(t *testing.T) {
	kills, days := 15, 16
	if os.Getenv("SOFTSENSOR_SOAK") != "" {
		kills, days = 200, 70
	}
	r := newReplay(t, simulatedHistory(days), shippedMosquitto(t).URL, "model: {refit_labs: 1}\n")
	messages := slices.Concat(r.history.labMessages(t), r.history.readingMessages(t))
	slices.SortStableFunc(messages, func(a, b message) int { return strings.Compare(a.known, b.known) })
	random := rand.New(rand.NewPCG(4, 9))
	duringRefits := 0
	for kill := range kills {
		part, began := messages[kill*len(messages)/kills:(kill+1)*len(messages)/kills], time.Now()
		var daemon *process
		if kill%3 == 2 { // with a backlog, and perhaps before it is up
			publish(r.peer, part)
			daemon = r.start("run --config plant.yaml")
		} else {
			daemon = r.startOnline()
			publish(r.peer, part)
		}
		wait, aimed := time.Duration(math.Pow(300, random.Float64()))*time.Millisecond, kill%3 == 1
		if aimed {
			wait = time.Second
		}
		for end := time.Now().Add(wait); time.Now().Before(end) && (!aimed || !r.refittingSince(began)); {
			time.Sleep(time.Millisecond)
		}
		daemon.signal(os.Kill)
		daemon.exits(killed)
		if r.refittingSince(began) {
			duringRefits++
		}
	}
	t.Logf("%d of %d kills came during a refit", duringRefits, kills)
	if duringRefits == 0 {
		t.Error("so the test shows nothing about refits")
	}
	r.verify(r.startOnline())
}

// refittingSince looks for the file that the daemon keeps for as long as a fit runs.
func (r *replay) refittingSince(began time.Time) bool {
	markers, _ := filepath.Glob(r.dir + "/state/fitting-*")
	return slices.ContainsFunc(markers, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && info.ModTime().After(began)
	})
}

func TestWallClockEstimatesAndThenNoticesSilence(t *testing.T) {
	broker := shippedMosquitto(t).URL
	s := newSite(t)
	s.write("plant.yaml", `step: 1s
state_dir: state
http: {listen: off}
mqtt: {broker: "`+broker+`"}
inputs: [{name: flow, topic: plant/flow}, {name: load, topic: plant/load}]
targets: [{name: cod, lab_topic: plant/lab/cod}]
`)
	notifications := listenAsSystemd(s)
	host, port, err := net.SplitHostPort(strings.TrimPrefix(broker, "tcp://"))
	must(t, err)
	client := func(name string, args ...string) *process {
		return start(t, exec.Command(testbed.Find(t, name), append([]string{"-h", host, "-p", port, "-q", "1"}, args...)...))
	}
	heard := client("mosquitto_sub", "-t", statusTopic, "-t", "softsensor/plant/estimate/cod")
	daemon := s.start("run --config plant.yaml")
	daemon.await("it was online", func() bool { return strings.Contains(heard.stdout.String(), "online") })

	var estimate struct {
		Time            time.Time
		ValidUntil      time.Time `json:"valid_until"`
		Value           *float64
		Quality, Reason string
	}
	hear := func() {
		lines := strings.Split(heard.stdout.String(), "\n")
		if line := lines[len(lines)-2]; line != "online" {
			estimate.Value, estimate.Reason = nil, ""
			must(t, json.Unmarshal([]byte(line), &estimate))
		}
	}
	random, tick := rand.New(rand.NewPCG(1, 1)), time.Tick(time.Second)
	daemon.await("an estimate had a number", func() bool {
		<-tick
		flow, load := 100+20*random.Float64(), 400+100*random.Float64()
		client("mosquitto_pub", "-t", "plant/flow", "-m", fmt.Sprintf("%.1f", flow)).exits(0)
		client("mosquitto_pub", "-t", "plant/load", "-m", fmt.Sprintf("%.1f", load)).exits(0)
		client("mosquitto_pub", "-t", "plant/lab/cod", "-m", fmt.Sprintf(`{"sampled_at":%q,"value":%.1f}`, time.Now().Format(time.RFC3339Nano), 0.2*flow+0.1*load)).exits(0)
		hear()
		return estimate.Value != nil
	})
	if *estimate.Value < 55 || *estimate.Value > 80 || estimate.Quality == "bad" || !estimate.ValidUntil.After(estimate.Time) {
		t.Errorf("labs of 60 to 74 gave %v in %+v", *estimate.Value, estimate)
	}

	daemon.await("silence made the estimate bad", func() bool {
		hear()
		return estimate.Quality == "bad"
	})
	if estimate.Value != nil || estimate.Reason == "" {
		t.Errorf("a bad estimate must have a reason and no number: %+v", estimate)
	}
	daemon.signal(os.Interrupt)
	daemon.exits(0)
	testbed.Eventually(t, "word of the stop", func() bool { return strings.Contains(notifications.String(), "STOPPING=1") })
	contains(t, notifications.String(), "READY=1", "WATCHDOG=1")
}

// listenAsSystemd gives the site's processes a notification socket and a watchdog, as the unit does.
func listenAsSystemd(s *site) *output {
	s.t.Helper()
	socket, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: s.dir + "/notify"})
	must(s.t, err)
	s.t.Cleanup(func() { must(s.t, socket.Close()) })
	s.env = append(s.env, "NOTIFY_SOCKET="+s.dir+"/notify", "WATCHDOG_USEC=4000000")
	heard := new(output)
	go func() { _, _ = io.Copy(heard, socket) }()
	return heard
}
