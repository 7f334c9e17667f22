package payload

import (
	"math"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/payload/sparkplug"
)

// rebirthEvery limits how often one node is asked for its births.
const rebirthEvery = time.Minute

// nodeReader turns the samples of one Sparkplug node into its inputs' readings.
type nodeReader struct {
	name   string
	node   *sparkplug.Node
	inputs map[int]*input
	// mayAsk allows rebirth requests, the last of which was made at asked.
	mayAsk bool
	asked  time.Time
}

func newNodeReader(name string, births sparkplug.Births, dataClock bool) *nodeReader {
	return &nodeReader{name: name, node: sparkplug.NewNode(name, births, dataClock), inputs: map[int]*input{}}
}

func (r *nodeReader) add(in *input, device string) {
	r.inputs[in.index], r.mayAsk, in.node = in, r.mayAsk || in.Rebirth, r.node
	r.node.Watch(device, in.Tag, in.index)
}

func (r *nodeReader) read(d *decoding) {
	m := d.message
	news := r.node.Read(sparkplug.Message{Topic: m.Topic, Payload: m.Payload, Arrived: m.Arrived, Retained: m.Retained})
	if news.Fault != nil {
		d.fail(news.Fault)
	}
	for _, note := range news.Notes {
		d.note(note)
	}
	for _, s := range news.Samples {
		readMetric(d, r.inputs[s.Input], s)
	}
	d.NamesChanged = d.NamesChanged || news.BirthsChanged
	if r.mayAsk && news.NeedsBirth && m.Arrived.Sub(r.asked).Abs() >= rebirthEvery {
		r.asked = m.Arrived
		d.Commands = append(d.Commands, Command{Topic: sparkplug.Topic{Kind: "NCMD", Node: r.name}.String(), Payload: sparkplug.RebirthRequest(m.Arrived)})
	}
}

var sparkplugGood = qualities{"192"}

func readMetric(d *decoding, in *input, s sparkplug.Sample) {
	if in.TimeFormat == Arrival {
		s.Time = time.Time{}
	}
	good := sparkplugGood
	if len(in.Good) > 0 {
		good = in.Good
	}
	if s.Quality != "" && !good.match(s.Quality) {
		s.Value, s.Fault = math.NaN(), nil
	}
	if s.Fault != nil {
		d.failInput(in, s.Fault)
	}
	switch {
	case s.Kind == sensor.SourceAlive:
		d.keepAlive(in, s.Time)
	case s.Kind == sensor.SourceDead:
		d.emit(in, s.Time, 0, s.Kind)
	case s.Fault != nil:
	case s.Historical && s.Time.IsZero():
		d.note("a historical value is ignored without its own time")
	default:
		d.measure(in, s.Time, s.Value, s.Unit)
	}
}
