package imports

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/docket/docket/internal/part/claim/canon"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// stateFuseOp returns the operation of a log line. Members that the engine has
// no use for are kept with the line itself.
func stateFuseOp(line object) merge.Op {
	// header takes the name and time from the line's payload.
	header := func(payload object, nameMember string) merge.Header {
		h := merge.Header{Import: &merge.Import{Op: line.required("op_id"), Line: string(canon.Append(nil, line.members))}}
		if nameMember != "" {
			h.Import.Name = payload.required(nameMember)
		}
		if payload.text("timestamp") == "" {
			payload = line
		}
		switch nameMember {
		case "evidence_id", "source_id", "derivation_id", "decision_id":
			// No view depends on these times, and StateFuse takes any text for one.
			h.Import.Time, _ = ParseTime(payload.text("timestamp"))
		default:
			payload.required("timestamp")
			h.Import.Time = *cmp.Or(payload.time("timestamp"), new(record.Time))
		}
		return h
	}
	switch opType := line.text("op_type"); opType {
	case "ClaimAdded":
		c := line.object("claim")
		return stateFuseClaim(header(c, "claim_id"), c)
	case "ClaimRetracted":
		r := &merge.Retraction{
			Header: header(line, ""), Handle: line.text("target_claim_ref"), Successor: merge.Named(line.text("supersedes_claim_id")),
			Reason: line.text("reason"), Evidence: line.names("evidence_ids"),
		}
		if target := line.text("target_claim_id"); target != "" {
			r.Targets = []merge.Ref{merge.Named(target)}
		}
		return r
	case "ResolutionAdded":
		r := line.object("resolution")
		u := stateFuseRuling(header(r, "resolution_id"), r)
		u.Outcome, u.Valid = merge.Outcome(cmp.Or(r.text("outcome"), string(merge.Select))), r.validity()
		u.Selected, u.Rejected, u.Retained = r.names("selected_claim_ids"), r.names("rejected_claim_ids"), r.names("retained_claim_ids")
		return u
	case "ConflictLifecycleEventAdded":
		e := line.object("event")
		u := stateFuseRuling(header(e, "event_id"), e)
		u.Status, u.Resolution = merge.Status(e.required("status")), merge.Named(e.text("resolution_id"))
		return u
	case "EvidenceAdded":
		e := line.object("evidence")
		return &merge.Evidence{
			Header: header(e, "evidence_id"), Pointer: e.text("pointer"),
			Labels: e.objectValue("metadata"), Source: merge.Named(e.text("source_id")),
		}
	case "SourceAdded":
		s := line.object("source")
		return &merge.Source{Header: header(s, "source_id"), Type: s.text("source_type"), Labels: s.objectValue("metadata")}
	case "DerivationAdded":
		d := line.object("derivation")
		return &merge.Derivation{Header: header(d, "derivation_id"), Rule: d.text("rule_id"), Inputs: d.names("input_claim_ids")}
	case "DecisionAdded":
		d := line.object("decision")
		return &merge.Decision{Header: header(d, "decision_id"), Subject: d.text("scope"), Payload: cmp.Or(d.objectValue("payload"), "{}")}
	default:
		line.fail("%.40q is not an op_type of StateFuse 0.3", opType)
		return nil
	}
}

func stateFuseClaim(h merge.Header, c object) *merge.Claim {
	key := c.object("key")
	confidence, err := member[json.Number](c, "confidence", "a number").Float64()
	if err != nil {
		c.fail("claim.confidence is not a number from 0 to 1")
	}
	context, bindings := merge.Context{}, c.object("context")
	for name := range bindings.members {
		context[name] = bindings.value(name)
	}
	return &merge.Claim{
		Header: h,
		Key:    merge.Key{Namespace: key.required("namespace"), Subject: key.required("subject"), Predicate: key.required("predicate")},
		Value:  c.value("value"), Kind: cmp.Or(c.text("kind"), merge.Fact), Context: context, Valid: c.object("validity").validity(),
		Confidence: confidence, Evidence: c.names("evidence_ids"), Provenance: c.objectValue("provenance"),
		Derivation: merge.Named(c.text("derivation_id")),
	}
}

func stateFuseRuling(h merge.Header, u object) *merge.Ruling {
	return &merge.Ruling{
		Header: h, Conflict: u.required("conflict_ref"), Observed: u.required("observed_conflict_id"), LaneName: u.text("scope"),
		Reason: u.text("reason"), Evidence: u.names("evidence_ids"), Valid: merge.Always(),
	}
}

func (o object) validity() merge.Interval {
	return merge.Between(o.time("valid_from"), o.time("valid_until"))
}

// time returns a member that is a time, or nil if it is null or absent.
func (o object) time(name string) *record.Time {
	text := o.text(name)
	if text == "" {
		return nil
	}
	t, ok := ParseTime(text)
	if !ok {
		o.fail("%s%s, %.60q, is not an ISO 8601 time", o.path, name, text)
	}
	return &t
}

// ParseTime reads a time as StateFuse does: ISO 8601, in UTC if it has no zone.
func ParseTime(text string) (record.Time, bool) {
	text = strings.Replace(text, " ", "T", 1)
	for _, clock := range [...]string{"T15:04:05", "T15:04", "T15", ""} {
		for _, zone := range [...]string{"Z07:00", "", "Z0700", "Z07"} {
			if t, err := time.Parse(time.DateOnly+clock+zone, text); err == nil {
				return record.TimeOf(t), true
			}
		}
	}
	return 0, false
}
