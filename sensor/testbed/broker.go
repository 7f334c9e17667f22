package testbed

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"

	"softsensor/sensor/broker"
)

// Mosquitto is a real broker.
type Mosquitto struct {
	*Process
	// URL is tcp://127.0.0.1:port.
	URL string
}

// StartMosquitto runs a broker that allows anonymous clients, queues a million
// messages and saves its sessions when stopped, though not when killed. The
// lines are added to its config, and override it.
func StartMosquitto(t testing.TB, lines ...string) *Mosquitto {
	t.Helper()
	binary, address := Find(t, "mosquitto"), FreeAddress(t)
	m := &Mosquitto{Process: newProcess(t), URL: "tcp://" + address}
	host, port, _ := net.SplitHostPort(address)
	config := fmt.Sprintf("listener %s %s\nallow_anonymous true\npersistence true\npersistence_location %s/\nmax_queued_messages 1000000\n", port, host, m.Dir)
	if os.Geteuid() == 0 {
		config += "user root\n" // or it changes to a user that cannot write the folder
	}
	m.command = []string{binary, "-c", m.write("mosquitto.conf", config+strings.Join(lines, "\n")+"\n")}
	m.ready = func() bool {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
		return err == nil && conn.Close() == nil
	}
	m.Start()
	return m
}

// StartEmbeddedBroker runs the demo's broker, which needs nothing installed, and returns its URL.
func StartEmbeddedBroker(t testing.TB) string {
	t.Helper()
	b, err := broker.Start()
	must(t, err)
	t.Cleanup(func() { must(t, b.Close()) })
	return b.URL
}
