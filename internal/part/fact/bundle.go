package fact

import (
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// KindBundle is a set of records under one token. Its members are its Inputs. It
// has no value: a bundle cites, and never averages.
const KindBundle record.Kind = "bundle"

// MaxMembers keeps a bundle within the size of a record.
const MaxMembers = 100_000

// A Bundle is the body of a bundle.
type Bundle struct {
	Purpose string   `cbor:"purpose,omitempty"`
	Extent  string   `cbor:"extent,omitempty"` // what it is meant to cover
	Open    []string `cbor:"open,omitempty"`   // the questions that it leaves open
	// Query is what the members answer, in the terms of the record's Method. A
	// bundle with no method has none.
	Query cbor.RawMessage `cbor:"query,omitempty"`
	// Unit is that of the value, which only a query with a single answer has.
	Unit string `cbor:"unit,omitempty"`
}

// Shared returns the subject and the property that all members have, each empty
// if they differ. They are the bundle's own, so a question about it binds them all.
func Shared(members []*record.Record) (subject, property string) {
	for i, member := range members {
		if i == 0 {
			subject, property = member.Subject, member.Property
		}
		if member.Subject != subject {
			subject = ""
		}
		if member.Property != property {
			property = ""
		}
	}
	return subject, property
}

// Bundles returns the rungs of a bundle that has no method.
func (x *Examiner) Bundles() verify.Checker {
	return verify.Checker{Recompute: recomputeBundle, Current: x.Current}
}

func recomputeBundle(c *verify.Case) verify.Finding {
	r := c.Record
	if r.Method != "" {
		return verify.NotRun("this version of Docket does not know bundles made by %.40q", r.Method)
	}
	var body Bundle
	if r.DecodeBody(&body) != nil || body.Query != nil || body.Unit != "" || r.Value != "" || len(c.Inputs) == 0 {
		return verify.Failed("a bundle has members, a purpose, an extent and open questions, and nothing else")
	}
	members, seen := make([]*record.Record, len(c.Inputs)), make(map[record.ID]bool, len(c.Inputs))
	for i, input := range c.Inputs {
		if seen[input.ID] {
			return verify.Failed("it lists %s twice", input.Token())
		}
		members[i], seen[input.ID] = input.Record, true
	}
	if subject, property := Shared(members); r.Subject != subject || r.Property != property {
		return verify.Failed("its subject and property are not the ones that its members share")
	}
	if len(body.Open) > 0 {
		return verify.Passed("each member stands (%d), but it leaves questions open (%d)", len(members), len(body.Open))
	}
	return verify.Passed("each member stands (%d)", len(members))
}

// A member is how a formula sees one record of a bundle.
type member struct {
	Subject  string       `json:"subject"`
	Property string       `json:"property"`
	Time     record.Time  `json:"time"`
	Value    record.Value `json:"value,omitempty"`
	Unit     string       `json:"unit,omitempty"`
	Absent   string       `json:"absent,omitempty"`
}

var errMixed = errors.New("a bundle has .values only if its members share one property, unit and checkpoint; filter its .members")

// Operand returns what a formula sees of a record: its value or, for a bundle, a
// map with its "members" and, if they measure one thing alike, their "values".
func (x *Examiner) Operand(r *record.Record) (record.Value, error) {
	if r.Kind != KindBundle {
		return r.Value, nil
	}
	var operand struct {
		Members []member       `json:"members"`
		Values  []record.Value `json:"values,omitzero"`
	}
	operand.Values = []record.Value{}
	quantities := map[[3]string]bool{}
	for _, id := range r.Inputs {
		m, err := x.Record(id)
		if err != nil {
			return "", fmt.Errorf("a member of the bundle: %w", err)
		}
		body := Summarize(m)
		operand.Members = append(operand.Members, member{m.Subject, m.Property, m.Time, m.Value, body.Unit, body.Absent(m)})
		if m.Kind != KindAbsence {
			quantities[[3]string{m.Property, body.Unit, body.Checkpoint}] = true
		}
		if m.Value != "" && operand.Values != nil {
			operand.Values = append(operand.Values, m.Value)
		} else if m.Kind != KindAbsence {
			operand.Values = nil // such as a bundle within it, whose values would be left out unseen
		}
	}
	if len(quantities) > 1 {
		operand.Values = nil
	}
	return record.ValueOf(operand)
}
