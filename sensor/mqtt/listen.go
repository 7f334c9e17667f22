package mqtt

import (
	"context"
	"fmt"
	"strings"
	"sync"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor/payload"
)

// Listen calls heard, one at a time, with each message on the filters until ctx
// ends. It has a clean session under a client id of its own and publishes
// nothing, so it can run beside the daemon. It does not reconnect, and gives
// ErrOneSession where it would take the daemon's session.
func Listen(ctx context.Context, s Settings, filters []string, heard func(payload.Message)) error {
	id := visitorID()
	if s.knownOneSession() {
		return ErrOneSession
	}
	if s.namesUser() {
		switch found, err := visit(ctx, s, id, keep); {
		case err != nil:
			return fmt.Errorf("%s: %w", s.Address(), err)
		case found:
			return ErrOneSession
		}
	}
	return listen(ctx, s, id, filters, func(*link) {}, heard)
}

func listen(ctx context.Context, s Settings, id string, filters []string, subscribed func(*link), heard func(payload.Message)) error {
	options, err := s.options()
	if err != nil {
		return err
	}
	options.SetClientID(id)
	l := newLink()
	var hearing sync.Mutex
	defer func() {
		l.close()
		hearing.Lock()
		defer hearing.Unlock()
	}()
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	_, err = l.dial(ctx, options, func(m paho.Message) {
		hearing.Lock()
		defer hearing.Unlock()
		if l.alive.Err() == nil && ctx.Err() == nil {
			heard(received(m))
		}
	})
	if err == nil {
		if refused, _, _ := l.subscribe(filters); len(refused) > 0 {
			l.end(fmt.Errorf("the broker refuses the subscription to %s: ask for a topic that this user may read", strings.Join(refused, ", ")))
		}
		subscribed(l)
		<-l.alive.Done()
		if err = context.Cause(l.alive); ctx.Err() != nil {
			return nil
		}
	}
	return fmt.Errorf("%s: %w", s.Address(), err)
}
