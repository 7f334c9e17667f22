package config

import (
	"slices"

	"softsensor/sensor"
	"softsensor/sensor/notify"
)

const maxDestinations = 20

func readNotify(list field, smtp *section, plant sensor.Settings) notify.Settings {
	settings := notify.Settings{SMTP: readSMTP(smtp)}
	var targets []string
	for _, t := range plant.Targets {
		targets = append(targets, t.Name)
	}
	for s := range list.sections(maxDestinations) {
		d := notify.Destination{
			Webhook:     readEmailAddress(s.key("webhook")),
			WebhookFile: readSecretPath(s.key("webhook_file")),
			Email:       readEmailAddress(s.key("email")),
			CAFile:      readSecretPath(s.key("ca_file")),
			Alarms:      choices(s.key("alarms"), sensor.AlarmNames),
			Targets:     choices(s.key("targets"), targets),
		}
		s.validate(d.Validate())
		if d.Email != "" && !smtp.given() {
			s.key("email").fail("email needs a mail server; add a section like smtp: {host: mail.example.org, from: softsensor@example.org}")
		}
		settings.Destinations = append(settings.Destinations, d)
	}
	return settings
}

func readSMTP(s *section) notify.SMTP {
	settings := notify.SMTP{
		Host:         s.need("host", "mail.example.org").text(""),
		Port:         s.key("port").integer(0, 1, 65535),
		Security:     choice(s.key("security"), "", notify.StartTLS, notify.TLS, notify.None),
		From:         s.need("from", "softsensor@example.org").text(""),
		Username:     s.key("username").text(""),
		PasswordFile: readSecretPath(s.key("password_file")),
		CAFile:       readSecretPath(s.key("ca_file")),
	}
	s.validate(settings.Validate())
	return settings
}

// readEmailAddress is text for a secret, which no message may repeat.
func readEmailAddress(f field) string {
	before := len(f.doc.problems)
	text := f.text("")
	if len(f.doc.problems) > before {
		f.doc.problems = slices.Delete(f.doc.problems, before, len(f.doc.problems))
		f.fail("expected one address, on one line and in plain quotes; give each address an item of its own")
	}
	return text
}

// choices reads a list of options, which is absent for all of them and never empty.
func choices[T ~string](f field, options []T) (chosen []T) {
	for _, item := range f.values() {
		chosen = append(chosen, choice(item, "", options...))
	}
	if f.given() && f.node.Value == "" && len(f.node.Content) == 0 {
		f.fail("the list is empty, so nothing would be sent; name at least one, or remove the key")
	}
	return chosen
}
