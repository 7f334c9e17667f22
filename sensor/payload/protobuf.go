package payload

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// Field numbers and data types of Sparkplug B's payload, from chapter 6 of the specification.
const (
	payloadTimestamp, payloadMetrics, payloadSeq = 1, 2, 3

	metricName, metricAlias, metricTimestamp, metricDatatype = 1, 2, 3, 4
	metricHistorical, metricNull, metricProperties           = 5, 7, 9
	metricInt, metricLong, metricFloat, metricDouble         = 10, 11, 12, 13
	metricBoolean, metricString, metricTemplate              = 14, 15, 18

	templateMetrics, templateIsDefinition = 2, 5
	propertyKeys, propertyValues          = 1, 2
	propertyInt, propertyLong             = 3, 4

	typeInt8, typeInt64 = 1, 4 // with 16 and 32 bits between
	typeBoolean         = 11
)

var errNotProtobuf = errors.New("this is not a Sparkplug B payload: check the topic, and that the gateway neither compresses it nor sends JSON")

// wireField is one field of a protobuf message: a number, or bytes.
type wireField struct {
	id     protowire.Number
	number uint64
	bytes  []byte
}

func eachField(message []byte, visit func(wireField) error) error {
	for len(message) > 0 {
		id, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return errNotProtobuf
		}
		f := wireField{id: id}
		switch message = message[n:]; kind {
		case protowire.VarintType:
			f.number, n = protowire.ConsumeVarint(message)
		case protowire.Fixed64Type:
			f.number, n = protowire.ConsumeFixed64(message)
		case protowire.Fixed32Type:
			var bits uint32
			bits, n = protowire.ConsumeFixed32(message)
			f.number = uint64(bits)
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(message)
		default:
			n = -1
		}
		if n < 0 {
			return errNotProtobuf
		}
		message = message[n:]
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// sparkplugPayload is a message's content. A template's members follow it in metrics.
type sparkplugPayload struct {
	timestamp, seq uint64
	hasSeq         bool
	metrics        []metric
}

type metric struct {
	name []byte
	// parent is one more than the position of the template that it is a member of.
	parent                     int
	alias, timestamp, datatype uint64
	hasAlias, historical, null bool
	properties                 []byte
	// value is the field that holds it, whose id gives its kind.
	value wireField
}

func (p *sparkplugPayload) parse(message []byte) error {
	*p = sparkplugPayload{metrics: p.metrics[:0]}
	compressed := false
	err := eachField(message, func(f wireField) error {
		switch f.id {
		case payloadTimestamp:
			p.timestamp = f.number
		case payloadSeq:
			p.seq, p.hasSeq = f.number, true
		case payloadMetrics:
			return p.parseMetric(f.bytes, 0, 0)
		default:
			compressed = compressed || string(f.bytes) == "SPBV1.0_COMPRESSED"
		}
		return nil
	})
	if compressed {
		return errNotProtobuf
	}
	return err
}

func (p *sparkplugPayload) parseMetric(message []byte, parent, depth int) error {
	if depth > MaxDepth || len(p.metrics) == MaxSamples {
		return fmt.Errorf("the message has more than %d metrics, or templates more than %d deep: publish fewer", MaxSamples, MaxDepth)
	}
	m := metric{parent: parent}
	if parent > 0 {
		m.timestamp, m.historical = p.metrics[parent-1].timestamp, p.metrics[parent-1].historical
	}
	err := eachField(message, m.set)
	p.metrics = append(p.metrics, m)
	if err != nil || m.value.id != metricTemplate {
		return err
	}
	self, definition := len(p.metrics), false
	err = eachField(m.value.bytes, func(f wireField) error {
		if f.id == templateMetrics {
			return p.parseMetric(f.bytes, self, depth+1)
		}
		definition = definition || f.id == templateIsDefinition && f.number != 0
		return nil
	})
	if definition {
		p.metrics = p.metrics[:self]
	}
	return err
}

func (m *metric) set(f wireField) error {
	switch f.id {
	case metricName:
		m.name = f.bytes
	case metricAlias:
		m.alias, m.hasAlias = f.number, true
	case metricTimestamp:
		m.timestamp = f.number
	case metricDatatype:
		m.datatype = f.number
	case metricHistorical:
		m.historical = m.historical || f.number != 0
	case metricNull:
		m.null = f.number != 0
	case metricProperties:
		m.properties = f.bytes
	default:
		if f.id >= metricInt && f.id <= metricTemplate {
			m.value = f
		}
	}
	return nil
}

// quality returns the Quality property, or nothing.
func (m *metric) quality() (code string) {
	at, keys, values := -1, 0, 0
	err := eachField(m.properties, func(f wireField) error {
		if f.id == propertyKeys {
			if string(f.bytes) == "Quality" {
				at = keys
			}
			keys++
		}
		return nil
	})
	if err == nil && at >= 0 {
		code = "unreadable"
		err = eachField(m.properties, func(f wireField) error {
			if f.id != propertyValues {
				return nil
			}
			if values++; values != at+1 {
				return nil
			}
			return eachField(f.bytes, func(part wireField) error {
				if part.id == propertyInt || part.id == propertyLong {
					code = strconv.Itoa(int(int32(part.number)))
				}
				return nil
			})
		})
	}
	if err != nil {
		return "unreadable"
	}
	return code
}

func (m *metric) isInteger() bool { return m.value.id == metricInt || m.value.id == metricLong }

// number returns the value, NaN if it is null. A signed integer travels in an
// unsigned field, so only its data type tells -1 from 65535.
func (m *metric) number(datatype uint64) (float64, error) {
	bits := m.value.number
	switch {
	case m.null || m.value.id == 0:
		return math.NaN(), nil
	case m.value.id == metricFloat: // 7.31 as sent, not 7.309999942779541
		return strconv.ParseFloat(strconv.FormatFloat(float64(math.Float32frombits(uint32(bits))), 'g', -1, 32), 64)
	case m.value.id == metricDouble:
		return math.Float64frombits(bits), nil
	case m.value.id == metricString:
		return parseNumber(string(m.value.bytes))
	case m.value.id > metricString:
		return 0, errors.New("the metric is a data set, bytes or a template: name a single number as tag, and a template's as template/member")
	case datatype >= typeInt8 && datatype <= typeInt64:
		unused := 64 - 8<<(datatype-typeInt8)
		return float64(int64(bits) << unused >> unused), nil
	}
	return float64(bits), nil
}

// millis reads a Sparkplug time; zero stands for none.
func millis(stamp uint64) time.Time {
	if stamp == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(min(stamp, math.MaxInt64/1_000_000)))
}

func rebirthPayload(now time.Time) []byte {
	number := func(b []byte, id protowire.Number, x uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(b, id, protowire.VarintType), x)
	}
	stamp := uint64(now.UnixMilli())
	m := protowire.AppendString(protowire.AppendTag(nil, metricName, protowire.BytesType), "Node Control/Rebirth")
	m = number(number(number(m, metricTimestamp, stamp), metricDatatype, typeBoolean), metricBoolean, 1)
	return protowire.AppendBytes(protowire.AppendTag(number(nil, payloadTimestamp, stamp), payloadMetrics, protowire.BytesType), m)
}
