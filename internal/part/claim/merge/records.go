package merge

import (
	"fmt"
	"slices"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify/claims"
)

// The kinds of record that the package defines.
const (
	KindClaim      record.Kind = "claim"
	KindRetraction record.Kind = "retraction"
	KindBan        record.Kind = "ban"
	KindResolution record.Kind = "resolution"
	KindDecision   record.Kind = "decision"
	KindEvidence   record.Kind = "evidence"
	KindSource     record.Kind = "evidence-source"
	KindDerivation record.Kind = "claim-derivation"
	KindContract   record.Kind = "contract"
	KindView       record.Kind = "view"
)

// OpKinds returns the kinds of record that [Ops] holds.
func OpKinds() []record.Kind {
	return []record.Kind{
		KindClaim, KindRetraction, KindBan, KindResolution, KindDecision, KindEvidence, KindSource, KindDerivation,
	}
}

// method versions the bodies of these records. A record with another is left unread.
const method = claims.Method

// An Op is an operation that can be written.
type Op interface {
	operation
	// fill sets the envelope's kind, names, value and links, and returns the body.
	fill(*record.Record) any
	// read is the inverse of fill.
	read(*record.Record) error
}

// HeaderOf returns the header of an operation.
func HeaderOf(op Op) *Header { return op.header() }

// Encode returns the record of an operation, for its author to sign, or an
// error if the operation breaks a rule.
func Encode(op Op) (*record.Record, error) {
	r := &record.Record{Method: method}
	if err := r.SetBody(op.fill(r)); err != nil {
		return nil, err
	}
	// Reading it back keeps the rules in one place, for writers and receivers.
	_, err := Decode(record.ID{}, r)
	return r, err
}

// ValidTime returns the valid time to sign an operation with, or zero for the
// signing time. That of a claim lies within its validity, so a verifier that
// knows only the envelope never binds it to a time at which it does not hold.
func ValidTime(op Op) record.When {
	c, isClaim := op.(*Claim)
	switch h := op.header(); {
	case isClaim && c.Valid.From != Beginning:
		return record.Instant(c.Valid.From)
	case isClaim && c.Valid.Until != Forever:
		return record.Instant(c.Valid.Until - 1)
	case h.Import != nil:
		return record.Instant(h.Import.Time)
	}
	return record.When{}
}

// Decode returns the operation that a record holds.
func Decode(id record.ID, r *record.Record) (Op, error) {
	var op Op
	switch r.Kind {
	case KindClaim:
		op = new(Claim)
	case KindRetraction:
		op = new(Retraction)
	case KindBan:
		op = new(Ban)
	case KindResolution:
		op = new(Ruling)
	case KindDecision:
		op = new(Decision)
	case KindEvidence:
		op = new(Evidence)
	case KindSource:
		op = new(Source)
	case KindDerivation:
		op = new(Derivation)
	default:
		return nil, fmt.Errorf("a %s record is not a claim operation", r.Kind)
	}
	if r.Method != method {
		return nil, errMethod(r)
	}
	// Claims are by far the most numerous, so each checks itself on the body that it has decoded.
	if r.Kind != KindClaim {
		if err := claims.Check(r); err != nil {
			return nil, err
		}
	}
	h := op.header()
	*h = headerOf(id, r)
	if err := op.read(r); err != nil {
		return nil, err
	}
	if h.Import != nil {
		h.Time = h.Import.Time
		if h.Import.Name != "" {
			h.aliases = []Ref{Named(h.Import.Name)}
		}
	}
	return op, nil
}

func errMethod(r *record.Record) error {
	return fmt.Errorf("it was written by %.40q, and this version reads %q", r.Method, method)
}

func headerOf(id record.ID, r *record.Record) Header {
	return Header{Record: id, Ref: RefOf(id), Author: r.Author, Agent: r.Agent, Time: r.Signed, recordKind: r.Kind}
}

func refsOf(ids []record.ID) []Ref {
	var refs []Ref
	for _, id := range ids {
		refs = append(refs, RefOf(id))
	}
	return refs
}

// idsOf returns the distinct records among refs.
func idsOf(refs ...[]Ref) []record.ID {
	var ids []record.ID
	for _, ref := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(refs...)))) {
		if id, ok := ref.ID(); ok {
			ids = append(ids, id)
		}
	}
	return ids
}

// namesOf returns the refs that are not records.
func namesOf(refs []Ref) []Ref {
	return slices.DeleteFunc(slices.Clone(refs), func(ref Ref) bool {
		_, isRecord := ref.ID()
		return isRecord
	})
}
