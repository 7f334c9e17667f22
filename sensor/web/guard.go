package web

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/time/rate"
)

const (
	// minToken makes guessing hopeless without a lock-out, which anyone could trigger.
	minToken         = 16
	changesPerSecond = 20
	changeBurst      = 200

	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
	readOnlyReason = "this page is read-only from the network: to change lab results here, set http.token_file in the config"
)

// access says what a client needs in order to change things.
type access string

const (
	openAccess  access = "open"
	tokenAccess access = "token"
	readOnly    access = "read-only"
)

// guard decides which requests are served.
type guard struct {
	token    string
	loopback bool
	hosts    []string
	changes  *rate.Limiter
}

func newGuard(s Settings, loopback bool) (*guard, error) {
	g := &guard{loopback: loopback, changes: rate.NewLimiter(changesPerSecond, changeBurst)}
	for _, host := range append([]string{s.Listen}, s.Hosts...) {
		g.hosts = append(g.hosts, hostName(host))
	}
	if name, err := os.Hostname(); err == nil && !loopback {
		g.hosts = append(g.hosts, hostName(name), hostName(name)+".local")
	}
	if s.TokenFile == "" {
		return g, nil
	}
	content, err := os.ReadFile(s.TokenFile)
	if err != nil {
		return nil, fmt.Errorf("cannot read http.token_file: %w", err)
	}
	g.token = strings.TrimSpace(string(content))
	if len(g.token) < minToken || strings.ContainsFunc(g.token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fmt.Errorf("the token in %s must be one line of at least %d ASCII characters: make one with `openssl rand -hex 16`", s.TokenFile, minToken)
	}
	return g, nil
}

// hostName drops the port, and the spellings that make no other name.
func hostName(hostPort string) string {
	return strings.TrimSuffix(strings.ToLower((&url.URL{Host: hostPort}).Hostname()), ".")
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && address.IsLoopback()
}

// knows tells the box's own names from one that a foreign site has pointed at
// it (DNS rebinding). An IP address cannot be pointed elsewhere.
func (g *guard) knows(host string) bool {
	_, err := netip.ParseAddr(host)
	return isLoopback(host) || err == nil && !g.loopback || slices.Contains(g.hosts, host)
}

func (g *guard) access(r *http.Request) access {
	// A proxy on the box makes a stranger's request arrive over loopback.
	proxied := slices.ContainsFunc([]string{"Forwarded", "X-Forwarded-For", "X-Real-Ip", "Via"}, func(h string) bool { return r.Header.Get(h) != "" })
	switch {
	case g.token != "":
		return tokenAccess
	case g.loopback && isLoopback(hostName(r.Host)) && !proxied:
		return openAccess
	}
	return readOnly
}

// all guards every request.
func (g *guard) all(next http.Handler) http.Handler {
	sameOrigin := http.NewCrossOriginProtection().Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", pagePolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		switch host := hostName(r.Host); {
		case !g.knows(host):
			http.Error(w, fmt.Sprintf("%.100q is not a name of this box: use its IP address, or add the name to http.hosts in the config", host), http.StatusForbidden)
		case r.Header.Get("Sec-Fetch-Site") == "cross-site" && r.Header.Get("Sec-Fetch-Mode") != "navigate":
			// Another site may link here, but not keep the box busy from a script.
			http.Error(w, "requests from other sites are refused", http.StatusForbidden)
		default:
			sameOrigin.ServeHTTP(w, r)
		}
	})
}

// change guards a request that changes something.
func (g *guard) change(maxBytes int64, next http.Handler) http.Handler {
	limited := http.MaxBytesHandler(next, maxBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch access := g.access(r); {
		case access == readOnly:
			http.Error(w, readOnlyReason, http.StatusForbidden)
		case access == tokenAccess && !g.admits(r.Header.Get("Authorization")):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "the access token is missing or wrong: it is in the file that http.token_file names", http.StatusUnauthorized)
		case !g.changes.Allow():
			w.Header().Set("Retry-After", "1")
			http.Error(w, fmt.Sprintf("more than %d changes a second: slow down, or upload a file", changesPerSecond), http.StatusTooManyRequests)
		default:
			limited.ServeHTTP(w, r)
		}
	})
}

func (g *guard) admits(authorization string) bool {
	scheme, token, _ := strings.Cut(authorization, " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(g.token)) == 1
}

// origin names the sender of a change by its connection, since headers can say anything.
func origin(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return "page " + host
}
