package sparkplug

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"softsensor/sensor/payload/document"
	"softsensor/sensor/payload/sparkplug/internal/pb"
)

// The data types that matter here. Those of 16 and 32 bits lie between the first two.
const typeInt8, typeInt64, typeBoolean = 1, 4, 11

var (
	errNotSparkplug = errors.New("this is not a Sparkplug B payload: check the topic, and that the gateway neither compresses it nor sends JSON")
	errTooLarge     = fmt.Errorf("the message has more than %d metrics, or templates more than %d deep: publish fewer", document.MaxSamples, document.MaxDepth)
)

// Payload is a message's content.
type Payload struct {
	// Metrics holds a template's members after the template.
	Metrics []Metric
	sent    time.Time
	seq     *uint64
}

// Metric is one named value.
type Metric struct {
	// Name is "template/member" for a member, and empty for an alias that no birth explains.
	Name string
	wire *pb.Metric
	// template is one more than the position of the template that it is a member of.
	template   int
	time       time.Time
	historical bool
}

// Parse decodes a payload.
func Parse(message []byte) (*Payload, error) {
	if mostParts(message) > 8*document.MaxSamples {
		return nil, errTooLarge
	}
	var wire pb.Payload
	if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(message, &wire) != nil || wire.GetUuid() == "SPBV1.0_COMPRESSED" {
		return nil, errNotSparkplug
	}
	p := &Payload{sent: millis(wire.GetTimestamp()), seq: wire.Seq, Metrics: make([]Metric, 0, len(wire.Metrics))}
	if err := p.add(wire.Metrics, Metric{}, 0); err != nil {
		return nil, err
	}
	p.name(nil)
	return p, nil
}

// mostParts bounds the metrics and properties in a message before any memory is
// spent on them. Each is a field number 2, whose tag begins with one of two bytes.
func mostParts(message []byte) int {
	return bytes.Count(message, []byte{0x12}) + bytes.Count(message, []byte{0x92})
}

// add appends the metrics and their members. They take from inherited what they do not state.
func (p *Payload) add(metrics []*pb.Metric, inherited Metric, depth int) error {
	for _, wire := range metrics {
		if depth > document.MaxDepth || len(p.Metrics) == document.MaxSamples {
			return errTooLarge
		}
		m := inherited
		m.wire, m.time, m.historical = wire, cmp.Or(millis(wire.GetTimestamp()), m.time), m.historical || wire.GetIsHistorical()
		p.Metrics = append(p.Metrics, m)
		if template := wire.GetTemplateValue(); template != nil && !template.GetIsDefinition() {
			m.template = len(p.Metrics)
			if err := p.add(template.Metrics, m, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// name gives each metric its whole name, with the help of a birth if there is one.
func (p *Payload) name(birth *Birth) {
	for i := range p.Metrics {
		m := &p.Metrics[i]
		m.Name = document.Clip(m.wire.GetName())
		switch {
		case m.Name == "" && m.wire.Alias != nil && birth != nil:
			m.Name = birth.Aliases[m.wire.GetAlias()]
		case m.Name == "" || m.template == 0:
		case p.Metrics[m.template-1].Name == "":
			m.Name = ""
		default:
			m.Name = document.Clip(p.Metrics[m.template-1].Name + "/" + m.Name)
		}
	}
}

// Unnamed reports whether some metric has only an alias.
func (p *Payload) Unnamed() bool {
	return slices.ContainsFunc(p.Metrics, func(m Metric) bool { return m.Name == "" })
}

// session returns the bdSeq that pairs a node's birth with its will.
func (p *Payload) session() (uint64, bool) {
	at := slices.IndexFunc(p.Metrics, func(m Metric) bool { return m.Name == "bdSeq" })
	if at < 0 {
		return 0, false
	}
	bits, _ := p.Metrics[at].integer()
	return bits, true
}

// IsNumber reports whether the metric is a single number or a switch.
func (m Metric) IsNumber() bool {
	_, err := m.number(m.wire.GetDatatype())
	return err == nil && m.wire.GetDatatype() <= typeBoolean
}

func (m Metric) integer() (bits uint64, ok bool) {
	switch value := m.wire.Value.(type) {
	case *pb.Metric_IntValue:
		return uint64(value.IntValue), true
	case *pb.Metric_LongValue:
		return value.LongValue, true
	}
	return 0, false
}

// number returns the value, NaN if it is null. A signed integer travels in an
// unsigned field, so only its data type tells -1 from 65535.
func (m Metric) number(datatype uint32) (float64, error) {
	if m.wire.GetIsNull() || m.wire.Value == nil {
		return math.NaN(), nil
	}
	switch value := m.wire.Value.(type) {
	case *pb.Metric_FloatValue: // 7.31 as sent, not 7.309999942779541
		return strconv.ParseFloat(strconv.FormatFloat(float64(value.FloatValue), 'g', -1, 32), 64)
	case *pb.Metric_DoubleValue:
		return value.DoubleValue, nil
	case *pb.Metric_BooleanValue:
		return document.ParseNumber(strconv.FormatBool(value.BooleanValue))
	case *pb.Metric_StringValue:
		return document.ParseNumber(value.StringValue)
	}
	bits, ok := m.integer()
	switch {
	case !ok:
		return 0, errors.New("the metric is a data set, bytes or a template: name a single number as tag, and a template's as template/member")
	case datatype >= typeInt8 && datatype <= typeInt64:
		unused := 64 - 8<<(datatype-typeInt8)
		return float64(int64(bits) << unused >> unused), nil
	}
	return float64(bits), nil
}

func (m Metric) property(key string) (value *pb.PropertyValue, found bool) {
	properties := m.wire.GetProperties()
	at := slices.Index(properties.GetKeys(), key)
	if at >= 0 && at < len(properties.Values) {
		value = properties.Values[at]
	}
	return value, at >= 0
}

// quality returns the Quality property, or nothing.
func (m Metric) quality() string {
	switch value, found := m.property("Quality"); {
	case !found:
		return ""
	case value == nil || value.IntValue == nil && value.LongValue == nil:
		return "unreadable"
	default:
		return strconv.Itoa(int(int32(value.GetIntValue()) | int32(value.GetLongValue())))
	}
}

func (m Metric) unit() string {
	value, _ := m.property("engUnit")
	return document.Clip(value.GetStringValue())
}

// millis reads a Sparkplug time; zero stands for none.
func millis(stamp uint64) time.Time {
	if stamp == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(min(stamp, math.MaxInt64/1_000_000)))
}

// RebirthRequest is the payload that asks a node to repeat its births.
func RebirthRequest(now time.Time) []byte {
	stamp := new(uint64(now.UnixMilli()))
	request, _ := proto.Marshal(&pb.Payload{Timestamp: stamp, Metrics: []*pb.Metric{{ // nothing in it can fail to encode
		Name: new("Node Control/Rebirth"), Timestamp: stamp, Datatype: new(uint32(typeBoolean)), Value: &pb.Metric_BooleanValue{BooleanValue: true},
	}}})
	return request
}
