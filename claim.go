package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// An AddClaimRequest says that a key has a value.
type AddClaimRequest struct {
	ClaimKey
	// Value may be a token or the name of another subject, which makes the claim an edge.
	Value record.Value `json:"value"`
	// Kind is "fact", which is the default, "belief", "instruction", "preference",
	// "goal", "policy" or a word of your own. It classifies the claim's conflicts.
	Kind string `json:"kind,omitempty"`
	// Context says in which circumstances it holds.
	Context map[string]record.Value `json:"context,omitempty"`
	Validity
	// Confidence is from 0 to 1. The default is 1.
	Confidence *float64 `json:"confidence,omitempty"`
	// Evidence are records of any kind. They need not have arrived yet.
	Evidence []record.Token `json:"evidence,omitempty"`
	// From are the claims that it was derived from, and Rule says how.
	From []record.Token `json:"from,omitempty"`
	Rule string         `json:"rule,omitempty"`
	// Provenance is an object. Resolvers and policies read its replica_id,
	// branch_id and vector_clock.
	Provenance record.Value `json:"provenance,omitempty"`

	// Supersedes are claims that it retracts.
	Supersedes []record.Token `json:"supersedes,omitempty"`
	// Repeats extends Supersedes to the claims in the ledger that say the same as those.
	Repeats bool `json:"repeats,omitempty"`
	// Replace supersedes every claim that the ledger has on the key, within the
	// new claim's context and validity. One that has not arrived yet will dispute it.
	Replace bool `json:"replace,omitempty"`
}

// AddedClaim is a new claim, as it stands among the others.
type AddedClaim struct {
	Claim
	Superseded []record.Token `json:"superseded,omitempty"`
	// Conflicts are the unsettled ones that it is a candidate in.
	Conflicts []Conflict `json:"conflicts,omitempty"`
	Notes     []string   `json:"notes,omitempty"`
}

// AddClaim records a claim. A statement that is made again gets a record of its
// own, so that a retraction of the first occasion leaves it standing. Views show
// the two as one line.
func (d *Docket) AddClaim(ctx context.Context, req AddClaimRequest) (*AddedClaim, error) {
	c, err := req.claim()
	if err != nil {
		return nil, err
	}
	added := new(AddedClaim)
	if len(req.Supersedes)+len(req.From) == 0 && !req.Replace {
		// This needs no contract, so it goes on while replicas disagree about one.
		c, err = putClaimOp(ctx, d, c)
	} else {
		c, err = writeClaims(ctx, d, Viewpoint{AnyTime: true}, func(w *claimWriter) (*merge.Claim, error) { return w.add(c, req, added) })
	}
	if err != nil {
		return nil, err
	}
	// The claim is durable, so whatever fails from here on must not hide its token.
	added.Claim = claimOf(c)
	if _, err := readClaims(ctx, d, Viewpoint{AnyTime: true}, func(r *claimReader) (*AddedClaim, error) { return added, r.situate(c, added) }); err != nil {
		added.Notes = append(added.Notes, "it is stored, but "+err.Error())
	}
	return added, nil
}

func (req *AddClaimRequest) claim() (*merge.Claim, error) {
	c := &merge.Claim{
		Key: merge.Key(req.ClaimKey), Kind: cmp.Or(req.Kind, merge.Fact), Confidence: *cmp.Or(req.Confidence, new(1.0)),
		Evidence: claimRefs(req.Evidence), From: claimRefs(req.From), Rule: req.Rule,
	}
	var errs [5]error
	c.Value, errs[0] = normalValue("value", req.Value)
	c.Provenance, errs[1] = normalValue("provenance", req.Provenance)
	c.Context, errs[2] = normalContext(req.Context)
	c.Valid, errs[3] = req.interval()
	_, errs[4] = merge.Encode(c)
	return c, cmp.Or(errs[:]...)
}

