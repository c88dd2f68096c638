package team

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/trust/home"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Whoami returns the user's identity, first creating the key and the ledger if need be.
func Whoami(ctx context.Context, session *core.Session, req api.WhoamiRequest) (*api.Identity, error) {
	key, err := session.SigningKey(true)
	if err != nil {
		return nil, err
	}
	l, err := session.Ledger(ctx, true)
	if err != nil {
		return nil, err
	}
	id := &api.Identity{Author: core.PublicKey(key), Log: session.LogKey(l)}
	author := strings.Join(append([]string{"author", id.Author.String()}, strings.Fields(req.Name)...), " ")
	id.Trust = author + "\nlog " + id.Log + "\n"
	if _, err := verify.ParseTrust(id.Trust); err != nil || plain.Sprintf("%s", author) != author {
		return nil, fmt.Errorf("the name %.60q holds a control character", req.Name)
	}
	former, err := formerKeys(ctx, session, id.Author, strings.Fields(req.Name))
	id.Trust += former
	return id, err
}

// formerKeys returns the lines for the keys that the user had before, with their
// revocations, so that a receiver who starts today accepts old tokens too.
func formerKeys(ctx context.Context, session *core.Session, present record.Key, name []string) (lines string, _ error) {
	own, err := session.OwnKeys()
	if len(own) < 2 || err != nil {
		return "", err
	}
	trust, err := session.TrustNow(ctx, nil)
	if err != nil {
		return "", err
	}
	for _, key := range own {
		if former := core.PublicKey(key); former != present {
			lines += strings.Join(append([]string{"author", former.String()}, name...), " ") + "\n"
			for _, line := range statusOf(former, trust.Trust, nil).Cutoffs {
				lines += line + "\n"
			}
		}
	}
	return lines, nil
}

// AddTrust adds lines to the user's trust file, and returns those that are new.
func AddTrust(_ context.Context, session *core.Session, req api.AddTrustRequest) (*api.TrustLines, error) {
	if len(home.TrustLines(req.Text)) == 0 {
		return nil, errors.New("there are no trust lines to add; `docket whoami` prints a sender's")
	}
	if err := checkNames(req.Text); err != nil {
		return nil, err
	}
	added, err := session.Home.AddTrust(req.Text)
	if err != nil {
		return nil, err
	}
	return &api.TrustLines{File: session.Home.TrustFile(), Lines: append([]string{}, added...)}, nil
}

// checkNames refuses trust lines that name a key with a secret, since results show
// those names and a server gives them to its callers.
func checkNames(text string) error {
	for _, line := range home.TrustLines(text) {
		words := strings.Fields(line)
		if len(words) < 3 || !slices.Contains([]string{"author", "admin", "device"}, words[0]) {
			continue
		}
		if rule := new(redact.Redactor).Search("", strings.Join(words[2:], " ")); rule != "" {
			return &ledger.SecretError{Where: "the name of a key", Rule: rule}
		}
	}
	return nil
}

// Trust returns the lines that a check goes by unless it is given others: the
// trust file's, those for the user's own keys and ledgers, and those that the
// ledger's key changes add.
func Trust(ctx context.Context, session *core.Session) (*api.TrustLines, error) {
	p, err := session.TrustNow(ctx, nil)
	if err != nil {
		return nil, err
	}
	lines, seen := []string{}, map[string]bool{}
	for _, line := range home.TrustLines(p.Text) {
		if !seen[line] {
			seen[line] = true
			lines = append(lines, line)
		}
	}
	if session.Right != "" {
		return &api.TrustLines{Lines: lines}, nil // where things are is the operator's business
	}
	return &api.TrustLines{File: session.Home.TrustFile(), Lines: lines}, nil
}
