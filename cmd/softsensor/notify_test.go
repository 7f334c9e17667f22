package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestNotifyTestTriesEachAddress(t *testing.T) {
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/hunter2" {
			http.NotFound(w, r)
		}
	}))
	defer hook.Close()
	path := listenConfig(t, "tcp://127.0.0.1:1", fmt.Sprintf("targets: [{name: cod}]\nnotify: [{webhook: '%s/hunter2-old'}, {webhook: '%[1]s/hunter2'}]\n", hook.URL))
	var screen bytes.Buffer
	code := execute(t.Context(), []string{"notify", "test", "--config", path}, &screen, &screen)
	if said := screen.String(); code != 1 || !strings.Contains(said, "item 1 (webhook): the server answers 404") || !strings.Contains(said, "item 2 (webhook): sent") || strings.Contains(said, "hunter2") {
		t.Errorf("exit %d: %s", code, said)
	}
}
