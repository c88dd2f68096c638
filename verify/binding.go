package verify

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/record"
)

// A Question is what the receiver wants a record to be about. It must come from
// the receiver: a question copied from the sender's message binds nothing.
// Empty fields are not asked.
type Question struct {
	Token    record.Token `json:"token,omitzero"`
	Subject  string       `json:"subject,omitempty"`
	Property string       `json:"property,omitempty"`
	Value    record.Value `json:"value,omitempty"`
	// At must cover the record's valid time.
	At record.When `json:"at,omitzero"`
	// KnownAt is a time by which the record must have been signed and, as far as
	// [Checker.KnownAt] can tell, at which it was the answer.
	KnownAt record.When `json:"known_at,omitzero"`
	// Fields are the questions that only some kinds answer, such as "unit",
	// "source", "select" and "expr". One that the kind does not answer fails.
	// Every kind answers [OutcomeField].
	Fields map[string]string `json:"fields,omitempty"`
	// MaxAge is how old the record may be, at [Options.Now], and still be current.
	MaxAge time.Duration `json:"max_age,omitempty"`
	// Citation, if set, is a further test on the binding rung.
	Citation CitationTest `json:"-"`
}

// A CitationTest compares what a sender's text or table states with the record
// that it cites. It can make a verdict worse, and never better.
//
// r is nil if the other rungs withhold the record, so that no test can give its
// value away. earlier holds the results of the questions before this one. The
// finding replaces that of [Binding], or that of [Hash] if it names that rung
// because the token cannot be read. The zero Finding changes nothing.
// One check may run a test twice, and the last run counts.
type CitationTest func(r *record.Record, earlier []Result) Finding

// Asks reports whether q asks for more than a token, an age and [AnyOutcome].
func (q *Question) Asks() bool {
	return q.Subject != "" || q.Property != "" || q.Value != "" || len(q.AskedFields()) > 0 || q.aboutThePast()
}

// AskedFields returns the names of the fields that a record must answer, in order.
func (q *Question) AskedFields() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(q.Fields)), func(field string) bool {
		return field == OutcomeField && q.Fields[field] == AnyOutcome
	})
}

func (q *Question) aboutThePast() bool {
	return !q.At.IsZero() || !q.KnownAt.IsZero() || q.Fields["commit"] != ""
}

// bind runs the binding rung.
func (c *Case) bind(q *Question, news BadNews) Finding {
	r := c.Record
	switch {
	case q.Token.Kind != "" && q.Token.Kind != r.Kind:
		return Failed("the token says %s, but the record is a %s", q.Token.Kind, r.Kind)
	case !q.Asks():
		return NotRun("no question was asked, so the record may be about anything")
	case !c.understood:
		return c.notUnderstood()
	}

	var answers []Finding
	for _, name := range [...]struct{ field, want, have string }{
		{"subject", q.Subject, r.Subject}, {"property", q.Property, r.Property},
	} {
		if name.want != "" {
			answers = append(answers, c.bindName(name.field, name.want, name.have))
		}
	}
	if q.Value != "" {
		answers = append(answers, bindValue(r, q.Value))
	}
	if !q.At.IsZero() {
		answers = append(answers, c.bindTime(q))
	}
	if !q.KnownAt.IsZero() {
		answers = append(answers, c.bindKnownAt(q))
	}
	for _, field := range q.AskedFields() {
		if field == OutcomeField {
			answers = append(answers, c.bindOutcome(Outcome(q.Fields[field]), news))
		} else {
			answers = append(answers, c.bindField(q, field))
		}
	}
	return AllAsked(answers)
}

// AllAsked joins the answers to the parts of a question into the finding for
// [Binding]: the first failure, or else the first skip, or else a pass.
func AllAsked(answers []Finding) Finding {
	details := make([]string, len(answers))
	var skipped *Finding
	for i := range answers {
		switch answer := &answers[i]; {
		case answer.Status == Fail:
			return *answer
		case answer.Status != Pass && skipped == nil:
			skipped = answer
		}
		details[i] = answers[i].Detail
	}
	if skipped != nil {
		return *skipped
	}
	return Finding{Status: Pass, Detail: "as asked: " + strings.Join(details, ", ")}
}

