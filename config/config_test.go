package config

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"softsensor/sensor"
	"softsensor/sensor/alarm"
	"softsensor/sensor/influx"
	"softsensor/sensor/mqtt"
	"softsensor/sensor/notation"
	"softsensor/sensor/notation/timestamp"
	"softsensor/sensor/payload"
	"softsensor/sensor/store"
	"softsensor/sensor/table"
	"softsensor/sensor/web"
)

const minimal = "step: 15m\ninputs: [{name: flow}]\ntargets: [{name: cod}]\n"

func parse(t *testing.T, text string) *Config {
	t.Helper()
	cfg, err := Parse("/etc/softsensor/plant.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestDefaults(t *testing.T) {
	cfg := parse(t, minimal+"mqtt:\n#  broker: tcp://127.0.0.1:1883\n")
	equal(t, cfg.Sensor, sensor.Settings{
		Step:     15 * time.Minute,
		Lateness: 30 * time.Second, Location: time.Local, Model: sensor.DefaultModel, Horizons: defaultHorizons,
		Inputs: []sensor.Input{{Name: "flow"}}, Targets: []sensor.Target{{Name: "cod", LabDelay: day}},
	})
	equal(t, cfg.Plant, "plant")
	equal(t, cfg.Store, store.Settings{Plant: "plant", Dir: "/var/lib/softsensor", MaxBytes: 4 << 30})
	equal(t, cfg.Web, web.Settings{Listen: "127.0.0.1:8090"})
	equal(t, cfg.MQTT, mqtt.Settings{})
	equal(t, cfg.InfluxDB, nil)
	equal(t, cfg.DataClock, false)
}

func TestDefaultLatenessIsAtMostAStep(t *testing.T) {
	for step, want := range map[string]time.Duration{"1s": time.Second, "1m": 6 * time.Second, "1d": 30 * time.Second} {
		equal(t, parse(t, strings.Replace(minimal, "15m", step, 1)).Sensor.Lateness, want)
	}
}

func TestEveryKeyReachesItsSetting(t *testing.T) {
	cfg := parse(t, readFile(t, "testdata/everything.yaml"))
	march := func(day, hour int) time.Time { return time.Date(2027, 3, day, hour, 0, 0, 0, time.UTC) }
	equal(t, cfg.Sensor.Inputs[3].Formula.Of([]float64{2, 3, 5}), 10)
	equal(t, cfg.Plant, "mill1")
	equal(t, cfg.Store, store.Settings{Plant: "mill1", Dir: "/srv/softsensor", MaxBytes: 1_500_000_000})
	equal(t, cfg.DataClock, true)
	equal(t, cfg.Sensor.Location.String(), "Europe/Madrid")
	equal(t, cfg.Sensor, sensor.Settings{
		Step: 5 * time.Minute, Horizons: []time.Duration{30 * time.Minute, 12 * time.Hour}, DayStarts: 8 * time.Hour, Lateness: 45 * time.Second, Location: cfg.Sensor.Location,
		Model: sensor.ModelSettings{Method: sensor.SEL, Coverage: 0.8, MaxRows: 300, RefitEvery: 7 * day, RefitLabs: 4},
		Inputs: []sensor.Input{
			{
				Name: "flow_in", Unit: "m³/h", Flow: true, Delay: 2 * time.Hour, Min: new(0.0), Max: new(5000.0),
				StaleAfter: 20 * time.Minute, FrozenAfter: 6 * time.Hour, KeepSpikes: true, ByException: true,
			},
			{Name: "do_basin", Was: "do_tank", FrozenAfter: -1, ByException: true},
			{Name: "svi", LabDelay: 6 * time.Hour},
			{Name: "load", Formula: cfg.Sensor.Inputs[3].Formula},
		},
		Targets: []sensor.Target{{Name: "cod", Unit: "mg/L", Limit: new(90.0), Floor: new(6.0), NonDetect: sensor.ZeroValue, Limits: []sensor.Limit{
			{Value: 60, Over: sensor.Month, Geometric: true, Unit: "mg/L"},
			{Value: 3000, Over: sensor.Week, Load: "flow_in", LoadFactor: 0.024 * 2.204622621849, Unit: "lb/day"},
		}, LabDelay: 6 * time.Hour, Composite: day, Was: "COD"}},
		Running: &sensor.Condition{Input: "flow_in", Above: new(50.0), Below: new(4000.0)},
		// The second period takes in all of the 28th, on which the clocks go forward.
		Maintenance: []sensor.Period{{From: march(1, 5), To: march(1, 17)}, {From: march(26, 23), To: march(28, 22)}},
	})
	equal(t, cfg.Payload, payload.Settings{
		DataClock: true, LabTopics: []string{"plant/lab/cod", "plant/lab/svi"},
		Sources: []payload.Source{
			{
				Topic: "plant/+/data", Format: payload.JSON, SamplesPath: "vals", Where: map[string]string{"id": "204"},
				ValuePath: "val", TimePath: "ts", TimeFormat: "unix_ms", QualityPath: "qc", Good: []string{"2", "true"},
				Scale: new(312.5), Offset: -1250, Sentinels: []float64{9999.9999},
			},
			{Topic: "spBv1.0/wwtp/+/edge1/basin", Format: payload.Sparkplug, Tag: "Basin/DO", Rebirth: true},
			{}, {},
		},
	})
	equal(t, cfg.MQTT, mqtt.Settings{
		Broker: "ssl://127.0.0.1:8883", ClientID: "edge7", Username: "mill", PasswordFile: "/keys/password",
		CAFile: "/keys/ca.pem", CertFile: "/keys/cert.pem", KeyFile: "/keys/key.pem", StateDir: "/srv/softsensor",
	})
	equal(t, cfg.InfluxDB, &influx.Settings{URL: "https://127.0.0.1:8086", Org: "plant", Bucket: "effluent", TokenFile: "/keys/token", CAFile: "/keys/influx.pem"})
	equal(t, cfg.InputHistory, []influx.Source{{Measurement: "inlet", Field: "flow", Tags: map[string]string{"line": "a"}}, {}, {}, {}})
	equal(t, cfg.TargetHistory, []influx.Source{{Measurement: "lab", Field: "cod", Tags: map[string]string{"site": "outfall"}}})
	equal(t, cfg.Web, web.Settings{Listen: "127.0.0.1:9000", TokenFile: "/keys/page", Hosts: []string{"edge7.example"}})
	equal(t, cfg.Alarms, alarm.Settings{Probability: 0.7, Deadband: 0.1, Delay: time.Hour, LabOverdueAfter: 3 * day, ExportStalledAfter: 2 * time.Hour})
	equal(t, cfg.Table, table.Settings{
		InputColumns: map[string]string{"flow_in": "FI_101"}, TargetColumns: map[string]string{"cod": "COD"},
		Sheets: []string{"Daily"}, TimeColumn: "Stamp", DateOrder: timestamp.DMY, TimeFormat: "%d/%m/%Y %H:%M",
		Location: time.UTC, Decimal: table.Comma, Header: []string{"Stamp", "FI_101"},
		Roles: map[string]table.Role{"4": table.RoleIgnore}, Keep: map[string][]string{"Site": {"Outfall"}},
	})
}

func TestValuesMeanWhatWasTyped(t *testing.T) {
	cfg := parse(t, "plant: 010\u00a0"+`
step: 15 min   # a comment
model: {method: PCA-LSSVM, max_rows: 0100}
http: {listen: off}
inputs:
  - {name: no, column: 1.10, min: 010, max: "12e3", keep_spikes: Yes}
  - {name: 2027-01-02, column: "Pump #2", topic: "#", sentinels: -9999}
targets: [{name: Stickstoff_übrig}]
---
`)
	equal(t, cfg.Plant, "010")
	equal(t, cfg.Sensor.Step, 15*time.Minute)
	equal(t, cfg.Sensor.Model.Method, sensor.PCALSSVM)
	equal(t, cfg.Sensor.Model.MaxRows, 100)
	equal(t, cfg.Web.Listen, "")
	equal(t, cfg.Sensor.Inputs[0], sensor.Input{Name: "no", Min: new(10.0), Max: new(12000.0), KeepSpikes: true})
	equal(t, cfg.Table.InputColumns, map[string]string{"no": "1.10", "2027-01-02": "Pump #2"})
	equal(t, cfg.Payload.Sources[1], payload.Source{Topic: "#", Sentinels: []float64{-9999}})
}

func TestFileSavedOnWindows(t *testing.T) {
	text := readFile(t, examplePath)
	equal(t, parse(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")), parse(t, text))
}

func TestMergedKeysYieldToAnInputsOwn(t *testing.T) {
	cfg := parse(t, `
step: 1m
targets: [{name: cod}]
inputs:
  - &gateway {name: flow, topic: iotgateway, format: kepware, tag: Flow, stale_after: 5m}
  - {<<: *gateway, name: ph, tag: pH}
`)
	equal(t, cfg.Sensor.Inputs[1], sensor.Input{Name: "ph", StaleAfter: 5 * time.Minute, ByException: true})
	equal(t, cfg.Payload.Sources[1], payload.Source{Topic: "iotgateway", Format: payload.Kepware, Tag: "pH"})
}

func TestPathsStartAtTheConfigAndPreferCredentials(t *testing.T) {
	text := minimal + `
state_dir: state
http: {token_file: page-token}
mqtt: {broker: "tcp://127.0.0.1", username: mill, password_file: secrets/mqtt}
influxdb: {url: "http://127.0.0.1:8086", bucket: b, token_file: /etc/softsensor/secrets/influx}
`
	paths := func() []string {
		cfg := parse(t, text)
		return []string{cfg.Store.Dir, cfg.Web.TokenFile, cfg.MQTT.PasswordFile, cfg.InfluxDB.TokenFile}
	}
	t.Setenv("CREDENTIALS_DIRECTORY", "")
	want := []string{"/etc/softsensor/state", "/etc/softsensor/page-token", "/etc/softsensor/secrets/mqtt", "/etc/softsensor/secrets/influx"}
	equal(t, paths(), want)

	credentials := t.TempDir()
	t.Setenv("CREDENTIALS_DIRECTORY", credentials)
	want[2], want[3] = filepath.Join(credentials, "secrets_mqtt"), filepath.Join(credentials, "secrets_influx")
	for _, path := range want[2:] {
		equal(t, os.WriteFile(path, nil, 0o600), nil)
	}
	equal(t, paths(), want)
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "7d": 168 * time.Hour, "1d12h": 36 * time.Hour, "1h 30m": 90 * time.Minute,
		"1.5H": 90 * time.Minute, "2 days": 48 * time.Hour, "0.1s": 100 * time.Millisecond,
	} {
		if got, ok := parseDuration(text); !ok || got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		want := time.Duration(random.IntN(5000)) * []time.Duration{time.Millisecond, time.Second, time.Minute, time.Hour}[random.IntN(4)]
		if got, _ := parseDuration(notation.FormatDuration(want)); got != want {
			t.Fatalf("%v was written as %s and read back as %v", want, notation.FormatDuration(want), got)
		}
	}
}

func TestLoadsTheBenchmarkCases(t *testing.T) {
	paths, _ := filepath.Glob("../../shared/cases/*/config.yaml")
	if len(paths) == 0 {
		t.Skip("the benchmark cases are not beside this checkout")
	}
	for _, path := range paths {
		if _, err := Load(path); err != nil {
			t.Error(err)
		}
	}
}
