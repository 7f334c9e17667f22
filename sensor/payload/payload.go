// Package payload turns MQTT messages into readings and labs. It has no I/O or
// clock: a message brings its own arrival time.
package payload

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/lab"
)

// MaxSize is the largest message that is read.
const MaxSize = 4 << 20

// Message is one publication as it arrived.
type Message struct {
	Topic   string
	Payload []byte
	// Arrived stamps whatever has no time of its own.
	Arrived time.Time
	// Retained marks the broker's stored copy of an old message.
	Retained bool
	// Redelivered marks a message that the broker may have sent before.
	Redelivered bool
}

// Decoded is what a message says. Its slices are valid until the next Decode.
type Decoded struct {
	Readings []sensor.Reading
	// Offers are the labs as they were sent, for a lab.Ledger to take.
	Offers []lab.Offer
	// Notes say why a sound message gave less than might be expected.
	Notes []string
	// NamesChanged asks for Decoder.Names to be stored with this message.
	NamesChanged bool
	// Commands are to be published.
	Commands []Command
}

// Command is a publication that a source's settings allow: a Sparkplug rebirth request.
type Command struct {
	Topic   string
	Payload []byte
}
