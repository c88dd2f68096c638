package docket

import (
	"context"
	"errors"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A SetTempoRequest declares how fast a property changes.
type SetTempoRequest struct {
	Property string `json:"property"`
	// Tempo is a duration such as "90m" or "7d", or a name from docs/memory.md.
	Tempo string `json:"tempo"`
}

// A Tempo is the declaration in force for a property.
type Tempo struct {
	Token    record.Token `json:"token"`
	Property string       `json:"property"`
	Tempo    string       `json:"tempo"`
	// FreshSeconds is how long a value answers a question about now. 0 is for ever.
	FreshSeconds float64 `json:"fresh_seconds"`
	// Notes are set by [Docket.SetTempo].
	Notes []string `json:"notes,omitempty"`
}

// SetTempo signs a declaration. From then on the property's values, and whatever
// rests on them, expire in this ledger. Questions about the past are not affected.
func (d *Docket) SetTempo(ctx context.Context, req SetTempoRequest) (*Tempo, error) {
	life, err := memory.Tempo(req.Tempo).Life()
	if err != nil {
		return nil, err
	}
	if req.Property == "" {
		return nil, errors.New("a tempo needs a property")
	}
	tempo := &Tempo{Property: req.Property, Tempo: req.Tempo, FreshSeconds: life.Seconds()}
	if library, err := d.library(ctx, ""); err == nil {
		if p := library.Find(req.Property); p != nil && p.Name != req.Property {
			tempo.Notes = append(tempo.Notes, "this does not cover Earth observations, whose property is "+p.Name)
		}
	}
	err = d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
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

// A TemposResult lists the tempos in force, by property.
type TemposResult struct {
	Tempos []Tempo `json:"tempos"`
}

// Tempos returns each property's latest declaration by a trusted author.
func (d *Docket) Tempos(ctx context.Context) (*TemposResult, error) {
	result := &TemposResult{Tempos: []Tempo{}}
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		if x.view == nil {
			return nil
		}
		for property, err := range x.view.Properties(fact.KindTempo, "") {
			if err != nil {
				return err
			}
			if tempo, err := x.facts.Tempo(property); err != nil {
				return err
			} else if tempo.Name != "" {
				result.Tempos = append(result.Tempos, Tempo{Token: tempo.Token, Property: property, Tempo: string(tempo.Name), FreshSeconds: tempo.Life.Seconds()})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}
