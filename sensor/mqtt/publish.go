package mqtt

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/status"
	"softsensor/sensor/wait"
)

// outbox holds only the newest publication of each topic, so no backlog can form.
type outbox struct {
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

// publish sends the outbox as it changes, and once more after stop has ended.
func (s *session) publish(stop context.Context) {
	select {
	case <-s.subscribed:
	case <-s.alive.Done():
		return
	}
	out := &s.client.outbox
	// Online goes last, so that whoever sees it also has the newest estimates.
	due := append(out.take(true), s.client.status("online"))
	for s.send(due) {
		if _, ok := next(stop, s.alive, out.changed); !ok {
			return
		}
		due = out.take(false)
	}
}

func (s *session) send(due []publication) bool {
	tokens := make([]paho.Token, len(due))
	for i, p := range due {
		qos := byte(0)
		if s.client.publishes(p.topic) {
			qos = s.qos
		}
		tokens[i] = s.paho.Publish(p.topic, qos, p.retained, p.body)
	}
	return !slices.ContainsFunc(tokens, func(t paho.Token) bool { return !s.await(t) })
}

func (c *Client) topic(rest string) string { return "softsensor/" + c.options.Plant + "/" + rest }

func (c *Client) status(word string) publication {
	return publication{topic: c.topic("status"), body: []byte(word), retained: true}
}

// publishes reports whether the topic is the client's own, which a wide filter would echo.
func (c *Client) publishes(topic string) bool {
	if !strings.HasPrefix(topic, "softsensor/") {
		return false
	}
	rest, ours := strings.CutPrefix(topic, c.topic(""))
	return ours && (rest == "status" || rest == "sync" || strings.HasPrefix(rest, "estimate/") || strings.HasPrefix(rest, "alarm/"))
}

// PublishEstimate makes e the target's retained estimate. Give it the current
// estimate only; one that has not left yet is replaced.
func (c *Client) PublishEstimate(e sensor.Estimate, validUntil time.Time) {
	c.retain("estimate/"+e.Target, estimateJSON{
		Time: e.Time.UTC(), Value: status.Number(e.Value), Lower: status.Number(e.Lower), Upper: status.Number(e.Upper), Exceedance: status.Number(e.Exceedance),
		Quality: e.Quality, Reason: e.Reasons.String(), Model: e.Model, ValidUntil: validUntil.UTC(),
	})
}

// PublishAlarm retains the alarm's state under alarm/<name>, or alarm/<name>/<target>.
func (c *Client) PublishAlarm(a sensor.Alarm) {
	a.Since, a.Pending = a.Since.UTC(), time.Time{}
	c.retain(alarmTopic(a), a)
}

func alarmTopic(a sensor.Alarm) string {
	return strings.TrimSuffix("alarm/"+string(a.Name)+"/"+a.Target, "/")
}

// WithdrawAlarm has the broker forget an alarm that no longer exists.
func (c *Client) WithdrawAlarm(a sensor.Alarm) {
	c.outbox.put(publication{topic: c.topic(alarmTopic(a)), retained: true})
}

// WithdrawEstimate has the broker forget a target that no longer exists.
func (c *Client) WithdrawEstimate(target string) {
	c.outbox.put(publication{topic: c.topic("estimate/" + target), retained: true})
}

// Send publishes a command once, at QoS 0 and not retained, as Sparkplug prescribes.
func (c *Client) Send(command payload.Command) {
	c.outbox.put(publication{topic: command.Topic, body: command.Payload})
}

type estimateJSON struct {
	Time       time.Time      `json:"time"`
	Value      *float64       `json:"value,omitempty"`
	Lower      *float64       `json:"lower,omitempty"`
	Upper      *float64       `json:"upper,omitempty"`
	Exceedance *float64       `json:"exceedance,omitempty"`
	Quality    sensor.Quality `json:"quality"`
	Reason     string         `json:"reason"`
	Model      string         `json:"model"`
	ValidUntil time.Time      `json:"valid_until"`
}

func (c *Client) retain(topic string, content any) {
	body, err := json.Marshal(content)
	if err != nil {
		c.options.Log.Error("cannot publish", "topic", c.topic(topic), "error", err)
		return
	}
	c.outbox.put(publication{topic: c.topic(topic), body: body, retained: true})
}
