package demo

import (
	"bytes"
	"path/filepath"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A tampering prepares what the receiver is handed.
type tampering struct {
	what    string
	prepare func() (docket.CheckRequest, error)
}

func (p *scenario) tamperings() []tampering {
	return []tampering{
		{"A relay changes 58.4 to 85.4 in the proof", func() (req docket.CheckRequest, _ error) {
			req.Proof = bytes.ReplaceAll(p.proof, []byte("58.4"), []byte("85.4"))
			return req, nil
		}},
		{"A relay swaps in alice's real record of another reservoir", func() (docket.CheckRequest, error) {
			token, err := p.observe(p.alice, "birch", "csv:level[reservoir=birch]")
			return p.offer(p.alice, token, err)
		}},
		{"Mallory signs 85.4 with a key of her own", func() (docket.CheckRequest, error) { return p.misread(p.mallory) }},
		{"Alice signs 85.4 too, and keeps it out of her log", func() (docket.CheckRequest, error) {
			return p.misread(p.aliceElsewhere)
		}},
		{"Alice signs a result that her formula does not give", func() (docket.CheckRequest, error) {
			r := &record.Record{Kind: fact.KindDerivation, Method: formula.Method, Inputs: []record.ID{p.fact.ID}}
			return p.signFalseValue(r, fact.Derivation{Expr: "level + 1", Names: []string{"level"}})
		}},
		{"Alice signs a value that the file does not hold", func() (docket.CheckRequest, error) {
			r := &record.Record{Kind: fact.Kind, Method: "csv@1", Sources: []record.Digest{record.DigestOf(example)}}
			return p.signFalseValue(r, fact.Body{Source: File, Select: Select})
		}},
		{"Nobody lies, but bob's copy of the file is newer", func() (req docket.CheckRequest, _ error) {
			req.Proof = p.proof
			req.SourceRoot = p.bob.dir
			return req, p.bob.setLevel("57.9")
		}},
	}
}

// misread has someone observe a file that they have edited.
func (p *scenario) misread(who party) (docket.CheckRequest, error) {
	if err := who.setLevel("85.4"); err != nil {
		return docket.CheckRequest{}, err
	}
	token, err := p.observe(who, Subject, Select)
	return p.offer(who, token, err)
}

// signFalseValue signs and logs 85.4 under alice's key. It goes around package docket, which
// would not write such a record.
func (p *scenario) signFalseValue(r *record.Record, body any) (docket.CheckRequest, error) {
	r.Subject, r.Property = Subject, Property
	r.Value = "85.4"
	if err := r.SetBody(body); err != nil {
		return docket.CheckRequest{}, err
	}
	l, err := ledger.Open(p.ctx, filepath.Join(p.alice.dir, "ledger"), false, nil)
	if err != nil {
		return docket.CheckRequest{}, err
	}
	defer l.Close()
	var token record.Token
	err = l.Write(p.ctx, func(tx *ledger.Tx) error {
		s, err := tx.Add(&ledger.Author{Key: p.alice.key, Now: time.Now}, r, record.When{})
		if err == nil {
			token = s.Token()
		}
		return err
	})
	return p.offer(p.alice, token, err)
}
