package mqtt

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// Some brokers put the user's name in place of every client id. A clean
// session under any id then wipes the daemon's queue, so nothing asks for one
// before a visit, which acknowledges nothing, has shown that to be safe.

// ErrOneSession refuses a second connection that would take the daemon's place.
var ErrOneSession = errors.New("the broker gives each user one session, as with Mosquitto's use_username_as_clientid, " +
	"and this user's is the daemon's: log in as another, with --broker, --username and --password-file")

// visitorID has 23 characters: every broker takes that many.
func visitorID() string { return "softsensor-listen-" + rand.Text()[:5] }

// purpose is what a visit does with the session that it gets.
type purpose int

const (
	keep purpose = iota
	hold         // keep it, and stay until the connection or ctx ends
	wipe
)

// visit connects and leaves again. It reports whether the broker had a session for it.
func visit(ctx context.Context, s Settings, id string, p purpose) (found bool, err error) {
	options, err := s.options()
	if err != nil {
		return false, err
	}
	l := newLink()
	defer l.close()
	found, err = l.dial(ctx, options.SetClientID(id).SetCleanSession(p == wipe).SetAutoAckDisabled(true), func(paho.Message) {})
	if err == nil && p == hold {
		select {
		case <-ctx.Done():
		case <-l.alive.Done():
		}
	}
	return found, err
}

// sessions is how many sessions a broker allows a user.
type sessions int

const (
	unknown sessions = iota
	many
	oneUnused
	oneInUse
)

// sessionsOfUser asks the broker, and leaves word of the answer. No session can be
// found under a new id unless ids are ignored. With many, an empty one is left under id.
func sessionsOfUser(ctx context.Context, s Settings, id string) sessions {
	if !s.namesUser() {
		s.leaveWord(false)
		return many
	}
	found, err := visit(ctx, s, id, keep)
	if err != nil {
		return unknown
	}
	if found {
		s.leaveWord(true)
		return oneInUse
	}
	other := visitorID()
	if found, err = visit(ctx, s, other, keep); err != nil {
		return unknown
	}
	_, _ = visit(ctx, s, other, wipe) // what it leaves if it fails is empty
	if s.leaveWord(found); found {
		return oneUnused
	}
	return many
}

func (s Settings) namesUser() bool {
	options, err := s.options()
	return err == nil && options.Username+s.CertFile != ""
}

// oneSessionFile spares the daemon even the moment's eviction that a visit costs, in which a message at QoS 0 is lost.
const oneSessionFile = "broker-has-one-session"

func (s Settings) leaveWord(oneSession bool) {
	switch path := filepath.Join(s.StateDir, oneSessionFile); {
	case s.StateDir == "":
	case oneSession:
		_ = os.WriteFile(path, nil, 0o640) // without it, a visit finds out
	default:
		_ = os.Remove(path)
	}
}

func (s Settings) knownOneSession() bool {
	_, err := os.Stat(filepath.Join(s.StateDir, oneSessionFile))
	return s.StateDir != "" && err == nil
}
