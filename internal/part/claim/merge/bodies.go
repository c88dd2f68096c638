package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/docket/docket/record"
)

// Each operation's body, and how it maps to the envelope. Whatever an operation
// withdraws is in the envelope's Supersedes, which outlives eviction, and
// whatever it cites is repeated in Refs, for tracing.

type claimBody struct {
	Namespace  string       `cbor:"namespace"`
	Kind       string       `cbor:"kind,omitempty"`
	Context    Context      `cbor:"context,omitempty"`
	ValidFrom  *record.Time `cbor:"valid_from,omitempty"`
	ValidUntil *record.Time `cbor:"valid_until,omitempty"`
	Confidence string       `cbor:"confidence,omitempty"` // in decimal; 1 if absent
	Evidence   []Ref        `cbor:"evidence,omitempty"`
	Provenance record.Value `cbor:"provenance,omitempty"`
	From       []Ref        `cbor:"from,omitempty"`
	Rule       string       `cbor:"rule,omitempty"`
	Derivation Ref          `cbor:"derivation,omitempty"`
	Import     *Import      `cbor:"import,omitempty"`
}

func (c *Claim) fill(r *record.Record) any {
	r.Kind, r.Subject, r.Property, r.Value = KindClaim, c.Key.Subject, c.Key.Predicate, c.Value
	r.Refs, r.Supersedes = idsOf(c.Evidence, c.From), idsOf(c.Supersedes)
	if cited, ok := c.Cites(); ok && !slices.Contains(r.Refs, cited.ID) {
		r.Refs = append(r.Refs, cited.ID)
	}
	body := claimBody{
		Namespace: c.Key.Namespace, Context: c.Context, Evidence: c.Evidence, Provenance: c.Provenance,
		From: c.From, Rule: c.Rule, Derivation: c.Derivation, Import: c.Import,
	}
	body.ValidFrom, body.ValidUntil = c.Valid.Bounds()
	if c.Kind != Fact {
		body.Kind = c.Kind
	}
	if c.Confidence != 1 {
		body.Confidence = strconv.FormatFloat(c.Confidence, 'g', -1, 64)
	}
	return body
}

func (c *Claim) read(r *record.Record) error {
	var body claimBody
	if err := r.DecodeBody(&body); err != nil {
		return err
	}
	confidence, err := parseConfidence(body.Confidence)
	c.Key, c.Value, c.Kind = Key{body.Namespace, r.Subject, r.Property}, r.Value, cmp.Or(body.Kind, Fact)
	c.Context, c.Valid, c.Confidence = body.Context, Between(body.ValidFrom, body.ValidUntil), confidence
	c.Evidence, c.Provenance, c.Supersedes = body.Evidence, body.Provenance, refsOf(r.Supersedes)
	c.From, c.Rule, c.Derivation, c.Import = body.From, body.Rule, body.Derivation, body.Import
	if c.Value == "" {
		return errors.New("the claim has no value")
	}
	return cmp.Or(err, c.Key.check(), c.Valid.check(), checkContext(c.Context), checkObject("provenance", c.Provenance))
}

func (m *Match) fillEnvelope(r *record.Record) {
	r.Subject, r.Property, r.Value = m.Key.Subject, m.Key.Predicate, m.Value
}

func readMatch(r *record.Record, namespace string, context Context) (Match, error) {
	m := Match{Key{namespace, r.Subject, r.Property}, r.Value, context}
	return m, cmp.Or(m.Key.check(), checkContext(context))
}

type retractionBody struct {
	Namespace  string       `cbor:"namespace,omitempty"` // present if it matches within a window
	Context    Context      `cbor:"context,omitempty"`
	ValidFrom  *record.Time `cbor:"valid_from,omitempty"`
	ValidUntil *record.Time `cbor:"valid_until,omitempty"`
	Names      []Ref        `cbor:"names,omitempty"` // the targets that are not records
	Handle     string       `cbor:"handle,omitempty"`
	Successor  Ref          `cbor:"successor,omitempty"`
	Reason     string       `cbor:"reason,omitempty"`
	Evidence   []Ref        `cbor:"evidence,omitempty"`
	Import     *Import      `cbor:"import,omitempty"`
}

