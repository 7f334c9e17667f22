// Package testbed starts real servers on free loopback ports for tests. Each
// stops with its test. A server that is not installed skips the test, or fails
// it when CI=true.
package testbed

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience is how long a test waits for something that must happen.
const Patience = 60 * time.Second

// Eventually waits until the condition holds, or fails the test.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// handedOut holds this process's ports, whose servers may be stopped for now.
var handedOut sync.Map

// FreeAddress returns a loopback host:port that nothing listens on. The port is
// below those that the kernel gives to outgoing connections, so it stays free.
func FreeAddress(t testing.TB) string {
	t.Helper()
	var address string
	Eventually(t, "a free port", func() bool {
		address = net.JoinHostPort("127.0.0.1", strconv.Itoa(12000+rand.IntN(20000)))
		if _, taken := handedOut.LoadOrStore(address, true); taken {
			return false
		}
		listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
		return err == nil && listener.Close() == nil
	})
	return address
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Find returns the path of a program that the test cannot do without.
func Find(t testing.TB, name string) string {
	t.Helper()
	path, found := lookUp(t, name)
	if !found {
		t.Skipf("%s is not installed", name)
	}
	return path
}

// lookUp searches the repository's .tools folder, then PATH.
func lookUp(t testing.TB, name string) (path string, found bool) {
	t.Helper()
	_, source, _, _ := runtime.Caller(0)
	tools := filepath.Join(filepath.Dir(source), "..", "..", ".tools")
	var candidates []string
	for _, folder := range []string{"bin", "sbin", "*/bin", "*/sbin"} {
		matches, _ := filepath.Glob(filepath.Join(tools, folder, name))
		candidates = append(candidates, matches...)
	}
	for _, candidate := range append(candidates, name, "/usr/sbin/"+name) {
		if path, err := exec.LookPath(candidate); err == nil {
			return path, true
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is neither in .tools/bin nor on PATH", name)
	}
	return "", false
}

// Process is a server that can be stopped and started again on the same port and files.
type Process struct {
	// Dir holds the server's config, data and log.
	Dir string

	t       testing.TB
	command []string
	ready   func() bool
	running *exec.Cmd
	exited  chan struct{}
}

func newProcess(t testing.TB) *Process {
	t.Helper()
	p := &Process{t: t, Dir: t.TempDir()}
	t.Cleanup(p.Kill)
	return p
}

// Start runs the server and waits until it answers.
func (p *Process) Start() {
	p.t.Helper()
	logPath := filepath.Join(p.Dir, "log")
	log, err := os.Create(logPath)
	must(p.t, err)
	cmd := exec.Command(p.command[0], p.command[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	must(p.t, cmd.Start())
	must(p.t, log.Close())
	exited := make(chan struct{})
	p.running, p.exited = cmd, exited
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	Eventually(p.t, p.command[0], func() bool {
		select {
		case <-exited:
			said, _ := os.ReadFile(logPath)
			p.t.Fatalf("%s ended at once:\n%s", p.command[0], said)
		default:
		}
		return p.ready()
	})
}

// Stop ends the server cleanly, so that it saves its state.
func (p *Process) Stop() { p.signal(syscall.SIGTERM) }

// Kill ends the server as a power cut would.
func (p *Process) Kill() { p.signal(syscall.SIGKILL) }

// Restart is Stop, then Start.
func (p *Process) Restart() {
	p.t.Helper()
	p.Stop()
	p.Start()
}

func (p *Process) signal(s os.Signal) {
	if p.running != nil {
		_ = p.running.Process.Signal(s)
		<-p.exited
		p.running = nil
	}
}

// write saves a file in the server's folder and returns its path.
func (p *Process) write(name, content string) string {
	p.t.Helper()
	path := filepath.Join(p.Dir, name)
	must(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
