package fact

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// MakeBundle checks each record and signs the set.
func MakeBundle(ctx context.Context, session *core.Session, req api.BundleRequest) (bundle *api.Bundle, err error) {
	if len(req.Tokens) == 0 {
		return nil, errors.New("a bundle needs at least one token")
	}
	if len(req.Tokens) > MaxMembers {
		return nil, fmt.Errorf("%d tokens are over a bundle's limit of %d: bundle them in parts, and bundle the parts", len(req.Tokens), MaxMembers)
	}
	members, notes, err := session.SoundRecords(ctx, req.Tokens)
	if err != nil {
		return nil, err
	}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) (err error) {
		if err := core.StillHeld(tx.View, core.IDsOf(members)); err != nil {
			return err
		}
		bundle, err = AddBundle(tx, me, Bundle{Purpose: req.Purpose, Extent: req.Extent, Open: req.Open}, members)
		return err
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
	r.Subject, r.Property = Shared(core.RecordsOf(members))
	if err := r.SetBody(body); err != nil {
		return nil, err
	}
	s, err := tx.Add(me, r, record.When{})
	if err != nil {
		return nil, err
	}
	return bundleOf(s.Token(), body, members), nil
}

func bundleOf(token record.Token, body Bundle, members []*ledger.Stored) *api.Bundle {
	b := &api.Bundle{Token: token, Purpose: body.Purpose, Extent: body.Extent, Open: body.Open, From: members[0].Time, To: members[0].Time}
	subjects := map[string]bool{}
	for _, m := range members {
		b.Members, b.From, b.To = append(b.Members, m.Token()), min(b.From, m.Time), max(b.To, m.Time)
		subjects[m.Subject] = true
	}
	delete(subjects, "")
	b.Subjects = len(subjects)
	return b
}
