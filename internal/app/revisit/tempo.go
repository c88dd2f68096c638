package revisit

import (
	"context"
	"errors"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/earth"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// SetTempo signs a declaration.
func SetTempo(ctx context.Context, session *core.Session, req api.SetTempoRequest) (*api.Tempo, error) {
	life, err := memory.Tempo(req.Tempo).Life()
	if err != nil {
		return nil, err
	}
	if req.Property == "" {
		return nil, errors.New("a tempo needs a property")
	}
	tempo := &api.Tempo{Property: req.Property, Tempo: req.Tempo, FreshSeconds: life.Seconds()}
	if library, err := earth.Library(ctx, session, ""); err == nil {
		if p := library.Find(req.Property); p != nil && p.Name != req.Property {
			tempo.Notes = append(tempo.Notes, "this does not cover Earth observations, whose property is "+p.Name)
		}
	}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		s, err := tx.Add(me, &record.Record{Kind: fact.KindTempo, Property: req.Property, Value: record.Text(req.Tempo)}, record.When{})
		if err == nil {
			tempo.Token = s.Token()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return tempo, nil
}

// Tempos returns each property's latest declaration by a trusted author.
func Tempos(ctx context.Context, session *core.Session) (*api.TemposResult, error) {
	result := &api.TemposResult{Tempos: []api.Tempo{}}
	err := session.Examine(ctx, api.CheckOptions{}, func(x *core.Examination) error {
		if x.View == nil {
			return nil
		}
		for property, err := range x.View.Properties(fact.KindTempo, "") {
			if err != nil {
				return err
			}
			if tempo, err := fact.In(x).Tempo(property); err != nil {
				return err
			} else if tempo.Name != "" {
				result.Tempos = append(result.Tempos, api.Tempo{Token: tempo.Token, Property: property, Tempo: string(tempo.Name), FreshSeconds: tempo.Life.Seconds()})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
