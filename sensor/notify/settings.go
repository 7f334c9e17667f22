// Package notify tells people of alarms, by webhook or email. An address is a
// secret: nothing that this package returns, logs or stores holds one.
package notify

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/mail"
	"slices"
	"strings"

	"softsensor/sensor"
	"softsensor/sensor/endpoint"
)

// Settings says where alarms go.
type Settings struct {
	Destinations []Destination
	// SMTP is needed for email.
	SMTP SMTP
}

// Destination is one place, given by exactly one of Webhook, WebhookFile and Email.
type Destination struct {
	Webhook, WebhookFile, Email string
	// CAFile holds the certificates to trust for a webhook; empty means the machine's.
	CAFile string
	// Alarms are those that go there; empty means all but the advice to sample. Empty Targets means all.
	Alarms  []sensor.AlarmName
	Targets []string
}

// Validate checks the destination without reading a file.
func (d Destination) Validate() error {
	given := slices.DeleteFunc([]string{d.Webhook, d.WebhookFile, d.Email}, func(text string) bool { return text == "" })
	switch {
	case len(given) != 1:
		return errors.New("give each item one of webhook, webhook_file and email")
	case d.Webhook != "":
		if _, err := parseWebhook(d.Webhook); err != nil {
			return sensor.BadSetting("webhook", "%v", err)
		}
	case d.Email != "" && d.CAFile != "":
		return sensor.BadSetting("ca_file", "for email it belongs under smtp")
	case d.Email != "":
		return checkEmail("email", d.Email)
	}
	return nil
}

func checkEmail(key, address string) error {
	if _, err := mail.ParseAddress(address); err != nil {
		return sensor.BadSetting(key, "this is not one email address: write it like ops@example.org")
	}
	return nil
}

// wants reports whether the alarm's being raised is to go there. A sensor that is still learning is no cause for alarm.
func (d Destination) wants(a sensor.Alarm) bool {
	return (slices.Contains(d.Alarms, a.Name) || len(d.Alarms) == 0 && a.Name != sensor.SampleAdvised) &&
		(slices.Contains(d.Targets, a.Target) || len(d.Targets) == 0 || a.Target == "") &&
		a.Cause != sensor.NeedsLabs && a.Cause != sensor.FirstFit
}

// key names a destination in the store by its address, so that the list may be changed around it.
func (s Settings) key(position int) string {
	address := func(d Destination) string { return d.Webhook + d.WebhookFile + d.Email }
	own, repeats := address(s.Destinations[position]), 0
	for _, d := range s.Destinations[:position] {
		if address(d) == own {
			repeats++
		}
	}
	return fmt.Sprintf("%.12x-%d", sha256.Sum256([]byte(own)), repeats)
}

// Name is how people are told of the destination at a position.
func (s Settings) Name(position int) string {
	if s.Destinations[position].Email != "" {
		return fmt.Sprintf("notify item %d (email)", position+1)
	}
	return fmt.Sprintf("notify item %d (webhook)", position+1)
}

// CheckFiles reads the secrets and certificates as sending would.
func (s Settings) CheckFiles() error {
	var problems []error
	for i, d := range s.Destinations {
		var err error
		if d.Email != "" {
			_, _, err = s.SMTP.secrets()
		} else {
			_, _, err = d.webhook()
		}
		if err != nil {
			problems = append(problems, fmt.Errorf("item %d: %w", i+1, err))
		}
	}
	return errors.Join(problems...)
}

// Security is how the connection to a mail server is encrypted.
type Security string

// The kinds of security.
const (
	StartTLS Security = "starttls"
	TLS      Security = "tls"
	None     Security = "none"
)

// SMTP says how to reach the mail server. Its files are read anew for each message.
type SMTP struct {
	Host string
	// Port is zero for 465 under TLS, and otherwise 587.
	Port int
	// Security is empty for TLS on port 465, None on this machine, and otherwise StartTLS.
	Security                       Security
	From                           string
	Username, PasswordFile, CAFile string
}

const submissionPort, tlsPort = 587, 465

// Validate checks the settings without reading a file.
func (s SMTP) Validate() error {
	switch u, err := endpoint.Parse(net.JoinHostPort(s.Host, "25"), "smtp"); {
	case err != nil || u.Hostname() != s.Host || strings.Contains(s.Host, ":") && net.ParseIP(s.Host) == nil:
		return sensor.BadSetting("host", "give only the server's name, such as mail.example.org, and its port under port")
	case s.Username != "" && s.PasswordFile == "":
		return sensor.BadSetting("username", "a login needs its password: add password_file")
	case s.PasswordFile != "" && s.Username == "":
		return sensor.BadSetting("password_file", "a password needs its user: add username")
	case s.Username != "" && s.security() == None && !s.local():
		return sensor.BadSetting("security", "the password would cross the network unencrypted: use starttls or tls")
	}
	return checkEmail("from", s.From)
}

func (s SMTP) local() bool { return slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, s.Host) }

func (s SMTP) security() Security {
	switch {
	case s.Security != "":
		return s.Security
	case s.Port == tlsPort:
		return TLS
	case s.local() && s.CAFile == "":
		return None
	}
	return StartTLS
}

func (s SMTP) port() int {
	switch {
	case s.Port != 0:
		return s.Port
	case s.Security == TLS:
		return tlsPort
	}
	return submissionPort
}
