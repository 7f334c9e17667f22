package mqtt

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/status"
	"softsensor/sensor/wait"
)

// outbox holds only the newest publication of each topic, so no backlog can form.
type outbox struct {
	topics
	log     *slog.Logger
	mu      sync.Mutex
	newest  []publication
	changed wait.Signal
}

type publication struct {
	topic          string
	body           []byte
	retained, sent bool
}

func (o *outbox) put(p publication) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.newest = append(slices.DeleteFunc(o.newest, func(old publication) bool { return old.topic == p.topic }), p)
	o.changed.Raise()
}

// take returns what has not been sent. A new connection gets everything
// retained, which the broker may have lost, but no command from before it.
func (o *outbox) take(newConnection bool) []publication {
	o.mu.Lock()
	defer o.mu.Unlock()
	var due []publication
	for i, p := range o.newest {
		if !p.sent || newConnection && p.retained {
			due = append(due, p)
		}
		o.newest[i].sent = true
	}
	return due
}

// topics names a plant's own topics by their common beginning.
type topics string

func topicsOf(plant string) topics { return topics("softsensor/" + plant + "/") }

func (t topics) topic(rest string) string { return string(t) + rest }

func (t topics) status(word string) publication {
	return publication{topic: t.topic("status"), body: []byte(word), retained: true}
}

// publishes reports whether the topic is the client's own, which a wide filter would echo.
func (t topics) publishes(topic string) bool {
	rest, ours := strings.CutPrefix(topic, string(t))
	return ours && ownTopic.MatchString(rest)
}

var ownTopic = regexp.MustCompile(`^(status$|sync$|(estimate|alarm|forecast|outlook)/)`)

// PublishEstimate makes e the target's retained estimate. Give it the current
// estimate only; one that has not left yet is replaced.
func (o *outbox) PublishEstimate(e sensor.Estimate, validUntil time.Time) {
	o.retain(string(Estimates)+e.Target, estimateJSON{
		Time: e.Time.UTC(), Value: status.Number(e.Value), Lower: status.Number(e.Lower), Upper: status.Number(e.Upper), Exceedance: status.Number(e.Exceedance),
		Quality: e.Quality, Reason: e.Reasons.String(), Verdict: e.Verdict, Model: e.Model, ValidUntil: validUntil.UTC(),
	})
}

// PublishAlarm retains the alarm's state under alarm/<name>, or alarm/<name>/<target>.
func (o *outbox) PublishAlarm(a sensor.Alarm) {
	a.Since, a.Pending, a.Periods = a.Since.UTC(), time.Time{}, ""
	o.retain(alarmTopic(a), a)
}

func alarmTopic(a sensor.Alarm) string {
	return strings.TrimSuffix("alarm/"+string(a.Name)+"/"+a.Target, "/")
}

// WithdrawAlarm has the broker forget an alarm that no longer exists.
func (o *outbox) WithdrawAlarm(a sensor.Alarm) {
	o.put(publication{topic: o.topic(alarmTopic(a)), retained: true})
}

// Send publishes a command once, at QoS 0 and not retained, as Sparkplug prescribes.
func (o *outbox) Send(command payload.Command) {
	o.put(publication{topic: command.Topic, body: command.Payload})
}

type estimateJSON struct {
	Time       time.Time      `json:"time"`
	Value      *float64       `json:"value,omitempty"`
	Lower      *float64       `json:"lower,omitempty"`
	Upper      *float64       `json:"upper,omitempty"`
	Exceedance *float64       `json:"exceedance,omitempty"`
	Quality    sensor.Quality `json:"quality"`
	Reason     string         `json:"reason"`
	Verdict    sensor.Verdict `json:"verdict,omitempty"`
	Model      string         `json:"model"`
	ValidUntil time.Time      `json:"valid_until"`
}

// retain sends nothing that the topic has already: an outlook stands for many steps.
func (o *outbox) retain(topic string, content any) {
	body, err := json.Marshal(content)
	if err != nil {
		o.log.Error("cannot publish", "topic", o.topic(topic), "error", err)
		return
	}
	if p := (publication{topic: o.topic(topic), body: body, retained: true}); !o.has(p) {
		o.put(p)
	}
}

func (o *outbox) has(p publication) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.ContainsFunc(o.newest, func(old publication) bool { return old.topic == p.topic && bytes.Equal(old.body, p.body) })
}
