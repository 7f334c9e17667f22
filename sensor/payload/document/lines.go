package document

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/influxdata/line-protocol/v2/lineprotocol"
	"github.com/tidwall/gjson"
)

// ParseLines rewrites line protocol as Telegraf's JSON, so that one set of
// paths serves both. It returns the sound lines, if any, beside the first fault.
func ParseLines(payload []byte) (gjson.Result, error) {
	var fault error
	out := make([]byte, 0, 2*len(payload))
	decoder := lineprotocol.NewDecoderWithBytes(payload)
	for lines := 0; decoder.Next(); lines++ {
		if lines == MaxSamples {
			fault = ErrTooManySamples
			break
		}
		if longer, err := appendLine(append(out, ','), decoder); err == nil {
			out = longer
		} else if fault == nil {
			fault = fmt.Errorf("this is not line protocol (%.100q): send lines like inlet cod=612.5, or correct format", err.Error())
		}
	}
	if len(out) == 0 {
		return gjson.Result{}, cmp.Or(fault, errNoLines)
	}
	out[0] = '['
	return gjson.Parse(string(append(out, ']'))), fault
}

var errNoLines = errors.New("the message has only comments and blank lines: send lines like inlet cod=612.5")

func appendLine(out []byte, line *lineprotocol.Decoder) ([]byte, error) {
	name, err := line.Measurement()
	if err != nil {
		return nil, err
	}
	out = append(gjson.AppendJSONString(append(out, `{"name":`...), string(name)), `,"tags":{`...)
	for {
		key, value, err := line.NextTag()
		if err != nil {
			return nil, err
		} else if key == nil {
			break
		}
		out = gjson.AppendJSONString(appendKey(out, key), string(value))
	}
	out = append(out, `},"fields":{`...)
	for {
		key, value, err := line.NextField()
		if err != nil {
			return nil, err
		} else if key == nil {
			break
		}
		out = appendValue(appendKey(out, key), value)
	}
	out = append(out, '}')
	stamp, err := line.TimeBytes()
	if len(stamp) > 0 {
		out = gjson.AppendJSONString(append(out, `,"timestamp":`...), string(stamp))
	}
	return append(out, '}'), err
}

func appendKey(out, key []byte) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(gjson.AppendJSONString(out, string(key)), ':')
}

func appendValue(out []byte, value lineprotocol.Value) []byte {
	switch value.Kind() {
	case lineprotocol.Float:
		return strconv.AppendFloat(out, value.FloatV(), 'g', -1, 64)
	case lineprotocol.String:
		return gjson.AppendJSONString(out, value.StringV())
	}
	return fmt.Append(out, value.Interface())
}
