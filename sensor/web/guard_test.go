package web

import (
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	testToken = "0123456789abcdef-test"
	// entryAt is a sample time that the simulated lab never uses.
	entryAt   = "2026-10-27T09:07:00Z"
	goodEntry = `{"target": "cod", "sampled_at": "` + entryAt + `", "value": 61.2}`
)

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestWhoMayChangeLabs(t *testing.T) {
	tokenFile := writeFile(t, "token", testToken+"\r\n")
	bearer := "Authorization: Bearer " + testToken
	network, guarded := Settings{Listen: ":0"}, Settings{Listen: ":0", TokenFile: tokenFile}
	for name, c := range map[string]struct {
		settings Settings
		headers  []string
		code     int
	}{
		"loopback":                    {Settings{}, nil, http.StatusOK},
		"loopback, the page itself":   {Settings{}, []string{"Sec-Fetch-Site: same-origin"}, http.StatusOK},
		"loopback, another site":      {Settings{}, []string{"Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate"}, http.StatusForbidden},
		"loopback, another port":      {Settings{}, []string{"Sec-Fetch-Site: same-site"}, http.StatusForbidden},
		"loopback, an old browser":    {Settings{}, []string{"Origin: http://other.example"}, http.StatusForbidden},
		"loopback, a foreign name":    {Settings{}, []string{"Host: other.example"}, http.StatusForbidden},
		"loopback, through a proxy":   {Settings{}, []string{"X-Forwarded-For: 192.0.2.1"}, http.StatusForbidden},
		"loopback, a proxy's name":    {Settings{Hosts: []string{"box.example"}}, []string{"Host: box.example"}, http.StatusForbidden},
		"loopback, a token is set":    {Settings{TokenFile: tokenFile}, nil, http.StatusUnauthorized},
		"network, no token is set":    {network, nil, http.StatusForbidden},
		"network, an empty token":     {network, []string{"Authorization: Bearer "}, http.StatusForbidden},
		"network, no token sent":      {guarded, nil, http.StatusUnauthorized},
		"network, part of the token":  {guarded, []string{bearer[:len(bearer)-1]}, http.StatusUnauthorized},
		"network, the token":          {guarded, []string{bearer}, http.StatusOK},
		"network, token, other site":  {guarded, []string{bearer, "Origin: http://other.example"}, http.StatusForbidden},
		"network, token, other names": {guarded, []string{bearer, "Host: other.example"}, http.StatusForbidden},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFake(t, day)
			s := serve(t, c.settings, f)
			s.expect(c.code, "", http.MethodPost, "/api/labs", goodEntry, c.headers...)
			s.expect(c.code, "", http.MethodPost, "/api/labs/file?name=a.csv", "time,cod\n2026-10-26 10:07,60\n", c.headers...)
			s.expect(c.code, "", http.MethodPost, "/api/undo", `{"change": 3}`, c.headers...)
			changes := s.expect(http.StatusOK, "", http.MethodGet, "/api/changes", "")
			if recorded := strings.Count(changes, `"origin":"page `); recorded != map[bool]int{true: 3}[c.code == http.StatusOK] {
				t.Errorf("the changes are %s", changes)
			}
		})
	}
}

func TestHostNames(t *testing.T) {
	own, err := os.Hostname()
	must(t, err)
	f := newFake(t, day)
	local, network := serve(t, Settings{}, f), serve(t, Settings{Listen: ":0", Hosts: []string{"Box.Plant.Example"}}, f)
	for _, host := range []string{"localhost", "LOCALHOST.:8090", "127.0.0.1:1", "[::1]:8090"} {
		local.expect(http.StatusOK, "ok", http.MethodGet, "/healthz", "", "Host: "+host)
	}
	for _, host := range []string{"box.plant.example:8090", "192.0.2.7:8090", "[2001:db8::7]", own, own + ".local"} {
		network.expect(http.StatusOK, "ok", http.MethodGet, "/healthz", "", "Host: "+host)
	}
	local.expect(http.StatusForbidden, "http.hosts", http.MethodGet, "/", "", "Host: 192.0.2.7")
	for _, host := range []string{"other.example", "localhost.other.example", "127.0.0.1.other.example", "box.plant.example.other.example"} {
		for _, path := range []string{"/", "/api/status", "/metrics", "/healthz"} {
			local.expect(http.StatusForbidden, "http.hosts", http.MethodGet, path, "", "Host: "+host)
			network.expect(http.StatusForbidden, "http.hosts", http.MethodGet, path, "", "Host: "+host)
		}
	}
}

func TestOtherSitesMayOnlyLink(t *testing.T) {
	s := serve(t, Settings{}, newFake(t, day))
	s.expect(http.StatusOK, "<title>", http.MethodGet, "/", "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate")
	s.expect(http.StatusForbidden, "other sites", http.MethodGet, "/api/trend?target=cod", "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: no-cors")
}

func TestUnusableTokenFileStopsTheStart(t *testing.T) {
	f := newFake(t, day)
	for _, path := range []string{writeFile(t, "empty", "\n"), writeFile(t, "short", "hunter2"), writeFile(t, "two", "hunter2hunter2\nhunter2"), "absent"} {
		_, err := Listen(Settings{Listen: "127.0.0.1:0", TokenFile: path}, f.plant, f, nil, slog.Default())
		if err == nil || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestLimits(t *testing.T) {
	s := serve(t, Settings{}, newFake(t, day))
	s.expect(http.StatusRequestEntityTooLarge, "16 KiB", http.MethodPost, "/api/labs", strings.Repeat(" ", maxEntryBytes)+goodEntry)
	s.expect(http.StatusBadRequest, "upload: line 1", http.MethodPost, "/api/labs/file", strings.Repeat("x", maxUploadBytes))
	s.expect(http.StatusRequestEntityTooLarge, "softsensor import", http.MethodPost, "/api/labs/file", strings.Repeat("x", maxUploadBytes+1))
	s.expect(http.StatusRequestHeaderFieldsTooLarge, "", http.MethodGet, "/", "", "Cookie: "+strings.Repeat("x", 2*maxHeaderBytes))
	for range 100 * changeBurst {
		if code, _ := s.do(http.MethodPost, "/api/labs", "{}"); code == http.StatusTooManyRequests {
			s.expect(http.StatusOK, "ok", http.MethodGet, "/healthz", "")
			return
		}
	}
	t.Error("a flood of changes was never slowed")
}
