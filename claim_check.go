package docket

import (
	"errors"

	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// newClaimChecker returns the checker of claims, and lets other records rest on them.
func (x *examination) newClaimChecker() *claimstore.Checker {
	k := &claimstore.Checker{Store: &claimstore.Store{Ledger: x.view, Counts: x.facts.Trusted}, Now: record.TimeOf(x.facts.Now), Doubt: x.doubt}
	others := x.facts.Foreign
	x.facts.Foreign = func(id record.ID, r *record.Record) (verify.Currency, bool) {
		if found, ok := k.Standing(id, r); ok {
			return found, true
		}
		return others(id, r)
	}
	x.grounds = map[record.ID]ground{}
	return k
}

// A ground is a record that a claim cites as evidence.
type ground struct {
	token record.Token
	flaw  string // empty if it is accepted
}

// weigh checks the evidence of statements, all at once so that each batch's
// signature and proof are checked once.
func (x *examination) weigh(statements []merge.Belief) {
	var tokens []record.Token
	for _, b := range statements {
		for _, ref := range b.Evidence {
			id, ok := ref.ID()
			if _, known := x.grounds[id]; ok && !known {
				x.grounds[id], tokens = ground{}, append(tokens, record.Token{ID: id})
			}
		}
	}
	if len(tokens) == 0 {
		return
	}
	// Evidence may be a claim, whose own doubts do not change its verdict.
	doubt := x.claims.Doubt
	x.claims.Doubt = func(*claimstore.Reader, *merge.Claim) (string, error) { return "", nil }
	defer func() { x.claims.Doubt = doubt }()
	for _, result := range x.check(questions(verify.Question{}, tokens)).Results {
		g := ground{token: result.Token}
		if result.Verdict != verify.Accepted {
			g.flaw = string(result.Verdict)
			if _, _, err := x.evidence.Entry(g.token.ID); errors.Is(err, verify.ErrErased) {
				g.flaw = "erased"
			}
		}
		x.grounds[g.token.ID] = g
	}
}

// marks returns what is wrong with a claim's origin and its weighed evidence.
func (x *examination) marks(r *claimstore.Reader, c *merge.Claim) (marks []ClaimMark, err error) {
	for _, ref := range c.Evidence {
		if id, ok := ref.ID(); ok && x.grounds[id].flaw != "" {
			marks = append(marks, ClaimMark{"evidence", x.grounds[id].token, x.grounds[id].flaw})
		}
	}
	origin, err := r.Fallen(c)
	if origin != nil {
		marks = append(marks, ClaimMark{"origin", origin.Token, origin.State})
	}
	return marks, err
}

func (x *examination) doubt(r *claimstore.Reader, c *merge.Claim) (string, error) {
	x.weigh([]merge.Belief{{Entry: &merge.Entry{Claim: c}}})
	marks, err := x.marks(r, c)
	if len(marks) == 0 {
		return "", err
	}
	return marks[0].String(), err
}
