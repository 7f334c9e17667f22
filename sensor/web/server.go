package web

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"softsensor/sensor"
	"softsensor/sensor/admin"
)

// DefaultListen keeps the page on the box itself.
const DefaultListen = "127.0.0.1:8090"

// The limits on a request.
const (
	maxHeaderBytes = 32 << 10
	maxEntryBytes  = 16 << 10
	maxUploadBytes = 16 << 20
	headerTimeout  = 5 * time.Second
	bodyTimeout    = time.Minute
	readTimeout    = 30 * time.Second
	changeTimeout  = 2 * time.Minute
	// maxTrends bounds the scans of history that may compete with estimating.
	maxTrends = 2
)

// Settings says where the page is served and who may change things through it.
type Settings struct {
	// Listen is a host and port; port 0 picks a free one.
	Listen string
	// TokenFile holds the token that every change must carry. Without one,
	// changes are allowed only when Listen is a loopback address.
	TokenFile string
	// Hosts lists the names under which browsers reach the box, beyond
	// localhost, its host name and IP addresses.
	Hosts []string
}

// CheckFiles reads the token as Listen would.
func (s Settings) CheckFiles() error {
	_, err := newGuard(s, true)
	return err
}

// Server serves the status page, its API and the metrics.
type Server struct {
	plant    sensor.Settings
	backend  Backend
	log      *slog.Logger
	listener net.Listener
	guard    *guard
	past     pastView
	desk     labDesk
}

// Listen opens the address. The caller must go on to Serve.
func Listen(s Settings, plant sensor.Settings, backend Backend, a *admin.Admin, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("the status page cannot listen: %w: choose another address with http.listen", err)
	}
	guard, err := newGuard(s, listener.Addr().(*net.TCPAddr).IP.IsLoopback())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &Server{
		plant: plant, backend: backend, log: log, listener: listener, guard: guard,
		past: pastView{plant, a, backend, semaphore.NewWeighted(maxTrends)}, desk: labDesk{plant, a, semaphore.NewWeighted(1)},
	}, nil
}

// URL is where a browser on the box finds the page, with no final slash.
func (s *Server) URL() string {
	address := s.listener.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(address.Port)
	}
	return "http://" + address.String()
}

// Serve answers requests until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context) error {
	server := &http.Server{
		Handler:           s.routes(),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ErrorLog:          slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      changeTimeout + headerTimeout,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(s.listener) }()
	select {
	case err := <-failed:
		return fmt.Errorf("the status page has stopped: %w", err)
	case <-ctx.Done():
	}
	// Requests end with ctx; waiting for them lets the caller close the store next.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	<-failed
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for path, asset := range pageAssets() {
		mux.Handle("GET "+path, asset)
	}
	mux.HandleFunc("GET /healthz", s.health)
	mux.Handle("GET /metrics", metricsHandler(s.backend))
	mux.Handle("GET /api/status", answer(s.log, readTimeout, s.status))
	mux.Handle("GET /api/page", answer(s.log, readTimeout, s.page))
	mux.Handle("GET /api/trend", answer(s.log, readTimeout, s.past.trend))
	mux.Handle("GET /api/scored", answer(s.log, readTimeout, s.past.scored))
	mux.Handle("GET /api/labs", answer(s.log, readTimeout, s.desk.labs))
	mux.Handle("GET /api/changes", answer(s.log, readTimeout, s.desk.changes))
	mux.Handle("POST /api/labs", s.guard.change(maxEntryBytes, answer(s.log, changeTimeout, s.desk.enterLab)))
	mux.Handle("POST /api/labs/file", s.guard.change(maxUploadBytes, answer(s.log, changeTimeout, s.desk.uploadLabs)))
	mux.Handle("POST /api/undo", s.guard.change(maxEntryBytes, answer(s.log, changeTimeout, s.desk.undo)))
	mux.Handle("GET /report", s.past.monthReport(false))
	mux.Handle("GET /report.csv", s.past.monthReport(true))
	return s.guard.all(mux)
}
