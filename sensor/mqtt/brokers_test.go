package mqtt

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"softsensor/sensor"
	"softsensor/sensor/payload"
	"softsensor/sensor/testbed"
)

// oneSessionBroker starts a Mosquitto that names clients after their users, and a peer of another user.
func oneSessionBroker(t *testing.T) (Settings, *testbed.Peer) {
	broker := testbed.StartBroker(t, "use_username_as_clientid true")
	return Settings{Broker: broker.URL, Username: "edge"}, testbed.Connect(t, strings.Replace(broker.URL, "//", "//gateway@", 1))
}

func TestOneSessionForEachUserCostsNoMessage(t *testing.T) {
	t.Parallel()
	s, peer := oneSessionBroker(t)
	begin := func() *running {
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		defer cancel()
		if err := CheckRival(ctx, s, "mill"); err != nil {
			t.Fatal(err)
		}
		c := start(t, s, Options{Filters: []string{"in"}})
		c.until("the subscription", func(s State) bool { return s.Subscribed })
		return c
	}
	begin().stop()
	count(peer, "in", 50)
	peer.Publish("in", "end")
	if err := Listen(t.Context(), s, []string{"#"}, nil); !errors.Is(err, ErrOneSession) {
		t.Errorf("listen says %v", err)
	}
	wantCount(t, begin().upTo(), 0, 50)
}

func TestOneSessionKeepsListenersAndRivalsOut(t *testing.T) {
	t.Parallel()
	s, _ := oneSessionBroker(t)
	s.StateDir = t.TempDir()
	if err := CheckRival(t.Context(), s, "mill"); err != nil {
		t.Fatal(err)
	}
	daemon := start(t, s, Options{})
	daemon.until("the subscription", func(s State) bool { return s.Subscribed })
	if err := Listen(t.Context(), s, []string{"#"}, nil); !errors.Is(err, ErrOneSession) || !daemon.State().Connected || daemon.State().Connections != 1 {
		t.Errorf("listen says %v, and leaves the daemon %+v", err, daemon.State())
	}
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	if err := CheckRival(ctx, s, "mill"); !errors.Is(err, ErrRival) {
		t.Errorf("a second daemon gets %v", err)
	}
}

func TestUserWithManySessionsMayListen(t *testing.T) {
	t.Parallel()
	s := Settings{Broker: testbed.StartBroker(t).URL, Username: "edge", StateDir: t.TempDir()}
	s.leaveWord(true) // before the broker's settings were changed
	if err := CheckRival(t.Context(), s, "mill"); err != nil {
		t.Fatal(err)
	}
	testbed.Connect(t, s.Broker).Retain("in", "1")
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	heard := false
	if err := Listen(ctx, s, []string{"in"}, func(payload.Message) { heard = true; cancel() }); err != nil || !heard {
		t.Error(heard, err)
	}
}

func TestBrokerWithoutRetainedMessages(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t, "retain_available false")
	peer, c := testbed.Connect(t, broker.URL, "softsensor/#"), subscribed(t, broker.URL, "in")
	c.PublishEstimate(sensor.Estimate{Target: "cod", Value: 61}, time.Now())
	peer.Await("softsensor/mill/estimate/cod", func(body string) bool { return strings.Contains(body, `"value":61`) })
	if state := c.State(); state.Connections != 1 || !strings.Contains(fmt.Sprint(state.Warnings(time.Now())), "no retained messages") {
		t.Errorf("%+v", state)
	}
}

// standIn puts a broker behind a port that hangs up on the packets that it refuses.
func standIn(t *testing.T, broker string, refuses func(packets.ControlPacket) bool) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(broker, "tcp://"))
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for {
			if p, err := packets.ReadPacket(client); err != nil || refuses(p) || p.Write(server) != nil {
				return
			}
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "tcp://" + listener.Addr().String()
}

func TestManyTopicsAtABrokerThatTakesEightAtOnce(t *testing.T) {
	t.Parallel()
	broker := testbed.StartBroker(t)
	url := standIn(t, broker.URL, func(p packets.ControlPacket) bool {
		switch p := p.(type) {
		case *packets.SubscribePacket:
			return len(p.Topics) > 8
		case *packets.UnsubscribePacket:
			return len(p.Topics) > 8
		}
		return false
	})
	var o Options
	for i := range 20 {
		o.Filters, o.Former = append(o.Filters, fmt.Sprint("in/", i)), append(o.Former, fmt.Sprint("old/", i))
	}
	c := start(t, Settings{Broker: url}, o)
	c.until("the subscription", func(s State) bool { return s.Subscribed })
	testbed.Connect(t, broker.URL).Publish("in/19", "end")
	c.upTo()
}

func TestBrokerThatHangsUpWhileStartingStillRetains(t *testing.T) {
	t.Parallel()
	hangUps := make(chan struct{}, 2)
	url := standIn(t, testbed.StartBroker(t).URL, func(packets.ControlPacket) bool {
		select {
		case hangUps <- struct{}{}:
			return true
		default:
			return false
		}
	})
	if state := subscribed(t, url, "in").State(); state.NoRetain {
		t.Errorf("%+v", state)
	}
}
