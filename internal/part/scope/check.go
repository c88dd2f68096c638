package scope

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/patch"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Checker runs the rungs of a scope's records, for one check. Recompute needs
// nothing but the records; only source reads git.
type Checker struct {
	Context context.Context
	// Dir is in the receiver's checkout, or is empty if there is none.
	Dir string
	// Own calls use with the receiver's ledger, if they have one, even if the
	// evidence is a proof.
	Own  func(use func(*ledger.View, Trust) error) error
	Runs Runs
	// Standing says whether the receiver's ledger has replaced a record.
	Standing func(record.ID, *record.Record) verify.Currency

	lanes   map[record.ID]*sensor.Lane
	anchors map[record.ID]verify.Finding
	repo    *gitrepo.Repo
}

// Checkers returns the checker of each kind.
func (k *Checker) Checkers() map[record.Kind]verify.Checker {
	k.lanes, k.anchors = map[record.ID]*sensor.Lane{}, map[record.ID]verify.Finding{}
	return map[record.Kind]verify.Checker{
		ScopeKind:     {Recompute: k.wellFormed, Source: k.anchorsOf, Current: k.current},
		PlacementKind: {Bind: k.bind, Recompute: k.recompute, Source: k.diffFromGit},
		ReviewKind:    {Recompute: reviewsDrift, Current: k.current},
	}
}

// current leaves the inputs out: an amendment does not outdate what came before it.
func (k *Checker) current(c *verify.Case) verify.Currency {
	alone := *c.Record
	alone.Inputs = nil
	return k.Standing(c.ID, &alone)
}

func entryOfCase(c *verify.Case) Entry { return Entry{Token: c.Token(), inputs: c.Record.Inputs} }

func recordsOf(cases []*verify.Case) []*record.Record {
	records := make([]*record.Record, len(cases))
	for i, c := range cases {
		records[i] = c.Record
	}
	return records
}

// malformed fails a record, unless it only needs a later version of Docket.
func malformed(err error) verify.Finding {
	if errors.Is(err, errLater) {
		return verify.NotRun("%v", err)
	}
	return verify.Failed("%v", err)
}

// scopeOf returns the declaration of a case whose inputs stand, and its lane.
func (k *Checker) scopeOf(c *verify.Case) (*Declaration, *sensor.Lane, error) {
	s, err := parseDeclaration(entryOfCase(c), c.Record)
	if err != nil || k.lanes[c.ID] != nil {
		return s, k.lanes[c.ID], err
	}
	anchors, err := unseal(recordsOf(c.Inputs))
	if err == nil {
		k.lanes[c.ID], err = s.lane(anchors)
	}
	return s, k.lanes[c.ID], err
}

func (k *Checker) wellFormed(c *verify.Case) verify.Finding {
	if _, _, err := k.scopeOf(c); err != nil {
		return malformed(err)
	}
	return verify.Passed("its sealed anchors make a lattice")
}

// A redone is a placement together with all that it rests on.
type redone struct {
	*Placement
	version *Declaration
	lane    *sensor.Lane
	diff    []byte
}

func (k *Checker) open(c *verify.Case) (r redone, err error) {
	if slices.ContainsFunc(c.Inputs, func(input *verify.Case) bool { return input.Record == nil }) {
		return r, errors.New("an input is not there")
	}
	if r.Placement, err = parsePlacement(entryOfCase(c), c.Record); err != nil {
		return r, err
	}
	if r.version, r.lane, err = k.scopeOf(c.Inputs[0]); err != nil {
		return r, err
	}
	r.diff, err = unseal(recordsOf(c.Inputs[1:]))
	return r, err
}

// judge returns the outcome for a diff.
func (r redone) judge(diff []byte) (Outcome, error) {
	files, err := patch.Parse(string(diff))
	if err != nil {
		return Outcome{}, err
	}
	reading := r.lane.Read(files)[0]
	if reading.Empty() {
		return Outcome{}, errors.New("the diff holds nothing to judge")
	}
	return outcomeOf(r.lane, &reading), nil
}

func (k *Checker) recompute(c *verify.Case) verify.Finding {
	r, err := k.open(c)
	switch {
	case err != nil:
		return malformed(err)
	case r.Scope != r.version.identity() || c.Record.Subject != r.version.Name || r.Sensor != r.version.Sensor:
		return verify.Failed("it is filed under another scope or sensor than the one that it rests on")
	case r.Commit != "" && r.version.lists(r.Commit):
		return verify.Failed("the commit existed before the scope that it was placed in")
	case r.Vectors != r.lane.Sensor.Vectors():
		return verify.NotRun("%v: this build's %s gives other results for the test vectors than the author's", errLater, r.Sensor)
	}
	outcome, err := r.judge(r.diff)
	if err != nil {
		return verify.Failed("%v", err)
	}
	want, errWant := wire.Encode(outcome)
	have, errHave := wire.Encode(r.Outcome)
	if errWant != nil || errHave != nil || !bytes.Equal(want, have) || outcome.Verdict != r.Verdict {
		return verify.Failed("the sealed diff and anchors give another placement than the recorded one")
	}
	limits := Limits()
	return verify.Passed("%s gives the same cell, distance and verdict for the sealed diff of %s; that is sufficient for %s, and not sufficient for %s",
		r.Sensor, short(r.Unit()), limits.SufficientFor, limits.NotSufficientFor)
}

func reviewsDrift(c *verify.Case) verify.Finding {
	if _, err := parseReview(entryOfCase(c), c.Record); err != nil {
		return malformed(err)
	}
	p, err := parsePlacement(entryOfCase(c.Inputs[0]), c.Inputs[0].Record)
	if err != nil || p.Verdict != Drift || c.Record.Subject != c.Inputs[0].Record.Subject {
		return verify.Failed("it does not rest on a placement that drifted from its scope")
	}
	return verify.Passed("the placement that it reviews stands; the finding is the reviewer's own")
}
