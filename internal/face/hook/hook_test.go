package hook

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
)

func TestAPanicOrAHangLeavesAGap(t *testing.T) {
	dir, hung := t.TempDir(), make(chan struct{})
	t.Setenv("TMPDIR", t.TempDir())
	defer close(hung)
	open := func(string) (*docket.Docket, error) {
		return docket.Open(docket.Options{Dir: dir, Home: dir, Ledger: "ledger"})
	}
	send := func(session string, o Options) error {
		o.Home = dir
		return Run(t.Context(), o, strings.NewReader(`{"session_id":"`+session+`","hook_event_name":"PostToolUse"}`), io.Discard)
	}

	for cause, o := range map[string]Options{
		"internal error: boom": {Open: func(string) (*docket.Docket, error) { panic("boom") }},
		"took too long": {timeLimit: 500 * time.Millisecond, Open: func(string) (*docket.Docket, error) {
			<-hung
			return nil, io.EOF
		}},
	} {
		if err := send("ours", o); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
	for _, session := range []string{"theirs", "ours", "ours"} {
		if err := send(session, Options{Open: open}); err != nil {
			t.Fatal(err)
		}
	}

	d, _ := open("")
	defer d.Close()
	for session, want := range map[string]string{"ours": "gap gap result result", "theirs": "result"} {
		list, err := d.Runs(t.Context(), docket.RunsRequest{Item: session})
		if err != nil || len(list.Runs) != 1 {
			t.Fatal(list, err)
		}
		r, err := d.ShowRun(t.Context(), docket.ShowRunRequest{Run: list.Runs[0].Token})
		if err != nil {
			t.Fatal(err)
		}
		var types []string
		for _, step := range r.Steps {
			types = append(types, step.Type)
		}
		if got := strings.Join(types, " "); got != want {
			t.Errorf("%s has the steps %q, want %q", session, got, want)
		}
	}
}
