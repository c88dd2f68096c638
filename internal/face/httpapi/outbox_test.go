package httpapi

import (
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/api"
	"github.com/docket/docket/verify"
)

func TestAHookDoesNotWaitForTheMirror(t *testing.T) {
	s := newSite(t, func(o *Options) { o.Rate = 0 })
	say(t, s.d, "1")
	arrive := make(chan struct{})
	s.intercept("GET /v1/batches", func(w http.ResponseWriter, honest func() []byte) {
		select {
		case <-arrive:
			_, _ = w.Write(honest())
		case <-t.Context().Done():
		}
	})
	options := docket.Options{Dir: t.TempDir(), Home: t.TempDir(), Ledger: s.URL, Token: s.token}
	process := func() *docket.Docket {
		d := must(docket.Open(options))
		t.Cleanup(func() { _ = d.Close() })
		return d
	}
	must(process().Join(t.Context(), docket.JoinRequest{Server: s.URL}))
	prompt := func(text string) *docket.RunProgress {
		step := docket.Step{Type: api.PromptStep, Input: must(json.Marshal(text))}
		req := docket.CaptureRequest{Recorder: string(api.HookRecorder), Item: "talk", Steps: []docket.Step{step}, End: text == "last"}
		return must(process().Capture(t.Context(), req))
	}
	shown := func(d *docket.Docket, p *docket.RunProgress) string {
		return string(must(json.Marshal(must(d.ShowRun(t.Context(), docket.ShowRunRequest{Run: p.Run})))))
	}

	first, second := prompt("private-one"), prompt("private-two")
	if text := shown(s.d, first); first.Run != second.Run || !strings.Contains(text, second.Token.String()) || strings.Contains(text, "private-") {
		t.Errorf("the server should have both steps of one run, without their content: %s", text)
	}

	close(arrive)
	if text := shown(process(), first); !strings.Contains(text, "private-one") || !strings.Contains(text, "private-two") {
		t.Errorf("the mirror lacks the private content: %s", text)
	}
	if left := must(filepath.Glob(filepath.Join(options.Home, "servers", "*", "outbox"))); len(left) > 0 {
		t.Errorf("%s is still there", left)
	}
	last := prompt("last")
	report := must(process().Check(t.Context(), docket.CheckRequest{Question: verify.Question{Token: last.Token}}))
	if last.Run != first.Run || report.Verdict != verify.Accepted {
		t.Errorf("the run did not go on in the mirror: %+v", report)
	}
}
