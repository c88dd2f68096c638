package fact

import (
	"context"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// KindBundle is a set of records under one token. Its members are its Inputs. It
// has no value: a bundle cites, and never averages.
const KindBundle record.Kind = "bundle"

// maxMembers keeps a bundle within the size of a record.
const maxMembers = 100_000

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

// sharedNames returns the subject and the property that all members have, each empty
// if they differ. They are the bundle's own, so a question about it binds them all.
func sharedNames(members []*record.Record) (subject, property string) {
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

// recomputeBundle is the recompute rung of a bundle that has no method.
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
		members[i] = input.Record
		seen[input.ID] = true
	}
	if subject, property := sharedNames(members); r.Subject != subject || r.Property != property {
		return verify.Failed("its subject and property are not the ones that its members share")
	}
	if len(body.Open) > 0 {
		return verify.Passed("each member stands (%d), but it leaves questions open (%d)", len(members), len(body.Open))
	}
	return verify.Passed("each member stands (%d)", len(members))
}

// MakeBundle checks each record and signs the set.
func MakeBundle(ctx context.Context, session *core.Session, req api.BundleRequest) (*api.Bundle, error) {
	if len(req.Tokens) == 0 {
		return nil, errors.New("a bundle needs at least one token")
	}
	if len(req.Tokens) > maxMembers {
		return nil, fmt.Errorf("%d tokens are over a bundle's limit of %d: bundle them in parts, and bundle the parts",
			len(req.Tokens), maxMembers)
	}
	members, notes, err := session.SoundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	bundle, err := core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.Bundle, error) {
		if err := core.StillHeld(tx.View, core.IDsOf(members)); err != nil {
			return nil, err
		}
		return AddBundle(tx, me, Bundle{Purpose: req.Purpose, Extent: req.Extent, Open: req.Open}, members)
	})
	if err != nil {
		return nil, err
	}
	bundle.Notes = notes
	return bundle, nil
}

// AddBundle adds a bundle of distinct members to a transaction.
func AddBundle(tx *ledger.Tx, me *ledger.Author, body Bundle, members []*ledger.Stored) (*api.Bundle, error) {
	r := &record.Record{Kind: KindBundle, Inputs: core.IDsOf(members)}
	r.Subject, r.Property = sharedNames(core.RecordsOf(members))
	if err := r.SetBody(body); err != nil {
		return nil, err
	}
	token, err := core.Add(tx, me, r)
	if err != nil {
		return nil, err
	}
	b := &api.Bundle{Token: token, Purpose: body.Purpose, Extent: body.Extent, Open: body.Open, From: members[0].Time, To: members[0].Time}
	subjects := map[string]bool{}
	for _, m := range members {
		b.Members = append(b.Members, m.Token())
		b.From, b.To = min(b.From, m.Time), max(b.To, m.Time)
		subjects[m.Subject] = true
	}
	delete(subjects, "")
	b.Subjects = len(subjects)
	return b, nil
}
