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
	if err := s.Validate(); err != nil {
		return err
	}
	id := visitorID()
	var found bool
	switch sessionsOfUser(ctx, s, id) {
	case many:
		found = rivalAnswers(ctx, s, id, plant)
	case oneInUse:
		found = rivalReturns(ctx, s)
	case unknown, oneUnused:
	}
	if found {
		return fmt.Errorf("%w at the broker %s with the client id %q: stop it first, or give this one its own plant and user", ErrRival, s.Address(), s.clientID(plant))
	}
	return nil
}

func rivalAnswers(ctx context.Context, s Settings, visitor, plant string) (answered bool) {
	ctx, done := context.WithCancel(ctx)
	defer done()
	own, id, online := topicsOf(plant), s.clientID(plant), false
	// The question also joins our own queue, where one at QoS 0 can make Mosquitto hold another message back.
	ask := func(l *link) { l.paho.Publish(own.topic("sync"), 1, false, rivalQuestion+id) }
	_ = listen(ctx, s, visitor, []string{own.topic("status"), own.topic("sync")}, ask, func(m payload.Message) {
		switch string(m.Payload) {
		case "online":
			online = true
		case rivalQuestion + id: // it comes back after any retained status
			if !online {
				done()
			}
		case rivalAnswer + id:
			answered = true
			done()
		}
	})
	return answered
}

// rivalReturns holds the user's one session until ctx ends. That evicts a
// rival, which takes the session back at once. Twice is no accident.
func rivalReturns(ctx context.Context, s Settings) bool {
	for range 2 {
		if _, err := visit(ctx, s, visitorID(), hold); err != nil || ctx.Err() != nil {
			return false
		}
	}
	return true
}
