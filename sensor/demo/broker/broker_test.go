package broker_test

import (
	"os"
	"strings"
	"testing"

	"softsensor/sensor/demo/broker"
	"softsensor/sensor/testbed"
)

func TestServesOnLoopbackAndLeavesNothing(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	b, err := broker.Start()
	if err != nil {
		t.Fatal(err)
	}
	peer := testbed.Connect(t, b.URL, "plant/#")
	peer.Publish("plant/ph", "7.31")
	peer.Await("plant/ph", func(payload string) bool { return payload == "7.31" })
	if err := b.Close(); err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(temp); len(left) > 0 || !strings.HasPrefix(b.URL, "tcp://127.0.0.1:") {
		t.Errorf("%s left %v", b.URL, left)
	}
}