// putClaimOp writes an operation that takes no right, and returns it as it is stored.
func putClaimOp[Op merge.Op](ctx context.Context, d *Docket, op Op) (stored Op, err error) {
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		stored, err = claimstore.Put(tx, me, op)
		return err
	})
	return stored, err
}

func (w *claimWriter) add(c *merge.Claim, req AddClaimRequest, added *AddedClaim) (*merge.Claim, error) {
	for _, token := range slices.Concat(req.From, req.Supersedes) {
		if _, err := w.claim(token); err != nil {
			return nil, err
		}
	}
	targets, notes, err := w.targets(req.Supersedes, req.Repeats)
	if err != nil {
		return nil, err
	}
	if req.Replace {
		matches, err := w.matching(merge.Match{Key: c.Key, Context: c.Context}, func(old *merge.Claim) bool { return c.Valid.Covers(old.Valid) })
		if err != nil {
			return nil, err
		}
		entitled, leftOut := w.entitled(matches)
		targets, notes = append(targets, entitled...), append(notes, leftOut...)
	}
	c.Supersedes, added.Superseded, added.Notes = claimRefs(targets), targets, notes
	return claimstore.Put(w.tx, w.me, c)
}

// situate says how a new claim stands.
func (r *claimReader) situate(c *merge.Claim, added *AddedClaim) error {
	e, view, err := r.Entry(c)
	if err != nil {
		return err
	}
	line := e.Line()
	line.Entry = e
	lines, err := r.lines([]merge.Belief{line})
	if err != nil {
		return err
	}
	added.Claim = lines[0]
	added.Conflicts, err = r.conflicts(slices.DeleteFunc(conflictsWith(view, e), (*merge.Conflict).Settled))
	return err
}

// conflictsWith returns the conflicts that a claim is a candidate in.
func conflictsWith(view *merge.View, e *merge.Entry) []*merge.Conflict {
	return slices.DeleteFunc(view.ConflictsOn(e.Key), func(c *merge.Conflict) bool { return !slices.Contains(c.Candidates, e) })
}

// A DecideRequest records what was decided.
type DecideRequest struct {
	// Scope is what the decision is about. A contract's detectors may read those of a scope.
	Scope string       `json:"scope"`
	Value record.Value `json:"value"`
}

// Decide records a decision. It selects no claim.
func (d *Docket) Decide(ctx context.Context, req DecideRequest) (*ClaimEvent, error) {
	payload, err := normalValue("decision", req.Value)
	if err != nil {
		return nil, err
	}
	if req.Scope == "" || payload == "" {
		return nil, errors.New("a decision needs a scope and a value")
	}
	return eventOrError(putClaimOp(ctx, d, &merge.Decision{Scope: req.Scope, Payload: payload}))
}

// An AddEvidenceRequest describes something outside the ledger for claims to cite.
type AddEvidenceRequest struct {
	// Pointer says where it is. Docket never reads it: [Docket.Observe] does that.
	Pointer string `json:"pointer"`
	// Labels are what resolvers rank it by: source_quality, source_type,
	// freshness and trust_status.
	Labels map[string]string `json:"labels,omitempty"`
}

// AddEvidence records a piece of evidence, on its author's word.
func (d *Docket) AddEvidence(ctx context.Context, req AddEvidenceRequest) (_ *ClaimEvent, err error) {
	if req.Pointer == "" {
		return nil, errors.New("evidence needs a pointer")
	}
	e := &merge.Evidence{Pointer: req.Pointer}
	if len(req.Labels) > 0 {
		if e.Labels, err = record.ValueOf(req.Labels); err != nil {
			return nil, fmt.Errorf("the labels: %w", err)
		}
	}
	return eventOrError(putClaimOp(ctx, d, e))
}

func eventOrError[Op merge.Op](op Op, err error) (*ClaimEvent, error) {
	if err != nil {
		return nil, err
	}
	return new(eventOf(op)), nil
}
