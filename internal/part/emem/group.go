package emem

import (
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/verify"
)

// This file examines what is not a record: bundles, states and traces.

// worst folds the finding of a member into that of its group.
func worst(group *verify.Finding, member verify.Finding, name string) {
	if member.Status == verify.Fail && group.Status != verify.Fail || member.Status == verify.Skipped && group.Status == verify.Pass {
		*group = verify.Finding{Status: member.Status, Detail: name + ": " + member.Detail}
	}
}

// examineBundle gives each rung the worst finding among the members. Anyone can
// make a bundle, so its purpose is nobody's word.
func (c *verification) examineBundle(b *memoryBundle) *findings {
	if len(b.Citations) == 0 {
		return unexamined("the bundle is empty")
	}
	each := verify.Passed("for each of its %d members", len(b.Citations))
	found := &findings{Findings: verify.Findings{
		Hash:      verify.Passed("its purpose and citations give the token"),
		Recompute: verify.Passed("each member is the cell, band and slot that it is cited as, and follows from its inputs"),
		Signature: each, Log: each, Witness: each, Source: each, Derived: true,
	}}
	found.Source.Independent = true
	for _, cited := range b.Citations {
		name, member := "member "+cited.CID, unexamined("nothing was found for it")
		if cid, err := parseCID(cited.CID); err == nil {
			member = c.examineToken(Token{Kind: factToken, ID: cid.String()})
		} else {
			name = "a member"
		}
		switch r := member.record; {
		case member.Hash.Status != verify.Pass:
			worst(&found.Recompute, member.Hash, name)
		case r.Cell != cited.Cell || r.Band != cited.Band || r.Slot != cited.Slot:
			worst(&found.Recompute, verify.Failed("it is cited as another cell, band or slot"), name)
		case member.Derived || member.Recompute.Status == verify.Fail:
			worst(&found.Recompute, member.Recompute, name)
		}
		worst(&found.Signature, member.Signature, name)
		worst(&found.Log, member.Log, name)
		worst(&found.Witness, member.Witness, name)
		worst(&found.Source, member.Source, name)
	}
	return found
}

func (c *verification) examineState(s *state) *findings {
	found := unexamined("nobody signs or logs an emem state")
	found.Hash, found.Source = verify.Passed("the state matches the token"), verify.NotRun("a state names no source")
	found.Recompute = verify.Passed("it starts a chain")
	for _, link := range s.Links {
		if link.As == "own_state" {
			found.Recompute = verify.Passed("it follows state %.52s, which is supplied too", link.CID)
			if c.states[link.CID] == nil {
				found.Recompute = verify.NotRun("the state before it, %.52q, was not supplied", link.CID)
			}
		}
	}
	return found
}

func (c *verification) examineTrace(t *trace) *findings {
	found := unexamined("a trace comes with no proof that it is in a log")
	found.Hash, found.Source = verify.Passed("the trace matches the token"), verify.NotRun("the logs behind its digests are not opened")
	found.Signature = verify.Passed("signed by device %.8s…", t.Device.Key)
	if !t.signed() {
		found.Signature = verify.Failed("the device's signature is not valid")
	} else if err := c.trusts(t.Device.Key); err != nil {
		found.Signature = verify.Failed("%v", err)
	}
	found.Recompute = verify.Passed("its %d segments chain to its root; it binds the values of %d outputs", len(t.Segments), len(t.Outputs))
	if faults := t.faults(); len(faults) > 0 {
		found.Recompute = verify.Failed("%s", strings.Join(faults[:min(len(faults), 10)], ", "))
	}
	return found
}

// emitted returns what the signer's traces say of a record that has no
// attestation, or nothing if there are none. It is never a pass, because a trace
// would bind the same value at any other place or time.
func (c *verification) emitted(r *Record) (finding verify.Finding) {
	var raw struct {
		Value cbor.RawMessage `cbor:"value"`
	}
	_ = decode(r.bytes, &raw) // it was parsed before
	for _, t := range c.traces {
		switch {
		case t.Device.Key != r.Signer:
		case t.binds(raw.Value) && t.signed() && len(t.faults()) == 0:
			return verify.NotRun("its device's trace binds the value, but not the cell, band or time, and no attestation came with it")
		default:
			finding = verify.Failed("no sound trace of its device has this value among its outputs")
		}
	}
	return finding
}
