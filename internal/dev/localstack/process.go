// Package localstack runs real Redis and MySQL servers as private child
// processes on loopback, for `snapup dev`, tests, drills and benchmarks.
package localstack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const (
	// startTimeout allows for crash recovery on a loaded machine.
	startTimeout = 3 * time.Minute
	// stopTimeout is how long Stop waits before it kills.
	stopTimeout  = time.Minute
	probeTimeout = 5 * time.Second
	pollInterval = 10 * time.Millisecond
	logTailBytes = 4 << 10
)

// ProcessOptions describe a child process.
type ProcessOptions struct {
	// Name labels errors and the files NAME.log and NAME.pid in Dir.
	// It defaults to the program's name.
	Name string
	Path string
	Args []string
	// Env holds NAME=value pairs added to this process's environment.
	Env []string
	// Dir is the working directory. It is required, and created if missing.
	Dir string
	// Ready is polled until it returns nil. Without it, starting does not wait.
	Ready func(context.Context) error
}

// Process is a child that can be killed, frozen and started again.
// Its methods are safe for concurrent use.
type Process struct {
	opts ProcessOptions

	mu   sync.Mutex
	last *run
}

// run is a Process from one start until it exits. err is set before done closes.
type run struct {
	process *os.Process
	done    chan struct{}
	err     error
}

// StartProcess starts a child and waits until it is ready. ctx bounds only
// that wait: the child runs until Stop or Kill.
func StartProcess(ctx context.Context, opts ProcessOptions) (*Process, error) {
	if opts.Name == "" {
		opts.Name = filepath.Base(opts.Path)
	}
	var err error
	opts.Dir, err = privateDir(opts.Dir)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", opts.Name, err)
	}
	p := &Process{opts: opts}
	if err := p.Start(ctx); err != nil {
		return nil, err
	}
	return p, nil
}

// Start runs the process again with the same port and data, unless it is
// running, and waits until it is ready.
func (p *Process) Start(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := p.spawn(ctx); err != nil {
		return fmt.Errorf("start %s: %w", p.opts.Name, err)
	}
	if p.opts.Ready == nil {
		return nil
	}
	if err := poll(ctx, p.probe); err != nil {
		p.Kill()
		return fmt.Errorf("start %s: %w\n%s ends with:\n%s", p.opts.Name, err, p.LogPath(), p.LogTail())
	}
	return nil
}

func (p *Process) probe(ctx context.Context) error {
	if r := p.current(); r.exited() {
		return giveUp(errors.Join(errors.New("it exited before it was ready"), r.err))
	}
	return p.opts.Ready(ctx)
}

func (p *Process) spawn(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last != nil && !p.last.exited() {
		return nil
	}
	pidFile, err := claimPIDFile(ctx, p.opts.Dir, p.opts.Name)
	if err != nil {
		return err
	}
	defer pidFile.Close()
	log, err := os.OpenFile(p.LogPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()

	cmd := exec.CommandContext(context.WithoutCancel(ctx), p.opts.Path, p.opts.Args...)
	cmd.Dir = p.opts.Dir
	cmd.Env = append(cmd.Environ(), p.opts.Env...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{pidFile}
	cmd.SysProcAttr = childAttributes()
	r, err := launch(cmd)
	if err != nil {
		return err
	}
	p.last = r
	// The start has succeeded even if this fails. The only cost is that, should the child outlive this process,
	// the next start reports it instead of killing it.
	_ = recordPIDs(pidFile, r.process.Pid)
	return nil
}

func launch(cmd *exec.Cmd) (*run, error) {
	r := &run{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends, so that thread is kept until the child exits.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		r.process = cmd.Process
		started <- err
		if err == nil {
			r.err = cmd.Wait()
			close(r.done)
		}
	}()
	return r, <-started
}

func (p *Process) current() *run {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

func (r *run) exited() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// signal ignores the error, because sending fails only if the process has already exited.
func (r *run) signal(sig os.Signal) { _ = r.process.Signal(sig) }

func (r *run) kill() {
	if !r.exited() {
		killGroup(r.process.Pid)
	}
	<-r.done
}

// Kill sends SIGKILL and waits until the process is gone.
func (p *Process) Kill() { p.current().kill() }

// Stop sends SIGTERM and waits. It kills a process that outlasts stopTimeout.
// Call Wait afterwards to learn how the process ended.
func (p *Process) Stop() {
	r := p.current()
	r.signal(syscall.SIGTERM)
	r.signal(syscall.SIGCONT)
	select {
	case <-r.done:
	case <-time.After(stopTimeout):
		r.kill()
	}
}

// Wait blocks until the process exits, and returns nil for exit status 0.
func (p *Process) Wait(ctx context.Context) error {
	r := p.current()
	select {
	case <-r.done:
		return r.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Freeze suspends the process, leaving its connections open and unanswered.
func (p *Process) Freeze() { p.current().signal(syscall.SIGSTOP) }

// Thaw resumes a frozen process.
func (p *Process) Thaw() { p.current().signal(syscall.SIGCONT) }

// Running reports whether the process is alive, frozen or not.
func (p *Process) Running() bool { return !p.current().exited() }

// PID is the process id of the latest start.
func (p *Process) PID() int { return p.current().process.Pid }

// Dir is the folder that holds the process's data and log.
func (p *Process) Dir() string { return p.opts.Dir }

// LogPath is the file that collects the output of every start.
func (p *Process) LogPath() string { return filepath.Join(p.opts.Dir, p.opts.Name+".log") }

// LogTail is the end of the process's output.
func (p *Process) LogTail() string {
	log, err := os.ReadFile(p.LogPath())
	if err != nil {
		return err.Error()
	}
	return string(log[max(0, len(log)-logTailBytes):])
}
