package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"softsensor/sensor"
)

// DefaultListen keeps the page on the box itself.
const DefaultListen = "127.0.0.1:8090"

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

// Server serves the status page, its API and the metrics.
type Server struct {
	plant    sensor.Settings
	backend  Backend
	log      *slog.Logger
	listener net.Listener
}

// Listen opens the address. The caller must go on to Serve or Close.
func Listen(s Settings, plant sensor.Settings, backend Backend, log *slog.Logger) (*Server, error) {
	listener, err := net.Listen("tcp", s.Listen)
	if err != nil {
		return nil, fmt.Errorf("the status page cannot listen: %w: choose another address with http.listen", err)
	}
	return &Server{plant: plant, backend: backend, log: log, listener: listener}, nil
}

// URL is where a browser on the box finds the page, with no final slash.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close gives the address up without serving.
func (s *Server) Close() error { return s.listener.Close() }

// Serve answers requests until ctx ends, and then returns nil.
func (s *Server) Serve(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /api/status", func(w http.ResponseWriter, r *http.Request) {
		snapshot, err := s.backend.Status(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_ = json.NewEncoder(w).Encode(snapshot)
	})
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
