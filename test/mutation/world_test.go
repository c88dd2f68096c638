// Package mutation tampers with a handoff in each way that a relay or a signer
// can, and holds the check to the rung that must stop it.
package mutation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// The receiver irrigates if the field's NDVI on the day is at most 0.4705. It is
// just above that, and every other number here is below.
const (
	file   = "survey.csv"
	survey = `plot,date,red,nir,offset,ndvi,nbr
field,2026-06-10,2000,3000,1000,0.3333333333333333,0.25
field,2026-09-25,2000,3780,1000,0.4708994708994709,0.31
field,2026-09-30,2000,3500,1000,0.42857142857142855,0.29
south,2026-09-25,2000,3200,1000,0.375,0.21
town,2026-09-25,2000,2200,1000,0.09090909090909091,0.02
`
	day   = "2026-09-25"
	truth = "0.4708994708994709"
	ndvi  = "(nir - red) / (nir + red - 2 * offset)"
)

func must[T any](v T, err error) T { return prooftest.Must(v, err) }

func cell(column, plot, date string) string {
	return "csv:" + column + "[plot=" + plot + "][date=" + date + "]"
}

// A party has a key, a ledger, a clock and a copy of the survey.
type party struct {
	*docket.Docket
	t        *testing.T
	key, dir string
	now      time.Time
	derived  bool // it computes NDVI from three cells, and does not read it from one
}

func newParty(t *testing.T, key string, derived bool) *party {
	p := &party{t: t, key: key, dir: t.TempDir(), derived: derived, now: time.Date(2026, 10, 1, 0, 0, 0, 0, time.UTC)}
	p.Docket = must(docket.Open(docket.Options{
		Dir: p.dir, Home: "home", Ledger: "ledger", Key: prooftest.Key(key), Now: func() time.Time { return p.now },
	}))
	t.Cleanup(func() { p.Close() })
	return p.holding(survey)
}

func (p *party) holding(text string) *party {
	if err := os.WriteFile(filepath.Join(p.dir, file), []byte(text), 0o600); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// doctored gives the party a survey in which the field has another reading.
func (p *party) doctored() *party {
	return p.holding(strings.Replace(survey, "3780,1000,"+truth, "3600,1000,0.4444444444444444", 1))
}

func (p *party) observe(column, plot, date string) record.Token {
	return must(p.Observe(p.t.Context(), docket.ObserveRequest{
		Reading: docket.Reading{Source: file}, Select: cell(column, plot, date),
		Statement: docket.Statement{Subject: plot, Property: column, Unit: "1", At: must(record.ParseWhen(date))},
	})).Token
}

// measure honestly records a plot's NDVI.
func (p *party) measure(plot, date string) record.Token {
	if !p.derived {
		return p.observe("ndvi", plot, date)
	}
	inputs := map[string]record.Token{}
	for _, name := range []string{"nir", "offset", "red"} {
		inputs[name] = p.observe(name, plot, date)
	}
	return must(p.Derive(p.t.Context(), docket.DeriveRequest{
		Expr: ndvi, Inputs: inputs,
		Statement: docket.Statement{Subject: plot, Property: "ndvi", Unit: "1", At: must(record.ParseWhen(date))},
	})).Token
}

func (p *party) export(token record.Token) *verify.Proof {
	exported := must(p.Export(p.t.Context(), docket.ExportRequest{Tokens: []record.Token{token}, WithSources: true}))
	return must(verify.ParseProof(exported.Proof))
}

// An edit changes a record.
type edit func(*record.Record)

func value(v record.Value) edit { return func(r *record.Record) { r.Value = v } }

func body(field string, v any) edit {
	return func(r *record.Record) {
		var fields map[string]any
		if err := r.DecodeBody(&fields); err != nil {
			panic(err)
		}
		fields[field] = v
		if err := r.SetBody(fields); err != nil {
			panic(err)
		}
	}
}

// input replaces one of a derivation's inputs, which are nir, offset and red.
func input(i int, token record.Token) edit { return func(r *record.Record) { r.Inputs[i] = token.ID } }

// lie signs and logs an edited copy of a record, as package docket never would.
func (p *party) lie(token record.Token, edits ...edit) record.Token {
	l := must(ledger.Open(p.t.Context(), filepath.Join(p.dir, "ledger"), false, nil))
	defer l.Close()
	err := l.Write(p.t.Context(), func(tx *ledger.Tx) error {
		r := must(tx.Get(token.ID)).Record
		for _, change := range edits {
			change(r)
		}
		author := &ledger.Author{Key: prooftest.Key(p.key), Now: func() time.Time { return p.now }}
		token = must(tx.Add(author, r, record.Instant(r.Time))).Token()
		return nil
	})
	if err != nil {
		p.t.Fatal(err)
	}
	return token
}

// A world is one handoff: what alice hands over, and what bob asks of it.
type world struct {
	alice, bob *party
	honest     record.Token
	proof      *verify.Proof // nil if bob checks a token in alice's ledger
	docket.CheckRequest
}

func newWorld(t *testing.T, derived bool) *world {
	w := &world{alice: newParty(t, "alice", derived), bob: newParty(t, "bob", derived)}
	w.honest = w.alice.measure("field", day)
	w.offer(w.honest)
	w.Trust = must(w.alice.Whoami(t.Context(), docket.WhoamiRequest{Name: "alice"})).Trust
	w.Subject, w.Property, w.At, w.Fields = "field", "ndvi", must(record.ParseWhen(day)), map[string]string{}
	return w
}

func (w *world) offer(token record.Token) { w.proof = w.alice.export(token) }

// offerFrom hands over a doctored reading from another ledger, under a key.
func (w *world) offerFrom(key string) *party {
	other := newParty(w.alice.t, key, w.alice.derived).doctored()
	w.proof = other.export(other.measure("field", day))
	return other
}

// entry returns the proof's entry for a token.
func (w *world) entry(token record.Token) *verify.Entry {
	for _, b := range w.proof.Batches {
		for _, e := range b.Entries {
			if e.ID == token.ID {
				return e
			}
		}
	}
	panic("the proof lacks " + token.String())
}

// alter edits a record in the proof, and keeps its token.
func (w *world) alter(token record.Token, edits ...edit) *verify.Entry {
	e := w.entry(token)
	r := must(record.Parse(e.Bytes))
	for _, change := range edits {
		change(r)
	}
	e.Bytes = must(r.Encode())
	return e
}

// forge edits the record that the proof is about, and gives it a token to match.
func (w *world) forge(edits ...edit) {
	e := w.alter(w.proof.About[0], edits...)
	e.ID = record.IDOf(e.Bytes)
	w.proof.About[0].ID = e.ID
}

// inputs returns the honest derivation's inputs.
func (w *world) inputs() (nir, offset record.Token) {
	ids := must(w.alice.Show(w.alice.t.Context(), docket.ShowRequest{Token: w.honest})).Inputs
	return record.Token{Kind: fact.Kind, ID: ids[0]}, record.Token{Kind: fact.Kind, ID: ids[1]}
}

func (w *world) alsoTrust(lines string) { w.Trust = w.Trust.(string) + lines }

// needWitness makes bob's trust require a witness, and returns it.
func (w *world) needWitness() prooftest.Notary {
	witness := prooftest.Witness("witness.example")
	w.alsoTrust("witness w " + witness.VerifierKey() + "\nquorum w\n")
	return witness
}

func (w *world) check() *verify.Report {
	receiver := w.alice
	if w.proof != nil {
		receiver, w.Proof = w.bob, must(w.proof.Encode())
	}
	return must(receiver.Check(w.bob.t.Context(), w.CheckRequest))
}
