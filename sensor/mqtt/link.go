package mqtt

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"
	"github.com/eclipse/paho.mqtt.golang/packets"
)

// link is one network connection to the broker. Each has a paho client of its
// own, so nothing of an earlier one is acknowledged or sent again.
type link struct {
	paho paho.Client
	// alive ends with the connection, and its cause says why.
	alive context.Context
	end   context.CancelCauseFunc
}

// replyTimeout is long because a reply waits behind the messages before it.
const replyTimeout = 2 * time.Minute

func newLink() *link {
	l := &link{}
	l.alive, l.end = context.WithCancelCause(context.Background())
	return l
}

// dial connects and reports whether the broker had a session for the client.
// The handler is in place first, as a resumed session delivers at once.
func (l *link) dial(ctx context.Context, options *paho.ClientOptions, handle func(paho.Message)) (resumed bool, err error) {
	options.SetDefaultPublishHandler(func(_ paho.Client, m paho.Message) { handle(m) })
	options.SetConnectionLostHandler(func(_ paho.Client, err error) {
		l.end(&linkError{"the connection was lost", err, seeLog})
	})
	if !strings.HasPrefix(options.Servers[0].Scheme, "ws") {
		options.SetCustomOpenConnectionFn(func(broker *url.URL, o paho.ClientOptions) (net.Conn, error) { return openSocket(ctx, broker, &o) })
	}
	l.paho = paho.NewClient(options)
	token := l.paho.Connect()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case <-token.Done():
	}
	if err := token.Error(); err != nil {
		return false, explain(err)
	}
	connected, ok := token.(*paho.ConnectToken)
	return ok && connected.SessionPresent(), nil
}

func (l *link) close() {
	l.end(context.Canceled)
	l.paho.Disconnect(1000)
}

// linkError is a failure of the network or the broker.
type linkError struct {
	what  string
	cause error
	mend  string
}

const seeLog = "see the broker's log if this goes on"

func (e *linkError) Error() string { return fmt.Sprintf("%s (%v): %s", e.what, e.cause, e.mend) }
func (e *linkError) Unwrap() error { return e.cause }

func explain(err error) error {
	var unverified *tls.CertificateVerificationError
	switch {
	case errors.Is(err, packets.ErrorRefusedNotAuthorised), errors.Is(err, packets.ErrorRefusedBadUsernameOrPassword):
		return errors.New("the broker refused the login: check username and password_file")
	case errors.Is(err, packets.ErrorRefusedIDRejected):
		return errors.New("the broker refused the client id: set a client_id that it allows")
	case errors.As(err, &unverified):
		return &linkError{"the broker's certificate is not trusted", unverified.Err, "check ca_file, the host name and this machine's date"}
	}
	return &linkError{"cannot connect", err, "check that the broker runs at this address, and whether it wants ssl:// or a client certificate"}
}

// await waits for the broker's reply, and ends the connection if none comes.
func (l *link) await(token paho.Token) bool {
	select {
	case <-token.Done():
		if token.Error() == nil {
			return true
		}
		l.end(&linkError{"the connection failed", token.Error(), seeLog})
	case <-time.After(replyTimeout):
		l.end(errors.New("the broker does not answer: see its log if this goes on"))
	case <-l.alive.Done():
	}
	return false
}

// filtersAtOnce is the most that AWS IoT takes in one request without hanging up.
const filtersAtOnce = 8

// subscribe asks for QoS 1 and lists the filters that did not get it, which
// paho does not count as an error.
func (l *link) subscribe(filters []string) (refused, downgraded []string, ok bool) {
	for some := range slices.Chunk(filters, filtersAtOnce) {
		wanted := map[string]byte{}
		for _, filter := range some {
			wanted[filter] = 1
		}
		token, ok := l.paho.SubscribeMultiple(wanted, nil).(*paho.SubscribeToken)
		if !ok || !l.await(token) {
			return nil, nil, false
		}
		for _, filter := range some {
			if granted := token.Result()[filter]; granted == 0 {
				downgraded = append(downgraded, filter)
			} else if granted > 2 {
				refused = append(refused, filter)
			}
		}
	}
	return refused, downgraded, true
}

func (l *link) unsubscribe(filters []string) (ok bool) {
	for some := range slices.Chunk(filters, filtersAtOnce) {
		if !l.await(l.paho.Unsubscribe(some...)) {
			return false
		}
	}
	return true
}
