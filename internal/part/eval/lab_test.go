package eval_test

import (
	"crypto/ed25519"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const sums = `id,prompt,call,expected
a,What is 7 times 3?,CALC(7 * 3),21
b,What is 7 times 4?,CALC(7 * 4),28
c,Seven threes?,CALC(7 * 3),21
`

// A lab is a user of the Go API who can also sign whatever they like.
type lab struct {
	*docket.Docket
	t      *testing.T
	dir    string
	author *ledger.Author
}

func newLab(t *testing.T) *lab {
	t.Setenv("DOCKET_MODELS", t.TempDir())
	l := &lab{t: t, dir: t.TempDir()}
	_, key, _ := ed25519.GenerateKey(nil)
	l.author = &ledger.Author{Key: key, Now: time.Now}
	l.Docket = must(docket.Open(docket.Options{Dir: l.dir, Home: "home", Ledger: "ledger", Key: key}))
	t.Cleanup(func() { l.Close() })
	return l
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func requireText(t *testing.T, got any, want string) {
	t.Helper()
	text, _ := got.(string)
	if err, ok := got.(error); ok {
		text = err.Error()
	}
	if !strings.Contains(text, want) {
		t.Errorf("got %q, want it to have %q", text, want)
	}
}

// install writes a model's files, and returns their folder.
func (l *lab) install(files fs.FS) string {
	folder := filepath.Join(l.t.TempDir(), "model")
	if err := os.CopyFS(folder, files); err != nil {
		l.t.Fatal(err)
	}
	return folder
}

func (l *lab) plan(suite string, req docket.PlanEvalRequest) record.Token {
	req.Suite, req.Input = "-", strings.NewReader(suite)
	return must(l.PlanEval(l.t.Context(), req)).Token
}

// calculating plans the suite of sums, with one reply to an item.
func (l *lab) calculating(model string) record.Token {
	return l.plan(sums, docket.PlanEvalRequest{Model: model, Settings: docket.EvalSettings{Calculator: true, Scorer: "tool", Turns: 1, Tokens: 12, System: "Call."}})
}

// run carries out a plan, and returns its runs.
func (l *lab) run(plan record.Token) (runs []*api.Run) {
	tokens := must(l.RunEval(l.t.Context(), docket.RunEvalRequest{Plan: plan})).Runs
	l.forge(func(tx *ledger.Tx) {
		for _, token := range tokens {
			runs = append(runs, must(run.Load(tx.View, token)))
		}
	})
	return runs
}

func (l *lab) score(plan record.Token) *docket.EvalScore {
	return must(l.ScoreEval(l.t.Context(), docket.ScoreEvalRequest{Plan: plan}))
}

// check refuses only what is false, and lets a true run with a wrong answer pass.
func (l *lab) check(tokens ...record.Token) []verify.Result {
	q := verify.Question{Fields: map[string]string{verify.OutcomeField: verify.AnyOutcome}}
	return must(l.Check(l.t.Context(), docket.CheckRequest{Question: q, Tokens: tokens})).Results
}

func (l *lab) export(tokens ...record.Token) []byte {
	return must(l.Export(l.t.Context(), docket.ExportRequest{Tokens: tokens})).Proof
}

// forge writes to the ledger behind the API's back.
func (l *lab) forge(write func(tx *ledger.Tx)) {
	opened := must(ledger.Open(l.t.Context(), filepath.Join(l.dir, "ledger"), false, nil))
	defer opened.Close()
	if err := opened.Write(l.t.Context(), func(tx *ledger.Tx) error { write(tx); return nil }); err != nil {
		l.t.Fatal(err)
	}
}

// rechain signs a run anew as one whole chain, which has no end if the run has none.
func (l *lab) rechain(tx *ledger.Tx, r *api.Run) record.Token {
	packer := run.NewPacker(r.Start, nil)
	w := must(run.Begin(tx, l.author, r.Start, packer))
	for _, step := range r.Steps {
		must(w.Step(step, packer))
	}
	if r.End == nil {
		return w.Run.ID
	}
	return must(w.End(*r.End, packer))
}

func (l *lab) sign(runs ...*api.Run) (tokens []record.Token) {
	l.forge(func(tx *ledger.Tx) {
		for _, r := range runs {
			tokens = append(tokens, l.rechain(tx, r))
		}
	})
	return tokens
}

func clone(r *api.Run) *api.Run {
	copied, end := *r, *r.End
	copied.Steps, copied.End = append([]api.RunStep{}, r.Steps...), &end
	return &copied
}

func turnOf(step api.RunStep) (turn eval.Turn) {
	if err := step.Output.Value.Decode(&turn); err != nil {
		panic(err)
	}
	return turn
}

func editTurn(step *api.RunStep, edit func(*eval.Turn)) {
	turn := turnOf(*step)
	edit(&turn)
	step.Output.Value = must(record.ValueOf(turn))
}

// statuses returns a score as text, such as "refused: passed wrong refused".
func statuses(s *docket.EvalScore) string {
	text := string(s.Verdict) + ":"
	for _, item := range s.Items {
		text += " " + string(item.Status)
	}
	return text
}

func requireStatuses(t *testing.T, s *docket.EvalScore, want string) {
	t.Helper()
	if got := statuses(s); got != want {
		t.Errorf("the score is %q (%s), want %q", got, s.Reason, want)
	}
}
