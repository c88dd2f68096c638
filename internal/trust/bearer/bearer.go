// Package bearer keeps the bearer secrets that a server's callers present. Users
// know them as a server's tokens.
//
// The ledger holds a secret's hash and a random seed. The bearer's author key comes
// from the seed and the secret together, so neither the caller nor whoever reads
// the database can sign alone.
package bearer

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/docket/docket/internal/base/redact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Bearer is what is stored of one secret.
type Bearer struct {
	Name    string
	Right   string
	Author  record.Key
	Created record.Time
	Revoked record.Time // 0 unless it is revoked
	// Members are the keys of those who have joined with its secret, and sign for themselves.
	Members []record.Key

	hash [sha256.Size]byte
	seed []byte
}

// prefix lets people and secret scanners recognise a bearer secret.
const prefix = "docket-token-"

// NewSecret returns a secret of 130 random bits, too many to find from its hash.
func NewSecret() string { return prefix + strings.ToLower(rand.Text()) }

// Key returns the author key that a bearer's secret unlocks.
func (b *Bearer) Key(secret string) ed25519.PrivateKey {
	mac := hmac.New(sha256.New, b.seed)
	mac.Write([]byte(secret))
	return ed25519.NewKeyFromSeed(mac.Sum(nil))
}

// Add stores a new bearer, and returns its secret.
func Add(tx *ledger.Tx, name, right string, now record.Time) (b *Bearer, secret string, err error) {
	if rule := new(redact.Redactor).Search("", name); rule != "" {
		return nil, "", &ledger.SecretError{Where: "the token's name", Rule: rule}
	}
	if !regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`).MatchString(name) {
		return nil, "", fmt.Errorf("a token's name has 1 to 64 letters, digits and . _ @ -, unlike %.80q", name)
	}
	all, err := All(tx.View)
	if err != nil {
		return nil, "", err
	}
	if slices.ContainsFunc(all, func(b *Bearer) bool { return b.Name == name && b.Revoked == 0 }) {
		return nil, "", fmt.Errorf("there is a token named %s; revoke it first, or choose another name", name)
	}
	secret = NewSecret()
	b = &Bearer{Name: name, Right: right, Created: now, hash: sha256.Sum256([]byte(secret)), seed: make([]byte, 32)}
	_, _ = rand.Read(b.seed) // it cannot fail
	b.Author = record.Key(b.Key(secret)[ed25519.SeedSize:])
	err = tx.Exec("INSERT INTO bearers VALUES (?, ?, ?, ?, ?, ?, 0)", b.hash[:], name, right, b.seed, b.Author[:], int64(now))
	return b, secret, err
}

// Revoke revokes the bearer with a name. It overwrites the seed, which destroys the key.
func Revoke(tx *ledger.Tx, name string, now record.Time) (*Bearer, error) {
	all, err := All(tx.View)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(all, func(b *Bearer) bool { return b.Name == name && b.Revoked == 0 })
	if i < 0 {
		return nil, fmt.Errorf("there is no token named %.80q; `docket serve token list` shows them", name)
	}
	all[i].Revoked = now
	return all[i], tx.Exec("UPDATE bearers SET revoked = ?, seed = hash WHERE hash = ?", int64(now), all[i].hash[:])
}

// All returns every bearer, the oldest first.
func All(v *ledger.View) (all []*Bearer, err error) {
	const query = "SELECT hash, name, rights, seed, author, created, revoked FROM bearers ORDER BY created, name"
	err = v.Each(query, nil, func(row ledger.Scanner) error {
		var b Bearer
		var hash, author []byte
		err := row.Scan(&hash, &b.Name, &b.Right, &b.seed, &author, (*int64)(&b.Created), (*int64)(&b.Revoked))
		copy(b.hash[:], hash)
		copy(b.Author[:], author)
		all = append(all, &b)
		return err
	})
	return withMembers(all), err
}

// Line returns the trust line of the bearer's key, or "" if it cannot sign. A
// revoked bearer keeps it, since what it wrote stays valid.
func (b *Bearer) Line() string {
	keyword := map[string]string{"write": "author", "admin": "admin"}[b.Right]
	if keyword == "" {
		return ""
	}
	return fmt.Sprintf("%s %s %s\n", keyword, b.Author, b.Name)
}
