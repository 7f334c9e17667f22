package config

import (
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"softsensor/sensor/influx"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/store"
	"softsensor/sensor/web"
)

func readStore(top *section, plant string) store.Settings {
	dir := store.DefaultDir(plant)
	if instance, packaged := instanceOf(top.doc.folder); packaged { // a service's config means its store, whoever reads it
		dir = strings.TrimSuffix("/var/lib/softsensor-"+instance, "-")
	}
	return store.Settings{
		Plant:    plant,
		Dir:      top.key("state_dir").file(dir),
		MaxBytes: top.key("max_store_size").size(store.DefaultMaxBytes, store.MinMaxBytes, 1<<40),
	}
}

// instanceOf reports whether a config's folder is that of softsensor.service, or of softsensor@instance.
func instanceOf(folder string) (instance string, packaged bool) {
	if home := filepath.Dir(DefaultPath); filepath.Dir(folder) != home {
		return "", folder == home
	}
	return filepath.Base(folder), true
}

func readMQTT(s *section, stateDir string) mqtt.Settings {
	settings := mqtt.Settings{
		Broker:       s.need("broker", "tcp://127.0.0.1:1883").url("username and password_file"),
		ClientID:     s.key("client_id").text(""),
		Username:     s.key("username").text(""),
		PasswordFile: s.key("password_file").secretFile(),
		CAFile:       s.key("ca_file").secretFile(),
		CertFile:     s.key("cert_file").secretFile(),
		KeyFile:      s.key("key_file").secretFile(),
	}
	if s.given() {
		settings.StateDir = stateDir
	}
	s.validate(settings.Validate())
	return settings
}

func readInflux(s *section) *influx.Settings {
	settings := &influx.Settings{
		URL:       s.need("url", "http://127.0.0.1:8086").url("token_file"),
		Org:       s.key("org").text(""),
		Bucket:    s.need("bucket", "effluent").text(""),
		TokenFile: s.key("token_file").secretFile(),
		CAFile:    s.key("ca_file").secretFile(),
	}
	if !s.given() {
		return nil
	}
	s.validate(settings.Validate())
	return settings
}

func readHTTP(s *section) web.Settings {
	return web.Settings{
		Listen:    s.key("listen").listenAddress(),
		TokenFile: s.key("token_file").secretFile(),
		Hosts:     s.key("hosts").texts(),
	}
}

var passwordInURL = regexp.MustCompile(`^([a-zA-Z]+://)?[^/:]*:[^/].*@`)

// url reads a server's address. It refuses a password there, because every user can read the config.
func (f field) url(secretKeys string) string {
	text := f.text("")
	if passwordInURL.MatchString(text) {
		f.fail("the address holds a password; take it out and use %s", secretKeys)
	}
	return text
}

func (f field) listenAddress() string {
	if f.off() {
		return ""
	}
	address := f.text(web.DefaultListen)
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		f.fail("%s is not an address to listen on; write a host and a port, like %s, or off", quote(address), web.DefaultListen)
	}
	return address
}

// file reads a path. A relative one starts at the config's folder, so that it
// means the same to the service and to a command run from anywhere.
func (f field) file(fallback string) string {
	path := f.text(fallback)
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		f.fail("~ and $ are not expanded here; write the path in full")
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.doc.folder, path)
}

// secretFile is file, except that it prefers systemd's copy of the file if a unit
// loads credentials. Systemd names its copy of secrets/token secrets_token.
func (f field) secretFile() string {
	path, credentials := f.file(""), os.Getenv("CREDENTIALS_DIRECTORY")
	if path != "" {
		f.doc.secrets = append(f.doc.secrets, Secret{Key: f.path, Path: path})
	}
	if path == "" || credentials == "" {
		return path
	}
	relative, err := filepath.Rel(f.doc.folder, path)
	if err != nil {
		return path
	}
	copied := filepath.Join(credentials, strings.ReplaceAll(relative, string(filepath.Separator), "_"))
	if _, err := os.Stat(copied); err != nil {
		return path
	}
	return copied
}
