// Package service checks a config against the packaged service that is to run it.
package service

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"softsensor/config"
)

// account is the service's user and group.
const account = "softsensor"

// Check says what would keep the service from running a packaged config. Only
// root can try the files as the service's user; asService tells whether it did.
func Check(ctx context.Context, cfg *config.Config) (asService bool, err error) {
	if !cfg.Packaged {
		return false, nil
	}
	problems := clashes(cfg, filepath.Dir(config.DefaultPath))
	mayRead, asService := reader(ctx, account)
	if asService {
		problems = append(problems, unreadable(cfg, mayRead)...)
	}
	return asService, errors.Join(problems...)
}

// hidden lists the folders that the unit's sandbox takes away.
var hidden = []string{"/home/", "/root/", "/run/user/", "/tmp/", "/var/tmp/"}

func unreadable(cfg *config.Config, mayRead func(path string) bool) (problems []error) {
	path, _ := filepath.Abs(cfg.Path) // it has been read from there
	secrets := filepath.Join(filepath.Dir(path), "secrets") + "/"
	for _, file := range append([]config.Secret{{Path: path}}, cfg.Secrets...) {
		where, mend := cfg.Path+": "+file.Key, "copy it into "+secrets
		if file.Key == "" {
			where, mend = cfg.Path, "keep it there as a plain file, and run chmod a+r on it and a+rx on its folder"
		}
		target, err := filepath.EvalSymlinks(file.Path)
		if err != nil || strings.HasPrefix(target, secrets) { // the one is reported elsewhere, and the unit opens up the other
			continue
		}
		holds := func(folder string) bool {
			return strings.HasPrefix(target, folder) || strings.HasPrefix(file.Path, folder)
		}
		if at := slices.IndexFunc(hidden, holds); at >= 0 {
			problems = append(problems, fmt.Errorf("%s: the service cannot see %s, as it is kept out of %s: %s", where, target, hidden[at], mend))
		} else if !mayRead(file.Path) {
			problems = append(problems, fmt.Errorf("%s: the service's user %s may not read %s: %s", where, account, target, mend))
		}
	}
	return problems
}

// clashes compares a service's config with those of the others under home that are in use.
func clashes(cfg *config.Config, home string) (problems []error) {
	own, _ := filepath.Abs(cfg.Path)
	paths, _ := filepath.Glob(filepath.Join(home, "*", "config.yaml"))
	for _, path := range append(paths, filepath.Join(home, "config.yaml")) {
		other, err := config.Load(path)
		if err != nil || filepath.Dir(path) == filepath.Dir(own) {
			continue
		}
		if stored, _ := os.ReadDir(other.Store.Dir); len(stored) == 0 { // it has never run
			continue
		}
		for _, setting := range []struct {
			key   string
			clash bool
		}{
			{"plant", cfg.Plant == other.Plant && cfg.MQTT.Address() == other.MQTT.Address()},
			{"mqtt.client_id", cfg.MQTT.ClientID != "" && cfg.MQTT.ClientID == other.MQTT.ClientID && cfg.MQTT.Address() == other.MQTT.Address()},
			{"state_dir", cfg.Store.Dir == other.Store.Dir},
			{"http.listen", samePort(cfg.Web.Listen, other.Web.Listen)},
		} {
			if setting.clash {
				problems = append(problems, fmt.Errorf("%s: %s is the same as in %s: give each plant its own", cfg.Path, setting.key, path))
			}
		}
	}
	return problems
}

func samePort(a, b string) bool {
	hostA, portA, errA := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	everywhere := func(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }
	return errA == nil && portA == portB && portA != "0" && (hostA == hostB || everywhere(hostA) || everywhere(hostB))
}
