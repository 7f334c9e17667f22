package payload

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"softsensor/sensor/payload/document"
)

// SiemensMetadataTopic returns where the connector behind an Industrial Edge
// data topic names its data points, or nothing for any other topic.
func SiemensMetadataTopic(dataTopic string) string {
	levels := strings.Split(dataTopic, "/")
	if len(levels) < 8 || levels[0] != "ie" || levels[1] != "d" || levels[6] != "dp" {
		return ""
	}
	return "ie/m/" + strings.Join(levels[2:7], "/")
}

// SiemensPoints reads a connector's metadata: by data topic, each id's name.
func SiemensPoints(metadata gjson.Result) map[string]map[string]string {
	points := map[string]map[string]string{}
	for connection := range metadata.Get("connections").Values() {
		for collection := range connection.Get("dataPoints").Values() {
			ids := map[string]string{}
			for point := range collection.Get("dataPointDefinitions").Values() {
				ids[point.Get("id").String()] = strings.Clone(point.Get("name").String())
			}
			points[strings.Clone(collection.Get("topic").String())] = ids
		}
	}
	return points
}

// siemensReader follows a connector's metadata, as ids change when it is configured anew.
type siemensReader struct{ dataTopics []string }

func (r *siemensReader) read(d *decoding) {
	metadata, err := document.ParseJSON(d.message.Payload)
	if err == nil && !metadata.Get("connections").IsArray() {
		err = errors.New("this Industrial Edge metadata lists no connections: check the connector")
	}
	if err != nil {
		d.fail(err)
		return
	}
	for topic, ids := range SiemensPoints(metadata) {
		wanted := slices.ContainsFunc(r.dataTopics, func(filter string) bool { return covers(filter, topic) })
		if wanted && !maps.Equal(d.names.Points[topic], ids) {
			d.names.Points[topic], d.NamesChanged = ids, true
		}
	}
	d.note("it names the connector's data points")
}

func (d *decoding) pointName(id string) string {
	ids, known := d.names.Points[d.message.Topic]
	if !known {
		d.note("waiting for the names of the data points on " + SiemensMetadataTopic(d.message.Topic))
	}
	return ids[id]
}
