// Package claim is the part about what agents believe. It has the operations on claims
// and contracts. Package merge works out what a set of claims comes to.
package claim

import (
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about what agents believe.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	examiner := &Examiner{Examination: x, evidenceChecks: map[record.ID]evidenceCheck{}}
	store := &claimstore.Store{Ledger: x.View, Counts: x.Trusted}
	examiner.checker = &claimstore.Checker{Store: store, Now: record.TimeOf(x.Now), Doubt: examiner.doubt}
	return examiner, nil
}

// An Examiner judges this part's records during one examination.
type Examiner struct {
	*core.Examination
	checker        *claimstore.Checker
	evidenceChecks map[record.ID]evidenceCheck
}

// In returns this part's examiner in an examination.
func In(x *core.Examination) *Examiner { return core.Find[*Examiner](x) }

// Terms implements [core.Indexer].
func (Part) Terms(id record.ID, r *record.Record) []string { return merge.Terms(id, r) }

// Checkers implements [core.Examiner].
func (x *Examiner) Checkers() map[record.Kind]verify.Checker { return x.checker.Checkers() }

// OwnStanding implements [core.StandingJudge].
func (x *Examiner) OwnStanding(id record.ID, r *record.Record) (verify.Currency, bool) {
	return x.checker.Standing(id, r)
}

// A evidenceCheck is a record that a claim cites as evidence.
type evidenceCheck struct {
	token record.Token
	flaw  string // empty if it is accepted
}

// checkEvidence checks the evidence of statements, all at once so that each batch's
// signature and proof are checked once.
func (x *Examiner) checkEvidence(statements []merge.Belief) {
	var tokens []record.Token
	for _, b := range statements {
		for _, ref := range b.Evidence {
			id, ok := ref.ID()
			if _, known := x.evidenceChecks[id]; ok && !known {
				x.evidenceChecks[id], tokens = evidenceCheck{}, append(tokens, record.Token{ID: id})
			}
		}
	}
	if len(tokens) == 0 {
		return
	}
	// Evidence may be a claim, whose own doubts do not change its verdict.
	doubt := x.checker.Doubt
	x.checker.Doubt = func(*claimstore.Reader, *merge.Claim) (string, error) { return "", nil }
	defer func() { x.checker.Doubt = doubt }()
	for _, result := range x.Check(core.Questions(verify.Question{}, tokens)).Results {
		g := evidenceCheck{token: result.Token}
		if result.Verdict != verify.Accepted {
			g.flaw = string(result.Verdict)
			if _, _, err := x.Evidence.Entry(g.token.ID); errors.Is(err, verify.ErrErased) {
				g.flaw = "erased"
			}
		}
		x.evidenceChecks[g.token.ID] = g
	}
}

// marks returns what is wrong with a claim's origin and its weighed evidence.
func (x *Examiner) marks(r *claimstore.Reader, c *merge.Claim) (marks []api.ClaimMark, err error) {
	for _, ref := range c.Evidence {
		if id, ok := ref.ID(); ok && x.evidenceChecks[id].flaw != "" {
			marks = append(marks, api.ClaimMark{"evidence", x.evidenceChecks[id].token, x.evidenceChecks[id].flaw})
		}
	}
	origin, err := r.Fallen(c)
	if origin != nil {
		marks = append(marks, api.ClaimMark{"origin", origin.Token, origin.State})
	}
	return marks, err
}

func (x *Examiner) doubt(r *claimstore.Reader, c *merge.Claim) (string, error) {
	x.checkEvidence([]merge.Belief{{Entry: &merge.Entry{Claim: c}}})
	marks, err := x.marks(r, c)
	if len(marks) == 0 {
		return "", err
	}
	return marks[0].String(), err
}
