package daemon

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"softsensor/sensor"
	"softsensor/sensor/notify"
	"softsensor/sensor/status"
)

func TestNotificationWaitsInTheStoreAndIsSentOnce(t *testing.T) {
	t.Parallel()
	var open atomic.Bool
	var raised, cleared atomic.Int64
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Active bool }
		switch err := json.NewDecoder(r.Body).Decode(&body); {
		case err != nil || !open.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case body.Active:
			raised.Add(1)
		default:
			cleared.Add(1)
		}
	}))
	defer hook.Close()
	r := newRig(t)
	r.settings.Sensor.Targets[0].Limit = new(90.0)
	r.settings.Notify.Destinations = []notify.Destination{{Webhook: hook.URL + "/hunter2", Alarms: []sensor.AlarmName{sensor.LabExceeded}}}
	topic := "lab/" + r.settings.Sensor.Targets[0].Name
	r.start().peer.Publish(topic, `{"id": "S1", "sampled_at": "`+epoch.Format("2006-01-02T15:04:05Z")+`", "value": 95}`)
	r.awaitProblem("alarms do not reach notify item 1 (webhook)")
	r.peer.Publish(topic, `{"id": "S1", "action": "void"}`)
	r.await("the clear", func(s status.Snapshot) bool { return s.Notifications[0].Waiting == 2 })
	r.stop()

	open.Store(true)
	for range 2 {
		r.start().await("an empty queue", func(s status.Snapshot) bool { return s.Notifications[0].Waiting == 0 })
		r.stop()
	}
	if raised.Load() != 1 || cleared.Load() != 1 || strings.Contains(r.log.String(), "hunter2") {
		t.Errorf("%d raises and %d clears were sent, or the address is logged", raised.Load(), cleared.Load())
	}
}
