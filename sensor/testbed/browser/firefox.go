package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"softsensor/sensor/testbed"
)

// firefox speaks WebDriver BiDi (https://w3c.github.io/webdriver-bidi/), since Firefox lacks Chromium's protocol.
type firefox struct {
	socket  *websocket.Conn
	context string
	errors  []string
}

// params are those of any command; each takes its own few.
type params map[string]any

// reply has the fields that are read from any command's result.
type reply struct {
	Context          string
	Result           struct{ Value string }
	ExceptionDetails *struct{ Text string }
	Data             []byte
}

func startFirefox(t testing.TB) *firefox {
	t.Helper()
	address, profile := testbed.FreeAddress(t), t.TempDir()
	_, port, _ := net.SplitHostPort(address)
	cmd := exec.Command(testbed.Find(t, "firefox-esr"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", port)
	cmd.Env = append(os.Environ(), farZone, "HOME="+profile)
	must(t, cmd.Start())
	t.Cleanup(func() {
		defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
		_ = cmd.Wait() // close has asked it to end
	})
	f := new(firefox)
	testbed.Eventually(t, "Firefox", func() bool {
		socket, response, err := websocket.DefaultDialer.Dial("ws://"+address+"/session", nil)
		f.socket = socket
		return response != nil && response.Body.Close() == nil && err == nil
	})
	must(t, f.do("session.new", params{"capabilities": params{}}))
	must(t, f.do("session.subscribe", params{"events": []string{"log.entryAdded"}}))
	// In the first tab the address bar keeps the focus, and keys press no buttons.
	tab, err := f.ask("browsingContext.create", params{"type": "tab"})
	must(t, err)
	f.context = tab.Context
	return f
}

// ask sends a command and waits for its result, noting the console's errors on the way.
func (f *firefox) ask(method string, p params) (reply, error) {
	err := errors.Join(f.socket.SetReadDeadline(time.Now().Add(testbed.Patience)), f.socket.WriteJSON(params{"id": 1, "method": method, "params": p}))
	for err == nil {
		var message struct {
			Type, Message string
			Result        json.RawMessage
			Params        struct{ Level, Text string }
		}
		switch err = f.socket.ReadJSON(&message); {
		case message.Type == "success":
			var result reply
			err = json.Unmarshal(message.Result, &result)
			return result, err
		case message.Type == "error":
			err = errors.New(message.Message)
		case message.Params.Level == "error":
			f.errors = append(f.errors, message.Params.Text)
		}
	}
	return reply{}, fmt.Errorf("%s: %w", method, err)
}

func (f *firefox) do(method string, p params) error {
	_, err := f.ask(method, p)
	return err
}

func (f *firefox) navigate(url string) error {
	return f.do("browsingContext.navigate", params{"context": f.context, "url": url, "wait": "complete"})
}

func (f *firefox) evaluate(expression string) (string, error) {
	r, err := f.ask("script.evaluate", params{"target": params{"context": f.context}, "expression": expression, "awaitPromise": true})
	if r.ExceptionDetails != nil {
		err = errors.New(r.ExceptionDetails.Text)
	}
	return r.Result.Value, err
}

func (f *firefox) press(keys string) error {
	var strokes []params
	for _, key := range keys {
		strokes = append(strokes, params{"type": "keyDown", "value": string(key)}, params{"type": "keyUp", "value": string(key)})
	}
	return f.do("input.performActions", params{"context": f.context, "actions": []params{{"type": "key", "id": "keyboard", "actions": strokes}}})
}

func (f *firefox) resize(width, height int) error {
	return f.do("browsingContext.setViewport", params{"context": f.context, "viewport": params{"width": width, "height": height}})
}

func (f *firefox) screenshot() ([]byte, error) {
	r, err := f.ask("browsingContext.captureScreenshot", params{"context": f.context, "origin": "document"})
	return r.Data, err
}

func (f *firefox) print() ([]byte, error) {
	r, err := f.ask("browsingContext.print", params{"context": f.context, "page": params{"width": 21, "height": 29.7}})
	return r.Data, err
}

func (f *firefox) close() []string {
	_ = errors.Join(f.do("browser.close", params{}), f.socket.Close()) // it may hang up before it answers
	return f.errors
}
