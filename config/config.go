// Package config reads a plant's YAML file into the settings that the other
// packages own. It reports every mistake at once, each with its line and its mend.
package config

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"softsensor/sensor/daemon"
	"softsensor/sensor/influx"
	"softsensor/sensor/payload"
)

// DefaultPath is where the package keeps the service's config.
const DefaultPath = "/etc/softsensor/config.yaml"

// Limits, all far above real use.
const (
	MaxInputs     = 200
	MaxTargets    = 20
	maxSteps      = 1000 // of lateness, and of an input's delay
	maxFileSize   = 1 << 20
	maxValues     = 50_000 // with aliases expanded
	maxListLength = 1000
	maxTextLength = 1024
	maxNameLength = 64
	maxProblems   = 50 // listed in one error
)

// Config is a plant's whole set-up.
type Config struct {
	// Path is the file that it was read from.
	Path string
	// Settings has an empty MQTT.Broker if the config names none.
	daemon.Settings
	// InputHistory and TargetHistory say, by position, where InfluxDB keeps past values.
	InputHistory, TargetHistory []influx.Source
	// Secrets lists the passwords, tokens and certificates that it names.
	Secrets []Secret
	// Packaged tells that it lies where the package's services find their configs.
	Packaged bool
}

// Secret is a file that a key names.
type Secret struct{ Key, Path string }

// Load reads and checks the config at path. It opens no other file, so that
// commands which need no secret work for users who may not read one.
func Load(path string) (*Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("read the config: %w", err)
	}
	return Parse(path, data)
}

// Parse is Load for a config in memory. Relative paths in it start from path's folder.
func Parse(path string, data []byte) (*Config, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than %d MiB, the limit for a config; check that it is the right file", path, maxFileSize>>20)
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, fmt.Errorf("find the config's folder: %w", err)
	}
	doc := &document{file: path, folder: folder}
	cfg := &Config{Path: path}
	if root, ok := doc.parse(data); ok {
		cfg.read(root.section())
	}
	doc.finish()
	cfg.Secrets = doc.secrets
	_, cfg.Packaged = instanceOf(folder)
	if err := doc.err(); err != nil {
		return nil, err
	}
	// Some mistakes show only when all the sources are taken together.
	if _, err := payload.NewDecoder(cfg.Sensor, cfg.Payload); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cfg, nil
}

func (c *Config) read(top *section) {
	c.Plant = readName(top.key("plant"), "plant")
	c.Store = readStore(top, c.Plant)
	c.DataClock = choice(top.key("clock"), "wall", "wall", "data") == "data"
	c.Payload.DataClock = c.DataClock

	plant := &c.Sensor
	plant.Step = readStep(top.need("step", "15m"))
	plant.Lateness = top.key("lateness").duration(defaultLateness(plant.Step), 0, maxSteps*plant.Step)
	plant.Location = readZone(top.key("timezone"), time.Local)
	plant.DayStarts = readTimeOfDay(top.key("day_starts"))
	plant.Horizons = readHorizons(top.key("horizons"), plant.Step)
	plant.Model = readModel(top.key("model").section())

	c.MQTT = readMQTT(top.key("mqtt").section(), c.Store.Dir)
	c.InfluxDB = readInflux(top.key("influxdb").section())
	c.Web = readHTTP(top.key("http").section())
	c.Alarms = readAlarms(top.key("alarms").section())
	c.Table = readFiles(top.key("files").section())

	inputs := c.readInputs(top.need("inputs", "[{name: flow_in}]"))
	c.readTargets(top.need("targets", "[{name: cod}]"))
	c.readLabInputs(inputs)
	c.readFormulas(inputs)
	plant.Running = readRunning(top.key("running").section(), plant.Inputs)
	c.Notify = readNotify(top.key("notify"), top.key("smtp").section(), *plant)
	plant.Maintenance = readMaintenance(top.key("maintenance"), plant.Location)
}
