package run

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/shell"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A world is a ledger, and two authors whom the receiver trusts.
type world struct {
	*testing.T
	ledger     *ledger.Ledger
	alice, bob *ledger.Author
	trust      *verify.Trust
	parts      []core.Part // beside this one
	seesLedger bool
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func newWorld(t *testing.T) *world {
	author := func(seed byte) *ledger.Author {
		return &ledger.Author{Key: ed25519.NewKeyFromSeed(slices.Repeat([]byte{seed}, 32)), Now: time.Now}
	}
	w := &world{T: t, ledger: must(ledger.Open(t.Context(), t.TempDir(), true, nil)), alice: author(1), bob: author(2)}
	t.Cleanup(func() { w.ledger.Close() })
	w.trust = must(verify.ParseTrust(fmt.Sprintf("author %s\nauthor %s\nlog %s", w.alice.Public(), w.bob.Public(), w.ledger.VerifierKey())))
	return w
}

func (w *world) write(write func(tx *ledger.Tx)) {
	w.Helper()
	if err := w.ledger.Write(w.Context(), func(tx *ledger.Tx) error { write(tx); return nil }); err != nil {
		w.Fatal(err)
	}
}

func (w *world) read(read func(v *ledger.View)) {
	w.Helper()
	if err := w.ledger.Read(w.Context(), func(v *ledger.View) error { read(v); return nil }); err != nil {
		w.Fatal(err)
	}
}

// record writes a whole run, with a step for each output.
func (w *world) record(start api.RunStart, prompt string, outputs ...string) (run *api.Run) {
	start.Recorder = api.ManualRecorder
	w.write(func(tx *ledger.Tx) {
		p := NewPacker(start, nil)
		start.Prompt = p.text(prompt)
		writer := must(Begin(tx, w.alice, start, p))
		for _, output := range outputs {
			p := NewPacker(start, nil)
			must(writer.Step(api.RunStep{Type: api.ResultStep, Name: "calc", Input: p.text("in"), Output: p.text(output)}, p))
		}
		end := must(writer.End(api.RunEnd{}, NewPacker(start, nil)))
		if err := tx.Flush(); err != nil {
			w.Fatal(err)
		}
		run = must(Load(tx.View, end))
	})
	return run
}

// sign writes a record as someone who holds the key, but not to the rules, would.
func (w *world) sign(author *ledger.Author, r *record.Record) (id record.ID) {
	w.write(func(tx *ledger.Tx) { id = must(tx.Add(author, r, record.When{})).ID })
	return id
}

func (w *world) check(token record.Token, fields map[string]string, require ...verify.Rung) (result verify.Result) {
	w.read(func(v *ledger.View) {
		session := must(core.Open(api.Options{Dir: w.TempDir(), Home: "home", Ledger: "ledger"}, append(w.parts, Part{})))
		x := must(session.ExamineIn(w.Context(), v, api.CheckOptions{}))
		x.Place = core.Place{}
		if !w.seesLedger {
			x.View = nil
		}
		options := verify.Options{Trust: w.trust, Require: require, Checkers: In(x).Checkers()}
		result = verify.Check(must(v.Evidence(w.trust)), []verify.Question{{Token: token, Fields: fields}}, options).Results[0]
	})
	return result
}

func (w *world) expect(result verify.Result, verdict verify.Verdict, reason string) {
	w.Helper()
	if result.Verdict != verdict || !strings.Contains(result.Reason, reason) {
		w.Errorf("got %s (%s), want %s (%s)", result.Verdict, result.Reason, verdict, reason)
	}
}

func chainOf(r *api.Run) []record.ID {
	chain := []record.ID{r.ID.ID}
	for _, step := range r.Steps {
		chain = append(chain, step.Token.ID)
	}
	return chain
}

type ask = map[string]string

func TestQuestions(t *testing.T) {
	for _, hashed := range []bool{false, true} {
		w := newWorld(t)
		r := w.record(api.RunStart{Item: "a1", Nonce: "2x", Artifacts: ask{"model": "sha256:ab"}, Hashed: hashed}, "add", "1", "2")
		honest := ask{"item": "a1", "nonce": "2x", "prompt": "add", "artifacts": "model=sha256:ab", "steps": "2"}
		w.expect(w.check(r.Token(), honest), verify.Accepted, "")
		for _, wrong := range []ask{
			{"item": "a", "nonce": "12x"}, {"nonce": "2y"}, {"prompt": "add "}, {"steps": "1"},
			{"artifacts": "model=sha256:ac"}, {"artifacts": "tool=sha256:ab"},
			{"command": "true"}, {"exit_code": "0"}, {"commit": "HEAD"}, {"tool": "calc"}, {"unit": "m"},
		} {
			w.expect(w.check(r.Token(), wrong), verify.Refused, "binding")
		}
		w.expect(w.check(r.Steps[0].Token, ask{"tool": "calc", "input": "in"}), verify.Accepted, "")
		w.expect(w.check(r.Steps[0].Token, ask{"input": "out"}), verify.Refused, "another input")
		w.expect(w.check(r.Steps[0].Token, ask{"item": "a1"}), verify.Refused, "binding")
	}
}

func TestAStartIsNeverAccepted(t *testing.T) {
	w := newWorld(t)
	r := w.record(api.RunStart{Item: "a"}, "")
	w.expect(w.check(r.Token(), nil), verify.Accepted, "")
	w.expect(w.check(r.ID, nil), verify.Undecided, "no end")
	w.expect(w.check(r.ID, ask{"item": "a"}), verify.Undecided, "no end")
	w.expect(w.check(r.ID, ask{"item": "b"}), verify.Refused, "binding")
}

func TestForgedChains(t *testing.T) {
	w := newWorld(t)
	r, other := w.record(api.RunStart{Item: "a"}, "p", "1", "2", "3"), w.record(api.RunStart{Item: "b"}, "p", "1", "2", "3")
	c, o := chainOf(r), chainOf(other)
	edited := r.Steps[1]
	edited.Output.Value = "7"
	end := func(author *ledger.Author, item string, count int, chain ...record.ID) record.Token {
		forged := must(EndRecord(api.RunEnd{Count: count, Last: chain[len(chain)-1]}, api.RunStart{Item: item, Recorder: api.ManualRecorder}, chain))
		return record.Token{ID: w.sign(author, forged)}
	}
	fourth := api.RunStep{N: 4, Type: api.ResultStep}
	for reason, token := range map[string]record.Token{
		"step 3 follows another record":         end(w.alice, "a", 3, c[0], c[1], w.sign(w.alice, must(StepRecord(edited, c[0], c[1]))), c[3]),
		"step 2 stands where step 1 should":     end(w.alice, "a", 3, c[0], c[2], c[1], c[3]),
		"step 3 stands where step 2 should":     end(w.alice, "a", 2, c[0], c[1], c[3]),
		"step 1 stands where step 2 should":     end(w.alice, "a", 2, c[0], c[1], c[1]),
		"step 2 belongs to another run":         end(w.alice, "a", 3, c[0], c[1], o[2], o[3]),
		"closes another chain":                  end(w.alice, "a", 3, c[:3]...),
		"filed under another item":              end(w.alice, "b", 3, c...),
		"the end was signed by another author":  end(w.bob, "a", 3, c...),
		"step 4 was signed by another author":   end(w.alice, "a", 4, append(c[:4:4], w.sign(w.bob, must(StepRecord(fourth, c[0], c[3]))))...),
		"the start: it is a step":               end(w.alice, "a", 2, c[1:]...),
		"step 4: it is a run-start, not a step": end(w.alice, "a", 4, append(c[:4:4], o[0])...),
	} {
		w.expect(w.check(token, nil), verify.Refused, reason)
	}
	w.expect(w.check(end(w.alice, "a", 3, c[0], c[1], record.ID{1}, c[3]), nil), verify.Undecided, "not found")
	w.expect(w.check(r.Token(), nil), verify.Accepted, "")
}

func TestALedgerShowsASecondHistory(t *testing.T) {
	w := newWorld(t)
	w.seesLedger = true

	r := w.record(api.RunStart{Item: "cut"}, "", "fine", "failed")
	c := chainOf(r)
	cut := record.Token{ID: w.sign(w.alice, must(EndRecord(api.RunEnd{Count: 1, Last: c[1]}, r.Start, c[:2])))}
	w.expect(w.check(cut, nil), verify.Refused, "another end")

	r = w.record(api.RunStart{Item: "continued"}, "", "fine")
	w.sign(w.bob, must(StepRecord(api.RunStep{N: 2}, r.ID.ID, r.End.Last)))
	w.expect(w.check(r.Token(), nil), verify.Accepted, "") // nobody else can spoil a run
	w.sign(w.alice, must(StepRecord(api.RunStep{N: 2}, r.ID.ID, r.End.Last)))
	w.expect(w.check(r.Token(), nil), verify.Refused, "a step that the end leaves out")

	first, retry := w.record(api.RunStart{Item: "x", Nonce: "n"}, "", "wrong"), w.record(api.RunStart{Item: "x", Nonce: "n"}, "", "right")
	w.expect(w.check(first.Token(), ask{"nonce": "n"}), verify.Accepted, "")
	w.expect(w.check(retry.Token(), ask{"nonce": "n"}), verify.Refused, "an earlier run")
}

// An echo is a part that replays the runs of the method echo@1.
type echo func(*verify.Case, *api.Run) verify.Finding

func (e echo) Examiner(*core.Examination) (core.Examiner, error)    { return e, nil }
func (e echo) Checkers() map[record.Kind]verify.Checker             { return nil }
func (e echo) ReplayMethod() string                                 { return "echo@1" }
func (e echo) Replay(start *verify.Case, r *api.Run) verify.Finding { return e(start, r) }
func (e echo) Outcome(*api.Run) verify.BadNews                      { return verify.BadNews{} }

func TestReplay(t *testing.T) {
	w := newWorld(t)
	attested, replayed := w.record(api.RunStart{Item: "a"}, "", "1"), w.record(api.RunStart{Item: "b", Replay: "echo@1"}, "say one", "1")
	w.expect(w.check(attested.Token(), nil, verify.Recompute), verify.Undecided, "rests on its signer")
	w.expect(w.check(replayed.Token(), nil), verify.Undecided, "cannot replay")

	for output, verdict := range map[string]verify.Verdict{"1": verify.Accepted, "2": verify.Refused} {
		w.parts = []core.Part{echo(func(_ *verify.Case, r *api.Run) verify.Finding {
			if r.Prompt.Holds(record.Text("say one")) && r.Steps[0].Output.Holds(record.Text(output)) {
				return verify.Passed("replayed")
			}
			return verify.Failed("step 1 differs")
		})}
		w.expect(w.check(replayed.Token(), nil, verify.Recompute), verdict, "")
	}
}

func TestRacingWritersMakeOneChain(t *testing.T) {
	w := newWorld(t)
	w.seesLedger = true
	start := api.RunStart{Item: "a", Recorder: api.ManualRecorder}
	var run *api.Run
	w.write(func(tx *ledger.Tx) { run = must(Begin(tx, w.alice, start, NewPacker(start, nil))).Run })
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			w.write(func(tx *ledger.Tx) {
				must(must(resumeWriter(tx, w.alice, run)).Step(api.RunStep{Type: api.CallStep}, NewPacker(start, nil)))
			})
		})
	}
	writers.Wait()
	var end record.Token
	w.write(func(tx *ledger.Tx) {
		if _, err := resumeWriter(tx, w.bob, run); err == nil {
			t.Error("another author resumed the run")
		}
		end = must(must(resumeWriter(tx, w.alice, run)).End(api.RunEnd{}, NewPacker(start, nil)))
		if _, err := resumeWriter(tx, w.alice, run); !errors.Is(err, errEnded) {
			t.Errorf("resuming an ended run: %v", err)
		}
	})
	w.expect(w.check(end, ask{"steps": "20"}), verify.Accepted, "")
}

