package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"softsensor/sensor"
	"softsensor/sensor/testbed"
)

var mill = Plant{Name: "mill", Zone: time.FixedZone("CET", 3600)}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// hook starts a server, and returns its secret address and what it takes with a status of 200.
func hook(t *testing.T, status func(webhookBody) int) (string, <-chan webhookBody) {
	taken := make(chan webhookBody, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body webhookBody
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.URL.Path != "/hunter2" {
			t.Errorf("a request to %s: %v", r.URL, err)
		}
		code := status(body)
		w.Header().Set("Location", "/elsewhere")
		if http.Error(w, "no such hook as "+r.URL.Path, code); code == http.StatusOK {
			taken <- body
		}
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hunter2", taken
}

func always(code int) func(webhookBody) int { return func(webhookBody) int { return code } }

func next[T any](t *testing.T, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(testbed.Patience):
		t.Fatal("nothing came")
	}
	return got
}

func TestWebhookKeepsTextAsText(t *testing.T) {
	url, taken := hook(t, always(http.StatusOK))
	a := change("+lab_exceeded cod")
	a.Message = `"95" <!channel> @all`
	must(t, Settings{}.send(t.Context(), Destination{WebhookFile: file(t, url+"\n")}, mill, messageOf(a)))
	got := next(t, taken)
	if want := "mill: ALARM lab exceeded (cod)\n\"95\" &lt;!channel&gt; @\u200ball\nAt 07:00 CET on 2 January 2027."; got.Text != want ||
		got.Alarm != a.Name || got.Target != "cod" || !got.Active || got.Message != a.Message || !got.Time.Equal(six) {
		t.Errorf("got %+v", got)
	}
}

func TestWebhookFailuresNameTheCauseAndNotTheAddress(t *testing.T) {
	moved, _ := hook(t, always(http.StatusTemporaryRedirect))
	gone, _ := hook(t, always(http.StatusNotFound))
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	secure.StartTLS()
	defer secure.Close()
	for says, d := range map[string]Destination{
		"redirect is not followed": {Webhook: moved}, "404": {Webhook: gone}, "not trusted": {Webhook: secure.URL + "/hunter2"},
		"refused":           {Webhook: "http://" + testbed.FreeAddress(t) + "/hunter2"},
		"not a web address": {WebhookFile: file(t, "hunter2")}, "cannot read": {WebhookFile: "http://127.0.0.1/hunter2"},
	} {
		got := fmt.Sprint(Settings{Destinations: []Destination{d}}.Test(t.Context(), mill))
		if !strings.Contains(got, says) || strings.Contains(got, "hunter2") || strings.Contains(got, "127.0.0.1") {
			t.Errorf("got %s, want %s", got, says)
		}
	}
}

// run starts a notifier from a saved state, and returns a way to stop it and get its last.
func run(t *testing.T, saved []byte, to ...Destination) (n *Notifier, stop func() []byte) {
	n = New(Settings{Destinations: to}, mill, slog.New(slog.DiscardHandler), func(state []byte) { saved = state })
	if saved != nil {
		must(t, n.Restore(saved))
	}
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { n.Run(ctx) })
	t.Cleanup(running.Wait)
	return n, func() []byte { cancel(); running.Wait(); return saved }
}

func TestMessagesWaitOverARestartAndHoldUpNobodyElse(t *testing.T) {
	t.Parallel()
	status := make(chan int, 1)
	status <- http.StatusServiceUnavailable
	flaky, late := hook(t, func(webhookBody) int { code := <-status; status <- code; return code })
	steady, prompt := hook(t, always(http.StatusOK))
	n, stop := run(t, nil, Destination{Webhook: flaky}, Destination{Webhook: steady})
	n.Observe([]sensor.Alarm{change("+model_losing cod"), change("-model_losing cod"), change("+lab_overdue cod")}, six)
	testbed.Eventually(t, "one failing and one served", func() bool { s := n.Status(); return s[0].Error != "" && s[0].Waiting == 3 && s[1].Waiting == 0 })
	saved := stop()
	if bytes.Contains(saved, []byte("hunter2")) {
		t.Errorf("the address is stored: %s", saved)
	}

	<-status
	status <- http.StatusOK
	n, _ = run(t, saved, Destination{Webhook: steady}, Destination{Webhook: flaky})
	n.Observe([]sensor.Alarm{change("+lab_overdue cod"), change("+export_stalled")}, six)
	for _, taken := range []<-chan webhookBody{late, prompt} {
		for _, want := range []string{"model_losing true", "model_losing false", "lab_overdue true", "export_stalled true"} {
			if got := next(t, taken); fmt.Sprint(got.Alarm, " ", got.Active) != want {
				t.Fatalf("got %+v, want %s", got, want)
			}
		}
	}
}

