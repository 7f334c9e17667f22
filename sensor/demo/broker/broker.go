// Package broker runs an MQTT broker inside the process, for the demo and for tests.
package broker

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Broker is nats-server's MQTT listener on a free loopback port.
type Broker struct {
	// URL is where to connect, such as tcp://127.0.0.1:40123.
	URL    string
	server *server.Server
	dir    string
}

// Start returns a broker that accepts connections. Close it to remove its files.
func Start() (*Broker, error) {
	dir, err := os.MkdirTemp("", "softsensor-broker-")
	if err != nil {
		return nil, fmt.Errorf("the embedded broker needs a temporary folder: %w", err)
	}
	b, err := Open(dir, server.RANDOM_PORT)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return b, nil
}

// Open is Start on a given port, with the sessions that are kept in dir.
func Open(dir string, port int) (*Broker, error) {
	options := &server.Options{
		ServerName: "softsensor", NoLog: true, NoSigs: true,
		// The MQTT listener starts only beside a NATS one, and keeps its sessions in JetStream.
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: dir,
		MQTT: server.MQTTOpts{Host: "127.0.0.1", Port: port},
	}
	s, err := server.NewServer(options)
	if err != nil {
		return nil, fmt.Errorf("cannot start the embedded broker: %w", err)
	}
	b := &Broker{server: s, dir: dir}
	s.Start()
	if !s.ReadyForConnections(30 * time.Second) {
		return nil, errors.Join(errors.New("the embedded broker cannot listen on 127.0.0.1"), b.Close())
	}
	b.URL = fmt.Sprintf("tcp://127.0.0.1:%d", options.MQTT.Port)
	return b, nil
}

// Stop ends the broker and keeps its files.
func (b *Broker) Stop() {
	b.server.Shutdown()
	b.server.WaitForShutdown()
}

// Close stops the broker and removes its files.
func (b *Broker) Close() error {
	b.Stop()
	return os.RemoveAll(b.dir)
}
