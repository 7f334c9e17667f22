// Package mqtt talks to the broker through paho: readings and labs come in and
// are acknowledged only on the caller's word, and retained results go out.
package mqtt

import (
	"cmp"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor"
	"softsensor/sensor/endpoint"
)

// Settings says how to reach the broker. The files are read anew for each
// connection, so a changed password or certificate needs no restart.
type Settings struct {
	// Broker is a URL such as tcp://host:1883, ssl://host:8883 or wss://host/mqtt.
	Broker string
	// ClientID names the session at the broker; empty means softsensor-<plant>.
	ClientID               string
	Username, PasswordFile string
	// CAFile holds the certificates to trust; empty means the machine's.
	CAFile            string
	CertFile, KeyFile string
	// StateDir is where the daemon leaves word that the broker allows its user only one session. It may be empty.
	StateDir string
}

const (
	connectTimeout = 10 * time.Second
	keepAlive      = 20 * time.Second
)

var (
	plainSchemes = []string{"tcp", "mqtt", "ws"}
	tlsSchemes   = []string{"ssl", "tls", "mqtts", "wss"}
)

// Validate checks the settings without reading a file. An error begins with
// the config key at fault and a colon.
func (s Settings) Validate() error {
	u, err := s.url()
	switch {
	case err != nil:
		return sensor.BadSetting("broker", "%w", err)
	case s.CertFile != "" && s.KeyFile == "":
		return sensor.BadSetting("cert_file", "a client certificate needs its key: add key_file")
	case s.KeyFile != "" && s.CertFile == "":
		return sensor.BadSetting("key_file", "a key needs its certificate: add cert_file")
	case s.CAFile+s.CertFile != "" && slices.Contains(plainSchemes, u.Scheme):
		return sensor.BadSetting("broker", "%s:// is not encrypted, so the certificates would go unused: begin the address with ssl:// or wss://", u.Scheme)
	case s.PasswordFile != "" && s.Username == "" && u.User.Username() == "":
		return sensor.BadSetting("password_file", "MQTT sends no password without a user: add username")
	}
	return nil
}

// CheckFiles reads the password and certificates as a connection would.
func (s Settings) CheckFiles() error {
	_, err := s.options()
	return err
}

// Address returns the broker's URL without any secret.
func (s Settings) Address() string {
	u, err := s.url()
	if err != nil {
		return ""
	}
	return endpoint.Public(u)
}

func (s Settings) clientID(plant string) string { return cmp.Or(s.ClientID, "softsensor-"+plant) }

func (s Settings) url() (*url.URL, error) {
	u, err := endpoint.Parse(s.Broker, slices.Concat(plainSchemes, tlsSchemes)...)
	if err != nil || u.Port() != "" || strings.HasPrefix(u.Scheme, "ws") {
		return u, err
	}
	port := "1883"
	if slices.Contains(tlsSchemes, u.Scheme) {
		port = "8883"
	}
	u.Host = net.JoinHostPort(u.Hostname(), port)
	return u, nil
}

// options describes one connection. paho's own reconnection stays off: it
// hides whether the broker kept the session, and resends old publications.
func (s Settings) options() (*paho.ClientOptions, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	u, _ := s.url()
	user := cmp.Or(s.Username, u.User.Username())
	password, _ := u.User.Password()
	u.User = nil
	certificates, err := endpoint.TLS(s.CAFile, s.CertFile, s.KeyFile)
	if err != nil {
		return nil, err
	}
	if s.PasswordFile != "" {
		if password, err = endpoint.Secret(s.PasswordFile); err != nil {
			return nil, fmt.Errorf("password_file: %w", err)
		}
	}
	silent := slog.New(slog.DiscardHandler) // paho's own formats each line before dropping it
	options := paho.NewClientOptions().SetUsername(user).SetPassword(password).SetTLSConfig(certificates).
		SetProtocolVersion(4). // 3.1.1: paho would fall back to 3.1, which has no session-present flag
		SetLogger(silent).SetStore(paho.NewMemoryStoreEx(silent)).
		SetAutoReconnect(false).SetOrderMatters(true).
		SetConnectTimeout(connectTimeout).SetWriteTimeout(connectTimeout).SetKeepAlive(keepAlive)
	options.Servers = []*url.URL{u}
	return options, nil
}
