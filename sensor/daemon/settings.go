// Package daemon runs a plant's sensor: it joins the broker, the store, the
// plant, InfluxDB and the status page.
package daemon

import (
	"context"
	"log/slog"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/admin"
	"softsensor/sensor/alarm"
	"softsensor/sensor/estimator"
	"softsensor/sensor/influx"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/notify"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
	"softsensor/sensor/web"
)

// Settings is a plant's whole set-up.
type Settings struct {
	// Plant names the topics, the InfluxDB tag and the MQTT client id.
	Plant  string
	Sensor sensor.Settings
	// DataClock makes time follow the readings. It overrides Payload.DataClock.
	DataClock bool
	Store     store.Settings
	Payload   payload.Settings
	// MQTT is needed only to Run.
	MQTT mqtt.Settings
	// InfluxDB is nil when there is none.
	InfluxDB *influx.Settings
	// Web with an empty Listen serves no page.
	Web    web.Settings
	Alarms alarm.Settings
	Notify notify.Settings
	// Table says how to read lab files uploaded to the page.
	Table table.Settings
}

// Admin returns the part that commands on the store need.
func (s Settings) Admin() admin.Settings {
	a := admin.Settings{Plant: s.Plant, Sensor: s.Sensor, DataClock: s.DataClock, Store: s.Store, Alarms: s.Alarms, Table: s.Table, Broker: s.MQTT.Address()}
	if s.InfluxDB != nil {
		a.InfluxDB = s.InfluxDB.Address()
	}
	return a
}

// Sender says whom notifications are from.
func (s Settings) Sender() notify.Plant { return notify.Plant{Name: s.Plant, Zone: s.Sensor.Location} }

// Options is what the program, rather than the config, says about a run. The zero value will do.
type Options struct {
	Log     *slog.Logger
	Version string
	// Simulated marks the plant as the demo's.
	Simulated bool
	// Ready is called once estimating has begun, with the page's URL or, if there is no page, nothing.
	Ready func(url string)
	// Stepped is called from the estimating loop with what each frame gave, and must not block.
	Stepped func(plant.Output)

	// clock stands in for the wall clock.
	clock clock
	// commitDelay stands for slow flash memory.
	commitDelay time.Duration
	// fit and fitTimeout stand in for FitRequest.Run and its time limit.
	fit        func(*estimator.FitRequest, context.Context) estimator.Fit
	fitTimeout time.Duration
	// rivalPatience stands in for the constant.
	rivalPatience time.Duration
}
