package web

import (
	"context"
	"maps"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

const namespace = "softsensor"

func metricsHandler(backend Backend) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{backend}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: namespace}))
	// Compressing a few kilobytes would cost a megabyte of memory for each scrape.
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true})
}

// collector reads the metrics off a snapshot, so they cannot disagree with the page.
type collector struct{ backend Backend }

// Describe sends nothing, because which metrics exist depends on the snapshot.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	s, err := c.backend.Status(ctx)
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		return
	}
	m := meter{out, prometheus.Labels{"plant": s.Plant}}
	m.with("version", s.Version).gauge("build_info", "Always 1; the label gives the version.", 1)
	m.gauge("step_seconds", "Time between estimates.", s.StepSeconds)
	m.flag("stalled", "1 while the estimating loop does not turn.", s.Stalled)
	m.gauge("problems", "Problems listed on the status page.", float64(len(s.Problems)))
	for _, a := range s.Alarms {
		m.with("alarm", a.Name).with("target", a.Target).flag("alarm_active", "1 while the alarm is raised.", a.Active)
	}
	for _, t := range s.Targets {
		m.with("target", t.Name).target(t, s.Time)
	}
	for _, in := range s.Inputs {
		m.with("input", in.Name).input(in)
	}
	m.connections(s)
	m.counters(s.Counters)
}

func (m meter) target(t status.Target, now time.Time) {
	m.optional("limit", "Permit limit, in the target's unit.", t.Limit)
	m.gauge("labs_usable", "Lab results that may teach the model.", float64(t.Labs))
	m.gauge("labs_held", "Lab results waiting for review.", float64(len(t.Held)))
	if t.LastLab != nil {
		m.gauge("lab_age_seconds", "Time since the newest usable lab was sampled.", now.Sub(t.LastLab.SampledAt).Seconds())
	}
	m.optional("estimate_rmse", "Error of the published estimates on recent labs.", t.Score.Model.RMSE)
	m.optional("last_lab_rmse", "Error of holding the last lab, on the same labs.", t.Score.LastLab.RMSE)
	m.optional("interval_coverage_ratio", "Share of recent labs inside their interval.", t.Score.Coverage)
	m.flag("model_pinned", "1 while a pinned model keeps refits from taking over.", t.Pinned)
	m.ahead(t)
	e := t.Estimate
	if e == nil {
		return
	}
	m.optional("estimate", "Latest estimate, in the target's unit; absent while it is bad.", e.Value)
	m.optional("estimate_lower", "Lower end of the estimate's interval.", e.Lower)
	m.optional("estimate_upper", "Upper end of the estimate's interval.", e.Upper)
	m.optional("exceedance_probability", "Chance that a lab would read above the limit.", e.Exceedance)
	m.gauge("estimate_age_seconds", "Time since the latest estimate's frame ended.", e.AgeSeconds)
	for _, quality := range []sensor.Quality{sensor.Good, sensor.Uncertain, sensor.Bad} {
		m.with("quality", string(quality)).flag("estimate_quality", "1 for the quality of the latest estimate.", e.Quality == quality)
	}
}

func (m meter) ahead(t status.Target) {
	for _, f := range t.Forecasts {
		m := m.with("horizon", f.Horizon)
		m.optional("forecast", "Latest forecast, in the target's unit; absent while it is bad.", f.Value)
		m.optional("forecast_lower", "Lower end of the forecast's interval.", f.Lower)
		m.optional("forecast_upper", "Upper end of the forecast's interval.", f.Upper)
		m.optional("forecast_exceedance_probability", "Chance that a sample taken then would break the limit.", f.Exceedance)
		m.flag("forecast_good", "1 while the forecast's quality is good.", f.Quality == sensor.Good)
	}
	for _, s := range t.ForecastScores {
		m := m.with("horizon", s.Horizon)
		m.optional("forecast_rmse", "Error of the forecasts on recent labs.", s.RMSE)
		m.optional("forecast_held_rmse", "Error of holding the estimate, on the same labs.", s.HeldRMSE)
	}
	for _, o := range t.Outlooks {
		m := m.with("limit", o.Name)
		m.gauge("outlook_limit", "The limit on the period's figure.", o.Limit)
		m.optional("outlook_so_far", "The period's figure from the labs so far.", o.SoFar)
		m.optional("outlook", "The period's expected final figure.", o.Value)
		m.optional("outlook_lower", "Lower end of the final figure's interval.", o.Lower)
		m.optional("outlook_upper", "Upper end of the final figure's interval.", o.Upper)
		m.optional("outlook_exceedance_probability", "Chance that the period ends beyond its limit.", o.Exceedance)
		m.optional("outlook_headroom", "What the period's remaining days may average.", o.Headroom)
	}
}