func TestContent(t *testing.T) {
	w := newWorld(t)
	long := strings.Repeat("word ", maxInline)
	r := w.record(api.RunStart{Item: "a"}, "use postgres://bob:hunter2@db/x", long)
	if r.Prompt.Value != record.Text("use postgres://bob:[redacted]@db/x") || !slices.Equal(r.Redacted, []string{"url-password"}) {
		t.Errorf("the prompt is %s, redacted by %v", r.Prompt.Value, r.Redacted)
	}
	w.expect(w.check(r.Token(), ask{"prompt": "use postgres://bob:hunter2@db/x"}), verify.Accepted, "")
	w.read(func(v *ledger.View) {
		output := r.Steps[0].Output
		if !output.Retained() || string(must(output.Bytes(v.Source))) != string(record.Text(long)) {
			t.Error("a long output was not retained as a source")
		}
	})

	r = w.record(api.RunStart{Item: "b", Hashed: true}, "same", "same", long)
	if a, b := r.Prompt, r.Steps[0].Output; a.Value != "" || b.Value != "" || *a.Digest == *b.Digest || r.Steps[1].Output.Retained() {
		t.Errorf("a hashed run keeps %+v, %+v and %+v", a, b, r.Steps[1].Output)
	}
	// Moving the content's first bytes into the salt must not let it pass for the rest.
	if shifted := (api.RunContent{Salt: append(r.Prompt.Salt, '"'), Digest: r.Prompt.Digest}); validateContent(shifted) == nil {
		t.Error("a salt of another length was taken")
	}
}

func TestCommandLines(t *testing.T) {
	for _, test := range []struct {
		ran   []string
		asked string
		holds bool
	}{
		{[]string{"go", "test", "./..."}, "go  test './...'", true},
		{[]string{"sh", "-c", "a && b"}, "a && b", true},
		{[]string{"sh", "-c", "a && b"}, `sh -c "a && b"`, true},
		{[]string{"echo", "it's", ""}, shell.Join([]string{"echo", "it's", ""}), true},
		{[]string{"go", "test", "./...", "-run", "None"}, "go test ./...", false},
		{[]string{"echo", "go", "test", "./..."}, "go test ./...", false},
		{[]string{"go", "test ./..."}, "go test ./...", false},
		{[]string{"true", "&&", "make"}, "true && make", false},
		{[]string{"sh", "-c", "make || true"}, "make", false},
	} {
		if holds, _ := holdsCommand(api.RunContent{Value: argsValue(test.ran)}, test.asked); holds != test.holds {
			t.Errorf("%q for %q: got %v", test.ran, test.asked, holds)
		}
	}
}
