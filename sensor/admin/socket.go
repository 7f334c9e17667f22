package admin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"softsensor/sensor/status"
	"softsensor/sensor/wait"
)

// The daemon answers each connection to a socket in the state folder with its
// status, so the status command needs neither the page nor a port.
const (
	socketFile     = "status.sock"
	controlTimeout = 10 * time.Second
	// longestSocketPath is within every system's limit.
	longestSocketPath = 100
)

var errNoDaemon = errors.New("no daemon is running")

// atSocket calls use with a name for the socket that is short enough to bind.
func atSocket(dir string, use func(path string) error) error {
	if path := filepath.Join(dir, socketFile); len(path) <= longestSocketPath {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), socketFile))
}

// AnswerStatus serves the socket until ctx ends. The caller holds the state folder's lock.
func AnswerStatus(ctx context.Context, dir string, current func(context.Context) (status.Snapshot, error)) error {
	return atSocket(dir, func(path string) error {
		_ = os.Remove(path) // left by a killed daemon
		listener, err := net.Listen("unix", path)
		if err != nil {
			return err
		}
		defer listener.Close()
		defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
		for ctx.Err() == nil {
			conn, err := listener.Accept()
			if err != nil {
				wait.Sleep(ctx, time.Second)
				continue
			}
			if snapshot, err := current(ctx); err == nil && conn.SetDeadline(time.Now().Add(controlTimeout)) == nil {
				_ = json.NewEncoder(conn).Encode(snapshot) // the asker reports what it did not get
			}
			_ = conn.Close()
		}
		return nil
	})
}

// AskDaemon returns the status of the daemon that runs on a state folder.
func AskDaemon(ctx context.Context, dir string) (snapshot status.Snapshot, err error) {
	var conn net.Conn
	err = atSocket(dir, func(path string) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, "unix", path)
		return err
	})
	if errors.Is(err, fs.ErrPermission) {
		return snapshot, fmt.Errorf("%w: run the command with sudo", err)
	}
	if err != nil {
		return snapshot, errNoDaemon
	}
	defer conn.Close()
	if err = conn.SetDeadline(time.Now().Add(controlTimeout)); err == nil {
		err = json.NewDecoder(conn).Decode(&snapshot)
	}
	return snapshot, err
}
