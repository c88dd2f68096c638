// Package demo plays an agent's turn through the hook, and then a handoff between two fresh
// ledgers, which it tampers with. Every verdict that it prints comes from a check that it has just run.
package demo

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

//go:embed reservoirs.csv
var example []byte

// The example file, and what the receiver wants to know from it.
const (
	File     = "reservoirs.csv"
	Select   = "csv:level[reservoir=alder][date=2026-09-25]"
	Subject  = "alder"
	Property = "level"
)

// A Result is what happened.
type Result struct {
	// Story is absent if git is not installed.
	Story *Story `json:"story,omitempty"`

	Token     record.Token   `json:"token"`
	ProofSize int            `json:"proof_size"`
	Honest    *verify.Report `json:"honest"`
	Attempts  []Attempt      `json:"attempts"`
}

// An Attempt is one way of getting the receiver to act on a wrong value.
type Attempt struct {
	What    string         `json:"what"`
	Verdict verify.Verdict `json:"verdict"`
	Rung    verify.Rung    `json:"rung"` // the first that failed
}

// A party is someone with a key, a ledger and a copy of the example file.
type party struct {
	*docket.Docket
	dir string
	key ed25519.PrivateKey
}

// A scenario is the parties, and the honest handoff that each tampering starts from.
type scenario struct {
	ctx                 context.Context
	alice, bob, mallory party
	aliceElsewhere      party // alice's key, on a ledger that bob does not know
	trust               string
	fact                record.Token
	proof               []byte
}

// Run plays the demo in a temporary folder, which it removes.
func Run(ctx context.Context) (*Result, error) {
	top, err := os.MkdirTemp("", "docket-demo-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(top)
	story, err := playStory(ctx, top)
	if err != nil && !errors.Is(err, exec.ErrNotFound) {
		return nil, err
	}
	result, err := playHandoff(ctx, top)
	if err != nil {
		return nil, err
	}
	result.Story = story
	return result, nil
}

func playHandoff(ctx context.Context, top string) (_ *Result, err error) {
	p := &scenario{ctx: ctx}
	for name, who := range map[string]*party{"alice": &p.alice, "bob": &p.bob, "mallory": &p.mallory} {
		_, key, _ := ed25519.GenerateKey(rand.Reader) // it cannot fail
		if *who, err = newParty(filepath.Join(top, name), key); err != nil {
			return nil, err
		}
		defer who.Close()
	}
	if p.aliceElsewhere, err = newParty(filepath.Join(top, "twin"), p.alice.key); err != nil {
		return nil, err
	}
	defer p.aliceElsewhere.Close()

	result, err := p.handOver()
	if err != nil {
		return nil, err
	}
	for _, tampering := range p.tamperings() {
		req, err := tampering.prepare()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", tampering.what, err)
		}
		report, err := p.check(req)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", tampering.what, err)
		}
		if report.Verdict == verify.Accepted {
			return nil, errors.New("the check accepted this: " + tampering.what)
		}
		result.Attempts = append(result.Attempts, Attempt{tampering.what, report.Verdict, firstFailure(report)})
	}
	return result, nil
}

func newParty(dir string, key ed25519.PrivateKey) (party, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return party{}, err
	}
	d, err := docket.Open(docket.Options{Dir: dir, Home: "home", Ledger: "ledger", Key: key})
	who := party{d, dir, key}
	return who, errors.Join(err, who.setLevel("58.4"))
}

func (who party) setLevel(level string) error {
	return os.WriteFile(filepath.Join(who.dir, File), bytes.Replace(example, []byte("58.4"), []byte(level), 1), 0o600)
}

func (p *scenario) handOver() (*Result, error) {
	id, err := p.alice.Whoami(p.ctx, docket.WhoamiRequest{Name: "alice"})
	if err != nil {
		return nil, err
	}
	p.trust = id.Trust
	if p.fact, err = p.observe(p.alice, Subject, Select); err != nil {
		return nil, err
	}
	req, err := p.offer(p.alice, p.fact, nil)
	if err != nil {
		return nil, err
	}
	p.proof = req.Proof
	report, err := p.check(req)
	if err == nil && report.Verdict != verify.Accepted {
		err = errors.New("the honest handoff is " + string(report.Verdict) + " at " + report.Results[0].Reason)
	}
	return &Result{Token: p.fact, ProofSize: len(p.proof), Honest: report}, err
}

func (p *scenario) observe(who party, subject, selector string) (record.Token, error) {
	written, err := who.Observe(p.ctx, docket.ObserveRequest{
		Reading: docket.Reading{Source: File}, Select: selector,
		Statement: docket.Statement{Subject: subject, Property: Property, Unit: "%"},
	})
	if err != nil {
		return record.Token{}, err
	}
	return written.Token, nil
}

// offer exports a record, unless making it failed.
func (p *scenario) offer(who party, token record.Token, err error) (req docket.CheckRequest, _ error) {
	if err != nil {
		return req, err
	}
	exported, err := who.Export(p.ctx, docket.ExportRequest{Tokens: []record.Token{token}, WithSources: true})
	if err == nil {
		req.Proof = exported.Proof
	}
	return req, err
}

// check asks bob's own question, under bob's own trust.
func (p *scenario) check(req docket.CheckRequest) (*verify.Report, error) {
	req.Subject, req.Property = Subject, Property
	req.Trust = p.trust
	return p.bob.Check(p.ctx, req)
}

func firstFailure(report *verify.Report) verify.Rung {
	for _, f := range report.Results[0].Rungs {
		if f.Status == verify.Fail {
			return f.Rung
		}
	}
	return ""
}
