package sparkplug

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"testing"
)

// foreignBirth was encoded by Eclipse Tahu's npm package, sparkplug-payload, from invented values.
const foreignBirth = "08808eefa7ad3412330a03434f44100120094a230a07656e67556e69740a075175616c6974791208080c42046d672f4c1205080318c001653313194412100a0454" +
	"656d701002200250feffffff0f12090a0352756e200b7001120a0a04476f6e65200a380112230a0450756d70201392011812110a04466c6f77200a69000000000000124022015028001800"

func TestBirthFromAnotherEncoder(t *testing.T) {
	node := NewNode("g/n", Births{}, false)
	for input, metric := range []string{"COD", "Temp", "Run", "Gone", "Pump/Flow"} {
		node.Watch("", metric, input)
	}
	birth, _ := hex.DecodeString(foreignBirth)
	news := node.Read(Message{Topic: "spBv1.0/g/NBIRTH/n", Payload: birth})
	if news.Fault != nil || len(news.Samples) < 5 {
		t.Fatalf("got %+v", news)
	}
	for input, want := range []string{"612.3mg/L192", "-2", "1", "NaN", "4.5"} {
		if s := news.Samples[input]; fmt.Sprint(s.Value, s.Unit, s.Quality) != want || s.Input != input || s.Time.Unix() != 1798869600 {
			t.Errorf("got %+v, want %s", s, want)
		}
	}
}

func TestMillionsOfEmptyMetricsAreRefusedUnread(t *testing.T) {
	for _, empty := range [][]byte{{0x12, 0}, {0x92, 0, 0}} {
		message := bytes.Repeat(empty, 1_000_000)
		var err error
		if allocations := testing.AllocsPerRun(1, func() { _, err = Parse(message) }); !errors.Is(err, errTooLarge) || !(allocations < 10) {
			t.Errorf("%v after %v allocations", err, allocations)
		}
	}
}
