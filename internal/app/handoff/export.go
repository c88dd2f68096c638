package handoff

import (
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Export returns a proof that a receiver can check with no ledger and no network.
func Export(ctx context.Context, session *core.Session, req api.ExportRequest) (*api.ExportResult, error) {
	if len(req.Tokens) == 0 && req.Text == "" {
		return nil, errors.New("name at least one token to export")
	}
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result, err := core.Examine(ctx, session, api.CheckOptions{}, func(x *core.Examination) (*api.ExportResult, error) {
		return export(x, req)
	})
	if err != nil {
		return nil, err
	}
	if session.GivenKey == nil && !session.Confined() {
		_ = session.Home.AddOwnLog(session.LogKey(l)) // a convenience, which a read-only home does without
	}
	return result, nil
}

// A proofBuilder collects records, their inputs and their sources into a proof.
type proofBuilder struct {
	*core.Examination
	req     api.ExportRequest
	proof   verify.Proof
	result  api.ExportResult
	batches map[*verify.Batch]*verify.Batch // the evidence's, and the proof's copy
	kinds   map[record.ID]record.Kind       // of the records in the proof
	sources map[record.Digest]bool
	size    int
}

func export(x *core.Examination, req api.ExportRequest) (*api.ExportResult, error) {
	p := &proofBuilder{
		Examination: x, req: req, result: api.ExportResult{Sources: []api.ExportedSource{}},
		batches: map[*verify.Batch]*verify.Batch{}, kinds: map[record.ID]record.Kind{}, sources: map[record.Digest]bool{},
	}
	if req.Text != "" {
		cited, err := citedTokens(x, req.Text)
		if err != nil {
			return nil, err
		}
		req.Tokens = append(cited, req.Tokens...)
	}
	about := map[record.ID]bool{}
	for _, token := range req.Tokens {
		token = run.In(x).Finished(token)
		if err := p.addWithInputs(token); err != nil {
			return nil, err
		}
		kind := p.kinds[token.ID]
		if !p.req.SkipMissing && token.Kind != "" && token.Kind != kind {
			return nil, fmt.Errorf("%s is a %s, not a %s", token.ID, kind, token.Kind)
		}
		if kind != "" && !about[token.ID] {
			about[token.ID] = true
			p.proof.About = append(p.proof.About, record.Token{Kind: kind, ID: token.ID})
		}
	}
	var err error
	p.result.Proof, err = p.proof.Encode()
	p.result.Size, p.result.Tokens, p.result.Records = len(p.result.Proof), p.proof.About, len(p.kinds)
	return &p.result, err
}

func (p *proofBuilder) addWithInputs(token record.Token) error {
	for queue := []record.ID{token.ID}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if p.kinds[id] != "" {
			continue
		}
		r, err := p.add(id)
		if p.req.SkipMissing && ledger.Absent(err) {
			continue
		}
		if err != nil && id != token.ID {
			return fmt.Errorf("%s rests on %s: %w", token, id, err)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", token, err)
		}
		queue = append(queue, r.Inputs...)
	}
	return nil
}

func (p *proofBuilder) add(id record.ID) (*record.Record, error) {
	if err := p.Session.Logged(id); err != nil {
		return nil, err
	}
	entry, batch, err := p.Evidence.Entry(id)
	if err != nil {
		return nil, err
	}
	if record.IsOutline(entry.Bytes) {
		return nil, fmt.Errorf("%w: its author has withheld its content, which a proof needs", verify.ErrNotFound)
	}
	r, err := record.Parse(entry.Bytes)
	if err != nil || record.IDOf(entry.Bytes) != id {
		return nil, errors.New("the ledger's copy is damaged; run `docket audit`")
	}
	if p.batches[batch] == nil {
		p.batches[batch] = &verify.Batch{Head: batch.Head, Logs: batch.Logs}
		p.proof.Batches = append(p.proof.Batches, p.batches[batch])
	}
	p.batches[batch].Entries = append(p.batches[batch].Entries, entry)
	p.kinds[id] = r.Kind
	if p.Session.PrivacyOf(r).Outline != nil {
		p.result.Private = append(p.result.Private, record.Token{Kind: r.Kind, ID: id})
	}
	for _, digest := range r.Sources {
		if err := p.addSource(digest, r); err != nil {
			return nil, err
		}
	}
	return r, p.grow(len(entry.Bytes) + len(entry.Path))
}

func (p *proofBuilder) addSource(digest record.Digest, of *record.Record) error {
	if p.sources[digest] {
		return nil
	}
	p.sources[digest] = true
	listed := api.ExportedSource{Name: fact.Summarize(of).Source, Digest: digest, Part: sensing.Is(of)}
	if p.req.WithSources {
		switch data, err := p.Evidence.Source(digest); {
		case err == nil:
			listed.Included, listed.Size = true, len(data)
			p.proof.Sources = append(p.proof.Sources, verify.Retained{Digest: digest, Bytes: data})
		case !ledger.Absent(err):
			return err
		}
	}
	p.result.Sources = append(p.result.Sources, listed)
	return p.grow(listed.Size)
}

// grow stops an export as soon as it is certain to be too large.
func (p *proofBuilder) grow(n int) error {
	p.size += n
	if p.size > verify.MaxProofSize {
		return fmt.Errorf("the proof would be over the limit of %d MiB: export fewer tokens, or no sources", verify.MaxProofSize>>20)
	}
	return nil
}
