package claim

import (
	"fmt"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Checkers implements [core.Examiner].
func (x *examiner) Checkers() map[record.Kind]verify.Checker {
	current := func(c *verify.Case) verify.Currency {
		found, _ := x.OwnStanding(c.ID, c.Record)
		return found
	}
	checkers := map[record.Kind]verify.Checker{}
	for _, kind := range merge.OpKinds() {
		checkers[kind] = verify.Checker{Current: current}
	}
	checkers[merge.KindClaim] = verify.Checker{At: x.at, KnownAt: x.knownAt, Current: current, Outcome: x.dispute}
	checkers[merge.KindContract] = verify.Checker{Current: current}
	checkers[merge.KindView] = verify.Checker{Bind: bindContract, Recompute: x.recompute, Current: current}
	return checkers
}

func decodeClaim(id record.ID, r *record.Record) (*merge.Claim, error) {
	op, err := merge.Decode(id, r)
	if err != nil {
		return nil, fmt.Errorf("it is not a well-formed %s", r.Kind)
	}
	return op.(*merge.Claim), nil
}

// at binds a claim to a time within its validity. A question about a time skips the current rung, so
// it is asked here whether the claim has been withdrawn for that time.
func (x *examiner) at(c *verify.Case, q *verify.Question) verify.Finding {
	said, err := decodeClaim(c.ID, c.Record)
	switch {
	case err != nil:
		return verify.Failed("%v", err)
	case x.View == nil || !q.KnownAt.IsZero():
		return verify.Passed("time")
	}
	e, err := x.entryAsked(said, q)
	switch {
	case err != nil:
		return verify.NotRun("%v", err)
	case e.Withdrawn():
		return verify.Failed("asked for time %s, for which %s", q.At, e.DescribeState())
	}
	return verify.Passed("time")
}

// knownAt says whether the operations that were signed by then select the claim.
func (x *examiner) knownAt(c *verify.Case, q *verify.Question) verify.Finding {
	said, err := decodeClaim(c.ID, c.Record)
	switch {
	case err != nil:
		return verify.Failed("%v", err)
	case x.View == nil:
		return verify.Passed("signed by then (without a ledger, a retraction or a rival at that time would not show)")
	}
	e, err := x.entryAsked(said, q)
	switch {
	case err != nil:
		return verify.NotRun("%v", err)
	case e.State != merge.Selected:
		return verify.Failed("at %s it was %s", q.KnownAt, e.State)
	}
	return verify.Passed("believed at %s", q.KnownAt)
}

// dispute reports a claim that is one side of an open conflict, at the time asked about.
func (x *examiner) dispute(c *verify.Case, q *verify.Question) verify.BadNews {
	said, err := decodeClaim(c.ID, c.Record)
	if err != nil || x.View == nil {
		return verify.BadNews{}
	}
	// The binding or the current rung meets the same errors, and does not pass over them.
	r, err := x.readerAsked(q)
	if err != nil {
		return verify.BadNews{}
	}
	e, _, err := r.entry(said)
	if err != nil {
		return verify.BadNews{}
	}
	if disputed(e) {
		return verify.BadNews{Outcome: verify.OutcomeDisputed, Shows: "the claim is one side of an open dispute"}
	}
	rival, err := r.rival(e)
	if err != nil {
		x.Fail(err)
	}
	if rival == nil {
		return verify.BadNews{}
	}
	shows := "the claim is disputed by " + rival.Token().String() + ", whose key is spelled otherwise"
	return verify.BadNews{Outcome: verify.OutcomeDisputed, Shows: shows}
}

// entryAsked returns what has become of a claim at the times in a question, or else now.
func (x *examiner) entryAsked(c *merge.Claim, q *verify.Question) (*merge.Entry, error) {
	r, err := x.readerAsked(q)
	if err != nil {
		return nil, err
	}
	e, _, err := r.entry(c)
	return e, err
}

func (x *examiner) readerAsked(q *verify.Question) (*reader, error) {
	switch {
	case !q.KnownAt.IsZero():
		signedByThen := func(s *ledger.Stored) bool { return s.Signed <= q.KnownAt.Last() && x.Trusted(s) }
		return x.newReader(&store{ledger: x.View, trusted: signedByThen}, "", merge.Query{At: q.At}, q.KnownAt.Last())
	case !q.At.IsZero():
		return x.newReader(x.store, "", merge.Query{At: q.At}, x.now)
	}
	return x.presentReader()
}

func bindContract(c *verify.Case, q *verify.Question, field string) verify.Finding {
	cited, err := merge.ReadCited(c.Record)
	if err != nil {
		return verify.NotRun("its contract cannot be read")
	}
	asked := q.Fields[field]
	if builtin, ok := merge.Builtin(asked); ok {
		asked = builtin.ID
	}
	if asked != cited.Engine.ID {
		return verify.Failed("asked for contract %.60q, but the view's is %s", q.Fields[field], cited.Engine.ID)
	}
	return verify.Passed("contract")
}

func (x *examiner) recompute(c *verify.Case) verify.Finding {
	cited, err := merge.ReadCited(c.Record)
	if err != nil {
		return verify.NotRun("%v", err)
	}
	view, err := cited.Recompute(c.Record, func(i int) (*record.Record, error) { return c.Inputs[i].Record, nil })
	if err != nil {
		return verify.Failed("%v", err)
	}
	x.recomputed[c.ID] = view
	return verify.Passed("its %d operations give this digest under the contract %s", len(c.Inputs), cited.Engine.ID)
}
