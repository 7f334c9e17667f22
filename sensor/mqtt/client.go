package mqtt

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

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
	stopTimeout     = 2 * time.Second
)

// Client keeps a persistent QoS 1 session. Its methods suit any goroutine and,
// but for Run, never block.
type Client struct {
	settings Settings
	options  Options
	inbox
	outbox
	monitor
	// allowed is what the broker allowed last time. It belongs to Run.
	allowed allowance
}

// New prepares a client; Run connects it.
func New(s Settings, o Options) (*Client, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	s.ClientID = s.clientID(o.Plant)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler)).With("broker", s.Address())
	return &Client{
		settings: s,
		options:  o,
		inbox:    inbox{ready: wait.NewSignal(), room: wait.NewSignal()},
		outbox:   outbox{topics: topicsOf(o.Plant), log: o.Log, changed: wait.NewSignal()},
		monitor:  monitor{log: o.Log, fellBehind: wait.NewSignal(), state: State{ClientID: s.ClientID, Since: time.Now(), Error: "not connected yet"}},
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

// allowance is what a broker lets a client's will use.
type allowance struct {
	qos    byte
	retain bool
}

// allowances runs from the most to the least.
var allowances = []allowance{{1, true}, {0, true}, {1, false}, {0, false}}

// negotiate connects with the most that the broker allows. MQTT 3.1.1 has no
// reply for asking too much: the broker hangs up, as it does while it starts.
// Less is therefore settled for only when it is the outcome twice in a row.
func (c *Client) negotiate(ctx context.Context) (s *session, resumed bool, err error) {
	for _, asked := range allowances {
		if s, resumed, err = c.dial(ctx, asked); errors.Is(err, io.EOF) {
			continue
		}
		if err != nil {
			break
		}
		confirmed := asked == allowances[0] || asked == c.allowed
		if c.allowed = asked; confirmed {
			break
		}
		s.close()
		s, again, err := c.negotiate(ctx)
		return s, resumed && again, err // the first connection has made a session if there was none
	}
	return s, resumed, err
}

func (c *Client) dial(ctx context.Context, asked allowance) (s *session, resumed bool, err error) {
	options, err := c.settings.options()
	if err != nil {
		return nil, false, err
	}
	options.SetClientID(c.settings.ClientID).SetCleanSession(false).SetAutoAckDisabled(true).
		SetWill(c.topic("status"), "offline", asked.qos, asked.retain)
	s = &session{
		link: newLink(), client: c, allowed: asked, receipts: make(chan *receipt, math.MaxUint16+1),
		opened: make(chan struct{}), subscribed: make(chan struct{}), nonce: rand.Text(),
	}
	if resumed, err = s.dial(ctx, options, func(m paho.Message) { s.receive(ctx, m) }); err != nil {
		s.close()
	}
	return s, resumed, err
}

// connect serves one connection to its end. It lasted zero if none was made.
func (c *Client) connect(ctx context.Context) (lasted time.Duration, err error) {
	s, resumed, err := c.negotiate(ctx)
	if err != nil {
		return 0, err
	}
	defer s.close()
	began := time.Now()
	s.open(resumed)

	defer context.AfterFunc(ctx, func() {
		time.AfterFunc(stopTimeout, func() { s.end(context.DeadlineExceeded) })
	})()
	var subscriber, senders sync.WaitGroup
	subscriber.Go(s.keepSubscribed)
	senders.Go(func() { s.acknowledge(ctx) })
	senders.Go(func() { s.publish(ctx) })
	senders.Wait()
	err = context.Cause(s.alive)
	if _, wasOnline := next(ctx, s.alive, s.subscribed); wasOnline {
		// A clean disconnection cancels the will. The reply also shows that the
		// broker has read every acknowledgement.
		s.send([]publication{c.status("offline")})
	}
	s.end(context.Canceled)
	subscriber.Wait()
	return time.Since(began), err
}
