package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"softsensor/sensor/admin"
)

// answer serves what ask returns as JSON, or its error as plain text.
func answer[T any](s *Server, timeout time.Duration, ask func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		result, err := ask(r.WithContext(ctx))
		var body []byte
		if err == nil {
			body, err = json.Marshal(result)
		}
		if err != nil {
			s.fail(w, r, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(body, '\n')) // a client that has left needs no answer
	})
}

func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		http.Error(w, fmt.Sprintf("the request is larger than %d KiB: split it, or use softsensor import", tooLarge.Limit>>10), http.StatusRequestEntityTooLarge)
		return
	}
	if errors.Is(err, admin.ErrPlanChanged) {
		http.Error(w, err.Error(), http.StatusConflict)
		return
	}
	if errors.As(err, new(admin.Refusal)) {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	// Reads are repeated every second, and the daemon logs its own faults.
	if r.Method == http.MethodPost {
		s.log.Warn("a change from the status page failed", "origin", origin(r), "error", err)
	}
	http.Error(w, err.Error(), http.StatusServiceUnavailable)
}
