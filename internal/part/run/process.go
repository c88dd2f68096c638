package run

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"

	"github.com/docket/docket/internal/base/child"
)

// maxStream is how much of a command's stdout, and of its stderr, is kept: half
// from the start and half from the end.
const maxStream = 16 << 20

// An outcome is how a command ended, and what it printed.
type outcome struct {
	exitCode       int
	stdout, stderr headAndTail
}

// execute runs a command, and copies its output to stdout and stderr as it comes.
func execute(cmd *exec.Cmd, stdout, stderr io.Writer, signals <-chan os.Signal) (*outcome, error) {
	out, err := child.NewPipe()
	if err != nil {
		return nil, err
	}
	defer out.Close()
	errs, err := child.NewPipe()
	if err != nil {
		return nil, err
	}
	defer errs.Close()
	cmd.Stdout, cmd.Stderr = out.W, errs.W
	if err := cmd.Start(); err != nil {
		return nil, err
	}

	o := &outcome{stdout: headAndTail{half: maxStream / 2}, stderr: headAndTail{half: maxStream / 2}}
	var copying sync.WaitGroup
	relay := func(from *child.Pipe, kept *headAndTail, to io.Writer) {
		from.W.Close()
		copying.Go(func() {
			_, _ = io.Copy(io.MultiWriter(kept, to), from)
			from.Close() // if the reader went away, the command finds out as it would have
		})
	}
	relay(out, &o.stdout, stdout)
	relay(errs, &o.stderr, stderr)
	o.exitCode, err = child.Wait(cmd, signals)
	out.Ended()
	errs.Ended()
	copying.Wait()
	return o, err
}

// A headAndTail keeps the first and the last half bytes that are written to it.
type headAndTail struct {
	half       int
	head, tail []byte
	total      int64
}

func (c *headAndTail) Write(data []byte) (int, error) {
	c.total += int64(len(data))
	n := min(len(data), c.half-len(c.head))
	c.head = append(c.head, data[:n]...)
	c.tail = append(c.tail, data[n:]...)
	if len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(data), nil
}

// text returns what was kept, and how many bytes were not. The cut falls between
// lines, since no rule would know half of a secret.
func (c *headAndTail) text() (text string, cut int64) {
	if c.total <= 2*int64(c.half) {
		return string(c.head) + string(c.tail), 0
	}
	head := c.head[:bytes.LastIndexByte(c.head, '\n')+1]
	_, tail, _ := bytes.Cut(c.tail[len(c.tail)-c.half:], []byte("\n"))
	cut = c.total - int64(len(head)+len(tail))
	return fmt.Sprintf("%s[docket left out %d bytes]\n%s", head, cut, tail), cut
}