func (c *Case) sameText(field, want, have string) Finding {
	switch {
	case have == want:
		return Finding{Status: Pass, Detail: field}
	case have == "":
		return Failed("asked for %s %q, but the record states none", field, want)
	case !c.quotable(have):
		return Failed("asked for %s %q, but the record's is another", field, want)
	}
	return Failed("asked for %s %q, but the record's is %.200q", field, want, have)
}

// quotable reports whether a refusal may repeat text from the record. It must not
// hand the receiver a forger's words, nor the value, as a property that defaults
// to the selector might.
func (c *Case) quotable(text string) bool {
	value := string(c.Record.Value)
	_ = c.Record.Value.Decode(&value) // only a string loses its quotes and escapes
	return c.genuine() && (value == "" || !strings.Contains(text, value))
}

func (c *Case) bindName(field, want, have string) Finding {
	if have != want && c.checker.Names != nil {
		if found := c.checker.Names(c, field, want); found.Status != "" {
			return found
		}
	}
	// The checker might know it by that name, but is not asked about a forgery.
	k := c.verification.Checkers[c.Record.Kind]
	if have != want && c.found.Signature.Status == Fail && (k.Names != nil || k.For != nil) {
		return NotRun(notGenuine)
	}
	return c.sameText(field, want, have)
}

func bindValue(r *record.Record, want record.Value) Finding {
	switch {
	case r.Value == "" || r.Kind == "absence":
		return Failed("asked for a value, but a %s record has none", r.Kind)
	case r.Value == want || r.Value.Equal(want) && !record.Spelled(r.Method):
		return Passed("value")
	case r.Value.Equal(want):
		return Failed("the record's value was read as text, and is spelled otherwise than the one stated")
	case r.Value.IsNumber() != want.IsNumber():
		return Failed("the record's value is not the one stated: one is a number, and the other is not")
	}
	return Failed("the record's value is not the one stated")
}

func (c *Case) bindTime(q *Question) Finding {
	validity, isClaim := c.validity()
	switch {
	case isClaim && !validity.Meets(q.At):
		return Failed("asked for time %s, at which the claim does not hold", q.At)
	case c.checker.At != nil:
		return c.checker.At(c, q)
	case !isClaim && !q.At.Contains(c.Record.Time):
		return Failed("asked for time %s, but the record's is %s", q.At, c.Record.Time)
	}
	return Passed("time")
}

func (c *Case) bindKnownAt(q *Question) Finding {
	switch {
	case c.Record.Signed > q.KnownAt.Last():
		return Failed("asked what was known at %s, but the record was signed at %s", q.KnownAt, c.Record.Signed)
	case c.checker.KnownAt == nil:
		return Passed("signed by then (without a ledger, a newer answer at that time would not show)")
	}
	return c.checker.KnownAt(c, q)
}

func (c *Case) bindField(q *Question, field string) Finding {
	switch {
	case slices.Contains(c.kind.fields, field):
		if field == "expr" || field == "select" {
			// These can spell out the value, which a refusal must not show.
			if c.text(field) != q.Fields[field] {
				return Failed("asked for %s %q, but the record's is another", field, q.Fields[field])
			}
		}
		return c.sameText(field, q.Fields[field], c.text(field))
	case !slices.Contains(c.kind.asked, field):
		return Failed("a %s record does not answer a question about its %s", c.Record.Kind, field)
	case c.checker.Bind == nil:
		return NotRun("this checker cannot tell a %s record's %s", c.Record.Kind, field)
	case c.fault != nil:
		return NotRun("the %s cannot be told: %s", field, c.fault)
	}
	return c.checker.Bind(c, q, field)
}

// text returns a body field if it is text, and otherwise "".
func (c *Case) text(field string) string {
	if c.body == nil {
		_ = c.Record.DecodeBody(&c.body) // a parsed record's body is a map
	}
	text, _ := c.body[field].(string)
	return text
}
