package emem

import (
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/verify"
)

// This file has the ladders of what is not a record: bundles, states and traces.

// worst folds the finding of a member into that of its group.
func worst(group *verify.Finding, member verify.Finding, name string) {
	if member.Status == verify.Fail && group.Status != verify.Fail || member.Status == verify.Skipped && group.Status == verify.Pass {
		*group = verify.Finding{Status: member.Status, Detail: name + ": " + member.Detail}
	}
}

// examineBundle gives each rung the worst finding among the members. Anyone can
// make a bundle, so its purpose is nobody's word.
func (c *climb) examineBundle(b *memoryBundle) *ladder {
	if len(b.Citations) == 0 {
		return newLadder("the bundle is empty")
	}
	each := verify.Passed("for each of its %d members", len(b.Citations))
	l := &ladder{
		hash:      verify.Passed("its purpose and citations give the token"),
		recompute: verify.Passed("each member is the cell, band and slot that it is cited as, and follows from its inputs"),
		signature: each, log: each, witness: each, source: each, derived: true,
	}
	l.source.Independent = true
	for _, cited := range b.Citations {
		name, member := "member "+cited.CID, newLadder("nothing was found for it")
		if cid, err := parseCID(cited.CID); err == nil {
			member = c.ladderOf(Token{Kind: factToken, ID: cid.String()})
		} else {
			name = "a member"
		}
		switch r := member.record; {
		case member.hash.Status != verify.Pass:
			worst(&l.recompute, member.hash, name)
		case r.Cell != cited.Cell || r.Band != cited.Band || r.Slot != cited.Slot:
			worst(&l.recompute, verify.Failed("it is cited as another cell, band or slot"), name)
		case member.derived || member.recompute.Status == verify.Fail:
			worst(&l.recompute, member.recompute, name)
		}
		worst(&l.signature, member.signature, name)
		worst(&l.log, member.log, name)
		worst(&l.witness, member.witness, name)
		worst(&l.source, member.source, name)
	}
	return l
}

func (c *climb) examineState(s *state) *ladder {
	l := newLadder("nobody signs or logs an emem state")
	l.hash, l.source = verify.Passed("the state matches the token"), verify.NotRun("a state names no source")
	l.recompute = verify.Passed("it starts a chain")
	for _, link := range s.Links {
		if link.As == "own_state" {
			l.recompute = verify.Passed("it follows state %.52s, which is supplied too", link.CID)
			if c.states[link.CID] == nil {
				l.recompute = verify.NotRun("the state before it, %.52q, was not supplied", link.CID)
			}
		}
	}
	return l
}

func (c *climb) examineTrace(t *trace) *ladder {
	l := newLadder("a trace comes with no proof that it is in a log")
	l.hash, l.source = verify.Passed("the trace matches the token"), verify.NotRun("the logs behind its digests are not opened")
	l.signature = verify.Passed("signed by device %.8s…", t.Device.Key)
	if !t.signed() {
		l.signature = verify.Failed("the device's signature is not valid")
	} else if err := c.trusts(t.Device.Key); err != nil {
		l.signature = verify.Failed("%v", err)
	}
	l.recompute = verify.Passed("its %d segments chain to its root; it binds the values of %d outputs", len(t.Segments), len(t.Outputs))
	if faults := t.faults(); len(faults) > 0 {
		l.recompute = verify.Failed("%s", strings.Join(faults[:min(len(faults), 10)], ", "))
	}
	return l
}

// emitted returns what the signer's traces say of a record that has no
// attestation, or nothing if there are none. It is never a pass, because a trace
// would bind the same value at any other place or time.
func (c *climb) emitted(r *Record) (finding verify.Finding) {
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
