package run

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func bindStep(c *verify.Case, q *verify.Question, field string) verify.Finding {
	step, err := parseStep(c.ID, c.Record)
	if err != nil {
		return Unreadable(err)
	}
	want := q.Fields[field]
	if field == "tool" {
		return same(field, want, step.Name)
	}
	input, err := record.ParseValue([]byte(want))
	if err != nil {
		input = record.Text(want)
	}
	if !step.Input.Holds(input) {
		return verify.Failed("the step had another input than the one asked about")
	}
	return verify.Passed("input")
}

func same(field, want, have string) verify.Finding {
	if want != have {
		return verify.Failed("asked for %s %q, but the run's is %.200q", field, want, have)
	}
	return verify.Passed("%s", field)
}

func (x *Examiner) bind(c *verify.Case, q *verify.Question, field string) verify.Finding {
	r, err := x.runOf(c)
	if err != nil {
		return Unreadable(err)
	}
	switch want := q.Fields[field]; {
	case field == "item":
		return same(field, want, r.Item)
	case field == "nonce":
		return x.bindNonce(r, want)
	case field == "artifacts":
		return bindArtifacts(r, want)
	case r.End == nil && (field != "prompt" || r.Prompt.IsZero()):
		return verify.NotRun("the run has no end, so its %s cannot be told", field)
	case field == "prompt":
		return bindPrompt(r, want)
	case field == "steps":
		return same("number of steps", want, strconv.Itoa(len(r.Steps)))
	case slices.Contains([]string{"command", "exit_code", "env"}, field) || r.Recorder == api.ExecRecorder:
		return x.bindCommand(c, q, field)
	}
	return x.bindCheckout(r.Checkout, r.End.Edited, field, q.Fields[field])
}

// bindCheckout answers the questions about where a run began.
func (x *Examiner) bindCheckout(c *api.RunCheckout, edited bool, field, want string) verify.Finding {
	switch {
	case c == nil:
		return verify.Failed("asked for its %s, but the run recorded no work tree", field)
	case field == "dir":
		return same("folder", path.Clean(want), c.Dir)
	case field == "paths":
		return same(field, want, strings.Join(orAll(c.Paths), "\n"))
	case field == "commit":
		return x.bindCommit(c, edited, want)
	}
	return verify.Failed("a run does not answer a question about its %s", field)
}

func orAll(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

// bindNonce passes only the first run that has the nonce. Otherwise a sender could
// try several times, and hand over the best attempt as the only one.
func (x *Examiner) bindNonce(r *api.Run, want string) verify.Finding {
	if r.Nonce != want {
		return verify.Failed("the run has another nonce than the one asked for")
	}
	if x.View == nil {
		return verify.Passed("nonce (without a ledger, an earlier run with it would not show)")
	}
	if r.End == nil {
		return verify.Passed("nonce")
	}
	own, err := x.View.Get(r.ID.ID)
	held := err == nil // a run that came in a proof is later than any in the ledger
	for _, recorder := range recorders {
		for s, err := range starts(x.View, r.Author, recorder, r.Item) {
			if err != nil {
				return verify.NotRun("%v", err)
			}
			// The order is the log's, since an author can backdate.
			other, err := parseStart(s.ID, s.Record)
			if err == nil && other.Nonce == want && other.ID != r.ID && (!held || s.Pos < own.Pos) {
				return verify.Failed("an earlier run for this item has the same nonce, %s", s.Token())
			}
		}
	}
	return verify.Passed("nonce")
}

// bindArtifacts takes NAME=HASH lines.
func bindArtifacts(r *api.Run, want string) verify.Finding {
	var names []string
	for line := range strings.SplitSeq(want, "\n") {
		name, hash, _ := strings.Cut(line, "=")
		switch pinned, ok := r.Artifacts[name]; {
		case !ok:
			return verify.Failed("the run pins no artifact %q, only %.200q", name, slices.Sorted(maps.Keys(r.Artifacts)))
		case pinned != hash:
			return same("artifact "+name, hash, pinned)
		}
		names = append(names, name)
	}
	return verify.Passed("artifact %s", strings.Join(names, ", artifact "))
}

func bindPrompt(r *api.Run, want string) verify.Finding {
	prompt := r.Prompt
	// A conversation starts before anyone has typed.
	if i := slices.IndexFunc(r.Steps, func(s api.RunStep) bool { return s.Type == api.PromptStep }); r.Recorder == api.HookRecorder && i >= 0 {
		prompt = r.Steps[i].Input
	}
	switch {
	case prompt.Withheld:
		return verify.NotRun("the run's author has withheld its prompt")
	case prompt.IsZero():
		return verify.Failed("asked for a prompt, but the run has none")
	case prompt.Holds(record.Text(want)):
		return verify.Passed("prompt")
	case r.Replay == "" && prompt.Holds(record.Text(new(redact.Redactor).Text(want))):
		return verify.Passed("prompt (but for its secrets, which were redacted)")
	}
	return verify.Failed("the run had another prompt than the one asked about")
}
