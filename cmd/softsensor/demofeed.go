package main

import (
	"context"
	"fmt"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor"
	"softsensor/sensor/daemon"
	"softsensor/sensor/payload"
	"softsensor/sensor/simulate"
)

const (
	demoReadingsTopic = "mill/sensors"
	demoLabTopic      = "mill/lab/"
)

// simulatedPlant sets the daemon up for the simulation. Time follows the
// readings, so the demo shows the same on a slow machine as on a fast one.
func simulatedPlant(brokerURL string) daemon.Settings {
	s := daemon.Settings{Plant: "demo", Sensor: simulate.Settings(), DataClock: true}
	s.Sensor.Lateness, s.Sensor.Location = 0, time.Local
	s.MQTT.Broker = brokerURL
	for _, in := range s.Sensor.Inputs {
		s.Payload.Sources = append(s.Payload.Sources, payload.Source{Topic: demoReadingsTopic, ValuePath: in.Name})
	}
	for _, target := range s.Sensor.Targets {
		s.Payload.LabTopics = append(s.Payload.LabTopics, demoLabTopic+target.Name)
	}
	return s
}

// feedDemo publishes the plant's life: flat out up to the view's start, and then
// at the demo's speed for the duration, or for ever if that is zero.
func feedDemo(ctx context.Context, settings daemon.Settings, plant *simulate.Plant, view *demoView, estimates <-chan sensor.Estimate, duration time.Duration) error {
	gateway, err := connectGateway(ctx, settings)
	if err != nil {
		return err
	}
	defer gateway.Disconnect(0)
	var sent time.Time
	send := func() error {
		tick := plant.Next()
		sent = tick.Time
		view.expect(tick.Labs)
		return publishTick(ctx, gateway, settings.Sensor, tick)
	}
	for err == nil && !sent.After(view.start) {
		err = send()
	}

	pace := time.NewTicker(time.Second / (demoSpeed / simulate.Step))
	defer pace.Stop()
	var timeUp <-chan time.Time
	for err == nil {
		select {
		case e := <-estimates:
			err = view.show(e)
			if timeUp == nil && duration > 0 && !e.Time.Before(view.start) {
				timeUp = time.After(duration)
			}
		case <-pace.C:
			if sent.Sub(view.now) <= simulate.Step {
				err = send()
			}
		case <-timeUp:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

// connectGateway returns once the daemon is online, since until then the broker keeps nothing for it.
func connectGateway(ctx context.Context, settings daemon.Settings) (paho.Client, error) {
	client := paho.NewClient(paho.NewClientOptions().AddBroker(settings.MQTT.Broker).SetClientID("simulated-gateway"))
	if err := awaitToken(ctx, client.Connect()); err != nil {
		return nil, err
	}
	online := make(chan struct{})
	announce := sync.OnceFunc(func() { close(online) })
	err := awaitToken(ctx, client.Subscribe("softsensor/"+settings.Plant+"/status", 0, func(paho.Client, paho.Message) { announce() }))
	if err == nil {
		select {
		case <-online:
			return client, nil
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	client.Disconnect(0)
	return nil, err
}

func publishTick(ctx context.Context, gateway paho.Client, plant sensor.Settings, tick simulate.Tick) error {
	for _, lab := range tick.Labs {
		gateway.Publish(demoLabTopic+lab.Target, 1, false, labMessage(lab))
	}
	message := fmt.Appendf(nil, `{"time":%q`, tick.Time.Format(time.RFC3339))
	for _, r := range tick.Readings {
		message = fmt.Appendf(message, `,%q:%v`, plant.Inputs[r.Input].Name, r.Value)
	}
	return awaitToken(ctx, gateway.Publish(demoReadingsTopic, 1, false, append(message, '}')))
}

func labMessage(lab sensor.Lab) string {
	return fmt.Sprintf(`{"sampled_at":%q,"reported_at":%q,"value":%v}`,
		lab.SampledAt.Format(time.RFC3339), lab.ReportedAt.Format(time.RFC3339), lab.Value)
}

func awaitToken(ctx context.Context, token paho.Token) error {
	select {
	case <-token.Done():
		if err := token.Error(); err != nil {
			return fmt.Errorf("the simulated gateway lost its broker: %w", err)
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
