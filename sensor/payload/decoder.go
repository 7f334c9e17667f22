package payload

import (
	"errors"

	"softsensor/sensor"
)

// Decoder decodes one plant's messages. It is not safe for concurrent use.
type Decoder struct{}

// NewDecoder prepares for the plant's sources.
func NewDecoder(plant sensor.Settings, s Settings) (*Decoder, error) { return &Decoder{}, nil }

// Filters lists the topic filters to subscribe to.
func (d *Decoder) Filters() []string { return nil }

// Decode reads a message. An error names the topic, the cause and the mend;
// what could be read is returned beside it.
func (d *Decoder) Decode(m Message) (Decoded, error) { return Decoded{}, errors.ErrUnsupported }

// Names returns the names that gateways have announced for their numbered values.
func (d *Decoder) Names() []byte { return nil }

// RestoreNames takes back what Names returned before a restart.
func (d *Decoder) RestoreNames(stored []byte) error { return errors.ErrUnsupported }

// Waiting says what must arrive before the input can be read, or nothing.
func (d *Decoder) Waiting(input int) string { return "" }

// Repeats reports whether lab, decoded from the message, only repeats one of the
// known revisions, which are in order of arrival.
func (m Message) Repeats(known []sensor.Lab, lab sensor.Lab) bool { return false }
