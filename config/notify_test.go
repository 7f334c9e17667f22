package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesInNotifyNeverRepeatAnAddress(t *testing.T) {
	const smtp = "\nsmtp: {host: mail.example.org, from: edge@example.org}"
	for text, says := range map[string]string{
		`notify: [{webhook: "example.org/hunter2"}]`:                                "beginning with https://",
		`notify: [{webhook: “https://example.org/hunter2”}]`:                        "plain quotes",
		`notify: ["https://example.org/hunter2"]`:                                   "expected keys",
		`notify: [{alarms: lab_exceeded}]`:                                          "one of webhook",
		`notify: [{email: hunter2@example.org}]`:                                    "needs a mail server",
		`notify: [{email: "hunter2@example.org, b@example.org"}]` + smtp:            "one email address",
		`notify: [{email: hunter2@example.org, alarms: [lab_exceded]}]` + smtp:      "did you mean lab_exceeded",
		`notify: [{email: hunter2@example.org, targets: []}]` + smtp:                "list is empty",
		`smtp: {host: "mail.example.org:25", from: a@example.org}`:                  "its port under port",
		`smtp: {host: m, from: a@b, username: u, password_file: p, security: none}`: "unencrypted",
	} {
		_, err := Parse("plant.yaml", []byte(minimal+"\n"+text))
		if got := fmt.Sprint(err); !strings.Contains(got, says) || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %s, want %s", text, got, says)
		}
	}
}
