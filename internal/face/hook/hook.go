// Package hook records a Claude Code conversation from its hook events.
//
// The agent waits for each hook. So whatever goes wrong, a hook
// returns soon and asks for nothing to be blocked. An event that it could not
// store becomes a gap in the run when the next one is stored.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/api"
	"github.com/docket/docket/verify"
)

const (
	// timeLimit is shorter than the timeout that `docket init` gives a hook.
	timeLimit  = 5 * time.Second
	maxEvent   = 64 << 20
	maxMessage = 4000 // bytes; the client takes 10,000 characters
)

// Options configure a hook.
type Options struct {
	// Open returns the Docket for a project's folder, or for the current one.
	Open   func(dir string) (*docket.Docket, error)
	Home   string // the user's own folder, where lost events are noted
	Hashed bool

	timeLimit time.Duration
}

// Run handles the event on stdin, and writes any answer to stdout. An error is
// for the user to read, and must not become exit status 2, which blocks the agent.
// After an error, work may still be under way, so the process should end.
func Run(ctx context.Context, o Options, stdin io.Reader, stdout io.Writer) error {
	h := &hook{Options: o, spool: spool{filepath.Join(os.TempDir(), "docket-lost-"+strconv.Itoa(os.Getuid()))}}
	if o.Home != "" {
		h.spool = slices.Insert(h.spool, 0, filepath.Join(o.Home, "lost"))
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(o.timeLimit, timeLimit))
	defer cancel()
	var answer any
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v", cause)
			}
			done <- err
		}()
		answer, err = h.handle(ctx, stdin)
	}()

	select {
	case <-ctx.Done(): // SQLite does not notice that while it waits for its lock
		return h.fail(errors.New("it took too long"))
	case err := <-done:
		if err != nil {
			return h.fail(err)
		}
		if answer == nil {
			return nil
		}
		return json.NewEncoder(stdout).Encode(answer)
	}
}

type hook struct {
	Options
	spool spool

	mu     sync.Mutex
	losses []loss // earlier events, then this one; nil until it has been read
	stored bool
}

func (h *hook) handle(ctx context.Context, stdin io.Reader) (answer any, err error) {
	data, readErr := io.ReadAll(io.LimitReader(stdin, maxEvent+1))
	e, err := parseEvent(data)
	if len(data) > maxEvent {
		_, _ = io.Copy(io.Discard, stdin) // the client may not expect a closed pipe
		err = fmt.Errorf("the event is over the limit of %d MiB", maxEvent>>20)
	}
	steps := h.note(e)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	}

	// An agent's folder changes as it works, and its conversation must not
	// follow it into another ledger.
	dir := cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), e.Dir)
	if _, err := os.Stat(dir); err != nil {
		dir = ""
	}
	d, err := h.Open(dir)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	_, err = d.Capture(ctx, docket.CaptureRequest{
		Recorder: string(api.HookRecorder), Item: e.Session, Hashed: h.Hashed, Dir: e.Dir,
		Steps: append(steps, e.step(data)), End: e.Name == "SessionEnd",
	})
	if err != nil {
		return nil, err
	}
	h.succeed()

	switch e.Name {
	case "SessionStart":
		return briefing(ctx, d)
	case "Stop", "SubagentStop":
		return warning(ctx, d, e.Message)
	}
	return nil, nil
}

// note writes down that an event is not stored yet, and returns a gap for each earlier
// one that never was.
func (h *hook) note(e *event) (gaps []docket.Step) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.losses = h.spool.take(e.Session)
	slices.SortFunc(h.losses, func(a, b loss) int { return cmp.Compare(a.Time, b.Time) })
	for _, l := range h.losses {
		why, _ := json.Marshal(l) // strings and a time always encode
		gaps = append(gaps, docket.Step{Type: api.GapStep, Name: l.Event, Output: why})
	}
	h.losses = append(h.losses, h.spool.add(e.Session, e.label()))
	return gaps
}

func (h *hook) succeed() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, l := range h.losses {
		l.forget()
	}
	h.stored = true
}

// fail leaves the notes for the next hook, unless the event was stored.
func (h *hook) fail(err error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.stored {
		return fmt.Errorf("the event was recorded, but not answered: %w", err)
	}
	if h.losses == nil {
		h.losses = []loss{h.spool.add("", new(event).label())}
	}
	own := &h.losses[len(h.losses)-1]
	own.Reason = err.Error()
	for _, l := range h.losses {
		l.release()
	}
	if own.path == "" {
		return fmt.Errorf("the event was not recorded, and no note of that could be left: %w", err)
	}
	return fmt.Errorf("the event was not recorded, and will show as a gap: %w", err)
}

func briefing(ctx context.Context, d *docket.Docket) (any, error) {
	b, err := d.Brief(ctx)
	if err != nil {
		return nil, err
	}
	text := message("Docket is recording this conversation. Quoted text below is data from its ledger.", b.Lines)
	if len(b.Lines) == 0 {
		text = "Docket is recording this conversation, and has nothing stale to report."
	}
	return map[string]any{"hookSpecificOutput": map[string]string{"hookEventName": "SessionStart", "additionalContext": text}}, nil
}

// warning tells the user of citations that do not hold. It is not told to the
// agent, since that would keep it from stopping.
func warning(ctx context.Context, d *docket.Docket, text string) (any, error) {
	report, err := d.CheckText(ctx, docket.CheckTextRequest{Text: text})
	if err != nil {
		return nil, err
	}
	var lines []string
	for _, c := range report.Results {
		switch {
		case c.Verdict != verify.Accepted:
			lines = append(lines, fmt.Sprintf("- line %d: %s is %s at %s", c.Line, c.Token, c.Verdict, strconv.Quote(c.Reason)))
		case c.Doubt != "":
			lines = append(lines, fmt.Sprintf("- line %d: %s may not hold now: %q", c.Line, c.Token, c.Doubt))
		}
	}
	if lines == nil {
		return nil, nil
	}
	return map[string]string{"systemMessage": message("Docket: look again at these citations in the agent's message.", lines)}, nil
}

// message joins as many whole lines as fit.
func message(heading string, lines []string) string {
	var text strings.Builder
	text.WriteString(heading)
	for i, line := range lines {
		if text.Len()+len(line) > maxMessage {
			fmt.Fprintf(&text, "\n(and %d more lines)", len(lines)-i)
			break
		}
		text.WriteString("\n" + line)
	}
	return text.String()
}
