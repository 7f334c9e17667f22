package mqtt

import (
	"time"

	"softsensor/sensor"
	"softsensor/sensor/status"
)

// Subject is the first level of a topic that is retained for each target.
type Subject string

// The subjects.
const (
	Estimates Subject = "estimate/"
	Forecasts Subject = "forecast/"
	Outlooks  Subject = "outlook/"
)

// Withdraw has the broker forget what a target no longer has.
func (o *outbox) Withdraw(target string, subjects ...Subject) {
	for _, subject := range subjects {
		o.put(publication{topic: o.topic(string(subject) + target), retained: true})
	}
}

// PublishForecasts retains a target's current forecasts, one for each horizon, as one message.
func (o *outbox) PublishForecasts(forecasts []sensor.Forecast, validUntil time.Time) {
	o.retain(string(Forecasts)+forecasts[0].Target, struct {
		MadeAt     time.Time         `json:"made_at"`
		ValidUntil time.Time         `json:"valid_until"`
		Forecasts  []status.Forecast `json:"forecasts"`
	}{forecasts[0].MadeAt.UTC(), validUntil.UTC(), status.ForecastsOf(forecasts)})
}

// PublishOutlooks retains a target's current outlooks, one for each limit over a period, as one message.
func (o *outbox) PublishOutlooks(outlooks []sensor.Outlook, validUntil time.Time) {
	o.retain(string(Outlooks)+outlooks[0].Target, struct {
		Time       time.Time        `json:"time"`
		ValidUntil time.Time        `json:"valid_until"`
		Outlooks   []status.Outlook `json:"outlooks"`
	}{outlooks[0].Time.UTC(), validUntil.UTC(), status.OutlooksOf(outlooks)})
}
