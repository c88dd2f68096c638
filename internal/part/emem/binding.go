package emem

import (
	"slices"
	"strings"

	"github.com/docket/docket/internal/compute/cell64"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// bind runs the binding rung: the record must be about what its token says, and
// about what the receiver asks.
func (c *verification) bind(token Token, r *Record, q *verify.Question) verify.Finding {
	switch {
	case token.Kind != factToken && q.Asks():
		return verify.Failed("an emem %s answers no question; ask it of a fact", token.Kind)
	case token.Kind == factToken && r == nil:
		return verify.NotRun("there is no sound record to ask")
	case token.cell != "" && token.cell != r.Cell:
		return verify.Failed("the token says cell %s, but the record's is %s", token.cell, r.Cell)
	case token.spoken != "":
		var says verify.Question
		says.Subject, says.At, says.Property, _ = token.claims() // ParseToken has checked it
		if found := c.ask(r, &says); found.Status != verify.Pass {
			found.Detail = "by its own token: " + found.Detail
			return found
		}
	}
	if !q.Asks() && token.spoken == "" {
		return verify.NotRun("no question was asked, so the record may be about anything")
	}
	return c.ask(r, q)
}

func (c *verification) ask(r *Record, q *verify.Question) verify.Finding {
	var answers []verify.Finding
	if q.Subject != "" {
		answers = append(answers, same("subject", Cell(q.Subject), r.Cell))
	}
	if q.Property != "" {
		answers = append(answers, same("property", q.Property, r.Band))
	}
	if q.Value != "" {
		answers = append(answers, r.bindValue(q.Value))
	}
	if !q.At.IsZero() {
		answers = append(answers, r.bindTime(q.At))
	}
	if !q.KnownAt.IsZero() {
		answers = append(answers, c.bindKnownAt(r, q.KnownAt))
	}
	for _, field := range q.AskedFields() {
		answers = append(answers, r.bindField(field, q.Fields[field]))
	}
	if len(answers) == 0 {
		return verify.Passed("as asked: the place, day and band of its token")
	}
	return verify.AllAsked(answers)
}

// Cell returns the cell that holds a subject given as LAT,LNG, and any other
// subject as it is.
func Cell(subject string) string {
	if lat, lng, err := cell64.ParsePoint(subject); err == nil {
		return cell64.At(lat, lng).String()
	}
	return subject
}

func same(field, want, have string) verify.Finding {
	switch {
	case want == have:
		return verify.Passed("%s", field)
	case len(have) > 64 || strings.Contains(have, " "):
		// The record may be forged, and a refusal must not pass on a forger's words.
		return verify.Failed("asked for %s %q, but the record's is another", field, want)
	}
	return verify.Failed("asked for %s %q, but the record's is %q", field, want, have)
}

func (r *Record) bindValue(want record.Value) verify.Finding {
	if r.value == "" || !r.value.Equal(want) {
		return verify.Failed("the record's value is not the one stated")
	}
	return verify.Passed("value")
}

func (r *Record) bindTime(want record.When) verify.Finding {
	switch first, last, known := r.period(); {
	case r.static():
		return verify.Passed("time (the band is static)")
	case !known:
		return verify.NotRun("the length of a slot of band %.100q is not known, so the record's time cannot be told", r.Band)
	case want.Last() < first || last < want.First():
		return verify.Failed("asked for time %s, but the record's slot is from %s to %s", want, first, last+1)
	}
	return verify.Passed("time")
}

// bindKnownAt also looks among the other records for a later version.
func (c *verification) bindKnownAt(r *Record, at record.When) verify.Finding {
	if r.signed > at.Last() {
		return verify.Failed("asked what was known at %s, but the record was signed at %s", at, r.signed)
	}
	for cid, other := range c.records {
		rival := other.Kind != derivative && r.Kind != derivative && other.Cell == r.Cell && other.Band == r.Band && other.Slot == r.Slot
		if rival && r.signed < other.signed && other.signed <= at.Last() && c.examine(cid).Signature.Status == verify.Pass {
			return verify.Failed("by %s a later record had replaced it", at)
		}
	}
	return verify.Passed("signed by then (a newer answer at that time would show only if it was supplied)")
}

func (r *Record) bindField(field, want string) verify.Finding {
	switch {
	case field == "unit":
		return same(field, want, r.Unit)
	case field == "source" && slices.Contains(r.files(), want):
		return verify.Passed("source")
	case field == "source":
		return verify.Failed("asked for source %q, but the record names others", want)
	case field == "reason" && r.Kind == absence && reasonCID(want) == r.ReasonCID:
		return verify.Passed("reason")
	case field == "reason" && r.Kind == absence:
		return verify.Failed("asked for reason %q, but the absence names another", want)
	}
	return verify.Failed("an emem %s record does not answer a question about its %s", r.Kind, field)
}
