package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/compute/memory"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Statement says what a value is the value of.
type Statement struct {
	Subject  string `json:"subject,omitempty"`
	Property string `json:"property,omitempty"`
	// At is when it was so. The default is when it is signed.
	At   record.When `json:"at,omitzero"`
	Unit string      `json:"unit,omitempty"`
	// Sigma is one standard deviation of the value, in Unit.
	Sigma record.Value `json:"sigma,omitempty"`
	// Checkpoint is the digest of the model that gave a value which is a vector.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Supersedes are earlier records that this one corrects. They must be the
	// author's own, unless the author is an admin.
	Supersedes []record.Token `json:"supersedes,omitempty"`
}

// A Fact is a stored value: observed, asserted or derived. It is what the ledger
// holds, and only [Docket.Check] verifies it.
type Fact struct {
	Token     record.Token `json:"token"`
	Subject   string       `json:"subject"`
	Property  string       `json:"property"`
	Value     record.Value `json:"value"`
	Unit      string       `json:"unit,omitempty"`
	Sigma     record.Value `json:"sigma,omitempty"`
	ValidTime record.Time  `json:"valid_time"`
	SignedAt  record.Time  `json:"signed_at"`
	Author    record.Key   `json:"author"`
	Agent     string       `json:"agent,omitempty"`
	Source    string       `json:"source,omitempty"`
	Select    string       `json:"select,omitempty"`
	Expr      string       `json:"expr,omitempty"`
	// Checkpoint is the digest of the model that gave a vector.
	Checkpoint string `json:"checkpoint,omitempty"`
	// Absent is the reason why there is no value, if the record is an absence.
	Absent string `json:"absent,omitempty"`

	// Recall sets these. Untrusted says that a check would refuse its signature.
	Current   verify.Currency `json:"current,omitzero"`
	Untrusted bool            `json:"untrusted,omitempty"`
}

func factOf(s *ledger.Stored) Fact {
	body := fact.Summarize(s.Record)
	return Fact{
		Token: s.Token(), Subject: s.Subject, Property: s.Property, Value: s.Value, Unit: body.Unit, Sigma: body.Sigma,
		ValidTime: s.Time, SignedAt: s.Signed, Author: s.Author, Agent: s.Agent,
		Source: body.Source, Select: body.Select, Expr: body.Expr, Checkpoint: body.Checkpoint, Absent: body.Absent(s.Record),
	}
}

// Written is the result of storing one value.
type Written struct {
	Fact
	// Citation is [Fact.Cite], ready to paste into a text.
	Citation string `json:"citation"`
	// Existing says that nothing differed from the author's latest record, so
	// that this is its token and nothing was added.
	Existing bool     `json:"existing,omitempty"`
	Notes    []string `json:"notes,omitempty"`

	stored *ledger.Stored
}

func newWritten(s *ledger.Stored, existing bool) *Written {
	f := factOf(s)
	return &Written{Fact: f, Citation: f.Cite(), Existing: existing, stored: s}
}

// measure validates the statement, and returns its part of a body.
func (s *Statement) measure() (fact.Measure, error) {
	checkpoint, err := memory.Checkpoint(s.Checkpoint)
	if err != nil {
		return fact.Measure{}, err
	}
	switch sigma, err := record.ParseValue([]byte(s.Sigma)); {
	case s.Subject == "" || s.Property == "":
		return fact.Measure{}, errors.New("a value needs a subject and a property")
	case len(s.Unit) > record.MaxName:
		return fact.Measure{}, fmt.Errorf("the unit has %d bytes, over the limit of %d", len(s.Unit), record.MaxName)
	case s.Sigma == "":
		return fact.Measure{Unit: s.Unit, Checkpoint: checkpoint}, nil
	case err != nil || !sigma.IsNumber() || sigma.Reduced()[0] == '-':
		return fact.Measure{}, fmt.Errorf("sigma must be a number that is not negative, not %.40s", s.Sigma)
	default:
		return fact.Measure{Unit: s.Unit, Sigma: sigma, Checkpoint: checkpoint}, nil
	}
}

// A draft is a value that is ready to be signed.
type draft struct {
	Statement
	record *record.Record // lacking what the statement gives
	dir    string         // see dirNote
	// renews says to write it even if the author's latest record is the same.
	renews bool
}

// add adds a draft to a transaction, unless it says nothing new.
func (d *Docket) add(ctx context.Context, tx *ledger.Tx, me *ledger.Author, next draft) (*Written, error) {
	r := next.record
	r.Subject, r.Property = next.Subject, next.Property
	if next.Checkpoint != "" && r.Kind != fact.KindAbsence && memory.Vector(r.Value) == nil {
		return nil, errors.New("only a vector, which is a list of numbers, has a checkpoint")
	}
	var err error
	if r.Supersedes, err = d.superseded(ctx, tx.View, me, next.Supersedes); err != nil {
		return nil, err
	}
	if !next.renews {
		existing, err := fact.Existing(tx.View, me, r, next.At)
		if err != nil {
			return nil, err
		}
		if existing != nil {
			// Two folders may hold files of one name and content, that change apart.
			if dir, err := tx.Dir(existing.Pos); dir == next.dir || err != nil {
				return newWritten(existing, true), err
			}
		}
	}
	if err := tx.ReadFrom(next.dir); err != nil {
		return nil, err
	}
	s, err := tx.Add(me, r, next.At)
	if err != nil {
		return nil, err
	}
	return newWritten(s, false), nil
}

// superseded returns the ids of records that the author may supersede.
func (d *Docket) superseded(ctx context.Context, v *ledger.View, me *ledger.Author, tokens []record.Token) (ids []record.ID, err error) {
	for _, token := range tokens {
		old, err := v.Resolve(token)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(fact.Kinds, old.Kind) {
			return nil, fmt.Errorf("%s is not a fact, so a fact cannot supersede it", old.Token())
		}
		if err := d.entitle(ctx, v, me, old, "supersede"); err != nil {
			return nil, err
		}
		if !slices.Contains(ids, old.ID) {
			ids = append(ids, old.ID)
		}
	}
	return ids, nil
}

// entitle returns an error unless the author wrote the record or is an admin.
func (d *Docket) entitle(ctx context.Context, v *ledger.View, me *ledger.Author, s *ledger.Stored, verb string) error {
	if s.Author == me.Public() || me.Admin {
		return nil
	}
	trust, err := d.trustIn(ctx, v, "")
	if err != nil {
		return err
	}
	if me.Admin = trust.Has("admin", me.Public()); !me.Admin {
		return fmt.Errorf("%s is by %s: only its author, or a key with an admin line in the trust file, may %s it", s.Token(), s.Author, verb)
	}
	return nil
}
