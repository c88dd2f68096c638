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
	return core.Write(ctx, session, func(tx *ledger.Tx, me *ledger.Author) (*api.Tempo, error) {
		r := &record.Record{Kind: fact.KindTempo, Property: req.Property, Value: record.Text(req.Tempo)}
		s, err := tx.AddLatest(me, r, record.When{}, []record.Kind{fact.KindTempo})
		if err != nil {
			return nil, err
		}
		tempo.Token = s.Token()
		return tempo, nil
	})
}

// Tempos returns each property's latest declaration by a trusted author.
func Tempos(ctx context.Context, session *core.Session) (*api.TemposResult, error) {
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *fact.Examiner) (*api.TemposResult, error) {
		result := &api.TemposResult{Tempos: []api.Tempo{}}
		if x.View == nil {
			return result, nil
		}
		for property, err := range x.View.Properties(fact.KindTempo, "") {
			if err != nil {
				return nil, err
			}
			t, err := x.Tempo(property)
			if err != nil {
				return nil, err
			}
			if t.Name != "" {
				tempo := api.Tempo{Token: t.Token, Property: property, Tempo: string(t.Name), FreshSeconds: t.Life.Seconds()}
				result.Tempos = append(result.Tempos, tempo)
			}
		}
		return result, nil
	})
}
