package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"softsensor/sensor/testbed"
)

// listenScreen is listen's output, which says when the first line has come.
type listenScreen struct {
	bytes.Buffer
	first func()
}

func (s *listenScreen) Write(p []byte) (int, error) {
	s.first()
	return s.Buffer.Write(p)
}

// listenTo runs listen while the messages, each "topic payload", are published.
// A retained message on the topic "ready" shows when it has subscribed.
func listenTo(t *testing.T, url string, messages []string, args ...string) string {
	t.Helper()
	peer := testbed.Connect(t, url)
	peer.Retain("ready", "ready")
	subscribed, exited := make(chan struct{}), make(chan int)
	screen := &listenScreen{first: sync.OnceFunc(func() { close(subscribed) })}
	var stderr bytes.Buffer
	args = append(args, "--count", fmt.Sprint(len(messages)+1), "--duration", testbed.Patience.String())
	go func() { exited <- execute(t.Context(), append([]string{"listen"}, args...), screen, &stderr) }()
	select {
	case <-subscribed:
	case code := <-exited:
		t.Fatalf("exit %d: %s", code, &stderr)
	}
	for _, m := range messages {
		topic, body, _ := strings.Cut(m, " ")
		if strings.HasPrefix(topic, "spBv1.0/") {
			body = testbed.Sparkplug(t, body)
		}
		peer.Publish(topic, body)
	}
	if code := <-exited; code != 0 {
		t.Fatalf("exit %d: %s", code, &stderr)
	}
	return screen.String()
}

func listenConfig(t *testing.T, url, signals string) string {
	t.Helper()
	if strings.HasPrefix(signals, "inputs:") {
		signals += "targets: [{name: ready, lab_topic: ready}]\n"
	} else {
		signals += "inputs: [{name: ready, topic: ready}]\n"
	}
	path := filepath.Join(t.TempDir(), "plant.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, "step: 1m\ntimezone: Europe/Madrid\nmqtt: {broker: %q}\n%s", url, signals), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// decodedLines keeps what listen says of each message after the first, without ages and explanations.
func decodedLines(screen string) []string {
	screen, _, _ = strings.Cut(screen, "\n\n")
	var lines []string
	for line := range strings.Lines(screen) {
		if strings.HasPrefix(line, "  ") && !strings.Contains(line, `topic "ready"`) {
			lines = append(lines, regexp.MustCompile(`( \(.*|: bad quality.*)?\n?$`).ReplaceAllString(line, ""))
		}
	}
	return lines
}

func TestListenDecodesEveryDocumentedPayload(t *testing.T) {
	page, err := os.ReadFile("../../docs/payloads.md")
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```\n```text\n(.*?)\n```").FindAllStringSubmatch(string(page), -1)
	if err != nil || len(examples) == 0 || len(examples) != strings.Count(string(page), "```yaml") {
		t.Fatalf("found %d examples: %v", len(examples), err)
	}
	url := testbed.StartBroker(t).URL
	for _, example := range examples {
		var messages, want []string
		for line := range strings.SplitSeq(example[2], "\n") {
			if strings.HasPrefix(line, "  ") {
				want = append(want, line)
			} else {
				messages = append(messages, line)
			}
		}
		got := decodedLines(listenTo(t, url, messages, "--config", listenConfig(t, url, example[1])))
		if strings.Join(got, "\n") != strings.Join(want, "\n") {
			t.Errorf("%s\n got %q\nwant %q", example[1], got, want)
		}
	}
}

func TestListenProposesSettingsThatWork(t *testing.T) {
	url := testbed.StartEmbeddedBroker(t)
	messages := []string{`plant/inlet {"d": [{"id": "a: #1, {x}", "t": 1773051300, "v": 5}], "b.c": "6"}`}
	guessed := listenTo(t, url, messages, "--broker", url)
	inputs := "inputs:\n" + strings.Join(regexp.MustCompile(` - \{name: .*\n`).FindAllString(guessed, -1), "")
	screen := listenTo(t, url, messages, "--config", listenConfig(t, url, inputs+" - {name: quiet, topic: nowhere}\n"))
	for _, want := range []string{"a_1_x = 5 at 2026-03-09T10:15:00Z (", "b_c = 6 on arrival", "b_c: 1 good, 0 faulty", "quiet: none on nowhere"} {
		if !strings.Contains(screen, want) {
			t.Errorf("no %q in:\n%s\nafter:\n%s", want, screen, guessed)
		}
	}
}

func TestListenKeepsControlCharactersAsText(t *testing.T) {
	url := testbed.StartEmbeddedBroker(t)
	messages := []string{"a \x1b[2J\r\u202e", `b {"sampled_at": 1773051300, "value": 1, "id": "\u001b[2J"}`, "c \x9b2J", "d " + strings.Repeat("é", 5000)}
	screen := listenTo(t, url, messages, "--broker", url)
	if strings.ContainsAny(screen, "\x1b\r\u202e") || !utf8.ValidString(screen) || !strings.Contains(screen, `\x1b[2J\r\u202e`) || !strings.Contains(screen, "sample ID must be one line") || len(screen) > 2500 {
		t.Errorf("%q", screen)
	}
}

func TestListenRefusals(t *testing.T) {
	absent := testbed.FreeAddress(t)
	for _, tc := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"--broker", absent, "--topic", "a/#/b"}, 2, "misplaced wildcard"},
		{[]string{"--username", "edge"}, 2, "go with --broker"},
		{[]string{"--broker", "http://edge:hunter2@" + absent}, 2, "unknown scheme"},
		{[]string{"--broker", "tcp://edge:hunter2@" + absent}, 1, "connection refused"},
	} {
		var screen bytes.Buffer
		code := execute(t.Context(), append([]string{"listen"}, tc.args...), &screen, &screen)
		if code != tc.code || !strings.Contains(screen.String(), tc.says) || strings.Contains(screen.String(), "hunter2") {
			t.Errorf("%q: exit %d: %s", tc.args, code, &screen)
		}
	}
}
