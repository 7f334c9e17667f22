package mqtt

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"softsensor/sensor/wait"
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
	// NoRetain tells that the broker takes no retained messages.
	NoRetain bool
}

const keepSessions = "turn persistence on at the broker, and let sessions last for days"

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
	add(s.NoRetain, "the broker keeps no retained messages, so a subscriber hears nothing until the next estimate or alarm: allow them at the broker")
	add(len(s.Refused) > 0, "the broker refuses the subscription to "+strings.Join(s.Refused, ", ")+": let this user read it")
	add(len(s.Downgraded) > 0, "the broker grants only QoS 0 for "+strings.Join(s.Downgraded, ", ")+", so it keeps nothing while softsensor is away: allow QoS 1 at the broker")
	add(now.Sub(s.SessionLostAt) < warningLife, "the broker had lost the session at "+s.SessionLostAt.UTC().Format(time.RFC3339)+", so messages sent while softsensor was away are gone: "+keepSessions)
	add(now.Sub(s.UnqueuedAt) < warningLife, fmt.Sprintf("%q is published at QoS 0, which the broker does not keep while softsensor is away: publish at QoS 1 if the gateway can", s.UnqueuedTopic))
	return warnings
}

// monitor keeps the State, and logs the outages.
type monitor struct {
	log *slog.Logger
	// backlog numbers the backlogs: one with each connection, and one with each FallBehind.
	backlog    atomic.Int64
	fellBehind wait.Signal

	mu               sync.Mutex
	state            State
	briefConnections int
	// outage is the kind of the last fault.
	outage string
}

// State returns a snapshot.
func (m *monitor) State() State {
	m.mu.Lock()
	defer m.mu.Unlock()
	state := m.state
	state.Flapping = m.briefConnections >= flappingAfter && (!state.Connected || time.Since(state.Since) < briefConnection)
	return state
}

// Draining reports whether the client is connected and the caller has yet to
// acknowledge some of what the broker queued while it was away. It turns true
// before the first message of a connection can be taken.
func (m *monitor) Draining() bool { return m.State().Draining }

// FallBehind says that the caller has stood still. What has been queued meanwhile is a backlog, as after a reconnection.
func (m *monitor) FallBehind() {
	m.update(func(s *State) {
		m.backlog.Add(1)
		s.Draining = s.Connected
	})
	m.fellBehind.Raise()
}

func (m *monitor) update(change func(*State)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.state)
}

func (m *monitor) disconnected(lasted time.Duration, cause error) {
	var news, flapping bool
	m.update(func(s *State) {
		if s.Connected {
			s.Since = time.Now()
		}
		text, kind := "stopped", ""
		if cause != nil {
			text, kind = cause.Error(), cause.Error()
		}
		if fault, ok := errors.AsType[*linkError](cause); ok {
			kind = fault.what // unlike its cause, that holds no port number that changes with every try
		}
		// An outage is logged when it begins and then only as its kind changes.
		news, m.outage = cause != nil && (s.Connected || kind != m.outage), kind
		s.Connected, s.Draining, s.Error = false, false, text
		if m.briefConnections++; lasted == 0 || lasted >= briefConnection {
			m.briefConnections = 0
		}
		flapping = cause != nil && m.briefConnections == flappingAfter
	})
	if news {
		m.log.Warn("no connection to the broker; retrying", "error", cause)
	}
	if flapping {
		m.log.Warn(State{Flapping: true, ClientID: m.State().ClientID}.Warnings(time.Now())[0])
	}
}
