package demo

import (
	"context"
	"fmt"
	"sync"
	"time"

	paho "github.com/eclipse/paho.mqtt.golang"

	"softsensor/sensor"
	"softsensor/sensor/daemon"
	"softsensor/sensor/payload"
	"softsensor/sensor/plant"
	"softsensor/sensor/simulate"
)

const (
	readingsTopic = "mill/sensors"
	labTopic      = "mill/lab/"
)

// simulatedPlant sets the daemon up for the simulation. Time follows the
// readings, so the demo shows the same on a slow machine as on a fast one.
func simulatedPlant(brokerURL string) daemon.Settings {
	s := daemon.Settings{Plant: "demo", Sensor: simulate.Settings(), DataClock: true}
	s.Sensor.Lateness, s.Sensor.Location = 0, time.Local
	s.Sensor.Horizons = []time.Duration{time.Hour, 3 * time.Hour, shownHorizon, 12 * time.Hour, 24 * time.Hour}
	// Only an upset breaks this limit, in any season.
	s.Sensor.Targets[simulate.COD].Limit = new(115.0)
	s.Sensor.Targets[simulate.COD].Limits = []sensor.Limit{{Value: 90, Over: sensor.Month, Unit: "mg/L"}}
	s.MQTT.Broker = brokerURL
	for _, in := range s.Sensor.Inputs {
		s.Payload.Sources = append(s.Payload.Sources, payload.Source{Topic: readingsTopic, ValuePath: in.Name})
	}
	for _, target := range s.Sensor.Targets {
		s.Payload.LabTopics = append(s.Payload.LabTopics, labTopic+target.Name)
	}
	return s
}

// gateway publishes the simulated plant's readings and labs.
type gateway struct {
	client paho.Client
	plant  *simulate.Plant
	inputs []sensor.Input
	// online is closed once the daemon has subscribed; until then the broker keeps nothing for it.
	online chan struct{}
}

// connectGateway must precede the daemon's start: the embedded broker can miss a
// retained message that is published while a client subscribes.
func connectGateway(ctx context.Context, settings daemon.Settings, mill *simulate.Plant) (*gateway, error) {
	g := &gateway{
		client: paho.NewClient(paho.NewClientOptions().AddBroker(settings.MQTT.Broker).SetClientID("simulated-gateway")),
		plant:  mill, inputs: settings.Sensor.Inputs, online: make(chan struct{}),
	}
	announce := sync.OnceFunc(func() { close(g.online) })
	err := awaitToken(ctx, g.client.Connect())
	if err == nil {
		err = awaitToken(ctx, g.client.Subscribe("softsensor/"+settings.Plant+"/status", 0, func(paho.Client, paho.Message) { announce() }))
	}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *gateway) close() { g.client.Disconnect(0) }

// feed publishes the plant's life: flat out up to the view's start, and then at
// the demo's speed for the duration, or for ever if that is zero.
func (g *gateway) feed(ctx context.Context, view *table, outputs <-chan plant.Output, duration time.Duration) (err error) {
	select {
	case <-g.online:
	case <-ctx.Done():
		return ctx.Err()
	}
	var sent time.Time
	send := func() error {
		tick := g.plant.Next()
		sent = tick.Time
		view.expect(tick.Labs)
		return g.publish(ctx, tick)
	}
	for err == nil && !sent.After(view.start) {
		err = send()
	}

	pace := time.NewTicker(time.Second / (speed / simulate.Step))
	defer pace.Stop()
	var timeUp <-chan time.Time
	for err == nil {
		select {
		case out := <-outputs:
			err = view.show(out)
			if timeUp == nil && duration > 0 && !view.now.Before(view.start) {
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

func (g *gateway) publish(ctx context.Context, tick simulate.Tick) error {
	for _, lab := range tick.Labs {
		g.client.Publish(labTopic+lab.Target, 1, false, labMessage(lab))
	}
	message := fmt.Appendf(nil, `{"time":%q`, tick.Time.Format(time.RFC3339))
	for _, r := range tick.Readings {
		message = fmt.Appendf(message, `,%q:%v`, g.inputs[r.Input].Name, r.Value)
	}
	return awaitToken(ctx, g.client.Publish(readingsTopic, 1, false, append(message, '}')))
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