func (m meter) input(in status.Input) {
	m.optional("input_value", "The input's value in the latest frame.", in.Value)
	m.optional("input_age_seconds", "Time since the input's last reading.", in.AgeSeconds)
	m.flag("input_sound", "1 while the input is fresh or held.", in.State == sensor.Fresh.String() || in.State == sensor.Carried.String())
}

func (m meter) connections(s status.Snapshot) {
	m.flag("broker_connected", "1 while connected to the MQTT broker.", s.Broker.Connected)
	m.gauge("store_bytes", "Size of the store.", float64(s.Disk.StoreBytes))
	m.gauge("store_cap_bytes", "Size that the store is kept under.", float64(s.Disk.CapBytes))
	m.gauge("disk_free_bytes", "Free space beside the store.", float64(s.Disk.FreeBytes))
	m.flag("store_writable", "0 while commits fail.", s.Disk.Error == "")
	waiting := 0
	for _, d := range s.Notifications {
		waiting += d.Waiting
	}
	m.gauge("notifications_waiting", "Notifications that have not been delivered.", float64(waiting))
	if db := s.InfluxDB; db != nil {
		m.flag("influxdb_up", "0 while writes to InfluxDB fail.", db.Error == "")
		m.gauge("influxdb_backlog_points", "Points still to be written to InfluxDB.", float64(db.Backlog))
		m.gauge("influxdb_dead_letters", "Points that InfluxDB refused for good.", float64(db.DeadLetters))
		m.counter("influxdb_points_total", "Points that InfluxDB took.", s.Counters.Exported)
	}
}

func (m meter) counters(c status.Counters) {
	m.counter("messages_total", "MQTT messages received.", c.Messages)
	m.counter("malformed_messages_total", "MQTT messages that could not be read.", c.Malformed)
	m.counter("readings_total", "Readings taken.", c.Readings)
	m.counter("duplicate_readings_total", "Readings that had been seen before.", c.Duplicates)
	m.counter("late_readings_total", "Readings that came after their frame had closed.", c.Late)
	m.counter("labs_total", "Lab revisions received.", c.Labs)
	m.counter("frames_total", "Frames closed.", c.Frames)
	m.counter("fits_total", "Fits finished.", c.Fits)
	m.counter("failed_fits_total", "Fits that failed.", c.FailedFits)
	m.counter("broker_reconnects_total", "Connections to the broker after the first.", c.Reconnects)
}

// meter sends metrics that share some labels.
type meter struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (m meter) with(label, value string) meter {
	m.labels = maps.Clone(m.labels)
	m.labels[label] = value
	return m
}

func (m meter) send(kind prometheus.ValueType, name, help string, value float64) {
	description := prometheus.NewDesc(namespace+"_"+name, help, nil, m.labels)
	metric, err := prometheus.NewConstMetric(description, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(description, err)
	}
	m.out <- metric
}

func (m meter) counter(name, help string, count int64) {
	m.send(prometheus.CounterValue, name, help, float64(count))
}

func (m meter) gauge(name, help string, value float64) {
	m.send(prometheus.GaugeValue, name, help, value)
}

func (m meter) optional(name, help string, value *float64) {
	if value != nil {
		m.gauge(name, help, *value)
	}
}

func (m meter) flag(name, help string, set bool) {
	value := 0.0
	if set {
		value = 1
	}
	m.gauge(name, help, value)
}
