// Package config reads a plant's YAML file into the settings that the other
// packages own. It reports every mistake at once, each with its line and its mend.
package config

import (
	"fmt"
	"io"
	"os"
	"time"

	"softsensor/sensor"
)

// Limits, all far above real use.
const (
	MaxInputs     = 200
	MaxTargets    = 20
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
	Path     string
	Plant    string
	StateDir string
	Sensor   sensor.Settings
}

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
	doc := &document{file: path}
	cfg := &Config{Path: path}
	if root, ok := doc.parse(data); ok {
		cfg.read(root.section())
	}
	doc.finish()
	if err := doc.err(); err != nil {
		return nil, err
	}
	return cfg, nil
}

func (c *Config) read(top *section) {
	c.Plant = top.key("plant").name("plant")
	c.StateDir = top.key("state_dir").text("/var/lib/softsensor")
	s := &c.Sensor
	s.Step = top.need("step", "15m").step()
	s.Lateness = top.key("lateness").duration(min(max(s.Step/10, time.Second), 30*time.Second), 0, maxLateness*s.Step)
	s.Location = top.key("timezone").location(time.Local)
	s.Model = readModel(top.key("model").section())
	for _, in := range top.need("inputs", "[{name: flow_in}]").sections(MaxInputs) {
		in.key("topic")
		s.Inputs = append(s.Inputs, readInput(in, s.Step))
	}
	for _, t := range top.need("targets", "[{name: cod}]").sections(MaxTargets) {
		t.key("lab_topic")
		s.Targets = append(s.Targets, readTarget(t))
	}
}
