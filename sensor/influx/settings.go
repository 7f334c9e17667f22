// Package influx writes results to InfluxDB and reads a plant's history from it.
package influx

import (
	"fmt"
	"strings"
	"unicode"

	"softsensor/sensor"
	"softsensor/sensor/endpoint"
)

// Settings says how to reach InfluxDB.
type Settings struct {
	URL string
	// Org may be empty for InfluxDB 1, whose Bucket is "database" or "database/retention-policy".
	Org, Bucket string
	// TokenFile holds an API token or, for InfluxDB 1, user:password. It is read
	// for each batch, so a new token needs no restart.
	TokenFile string
	// CAFile holds the certificates to trust; empty means the machine's.
	CAFile string
}

// Validate checks the settings without reading a file. An error begins with
// the config key at fault and a colon.
func (s Settings) Validate() error {
	u, err := endpoint.Parse(s.URL, "http", "https")
	switch {
	case err != nil:
		return sensor.BadSetting("url", "%w", err)
	case u.RawQuery != "":
		return sensor.BadSetting("url", "the address has a part after ?: remove it, and put a token or user:password in token_file")
	case s.CAFile != "" && u.Scheme == "http":
		return sensor.BadSetting("url", "http:// is not encrypted, so ca_file would go unused: begin the address with https://")
	case s.Bucket == "":
		return sensor.BadSetting("bucket", "there is none: name the bucket or, for InfluxDB 1, the database")
	}
	return nil
}

// Address returns the server's URL without any secret.
func (s Settings) Address() string {
	u, err := endpoint.Parse(s.URL, "http", "https")
	if err != nil {
		return ""
	}
	return endpoint.Public(u)
}

// CheckTag says why a plant's or target's name could not be stored as a tag.
func CheckTag(name string) error {
	if name == "" || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("InfluxDB cannot store the name %q: use one that is not empty and has no backslash or line break", name)
	}
	return nil
}

// Source says where InfluxDB keeps one input's or target's history. With the
// zero Source, the reader looks for the name among fields, measurements and tags.
type Source struct {
	Measurement string            `yaml:"measurement,omitempty"`
	Field       string            `yaml:"field,omitempty"`
	Tags        map[string]string `yaml:"tags,omitempty"`
}
