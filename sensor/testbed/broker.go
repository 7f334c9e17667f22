package testbed

import (
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"softsensor/sensor/demo/broker"
)

// Broker is an MQTT broker that allows anonymous clients, and saves its sessions when stopped, though not when killed.
type Broker struct {
	restartable
	// URL is tcp://127.0.0.1:port.
	URL string
	// Dir holds its files.
	Dir string
}

type restartable interface {
	Start()
	Stop()
	Kill()
}

// Restart is Stop, then Start.
func (b *Broker) Restart() {
	b.Stop()
	b.Start()
}

// StartBroker runs Mosquitto, with a queue of a million messages. The lines are added to its config, and override it.
// Where Mosquitto is absent the embedded broker stands in, unless a line sets more than the pace of delivery.
func StartBroker(t testing.TB, lines ...string) *Broker {
	t.Helper()
	essential := func(line string) bool {
		return !strings.HasPrefix(line, "max_inflight_messages") && !strings.HasPrefix(line, "set_tcp_nodelay")
	}
	if _, installed := lookUp(t, "mosquitto"); installed || slices.ContainsFunc(lines, essential) {
		return startMosquitto(t, lines)
	}
	address, dir := netip.MustParseAddrPort(FreeAddress(t)), t.TempDir()
	e := &embedded{t: t, dir: filepath.Join(dir, sessionsFile), port: int(address.Port())}
	t.Cleanup(e.Stop)
	e.Start()
	return &Broker{restartable: e, URL: "tcp://" + address.String(), Dir: dir}
}

// NeedMosquitto skips a test that rests on how Mosquitto orders, queues or redelivers messages, or on its being another process.
func NeedMosquitto(t testing.TB) {
	t.Helper()
	Find(t, "mosquitto")
}

// sessionsFile is Mosquitto's name for it.
const sessionsFile = "mosquitto.db"

// ForgetSessions removes what a stopped broker has saved.
func (b *Broker) ForgetSessions() error { return os.RemoveAll(filepath.Join(b.Dir, sessionsFile)) }

func startMosquitto(t testing.TB, lines []string) *Broker {
	t.Helper()
	binary, address, p := Find(t, "mosquitto"), FreeAddress(t), newProcess(t)
	host, port, _ := net.SplitHostPort(address)
	config := fmt.Sprintf("listener %s %s\nallow_anonymous true\npersistence true\npersistence_location %s/\nmax_queued_messages 1000000\n", port, host, p.Dir)
	if os.Geteuid() == 0 {
		config += "user root\n" // or it changes to a user that cannot write the folder
	}
	p.command = []string{binary, "-c", p.write("mosquitto.conf", config+strings.Join(lines, "\n")+"\n")}
	p.ready = func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	}
	p.Start()
	return &Broker{restartable: p, URL: "tcp://" + address, Dir: p.Dir}
}

// embedded is the demo's broker on a fixed port.
type embedded struct {
	t       testing.TB
	dir     string
	port    int
	running *broker.Broker
}

func (e *embedded) Start() {
	var err error
	e.running, err = broker.Open(e.dir, e.port)
	must(e.t, err)
}

func (e *embedded) Stop() {
	if e.running != nil {
		e.running.Stop()
		e.running = nil
	}
}

func (e *embedded) Kill() {
	e.Stop()
	must(e.t, os.RemoveAll(e.dir))
}

// StartEmbeddedBroker runs the demo's broker, which needs nothing installed, and returns its URL.
func StartEmbeddedBroker(t testing.TB) string {
	t.Helper()
	b, err := broker.Start()
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b.URL
}
