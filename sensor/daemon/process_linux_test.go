package daemon

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"softsensor/sensor/plant"
	"softsensor/sensor/status"
	"softsensor/sensor/testbed"
)

// fillDisk makes every write to a file fail, until the function returned is called.
func fillDisk(t *testing.T) (free func()) {
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	free = func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }
	t.Cleanup(free)
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 0, Max: limit.Max}))
	return free
}

// ownProcess reports whether the test runs alone, and otherwise runs it so.
// The limit on files would also hit those of go test.
func ownProcess(t *testing.T) bool {
	if os.Getenv("SOFTSENSOR_OWN_PROCESS") != "" {
		return true
	}
	t.Parallel()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "SOFTSENSOR_OWN_PROCESS=1")
	if output, err := child.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func TestFullDiskStopsAcknowledgingButNotEstimating(t *testing.T) {
	testbed.NeedMosquitto(t)
	if !ownProcess(t) {
		return
	}
	for _, restart := range []bool{false, true} {
		r := newRig(t)
		db := r.withInflux()
		r.seed().start()
		at := r.tick().Time
		labs := r.status().Targets[0].Labs
		free := fillDisk(t)
		r.peer.Publish("lab/cod", fmt.Sprintf(`{"sampled_at":%q,"value":61}`, at.Format(time.RFC3339)))
		if s := r.awaitProblem("nothing can be stored"); !strings.Contains(s.Disk.Error, "full") {
			t.Errorf("the disk's error is %q", s.Disk.Error)
		}
		r.tickPastTheWindow()
		awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*7)
		if restart { // all that is in memory is lost, so the broker must still have it
			r.stop()
			free()
			r.start()
		}
		free()
		r.await("recovery", func(s status.Snapshot) bool { return s.Disk.Error == "" })
		r.wantNumber(r.tick())
		got := r.status().Targets[0].Labs
		r.stop()
		if all := r.stored(); got != labs+1 || len(all) != 2*8 || numbers(all) != len(all) {
			t.Errorf("restart %t: %d new labs, %d estimates with %d numbers", restart, got-labs, len(all), numbers(all))
		}
	}
}

func TestRestartOnAFullDiskSparesWhatInfluxDBWasSent(t *testing.T) {
	testbed.NeedMosquitto(t)
	if !ownProcess(t) {
		return
	}
	r := newRig(t)
	db := r.withInflux()
	r.seed().start().tick()
	free := fillDisk(t)
	r.tickPastTheWindow()
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*7)
	const made = `SELECT * FROM effluent_estimate LIMIT 14`
	before := fmt.Sprint(db.Query(made))
	r.stop()
	free()
	r.broker.Kill() // and with it go the readings
	r.broker.Start()
	r.reconnect()
	r.start().tick()
	awaitCount(t, db, `SELECT count(value) FROM effluent_estimate`, 2*8)
	if after := fmt.Sprint(db.Query(made)); after != before {
		t.Errorf("rewritten:\n%s\nwere\n%s", after, before)
	}
}

func TestSystemdHearsOfReadinessAndOfEachTurnOfTheLoop(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n")
	manager, err := net.ListenPacket("unixgram", path)
	must(t, err)
	defer manager.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "200000")
	next := func(patience time.Duration) string {
		must(t, manager.SetReadDeadline(time.Now().Add(patience)))
		text := make([]byte, 100)
		n, _, _ := manager.ReadFrom(text)
		return string(text[:n])
	}

	r := newRig(t)
	stuck, release := make(chan struct{}, 100), make(chan struct{})
	r.options.Stepped = func(plant.Output) { stuck <- struct{}{}; <-release }
	r.launch()
	if first, second := next(testbed.Patience), next(testbed.Patience); first != "READY=1" || second != "WATCHDOG=1" {
		t.Errorf("heard %q and %q", first, second)
	}
	testbed.Eventually(t, "the loop to hang", func() bool {
		r.clock.set(r.clock.Now().Add(time.Minute))
		next(time.Millisecond)
		return len(stuck) > 0
	})
	testbed.Eventually(t, "silence from the hung loop", func() bool { return next(time.Second) == "" })
	close(release)
	if heard := next(testbed.Patience); heard != "WATCHDOG=1" {
		t.Errorf("heard %q", heard)
	}
	go r.stop()
	testbed.Eventually(t, "STOPPING", func() bool { return next(time.Millisecond) == "STOPPING=1" })
}

func TestBusyPortDoesNotStopEstimating(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	taken, err := net.Listen("tcp", testbed.FreeAddress(t))
	must(t, err)
	r.settings.Web.Listen = taken.Addr().String()
	r.wantNumber(r.seed().start().tick())
	r.awaitProblem("http.listen")
	must(t, taken.Close())
	testbed.Eventually(t, "the page", func() bool {
		reply, err := http.Get("http://" + r.settings.Web.Listen + "/healthz")
		return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
	})
}
