package run

import (
	"bytes"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket/internal/testkit/needs"
)

func TestCaptureCutsBetweenLines(t *testing.T) {
	for written, want := range map[string]string{
		"one\ntwo\nthree":                   "one\ntwo\nthree",
		"one\ntwo-two\nthree\nfour\nfive\n": "one\n[docket left out 19 bytes]\nfive\n",
		strings.Repeat("x", 99):             "[docket left out 99 bytes]\n",
	} {
		c := headAndTail{half: 7}
		for i := range written {
			_, _ = c.Write([]byte{written[i]})
		}
		if text, _ := c.text(); text != want {
			t.Errorf("%q was kept as %q, want %q", written, text, want)
		}
	}
}

// A slowWriter takes longer over its first write than a pipe lingers.
type slowWriter struct{ bytes.Buffer }

func (w *slowWriter) Write(data []byte) (int, error) {
	if w.Len() == 0 {
		time.Sleep(1200 * time.Millisecond)
	}
	return w.Buffer.Write(data)
}

func TestExecute(t *testing.T) {
	sh := needs.Program(t, "sh")
	run := func(script string, stdout io.Writer) *outcome {
		return must(execute(exec.Command(sh, "-c", script), stdout, io.Discard, nil))
	}
	t.Run("a slow reader gets everything", func(t *testing.T) {
		t.Parallel()
		var out slowWriter
		if run("head -c 60000 /dev/zero", &out); out.Len() != 60000 {
			t.Errorf("it got %d bytes", out.Len())
		}
	})
	t.Run("a process left behind is not waited for", func(t *testing.T) {
		t.Parallel()
		if o := run("(while echo tick; do sleep 0.1; done) & exit 3", io.Discard); o.exitCode != 3 {
			t.Errorf("the status is %d", o.exitCode)
		}
	})
	t.Run("a reader that leaves ends the command", func(t *testing.T) {
		r, w := io.Pipe()
		r.Close()
		if o := run("while echo y; do :; done; exit 141", w); o.exitCode != 141 {
			t.Errorf("the status is %d", o.exitCode)
		}
	})
	t.Run("a signal shows in the status", func(t *testing.T) {
		if o := run("kill -TERM $$", io.Discard); o.exitCode != 143 {
			t.Errorf("the status is %d", o.exitCode)
		}
	})
}
