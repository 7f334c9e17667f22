package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"softsensor/config"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t *testing.T, path, text string, mode os.FileMode) string {
	t.Helper()
	must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), mode)))
	return path
}

func plant(t *testing.T, path, settings string, mode os.FileMode) *config.Config {
	t.Helper()
	cfg, err := config.Load(put(t, path, "step: 1m\ninputs: [{name: a}]\ntargets: [{name: b}]\n"+settings, mode))
	must(t, err)
	return cfg
}

func TestFilesAreTriedAsTheServicesUser(t *testing.T) {
	mayRead, ok := reader(t.Context(), "nobody")
	if !ok {
		t.Skip("only root can act as another user")
	}
	home := t.TempDir()
	must(t, errors.Join(os.Chmod(home, 0o755), os.Chmod(filepath.Dir(home), 0o755)))
	defer func(folders []string) { hidden = folders }(hidden)
	hidden = []string{home + "/away/"}
	for name, mode := range map[string]os.FileMode{"secrets/closed": 0o600, "closed": 0o600, "open": 0o644, "away/open": 0o644} {
		put(t, filepath.Join(home, name), "x", mode)
	}
	must(t, os.Symlink("../closed", home+"/secrets/link"))
	for file, says := range map[string]string{"secrets/closed": "[]", "open": "[]", "closed": "may not read", "secrets/link": "may not read", "away/open": "cannot see"} {
		if got := fmt.Sprint(unreadable(plant(t, home+"/config.yaml", "http: {token_file: "+file+"}", 0o644), mayRead)); !strings.Contains(got, says) {
			t.Errorf("%s: got %s, want %s", file, got, says)
		}
	}
	if got := fmt.Sprint(unreadable(plant(t, home+"/closed.yaml", "", 0o600), mayRead)); !strings.Contains(got, "chmod a+r") {
		t.Errorf("a config for root alone: %s", got)
	}
}

func TestPlantsOnOneBoxMustDiffer(t *testing.T) {
	home := t.TempDir()
	plant(t, home+"/config.yaml", "state_dir: state", 0o644)
	twin := plant(t, home+"/mill2/config.yaml", "state_dir: ../state", 0o644)
	if got := clashes(twin, home); got != nil {
		t.Errorf("beside a config that has never run: %v", got)
	}
	put(t, home+"/state/history", "", 0o644)
	if got := clashes(twin, home); len(got) != 3 {
		t.Errorf("got %v, want the name, the store and the port", got)
	}
	if got := clashes(plant(t, twin.Path, "plant: mill2\nstate_dir: state\nhttp: {listen: ':8091'}", 0o644), home); got != nil {
		t.Error(got)
	}
}

func TestEachUnitHasItsOwnConfigAndStore(t *testing.T) {
	single, err := os.ReadFile("../../deploy/softsensor.service")
	must(t, err)
	template, err := os.ReadFile("../../deploy/softsensor@.service")
	must(t, err)
	if got := strings.NewReplacer(" for %i", "", "/%i/", "/", "-%i", "").Replace(string(template)); got != string(single) {
		t.Errorf("the templated unit differs in more than its name and paths:\n%s", got)
	}
	cfg, err := config.Parse("/etc/softsensor/mill2/config.yaml", []byte("step: 1m\ninputs: [{name: a}]\ntargets: [{name: b}]"))
	must(t, err)
	unit := strings.ReplaceAll(string(template), "%i", "mill2")
	if !cfg.Packaged || !strings.Contains(unit, "--config "+cfg.Path+"\n") || !strings.Contains(unit, "StateDirectory="+strings.TrimPrefix(cfg.Store.Dir, "/var/lib/")+"\n") {
		t.Errorf("commands would use %s", cfg.Store.Dir)
	}
}