func TestRefusedMessageIsRetriedBehindTheOthers(t *testing.T) {
	t.Parallel()
	refusals := make(chan int, 1)
	refusals <- http.StatusBadRequest
	close(refusals)
	url, taken := hook(t, func(webhookBody) int { return max(<-refusals, http.StatusOK) })
	n, _ := run(t, nil, Destination{Webhook: url})
	n.Observe([]sensor.Alarm{change("+model_losing cod"), change("+lab_exceeded cod")}, six)
	if first, second := next(t, taken), next(t, taken); first.Alarm != sensor.LabExceeded || second.Alarm != sensor.ModelLosing {
		t.Errorf("got %s, then %s", first.Alarm, second.Alarm)
	}
}

// mailbox is a session of an SMTP server that wants a login.
type mailbox struct {
	loggedIn bool
	mails    chan<- []byte
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailbox) Reset()                   {}
func (*mailbox) Logout() error            { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		if m.loggedIn = user == "edge" && password == "hunter2"; !m.loggedIn {
			return &smtp.SMTPError{Code: 535, Message: "not " + password}
		}
		return nil
	}), nil
}

func (m *mailbox) Mail(string, *smtp.MailOptions) error {
	if !m.loggedIn {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (*mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if to != "ops@example.org" {
		return &smtp.SMTPError{Code: 550, Message: "no " + to}
	}
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	data, err := io.ReadAll(r)
	m.mails <- data
	return err
}

func mailServer(t *testing.T, security Security) (SMTP, <-chan []byte) {
	donor := httptest.NewTLSServer(nil) // for its certificate, which is for loopback
	donor.Close()
	certificates, mails := &tls.Config{Certificates: donor.TLS.Certificates}, make(chan []byte, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{mails: mails}, nil }))
	server.AllowInsecureAuth, server.ErrorLog = security == None, slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	switch security {
	case StartTLS:
		server.TLSConfig = certificates
	case TLS:
		listener = tls.NewListener(listener, certificates)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return SMTP{
		Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, Security: security, From: "Soft sensor <edge@example.org>", Username: "edge", PasswordFile: file(t, "hunter2\n"),
		CAFile: file(t, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))),
	}, mails
}

func TestEmailKeepsTextAsText(t *testing.T) {
	a := change("+lab_exceeded cod")
	a.Target, a.Message = "ämne\r\nBcc: x@example.org", "95 °\r\n.\r\nQUIT"
	for _, security := range []Security{StartTLS, TLS, None} {
		s, mails := mailServer(t, security)
		must(t, s.Validate())
		must(t, s.send(t.Context(), "ops@example.org", mill, messageOf(a)))
		got, err := mail.ReadMessage(bytes.NewReader(next(t, mails)))
		must(t, err)
		subject, _ := new(mime.WordDecoder).DecodeHeader(got.Header.Get("Subject"))
		body, _ := io.ReadAll(quotedprintable.NewReader(got.Body))
		if !strings.HasPrefix(subject, "mill: ALARM lab exceeded (ämne") || got.Header.Get("Bcc") != "" || !strings.Contains(string(body), a.Message) {
			t.Errorf("%s: got %q\n%s", security, got.Header, body)
		}
	}
}

func TestEmailFailuresNameTheCauseAndNoSecret(t *testing.T) {
	sound, _ := mailServer(t, StartTLS)
	plain, _ := mailServer(t, None)
	for says, spoil := range map[string]func(*SMTP){
		"refuses the recipient": func(*SMTP) {},
		"535: check username":   func(s *SMTP) { s.PasswordFile = file(t, "hunter2-old") },
		"refuses the sender":    func(s *SMTP) { s.Username = "" },
		"not trusted":           func(s *SMTP) { s.CAFile = "" },
		"does not offer":        func(s *SMTP) { s.Port = plain.Port },
	} {
		s := sound
		spoil(&s)
		if got := fmt.Sprint(s.send(t.Context(), "hunter2@example.org", mill, message{})); !strings.Contains(got, says) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s, want %s", got, says)
		}
	}
}
