// Package child runs a command for a wrapper that should not be noticed: the
// command's output and exit status pass through, and signals reach it.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// Wait waits for a started command while passing signals on to it, and returns
// its exit status as a shell does: 128 + N if signal N ended it.
func Wait(cmd *exec.Cmd, signals <-chan os.Signal) (int, error) {
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case signal := <-signals:
			_ = cmd.Process.Signal(signal) // it may have ended just now
		case err := <-done:
			if cmd.ProcessState == nil {
				return 0, err
			}
			if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			return cmd.ProcessState.ExitCode(), nil
		}
	}
}

// linger is how long, in all, a [Pipe] waits for output after its command has
// ended. Only a process that the command left behind can write then.
const linger = time.Second

// A Pipe carries one stream of a command's output. Unlike the pipes of os/exec,
// it neither hangs on a daemon that inherited it nor drops what a slow reader
// has yet to take.
type Pipe struct {
	// W is for the command. Close it once the command has started.
	W *os.File

	r      *os.File
	ended  atomic.Bool
	waited time.Duration
}

// NewPipe returns an open Pipe.
func NewPipe() (*Pipe, error) {
	r, w, err := os.Pipe()
	return &Pipe{W: w, r: r}, err
}

// Ended tells the pipe that its command has ended.
func (p *Pipe) Ended() {
	p.ended.Store(true)
	_ = p.r.SetReadDeadline(time.Now()) // wakes a Read; where pipes have no deadlines, it waits for the last writer
}

// Read implements [io.Reader].
func (p *Pipe) Read(data []byte) (int, error) {
	for p.waited < linger {
		ended := p.ended.Load()
		began := time.Now()
		if ended {
			_ = p.r.SetReadDeadline(began.Add(linger - p.waited))
		}
		n, err := p.r.Read(data)
		if ended {
			p.waited += time.Since(began)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	return 0, io.EOF
}

// Close closes both ends, so that a command that writes again gets SIGPIPE.
func (p *Pipe) Close() error {
	_ = p.W.Close() // usually for the second time
	return p.r.Close()
}
