package scope

import (
	"context"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// What a review can find to be wrong. A false alarm is a fault of the scope.
const (
	WrongWork  = "work"
	WrongScope = "scope"
)

// A Review closes the corrective pass that drift opened. Its record's value says
// what was wrong, and its input is the placement, whose verdict stands.
type Review struct {
	Entry     `cbor:"-"`
	Placement record.Token `cbor:"-" json:"placement"`
	Wrong     string       `cbor:"-" json:"wrong"`
	Note      string       `cbor:"note,omitempty" json:"note,omitempty"`
}

func parseReview(entry Entry, r *record.Record) (*Review, error) {
	review := &Review{Entry: entry}
	var err error
	if review.Wrong, err = decode(r, ReviewKind, review); err != nil {
		return nil, err
	}
	if len(r.Inputs) != 1 || review.Wrong != WrongWork && review.Wrong != WrongScope {
		return nil, errors.New("it names no placement, or finds neither the work nor the scope wrong")
	}
	review.Placement = record.Token{Kind: PlacementKind, ID: r.Inputs[0]}
	return review, nil
}

// A ReviewRequest records the finding on a placement that drifted.
type ReviewRequest struct {
	Placement record.Token `json:"placement"`
	Wrong     string       `json:"wrong"` // "work" or "scope"
	Note      string       `json:"note,omitempty"`
}

// Reviewed is the answer to a [ReviewRequest].
type Reviewed struct {
	*Review
	Name string `json:"name"` // of the scope
	Pair
}

// Review records a finding. A second one on the same placement supersedes the first.
func (d *Desk) Review(ctx context.Context, req ReviewRequest) (*Reviewed, error) {
	switch {
	case req.Wrong != WrongWork && req.Wrong != WrongScope:
		return nil, fmt.Errorf("say what was wrong: %q or %q", WrongWork, WrongScope)
	case len(req.Note) > maxStatement || !utf8.ValidString(req.Note):
		return nil, fmt.Errorf("a note must be UTF-8 text of up to %d bytes", maxStatement)
	}
	result := &Reviewed{Review: &Review{Wrong: req.Wrong, Note: req.Note}, Pair: Limits()}
	return result, d.write(ctx, func(tx *ledger.Tx, _ shelf) error {
		s, err := tx.Resolve(req.Placement)
		if err != nil {
			return err
		}
		p, err := parsePlacement(entryOf(s), s.Record)
		if err != nil {
			return fmt.Errorf("%s: %w", s.Token(), err)
		}
		if p.Verdict != Drift {
			return fmt.Errorf("%s did not drift, so there is nothing to review", p.Token)
		}
		r := &record.Record{Kind: ReviewKind, Value: record.Text(req.Wrong), Inputs: []record.ID{s.ID}}
		for earlier, err := range tx.Citing(s.ID, ledger.ByInputs) {
			if err != nil {
				return err
			}
			if earlier.Kind == ReviewKind {
				r.Supersedes = []record.ID{earlier.ID}
			}
		}
		result.Name, result.Placement = s.Subject, p.Token
		result.Entry, err = d.add(tx, s.Subject, r, result.Review)
		return err
	})
}

// Waiting lists the open corrective passes.
type Waiting struct {
	Open []Pass `json:"open"`
	Pair
}

// A Pass is drift that nobody has reviewed yet.
type Pass struct {
	Name string `json:"name"` // of the scope
	*Placement
}

// Waiting returns the open passes of a scope or, given "", of all.
func (d *Desk) Waiting(ctx context.Context, name string) (*Waiting, error) {
	result := &Waiting{Open: []Pass{}, Pair: Limits()}
	return result, d.read(ctx, func(v shelf) error {
		books, err := booksNamed(v, name)
		for _, b := range books {
			for _, p := range b.waiting() {
				result.Open = append(result.Open, Pass{b.name(), p})
			}
		}
		return err
	})
}
