package mqtt

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"

	"softsensor/sensor/wait"
)

// Options says what the daemon's session is for.
type Options struct {
	// Plant names the topics that are published.
	Plant   string
	Filters []string
	// Former is the Filters of the last run, empty on the first. Those no longer
	// wanted are unsubscribed, and a missing session is reported as lost.
	Former []string
	// Log hears of each change in the connection; nil means silence.
	Log *slog.Logger
}

const (
	firstRetry = 200 * time.Millisecond
	lastRetry  = 10 * time.Second
	// A broker that comes back without our session keeps nothing until we subscribe.
	absentRetry = time.Second
	// A rival with the same id comes back within its own longest retry.
	briefConnection = 3 * lastRetry
	flappingAfter   = 3
)

// Client keeps a persistent QoS 1 session. Its methods suit any goroutine and,
// but for Run, never block.
type Client struct {
	settings Settings
	options  Options
	inbox    inbox
	outbox   outbox
	// willQoS belongs to Run.
	willQoS byte

	mu               sync.Mutex
	state            State
	briefConnections int
}

// New prepares a client; Run connects it.
func New(s Settings, o Options) (*Client, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.ClientID = cmp.Or(s.ClientID, "softsensor-"+o.Plant)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler)).With("broker", s.Address())
	return &Client{
		settings: s,
		options:  o,
		willQoS:  1,
		inbox:    inbox{ready: wait.NewSignal(), room: wait.NewSignal()},
		outbox:   outbox{changed: wait.NewSignal()},
		state:    State{ClientID: s.ClientID, Since: time.Now(), Error: "not connected yet"},
	}, nil
}

// Run connects, and reconnects, until ctx ends. It then sends the
// acknowledgements and publications still due, says offline and returns, so
// end ctx after the last commit.
func (c *Client) Run(ctx context.Context) {
	retry := firstRetry
	for {
		lasted, err := c.connect(ctx)
		if ctx.Err() != nil {
			err = nil
		}
		c.disconnected(lasted, err)
		if lasted >= briefConnection {
			retry = firstRetry
		}
		if absent := new(net.OpError); errors.As(err, &absent) && absent.Op == "dial" {
			retry = min(retry, absentRetry)
		}
		if !wait.Sleep(ctx, retry) {
			return
		}
		retry = min(2*retry, lastRetry)
	}
}

func (c *Client) disconnected(lasted time.Duration, cause error) {
	var news, flapping bool
	c.update(func(s *State) {
		if s.Connected {
			s.Since = time.Now()
		}
		text := "stopped"
		if cause != nil {
			text = cause.Error()
		}
		// An outage is logged when it begins and then only as its kind changes.
		news = cause != nil && (s.Connected || advice(text) != advice(s.Error))
		s.Connected, s.Draining, s.Error = false, false, text
		if c.briefConnections++; lasted == 0 || lasted >= briefConnection {
			c.briefConnections = 0
		}
		flapping = cause != nil && c.briefConnections == flappingAfter
	})
	if news {
		c.options.Log.Warn("no connection to the broker; retrying", "error", cause)
	}
	if flapping {
		c.options.Log.Warn(State{Flapping: true, ClientID: c.settings.ClientID}.Warnings(time.Now())[0])
	}
}

// advice returns the end of an error's text, which unlike its middle holds no
// port number that changes with every try.
func advice(text string) string { return text[strings.LastIndex(text, ":")+1:] }
