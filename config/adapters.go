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
		Dir:      readPath(top.key("state_dir"), dir),
		MaxBytes: readSize(top.key("max_store_size"), store.DefaultMaxBytes, store.MinMaxBytes, 1<<40),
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
		Broker:       readURL(s.need("broker", "tcp://127.0.0.1:1883"), "username and password_file"),
		ClientID:     s.key("client_id").text(""),
		Username:     s.key("username").text(""),
		PasswordFile: readSecretPath(s.key("password_file")),
		CAFile:       readSecretPath(s.key("ca_file")),
		CertFile:     readSecretPath(s.key("cert_file")),
		KeyFile:      readSecretPath(s.key("key_file")),
	}
	if s.given() {
		settings.StateDir = stateDir
	}
	s.validate(settings.Validate())
	return settings
}

func readInflux(s *section) *influx.Settings {
	settings := &influx.Settings{
		URL:       readURL(s.need("url", "http://127.0.0.1:8086"), "token_file"),
		Org:       s.key("org").text(""),
		Bucket:    s.need("bucket", "effluent").text(""),
		TokenFile: readSecretPath(s.key("token_file")),
		CAFile:    readSecretPath(s.key("ca_file")),
	}
	if !s.given() {
		return nil
	}
	s.validate(settings.Validate())
	return settings
}

func readHTTP(s *section) web.Settings {
	return web.Settings{
		Listen:    readListenAddress(s.key("listen")),
		TokenFile: readSecretPath(s.key("token_file")),
		Hosts:     s.key("hosts").texts(),
	}
}

var passwordInURL = regexp.MustCompile(`^([a-zA-Z]+://)?[^/:]*:[^/].*@`)

// readURL reads a server's address. It refuses a password there, because every user can read the config.
func readURL(f field, secretKeys string) string {
	text := f.text("")
	if passwordInURL.MatchString(text) {
		f.fail("the address holds a password; take it out and use %s", secretKeys)
	}
	return text
}

func readListenAddress(f field) string {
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

// readPath reads a path. A relative one starts at the config's folder, so that it
// means the same to the service and to a command run from anywhere.
func readPath(f field, fallback string) string {
	path := f.text(fallback)
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		f.fail("~ and $ are not expanded here; write the path in full")
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(f.doc.folder, path)
}

// readSecretPath is readPath, except that it prefers systemd's copy of the file if a unit
// loads credentials. Systemd names its copy of secrets/token secrets_token.
func readSecretPath(f field) string {
	path, credentials := readPath(f, ""), os.Getenv("CREDENTIALS_DIRECTORY")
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
