package main_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"softsensor/sensor/testbed"
)

// The tests of this package drive the built program from outside, as users do.

var buildDir string

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "softsensor-build-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(buildDir) }()
	m.Run()
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(buildDir, "softsensor")
	if said, err := exec.Command("go", "build", "-o", path, ".").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, said)
	}
	return path, nil
})

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// site is a folder in which the program runs, and which is also its home and temporary folder.
type site struct {
	t   *testing.T
	dir string
	env []string
}

func newSite(t *testing.T) *site {
	t.Helper()
	dir := t.TempDir()
	return &site{t: t, dir: dir, env: []string{"HOME=" + dir, "TMPDIR=" + dir}}
}

func (s *site) write(name, content string) {
	s.t.Helper()
	must(s.t, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o600))
}

func (s *site) files() []string {
	s.t.Helper()
	entries, err := os.ReadDir(s.dir)
	must(s.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// command prepares the program with a command line whose words hold no spaces.
func (s *site) command(line string) *exec.Cmd {
	s.t.Helper()
	binary, err := build()
	must(s.t, err)
	cmd := exec.Command(binary, strings.Fields(line)...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s *site) start(line string) *process {
	s.t.Helper()
	return start(s.t, s.command(line))
}

// run returns the standard output of a command that must succeed.
func (s *site) run(line string) string {
	s.t.Helper()
	p := s.start(line)
	p.exits(0)
	return p.stdout.String()
}

type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, ended: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.stdout
	}
	cmd.Stderr = &p.stderr
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // exits checks the outcome
		close(p.ended)
	}()
	t.Cleanup(func() {
		p.signal(os.Kill)
		<-p.ended
	})
	return p
}

func (p *process) signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); !errors.Is(err, os.ErrProcessDone) {
		must(p.t, err)
	}
}

// killed is the exit code of a process that a signal ended.
const killed = -1

// patience allows for a whole backtest on a busy machine.
const patience = 5 * testbed.Patience

// exits waits for the process to end with the code.
func (p *process) exits(want int) {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%v did not end:\n%s", p.cmd.Args[1:], &p.stderr)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != want {
		p.t.Fatalf("%v exited with %d, want %d:\n%s%s", p.cmd.Args[1:], got, want, &p.stdout, &p.stderr)
	}
}

// await waits for something that the process must bring about while it runs.
func (p *process) await(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.After(patience); !holds(); {
		select {
		case <-p.ended:
			p.t.Fatalf("%v ended before %s:\n%s%s", p.cmd.Args[1:], what, &p.stdout, &p.stderr)
		case <-deadline:
			p.t.Fatalf("gave up waiting for %s:\n%s%s", what, &p.stdout, &p.stderr)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// output can be read while a process writes to it.
type output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.buffer.String()
}
