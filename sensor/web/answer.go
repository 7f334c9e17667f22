package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"softsensor/sensor/admin"
)

// answer serves what ask returns as JSON, or its error as plain text.
func answer[T any](log *slog.Logger, timeout time.Duration, ask func(*http.Request) (T, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		result, err := ask(r.WithContext(ctx))
		var body []byte
		if err == nil {
			body, err = json.Marshal(result)
		}
		if err != nil {
			// Reads are repeated every second, and the daemon logs its own faults.
			if fail(w, err) == http.StatusServiceUnavailable && r.Method == http.MethodPost {
				log.Warn("a change from the status page failed", "origin", origin(r), "error", err)
			}
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(body, '\n')) // a client that has left needs no answer
	})
}

func fail(w http.ResponseWriter, err error) (code int) {
	code, text := http.StatusServiceUnavailable, err.Error()
	switch tooLarge, ok := errors.AsType[*http.MaxBytesError](err); {
	case ok:
		code, text = http.StatusRequestEntityTooLarge, fmt.Sprintf("the request is larger than %d KiB: split it, or use softsensor import", tooLarge.Limit>>10)
	case errors.Is(err, admin.ErrPlanChanged):
		code = http.StatusConflict
	case errors.As(err, new(admin.Refusal)):
		code = http.StatusBadRequest
	}
	http.Error(w, text, code)
	return code
}
