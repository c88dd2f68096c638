package docket

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A BundleRequest puts records under one token.
type BundleRequest struct {
	Tokens []record.Token `json:"tokens"`
	// Purpose is what the set was gathered for.
	Purpose string `json:"purpose,omitempty"`
	// Extent is what it is meant to cover, in the author's words.
	Extent string `json:"extent,omitempty"`
	// Open are the questions that it leaves open.
	Open []string `json:"open,omitempty"`
}

// A Bundle is a citable set of records. It has no value of its own.
type Bundle struct {
	Token   record.Token   `json:"token"`
	Purpose string         `json:"purpose,omitempty"`
	Extent  string         `json:"extent,omitempty"`
	Open    []string       `json:"open,omitempty"`
	Members []record.Token `json:"members"`

	// What the members do cover: how many subjects, and which valid times.
	Subjects int         `json:"subjects"`
	From     record.Time `json:"from"`
	To       record.Time `json:"to"`

	Notes []string `json:"notes,omitempty"`
}

// Bundle checks each record and signs the set. A check of the bundle climbs the
// ladder for every member, and its proof holds them all. A member that is refused
// or undecided is an error.
func (d *Docket) Bundle(ctx context.Context, req BundleRequest) (bundle *Bundle, err error) {
	if len(req.Tokens) == 0 {
		return nil, errors.New("a bundle needs at least one token")
	}
	if len(req.Tokens) > fact.MaxMembers {
		return nil, fmt.Errorf("%d tokens are over a bundle's limit of %d: bundle them in parts, and bundle the parts", len(req.Tokens), fact.MaxMembers)
	}
	members, notes, err := d.soundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		if err := stillHeld(tx.View, idsOf(members)); err != nil {
			return err
		}
		bundle, err = addBundle(tx, me, fact.Bundle{Purpose: req.Purpose, Extent: req.Extent, Open: req.Open}, members)
		return err
	})
	if err != nil {
		return nil, err
	}
	bundle.Notes = notes
	return bundle, nil
}

// addBundle adds a bundle of distinct members to a transaction.
func addBundle(tx *ledger.Tx, me *ledger.Author, body fact.Bundle, members []*ledger.Stored) (*Bundle, error) {
	r := &record.Record{Kind: fact.KindBundle, Inputs: idsOf(members)}
	r.Subject, r.Property = fact.Shared(recordsOf(members))
	if err := r.SetBody(body); err != nil {
		return nil, err
	}
	s, err := tx.Add(me, r, record.When{})
	if err != nil {
		return nil, err
	}
	return bundleOf(s.Token(), body, members), nil
}

func bundleOf(token record.Token, body fact.Bundle, members []*ledger.Stored) *Bundle {
	b := &Bundle{Token: token, Purpose: body.Purpose, Extent: body.Extent, Open: body.Open, From: members[0].Time, To: members[0].Time}
	subjects := map[string]bool{}
	for _, m := range members {
		b.Members, b.From, b.To = append(b.Members, m.Token()), min(b.From, m.Time), max(b.To, m.Time)
		subjects[m.Subject] = true
	}
	delete(subjects, "")
	b.Subjects = len(subjects)
	return b
}

// soundRecords is [examination.sound] for the ledger. It returns each record once.
func (d *Docket) soundRecords(ctx context.Context, tokens []record.Token) (records []*ledger.Stored, notes []string, err error) {
	err = d.examine(ctx, CheckOptions{}, func(x *examination) (err error) {
		records, notes, err = x.soundRecords(tokens)
		return err
	})
	return records, notes, err
}

func (x *examination) soundRecords(tokens []record.Token) (records []*ledger.Stored, notes []string, err error) {
	results, notes, err := x.sound(tokens)
	seen := make(map[record.ID]bool, len(results))
	for _, result := range results {
		if id := result.Token.ID; !seen[id] {
			seen[id], records = true, append(records, &ledger.Stored{Record: result.Record, ID: id})
		}
	}
	if len(notes) > listedNotes {
		notes = append(notes[:listedNotes], fmt.Sprintf("%d more are stale", len(notes)-listedNotes))
	}
	return records, notes, err
}

const listedNotes = 10

// stillHeld returns an error if a record was evicted since it was checked.
func stillHeld(v *ledger.View, ids []record.ID) error {
	for _, id := range ids {
		if _, err := v.Get(id); err != nil {
			return err
		}
	}
	return nil
}

func idsOf(records []*ledger.Stored) []record.ID {
	ids := make([]record.ID, len(records))
	for i, s := range records {
		ids[i] = s.ID
	}
	return ids
}

func recordsOf(stored []*ledger.Stored) []*record.Record {
	records := make([]*record.Record, len(stored))
	for i, s := range stored {
		records[i] = s.Record
	}
	return records
}
