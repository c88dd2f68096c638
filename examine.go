package docket

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/part/eval"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An examination is a receiver's look at some evidence: a proof, or the ledger as
// it stands at one moment.
type examination struct {
	ctx      context.Context
	d        *Docket
	evidence verify.Evidence
	proof    *verify.Proof // nil with a ledger
	view     *ledger.View  // nil with a proof
	trust    *verify.Trust
	policy   policy // that gives trust, before key changes
	require  []verify.Rung
	place    fact.Place // what may be read; facts.Locate refines it for a record
	facts    *fact.Checker
	earth    *earthRungs
	runs     *run.Checker
	evals    *eval.Checker
	claims   *claimstore.Checker
	// grounds holds the checks of the evidence that claims cite.
	grounds map[record.ID]ground
	// auditing says to judge by the evidence alone, and to start nothing slow.
	auditing bool
}

// checkers returns every part's rungs.
func (x *examination) checkers() map[record.Kind]verify.Checker {
	return map[record.Kind]verify.Checker{
		fact.Kind:           x.facts.Facts(),
		fact.KindDerivation: x.facts.Derivations(),
		fact.KindAbsence:    x.facts.Facts(),
		fact.KindBundle:     x.facts.Bundles(),
		fact.KindState:      x.facts.States(),
		emem.Kind:           x.ememChecker(),
		run.StartKind:       x.runs.Starts(),
		run.StepKind:        x.runs.Steps(),
		run.GapKind:         x.runs.Steps(),
		run.EndKind:         x.runs.Ends(),
		eval.PlanKind:       x.evals.Plans(),
		eval.ReportKind:     x.evals.Reports(),
	}
}

// examine calls use with the proof in o, or else with the ledger. If there is
// neither, x.view is nil and the evidence finds nothing.
func (d *Docket) examine(ctx context.Context, o CheckOptions, use func(x *examination) error) error {
	x, err := d.newExamination(ctx, o)
	if err != nil {
		return err
	}
	look := func(v *ledger.View, evidence verify.Evidence) error {
		if err := x.begin(v, evidence); err != nil {
			return err
		}
		return errors.Join(use(x), x.earth.err, ctx.Err())
	}
	if o.ProofSource != "" {
		if o.Proof != nil {
			return errors.New("there are two proofs: give one, or name where it is")
		}
		if o.Proof, _, err = d.readAll(ctx, o.ProofSource, nil); err != nil {
			return err
		}
	}
	if o.Proof != nil {
		if x.proof, err = verify.ParseProof(o.Proof); err != nil {
			return err
		}
		// A revocation that the receiver's own ledger knows of holds for a proof too.
		changed, err := d.withKeyChanges(ctx, x.policy)
		if err != nil {
			return err
		}
		x.trust = changed.Trust
		return look(nil, x.proof)
	}
	if _, err := d.ledger(ctx, false); errors.Is(err, ErrNoLedger) {
		return look(nil, noEvidence{fmt.Errorf("%w: there is no proof, and no ledger at %s", verify.ErrNotFound, d.location)})
	}
	return d.read(ctx, func(v *ledger.View) error { return look(v, nil) })
}

// examineIn returns an examination of a view, such as a write's own, under the
// user's trust.
func (d *Docket) examineIn(ctx context.Context, v *ledger.View, o CheckOptions) (*examination, error) {
	x, err := d.newExamination(ctx, o)
	if err != nil {
		return nil, err
	}
	return x, x.begin(v, nil)
}

func (d *Docket) newExamination(ctx context.Context, o CheckOptions) (x *examination, err error) {
	x = &examination{ctx: ctx, d: d, require: o.Require}
	for _, rung := range o.Require {
		if err := rung.UnmarshalText([]byte(rung)); err != nil {
			return nil, err
		}
	}
	if x.policy, err = d.policy(ctx, o.Trust); err != nil {
		return nil, err
	}
	x.trust = x.policy.Trust
	if x.evals, err = x.newEvalChecker(o.Replay); err != nil {
		return nil, err
	}
	x.place, err = d.place(o.Reach)
	return x, err
}

// begin sets the evidence, which is the view's if it is nil.
func (x *examination) begin(v *ledger.View, evidence verify.Evidence) error {
	var me record.Key
	if v != nil {
		key, err := x.d.signingKey(false)
		if err != nil {
			return err
		}
		me = publicKey(key)
		if !x.auditing {
			changed, err := x.policy.in(v)
			if err != nil {
				return err
			}
			x.trust = changed.Trust
		}
		if evidence, err = v.Evidence(x.trust); err != nil {
			return err
		}
	}
	x.view, x.evidence = v, evidence
	x.facts = &fact.Checker{Ctx: x.ctx, Evidence: evidence, Trust: x.trust, View: v, Now: x.d.now(), Locate: x.d.locator(v, x.place, me)}
	x.earth = &earthRungs{x: x}
	x.facts.Other = x.earth
	x.runs = x.newRunChecker()
	x.claims = x.newClaimChecker()
	x.evals.View, x.runs.Replayers = v, x.evals.Replayers()
	return nil
}

// check climbs the ladder for each question.
func (x *examination) check(questions []verify.Question) *verify.Report {
	options := verify.Options{Trust: x.trust, Require: x.require, Now: x.d.now(), Checkers: x.checkers()}
	maps.Copy(options.Checkers, x.scopeCheckers())
	maps.Copy(options.Checkers, x.claims.Checkers())
	if x.evals.Cheap = x.auditing; x.auditing {
		for kind, checker := range options.Checkers {
			checker.Current = nil
			options.Checkers[kind] = checker
		}
	}
	x.earth.extend(options.Checkers)
	if x.view != nil {
		return verify.Check(x.evidence, questions, options)
	}
	options.Seen = x.d.home.Seen
	report := verify.Check(x.evidence, questions, options)
	if x.d.right != "" {
		return report // a remote caller's proofs are not to fill the server's disk
	}
	if err := x.d.home.Remember(report.Sightings); err != nil {
		report.DoesNotShow = append(report.DoesNotShow, "a later fork of this log, since its checkpoint could not be kept: "+err.Error())
	}
	return report
}

// sound returns the records that tokens name, for a new record to rest on. It is
// an error if one is refused or undecided. The notes name those that are stale.
func (x *examination) sound(tokens []record.Token) (results []verify.Result, notes []string, err error) {
	results = x.check(questions(verify.Question{}, tokens)).Results
	for _, result := range results {
		if result.Record == nil {
			return nil, nil, fmt.Errorf("%s is %s at %s", result.Token, result.Verdict, result.Reason)
		}
		if result.Verdict == verify.Stale {
			notes = append(notes, fmt.Sprintf("%s is %s: %s", result.Token, result.Current.Status, result.Current.Detail))
		}
	}
	return results, notes, x.ctx.Err()
}

type noEvidence struct{ err error }

func (e noEvidence) Entry(record.ID) (*verify.Entry, *verify.Batch, error) { return nil, nil, e.err }
func (e noEvidence) Source(record.Digest) ([]byte, error)                  { return nil, e.err }
