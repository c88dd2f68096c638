// Package statement says whether what an agent told the user, such as "All tests pass", is
// backed by what it did. Package judge has the rules. This one applies them to the steps of
// a run, stores each verdict as a record, and imports transcripts as runs.
//
// A verdict holds the sentence and no more of the message, so it can travel without the
// conversation. The format is in docs/reference/format.md.
package statement

import (
	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/part/statement/judge"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// body is that of a verdict, whose value is its status.
type body struct {
	Kind     string     `cbor:"kind"`
	Message  string     `cbor:"message,omitempty"`
	Text     string     `cbor:"text"`
	Reason   string     `cbor:"reason"`
	Step     record.ID  `cbor:"step"`
	Evidence *record.ID `cbor:"evidence,omitempty"`
}

// newRecord returns a verdict on a statement of the run r, ready to sign. It cites its steps
// without resting on them, since they may stay on the machine that recorded them.
func newRecord(r *api.Run, s api.AgentStatement) (*record.Record, error) {
	place := run.StatementsOf(r)
	verdict := &record.Record{
		Kind: run.StatementKind, Method: judge.Version, Subject: place.Subject, Property: place.Property,
		Value: record.Text(s.Status), Refs: []record.ID{s.Step.ID},
	}
	b := body{Kind: s.Kind, Text: s.Text, Reason: s.Reason, Step: s.Step.ID}
	if s.Message != s.Step.String() {
		b.Message = s.Message
	}
	if s.Evidence != nil {
		b.Evidence = &s.Evidence.ID
		verdict.Refs = append(verdict.Refs, s.Evidence.ID)
	}
	return verdict, verdict.SetBody(b)
}

// Parse reads a stored verdict.
func Parse(id record.ID, r *record.Record) (api.AgentStatement, error) {
	var b body
	if err := r.DecodeBody(&b); err != nil {
		return api.AgentStatement{}, err
	}
	s := api.AgentStatement{
		Message: b.Message, Text: b.Text, Reason: b.Reason, Kind: b.Kind,
		Step: record.Token{Kind: run.StepKind, ID: b.Step}, Token: record.Token{Kind: run.StatementKind, ID: id},
	}
	if s.Message == "" {
		s.Message = s.Step.String()
	}
	if b.Evidence != nil {
		s.Evidence = &record.Token{Kind: run.StepKind, ID: *b.Evidence}
	}
	return s, r.Value.Decode(&s.Status)
}

// Part is the part about what agents say of their work.
type Part struct{}

// Examiner implements [core.Part].
func (p Part) Examiner(*core.Examination) (core.Examiner, error) { return p, nil }

// Checkers implements [core.Examiner].
func (Part) Checkers() map[record.Kind]verify.Checker {
	return map[record.Kind]verify.Checker{run.StatementKind: {Recompute: checkForm, Outcome: outcome}}
}

func checkForm(c *verify.Case) verify.Finding {
	if _, err := Parse(c.ID, c.Record); err != nil {
		return verify.Failed("%v", err)
	}
	return run.Attested("the status is what its signer found when the statement was made; the conversation was not judged again")
}

// outcome keeps a genuine verdict against a statement from being accepted as if it backed it.
func outcome(c *verify.Case, q *verify.Question) verify.BadNews {
	if c.Record.Value == record.Text(judge.Backed) {
		return verify.BadNews{}
	}
	return verify.BadNews{Outcome: verify.OutcomeFailed, Shows: "the statement is not backed", Asked: q.Value != ""}
}
