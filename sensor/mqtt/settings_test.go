package mqtt

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

func TestValidate(t *testing.T) {
	for want, s := range map[string]Settings{
		"broker: this is not a server's address": {Broker: "tcp://user:hunter2/x@host"},
		"broker: the address has an unknown":     {Broker: "http://user:hunter2@host"},
		"broker: tcp:// is not encrypted":        {Broker: "host", CAFile: "ca.pem"},
		"cert_file: ":                            {Broker: "ssl://host", CertFile: "c.pem"},
		"key_file: ":                             {Broker: "ssl://host", KeyFile: "k.pem"},
		"password_file: ":                        {Broker: "host", PasswordFile: "p"},
	} {
		if err := s.Validate(); err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error()+s.Address(), "hunter2") {
			t.Errorf("%+v: got %v, want %s", s, err, want)
		}
	}
	for broker, want := range map[string]string{
		"host":                          "tcp://host:1883",
		"MQTTS://u:hunter2@host":        "mqtts://host:8883",
		"wss://host/mqtt?token=hunter2": "wss://host/mqtt",
		"[::1]:1884":                    "tcp://[::1]:1884",
	} {
		if got := (Settings{Broker: broker}).Address(); got != want {
			t.Errorf("%s: got %s, want %s", broker, got, want)
		}
	}
}

// passwordLine is a line of Mosquitto's password file.
func passwordLine(t *testing.T, user, password string) string {
	t.Helper()
	salt := []byte("twelve bytes")
	hash, err := pbkdf2.Key(sha512.New, password, salt, 101, 64)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("%s:$7$101$%s$%s\n", user, base64.StdEncoding.EncodeToString(salt), base64.StdEncoding.EncodeToString(hash))
}

func TestPasswordIsReadAnewAndNeverShown(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t, "allow_anonymous false", "password_file "+file(t, passwordLine(t, "edge", "hunter2 $new")))
	var log bytes.Buffer
	s := Settings{Broker: strings.Replace(broker.URL, "//", "//edge:hunter2-url@", 1), PasswordFile: file(t, "hunter2-old\n")}
	c := start(t, s, Options{Log: slog.New(slog.NewTextHandler(&log, nil))})
	refused := c.until("the refusal", func(s State) bool { return strings.Contains(s.Error, "refused the login") })
	rewrite(t, s.PasswordFile, "\ufeffhunter2 $new\r\n")
	c.until("a connection", func(s State) bool { return s.Connected })
	c.stop()
	if shown := fmt.Sprint(refused, log.String()); strings.Contains(shown, "hunter2") || !strings.Contains(log.String(), "refused the login") {
		t.Error(shown)
	}
	s.PasswordFile = "hunter2" // pasted in place of a path
	if err := s.CheckFiles(); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

// selfSigned writes a certificate for loopback that is its own authority.
func selfSigned(t *testing.T, name string) (certFile, keyFile string) {
	t.Helper()
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		t.Fatal(err)
	}
	private, _ := x509.MarshalPKCS8PrivateKey(key)
	save := func(kind string, der []byte) string {
		return file(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return save("CERTIFICATE", cert), save("PRIVATE KEY", private)
}

func TestTLSWithClientCertificate(t *testing.T) {
	t.Parallel()
	serverCert, serverKey := selfSigned(t, "broker")
	clientCert, clientKey := selfSigned(t, "edge")
	broker := testbed.StartBroker(t, "cafile "+clientCert, "certfile "+serverCert, "keyfile "+serverKey, "require_certificate true")
	url := strings.Replace(broker.URL, "tcp", "ssl", 1)
	for want, s := range map[string]Settings{
		"certificate is not trusted": {Broker: url, CertFile: clientCert, KeyFile: clientKey},
		"or a client certificate":    {Broker: url, CAFile: serverCert},
		"whether it wants ssl://":    {Broker: broker.URL},
		"holds no certificate":       {Broker: url, CAFile: serverKey},
		"cert_file and key_file":     {Broker: url, CAFile: serverCert, CertFile: clientCert, KeyFile: serverKey},
	} {
		if err := Listen(t.Context(), s, []string{"in"}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	c := start(t, Settings{Broker: url, CAFile: serverCert, CertFile: clientCert, KeyFile: clientKey}, Options{Filters: []string{"in"}})
	c.until("the subscription", func(s State) bool { return s.Subscribed })
}
