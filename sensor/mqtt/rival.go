package mqtt

import (
	"context"
	"errors"
	"fmt"

	"softsensor/sensor/payload"
)

// What a newcomer asks on the sync topic and a running daemon answers, each followed by the client id.
const rivalQuestion, rivalAnswer = "who is ", "here is "

// ErrRival means that a running daemon has the same plant and client id.
var ErrRival = errors.New("another softsensor is already running")

// CheckRival returns ErrRival if connecting would evict a running daemon and
// take its messages. Only an answer counts: the retained status outlives a
// power cut, and neither that nor a fault of the broker may keep a daemon out.
// It waits for one until ctx ends, unless the status says that nobody is there.
func CheckRival(ctx context.Context, s Settings, plant string) error {
	c, err := New(s, Options{Plant: plant})
	if err != nil {
		return err
	}
	ctx, done := context.WithCancel(ctx)
	defer done()
	id, online := c.settings.ClientID, false
	// The question also joins our own queue, where one at QoS 0 can make Mosquitto hold another message back.
	ask := func(l *link) { l.paho.Publish(c.topic("sync"), 1, false, rivalQuestion+id) }
	_ = listen(ctx, s, []string{c.topic("status"), c.topic("sync")}, ask, func(m payload.Message) {
		switch string(m.Payload) {
		case "online":
			online = true
		case rivalQuestion + id: // it comes back after any retained status
			if !online {
				done()
			}
		case rivalAnswer + id:
			err = fmt.Errorf("%w at the broker %s with the client id %q: stop it first, or give this one its own plant", ErrRival, s.Address(), id)
			done()
		}
	})
	return err
}
