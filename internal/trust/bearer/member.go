package bearer

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A member is stored as a bearer with this right and no secret. Its seed is the hash of
// the bearer that it joined with.
const memberRight = "member"

// maxMembers keeps one secret from filling the trust of every server and member.
const maxMembers = 256

// JoinMessage is what a key signs to join a log with a secret, so that nobody can
// enter another's key under their own name.
func JoinMessage(log string, secretHash [sha256.Size]byte) []byte {
	return append([]byte("docket join v1\n"+log+"\n"), secretHash[:]...)
}

// JoinMessage is the function [JoinMessage], for this bearer's secret.
func (b *Bearer) JoinMessage(log string) []byte { return JoinMessage(log, b.hash) }

// AddMember has the ledger's servers trust a key as an author, under the bearer's name.
func (b *Bearer) AddMember(tx *ledger.Tx, key record.Key, now record.Time) error {
	if slices.Contains(b.Members, key) {
		return nil
	}
	if len(b.Members) >= maxMembers {
		return fmt.Errorf("%d keys have joined with the token %s, which is the limit; ask the operator for another", maxMembers, b.Name)
	}
	noSecret := make([]byte, sha256.Size)
	_, _ = rand.Read(noSecret) // it cannot fail
	return tx.Exec("INSERT INTO bearers VALUES (?, ?, ?, ?, ?, ?, 0)", noSecret, b.Name, memberRight, b.hash[:], key[:], int64(now))
}

// withMembers moves each member of a list of rows into its bearer.
func withMembers(rows []*Bearer) (bearers []*Bearer) {
	for _, row := range rows {
		if row.Right != memberRight {
			bearers = append(bearers, row)
		} else if i := slices.IndexFunc(rows, func(b *Bearer) bool { return bytes.Equal(b.hash[:], row.seed) }); i >= 0 {
			rows[i].Members = append(rows[i].Members, row.Author)
		}
	}
	return bearers
}

// MemberLines returns the trust line of each member. None is an admin, whatever the bearer is.
func (b *Bearer) MemberLines() (lines []string) {
	for _, key := range b.Members {
		lines = append(lines, fmt.Sprintf("author %s %s\n", key, b.Name))
	}
	return lines
}
