package mqtt

import (
	"fmt"
	"strings"
	"time"
)

// State is the link to the broker at one moment. It holds no secret.
type State struct {
	ClientID  string
	Connected bool
	// Since is when Connected last changed.
	Since time.Time
	// Error says why there is no connection, and what to do about it.
	Error string
	// Draining is as Client.Draining.
	Draining bool
	// Subscribed is set once the broker's session holds Options.Filters and none
	// of Options.Former: from then on, store Filters as the next start's Former.
	Subscribed  bool
	Connections int
	// SessionsLost counts the connections that found the broker had forgotten
	// us, and with that whatever it had queued.
	SessionsLost  int
	SessionLostAt time.Time
	// Refused and Downgraded list the filters that were not granted at QoS 1.
	Refused, Downgraded []string
	// UnqueuedTopic and UnqueuedAt belong to the last message that came at QoS 0.
	UnqueuedTopic string
	UnqueuedAt    time.Time
	// Flapping is set while the broker keeps ending connections that it has just accepted.
	Flapping bool
}

// warningLife is how long a past event stays among the warnings.
const warningLife = 24 * time.Hour

// Warnings says in plain words what is amiss, apart from Error.
func (s State) Warnings(now time.Time) []string {
	var warnings []string
	add := func(when bool, text string) {
		if when {
			warnings = append(warnings, text)
		}
	}
	add(s.Flapping, fmt.Sprintf("the broker keeps dropping the connection, as it does when another client also calls itself %q: stop that client, or give this one another plant or client_id", s.ClientID))
	add(len(s.Refused) > 0, "the broker refuses the subscription to "+strings.Join(s.Refused, ", ")+": let this user read it")
	add(len(s.Downgraded) > 0, "the broker grants only QoS 0 for "+strings.Join(s.Downgraded, ", ")+", so it keeps nothing while softsensor is away: allow QoS 1 at the broker")
	add(now.Sub(s.SessionLostAt) < warningLife, "the broker had lost the session at "+s.SessionLostAt.UTC().Format(time.RFC3339)+", so messages sent while softsensor was away are gone: turn persistence on at the broker")
	add(now.Sub(s.UnqueuedAt) < warningLife, fmt.Sprintf("%q is published at QoS 0, which the broker does not keep while softsensor is away: publish at QoS 1 if the gateway can", s.UnqueuedTopic))
	return warnings
}

// State returns a snapshot.
func (c *Client) State() State {
	c.mu.Lock()
	defer c.mu.Unlock()
	state := c.state
	state.Flapping = c.briefConnections >= flappingAfter && (!state.Connected || time.Since(state.Since) < briefConnection)
	return state
}

// Draining reports whether the client is connected and the caller has yet to
// acknowledge some of what the broker queued while it was away. It turns true
// before the first message of a connection can be taken.
func (c *Client) Draining() bool { return c.State().Draining }

func (c *Client) update(change func(*State)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
}