func (t *Retraction) fill(r *record.Record) any {
	r.Kind, r.Supersedes, r.Refs = KindRetraction, idsOf(t.Targets), idsOf(t.Evidence)
	body := retractionBody{
		Names: namesOf(t.Targets), Handle: t.Handle, Successor: t.Successor,
		Reason: t.Reason, Evidence: t.Evidence, Import: t.Import,
	}
	if t.Match != nil {
		t.Match.fillEnvelope(r)
		body.Namespace, body.Context = t.Match.Key.Namespace, t.Match.Context
		body.ValidFrom, body.ValidUntil = t.Window.Bounds()
	}
	return body
}

func (t *Retraction) read(r *record.Record) error {
	var body retractionBody
	if err := r.DecodeBody(&body); err != nil {
		return err
	}
	t.Targets, t.Handle, t.Successor = append(refsOf(r.Supersedes), namesOf(body.Names)...), body.Handle, body.Successor
	t.Reason, t.Evidence, t.Import = body.Reason, body.Evidence, body.Import
	switch {
	case body.Namespace == "" && t.Handle == "" && len(t.Targets) == 0:
		return errors.New("the retraction has no target")
	case t.Handle != "" && t.Import == nil:
		return errors.New("only an imported retraction may target a handle")
	case body.Namespace == "":
		return nil
	case body.ValidUntil == nil:
		return errors.New("a retraction's window needs an end; to refuse a value for good, ban it")
	}
	match, err := readMatch(r, body.Namespace, body.Context)
	t.Match, t.Window = &match, Between(body.ValidFrom, body.ValidUntil)
	return cmp.Or(err, t.Window.check())
}

type banBody struct {
	Namespace string  `cbor:"namespace"`
	Context   Context `cbor:"context,omitempty"`
	Reason    string  `cbor:"reason,omitempty"`
}

func (b *Ban) fill(r *record.Record) any {
	r.Kind = KindBan
	b.fillEnvelope(r)
	return banBody{b.Key.Namespace, b.Context, b.Reason}
}

func (b *Ban) read(r *record.Record) (err error) {
	var body banBody
	if err := r.DecodeBody(&body); err != nil {
		return err
	}
	b.Reason = body.Reason
	b.Match, err = readMatch(r, body.Namespace, body.Context)
	return err
}

type rulingBody struct {
	Namespace  string       `cbor:"namespace,omitempty"`
	Type       string       `cbor:"type,omitempty"`
	Detector   string       `cbor:"detector,omitempty"`
	Conflict   string       `cbor:"conflict,omitempty"` // an import has this in place of the three above
	Observed   string       `cbor:"observed"`
	LaneName   string       `cbor:"scope,omitempty"`
	Rules      string       `cbor:"rules,omitempty"`
	Outcome    Outcome      `cbor:"outcome,omitempty"`
	Selected   []Ref        `cbor:"selected,omitempty"`
	Rejected   []Ref        `cbor:"rejected,omitempty"`
	Retained   []Ref        `cbor:"retained,omitempty"`
	ValidFrom  *record.Time `cbor:"valid_from,omitempty"`
	ValidUntil *record.Time `cbor:"valid_until,omitempty"`
	Status     Status       `cbor:"status,omitempty"`
	Resolution Ref          `cbor:"resolution,omitempty"`
	Reason     string       `cbor:"reason,omitempty"`
	Evidence   []Ref        `cbor:"evidence,omitempty"`
	Import     *Import      `cbor:"import,omitempty"`
}

func (u *Ruling) fill(r *record.Record) any {
	r.Kind, r.Subject, r.Property = KindResolution, u.Site.Key.Subject, u.Site.Key.Predicate
	r.Supersedes, r.Refs = idsOf(u.Replaces), idsOf(u.Selected, u.Rejected, u.Retained, u.Evidence)
	body := rulingBody{
		Namespace: u.Site.Key.Namespace, Type: u.Site.Type, Detector: u.Site.Detector,
		Observed: u.Observed, LaneName: u.LaneName, Rules: u.Rules,
		Outcome: u.Outcome, Selected: u.Selected, Rejected: u.Rejected, Retained: u.Retained,
		Status: u.Status, Resolution: u.Resolution, Reason: u.Reason, Evidence: u.Evidence, Import: u.Import,
	}
	if u.Import != nil {
		body.Conflict = u.Conflict
	}
	body.ValidFrom, body.ValidUntil = u.Valid.Bounds()
	return body
}

