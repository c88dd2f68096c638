package docket

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/home"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An Identity is what a receiver must trust to accept a sender's records.
type Identity struct {
	Author record.Key `json:"author"`
	Log    string     `json:"log"`   // the ledger's verifier key
	Trust  string     `json:"trust"` // both, and former keys, as lines of a trust file
}

// A WhoamiRequest may give a name, which the receiver's reports then show.
type WhoamiRequest struct {
	Name string `json:"name,omitempty"`
}

// Whoami returns the user's identity, first creating the key and the ledger if need be.
func (d *Docket) Whoami(ctx context.Context, req WhoamiRequest) (*Identity, error) {
	key, err := d.signingKey(true)
	if err != nil {
		return nil, err
	}
	l, err := d.ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	id := &Identity{Author: publicKey(key), Log: d.logKey(l)}
	author := strings.Join(append([]string{"author", id.Author.String()}, strings.Fields(req.Name)...), " ")
	id.Trust = author + "\nlog " + id.Log + "\n"
	if _, err := verify.ParseTrust(id.Trust); err != nil || plain.Sprintf("%s", author) != author {
		return nil, fmt.Errorf("the name %.60q holds a control character", req.Name)
	}
	former, err := d.formerKeys(ctx, id.Author, strings.Fields(req.Name))
	id.Trust += former
	return id, err
}

// formerKeys returns the lines for the keys that the user had before, with their
// revocations, so that a receiver who starts today accepts old tokens too.
func (d *Docket) formerKeys(ctx context.Context, present record.Key, name []string) (lines string, _ error) {
	own, err := d.ownKeys()
	if len(own) < 2 || err != nil {
		return "", err
	}
	trust, err := d.trustNow(ctx, "")
	if err != nil {
		return "", err
	}
	for _, key := range own {
		if former := publicKey(key); former != present {
			lines += strings.Join(append([]string{"author", former.String()}, name...), " ") + "\n"
			for _, line := range statusOf(former, trust.Trust, nil).Cutoffs {
				lines += line + "\n"
			}
		}
	}
	return lines, nil
}

func publicKey(key ed25519.PrivateKey) (public record.Key) {
	if key != nil {
		public = record.Key(key[ed25519.SeedSize:])
	}
	return public
}

// TrustLines are lines of the user's trust file.
type TrustLines struct {
	File  string   `json:"file"`
	Lines []string `json:"lines"`
}

// An AddTrustRequest holds lines of a trust file.
type AddTrustRequest struct {
	Text string `json:"text"`
}

// AddTrust adds lines to the user's trust file, and returns those that are new.
func (d *Docket) AddTrust(_ context.Context, req AddTrustRequest) (*TrustLines, error) {
	if d.within != nil {
		return nil, errors.New("only the user can change whom they trust")
	}
	if len(home.TrustLines(req.Text)) == 0 {
		return nil, errors.New("there are no trust lines to add; `docket whoami` prints a sender's")
	}
	added, err := d.home.AddTrust(req.Text)
	if err != nil {
		return nil, err
	}
	return &TrustLines{d.home.TrustFile(), append([]string{}, added...)}, nil
}

// Trust returns the lines that a check goes by unless it is given others: the
// trust file's, those for the user's own keys and ledgers, and those that the
// ledger's key changes add.
func (d *Docket) Trust(ctx context.Context) (*TrustLines, error) {
	p, err := d.trustNow(ctx, "")
	if err != nil {
		return nil, err
	}
	lines, seen := []string{}, map[string]bool{}
	for _, line := range home.TrustLines(p.text) {
		if !seen[line] {
			seen[line], lines = true, append(lines, line)
		}
	}
	if d.right != "" {
		return &TrustLines{Lines: lines}, nil // where things are is the operator's business
	}
	return &TrustLines{d.home.TrustFile(), lines}, nil
}

func (d *Docket) trustText(ctx context.Context) (string, error) {
	text, err := d.home.Trust()
	if err != nil {
		return "", err
	}
	logs, err := d.home.OwnLogs()
	if err != nil {
		return "", err
	}
	text += "\n" + logs
	switch l, err := d.openLedger(ctx, false); {
	case err == nil:
		text += "log " + l.VerifierKey() + "\nlog " + d.logKey(l) + "\n"
	case !errors.Is(err, ErrNoLedger):
		return "", err
	}
	own, err := d.ownLines("you")
	return text + d.bearers + own, err
}

// ownLines returns an author line for each of the user's keys.
func (d *Docket) ownLines(name string) (lines string, err error) {
	own, err := d.ownKeys()
	for _, key := range own {
		lines += "author " + publicKey(key).String() + " " + name + "\n"
	}
	return lines, err
}

// A policy is a trust, with the text that it was read from.
type policy struct {
	*verify.Trust
	text string
}

// policy returns the trust in the given text, or the user's own if there is none.
func (d *Docket) policy(ctx context.Context, given string) (p policy, err error) {
	if p.text = given; given == "" {
		if p.text, err = d.trustText(ctx); err != nil {
			return p, err
		}
	}
	if p.Trust, err = verify.ParseTrust(p.text); err != nil {
		return p, fmt.Errorf("the trust file: %w", err)
	}
	return p, nil
}

// in returns the policy as a ledger's rotations and revocations change it.
func (p policy) in(v *ledger.View) (policy, error) {
	text, err := keys.Apply(v, p.text)
	if err != nil || text == p.text {
		return p, err
	}
	trust, err := verify.ParseTrust(text)
	return policy{trust, text}, err
}

// trustIn is [Docket.policy] under the key changes in a view.
func (d *Docket) trustIn(ctx context.Context, v *ledger.View, given string) (policy, error) {
	p, err := d.policy(ctx, given)
	if err != nil {
		return p, err
	}
	return p.in(v)
}

// trustNow is [Docket.policy] under the key changes in the ledger, if there is one.
func (d *Docket) trustNow(ctx context.Context, given string) (policy, error) {
	p, err := d.policy(ctx, given)
	if err != nil {
		return p, err
	}
	return d.withKeyChanges(ctx, p)
}

func (d *Docket) withKeyChanges(ctx context.Context, p policy) (policy, error) {
	err := d.read(ctx, func(v *ledger.View) (err error) {
		p, err = p.in(v)
		return err
	})
	if errors.Is(err, ErrNoLedger) {
		err = nil
	}
	return p, err
}

func originOf(logKey string) string {
	origin, _, _ := strings.Cut(logKey, "+")
	return origin
}
