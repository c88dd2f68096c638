package docket

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/read/selector"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// CheckOptions are the receiver's side of any check.
type CheckOptions struct {
	// Proof is the content of a proof file. Without one, the ledger is the evidence.
	Proof []byte `json:"proof,omitempty"`
	// ProofSource names a file or URL to read the proof from instead.
	ProofSource string `json:"proof_source,omitempty"`
	// Trust is the text of a trust file. It replaces the user's own trust.
	Trust string `json:"trust,omitempty"`
	// Require adds to the rungs that must pass.
	Require []verify.Rung `json:"require,omitempty"`
	Reach
	Replay
}

// A CheckRequest asks one question of some tokens. If it names none, it asks it
// of each token that the proof is about.
type CheckRequest struct {
	verify.Question
	// Tokens are checked as well as Question.Token.
	Tokens []record.Token `json:"tokens,omitempty"`
	CheckOptions
}

// Check says whether to act on records. An error means that the check could not
// be made; what is wrong with the evidence shows in the report's verdicts.
func (d *Docket) Check(ctx context.Context, req CheckRequest) (report *verify.Report, err error) {
	q, err := d.question(ctx, req.Question)
	if err != nil {
		return nil, err
	}
	tokens := slices.Clone(req.Tokens)
	if q.Token != (record.Token{}) {
		tokens = append([]record.Token{q.Token}, tokens...)
	}
	if len(tokens) == 0 && req.Proof == nil && req.ProofSource == "" {
		return nil, errors.New("there is nothing to check: name a token or a proof")
	}
	err = d.examine(ctx, req.CheckOptions, func(x *examination) error {
		if len(tokens) == 0 {
			tokens = slices.Clone(x.proof.About)
		}
		for i := range tokens {
			tokens[i] = x.finished(tokens[i])
		}
		report = x.check(questions(q, tokens))
		return nil
	})
	return report, err
}

// questions returns q once for each token.
func questions(q verify.Question, tokens []record.Token) []verify.Question {
	all := make([]verify.Question, len(tokens))
	for i, token := range tokens {
		q.Token = token
		all[i] = q
	}
	return all
}

// question validates a receiver's question, and puts it in the words of records.
func (d *Docket) question(ctx context.Context, q verify.Question) (verify.Question, error) {
	if q.MaxAge < 0 {
		return q, errors.New("a maximum age cannot be negative")
	}
	q = spelled(q)
	return q, d.spellRun(ctx, q)
}

// spelled returns q with its source and selector spelled as records spell them.
func spelled(q verify.Question) verify.Question {
	q.Fields = maps.Clone(q.Fields)
	if name, ok := q.Fields["source"]; ok {
		q.Fields["source"] = sourceName(name)
	}
	if s, err := selector.Parse(q.Fields["select"]); err == nil && q.Fields["select"] != "" {
		q.Fields["select"] = s.String()
	}
	if digest, err := memory.Checkpoint(q.Fields["checkpoint"]); err == nil && digest != "" {
		q.Fields["checkpoint"] = digest
	}
	return q
}

func sourceName(name string) string {
	if clean := path.Clean(name); source.Local(name) && source.Local(clean) {
		return clean
	}
	return name
}