func (u *Ruling) read(r *record.Record) error {
	var body rulingBody
	if err := r.DecodeBody(&body); err != nil {
		return err
	}
	u.Conflict, u.Observed, u.LaneName, u.Rules = body.Conflict, body.Observed, body.LaneName, body.Rules
	u.Outcome, u.Selected, u.Rejected, u.Retained = body.Outcome, body.Selected, body.Rejected, body.Retained
	u.Valid, u.Status, u.Resolution = Between(body.ValidFrom, body.ValidUntil), body.Status, body.Resolution
	u.Replaces, u.Reason, u.Evidence, u.Import = refsOf(r.Supersedes), body.Reason, body.Evidence, body.Import
	if u.Import == nil {
		u.Site = Site{Key{body.Namespace, r.Subject, r.Property}, body.Type, body.Detector}
		u.Conflict = u.Site.Ref()
		if err := u.Site.Key.check(); err != nil {
			return err
		}
	}
	return cmp.Or(u.Valid.check(), u.checkOutcome())
}

func (u *Ruling) checkOutcome() error {
	listed := slices.Sorted(slices.Values(u.listed()))
	if all := len(listed); len(slices.Compact(listed)) < all {
		return errors.New("the resolution lists a claim twice")
	}
	switch u.Outcome {
	case "":
		if !slices.Contains([]Status{Open, Deferred, Resolved, Reopened, Invalidated}, u.Status) {
			return fmt.Errorf("%.40q is not a status", u.Status)
		}
		return nil
	case Select:
	case Replace, Merge:
		if len(u.Selected) != 1 {
			return fmt.Errorf("the outcome %s selects exactly one claim", u.Outcome)
		}
	case Preserve, Abstain:
		if len(u.Selected)+len(u.Rejected) > 0 {
			return fmt.Errorf("the outcome %s selects and rejects nothing", u.Outcome)
		}
	default:
		return fmt.Errorf("%.40q is not an outcome", u.Outcome)
	}
	if u.Status != "" {
		return errors.New("a resolution has an outcome or a status, not both")
	}
	return nil
}

func (u *Ruling) listed() []Ref { return slices.Concat(u.Selected, u.Rejected, u.Retained) }

type decisionBody struct {
	Import *Import `cbor:"import,omitempty"`
}

func (d *Decision) fill(r *record.Record) any {
	r.Kind, r.Subject, r.Value = KindDecision, d.Subject, d.Payload
	return decisionBody{d.Import}
}

func (d *Decision) read(r *record.Record) error {
	var body decisionBody
	err := r.DecodeBody(&body)
	d.Subject, d.Payload, d.Import = r.Subject, r.Value, body.Import
	return err
}

type evidenceBody struct {
	Pointer string  `cbor:"pointer,omitempty"`
	Source  Ref     `cbor:"source,omitempty"`
	Import  *Import `cbor:"import,omitempty"`
}

func (e *Evidence) fill(r *record.Record) any {
	r.Kind, r.Value = KindEvidence, e.Labels
	return evidenceBody{e.Pointer, e.Source, e.Import}
}

func (e *Evidence) read(r *record.Record) error {
	var body evidenceBody
	err := r.DecodeBody(&body)
	e.Pointer, e.Labels, e.Source, e.Import = body.Pointer, r.Value, body.Source, body.Import
	return cmp.Or(err, checkObject("labels", e.Labels))
}

type sourceBody struct {
	Type   string  `cbor:"type"`
	Import *Import `cbor:"import,omitempty"`
}

func (s *Source) fill(r *record.Record) any {
	r.Kind, r.Value = KindSource, s.Labels
	return sourceBody{s.Type, s.Import}
}

func (s *Source) read(r *record.Record) error {
	var body sourceBody
	err := r.DecodeBody(&body)
	s.Type, s.Labels, s.Import = body.Type, r.Value, body.Import
	return cmp.Or(err, checkObject("labels", s.Labels))
}

type derivationBody struct {
	Rule   string  `cbor:"rule,omitempty"`
	Inputs []Ref   `cbor:"inputs,omitempty"`
	Import *Import `cbor:"import,omitempty"`
}

func (d *Derivation) fill(r *record.Record) any {
	r.Kind = KindDerivation
	return derivationBody{d.Rule, d.Inputs, d.Import}
}

func (d *Derivation) read(r *record.Record) error {
	var body derivationBody
	err := r.DecodeBody(&body)
	d.Rule, d.Inputs, d.Import = body.Rule, body.Inputs, body.Import
	return err
}
