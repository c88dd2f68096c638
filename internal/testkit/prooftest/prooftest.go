// Package prooftest plays the sender in tests: an author, a log and a witness
// that sign whatever they are given, honest or not. Their keys follow from their
// names, so the same calls always give the same bytes.
package prooftest

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Must returns v, and panics on an error, which is a mistake in the test.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Key returns the key whose seed is the SHA-256 of name.
func Key(name string) ed25519.PrivateKey {
	seed := sha256.Sum256([]byte(name))
	return ed25519.NewKeyFromSeed(seed[:])
}

// An Author is named by the seed of its key.
type Author string

// Public returns the author's public key.
func (a Author) Public() record.Key { return record.Key(Key(string(a))[ed25519.SeedSize:]) }

// Trust returns the trust line for the author.
func (a Author) Trust() string { return fmt.Sprintf("author %s %s\n", a.Public(), string(a)) }

// Sign returns a batch of records, or of any other bytes, that is in no log yet.
func (a Author) Sign(records ...[]byte) *verify.Batch {
	ids := make([]record.ID, len(records))
	for i, data := range records {
		ids[i] = record.IDOf(data)
	}
	b := &verify.Batch{Head: Must(record.SignBatch(Key(string(a)), ids)).Bytes()}
	tree := merkle.New(ids)
	for i, data := range records {
		b.Entries = append(b.Entries, &verify.Entry{ID: ids[i], Bytes: data, Index: int64(i), Path: tree.Path(i)})
	}
	return b
}

// A Notary signs notes, as a log or as a witness.
type Notary struct {
	Name      string
	Key       ed25519.PrivateKey
	algorithm byte
}

// The types of key that signed notes define.
const (
	logAlgorithm     = 1
	witnessAlgorithm = 4
)

// Witness returns the witness with the given name.
func Witness(name string) Notary { return Notary{name, Key(name), witnessAlgorithm} }

func (n Notary) public() []byte { return append([]byte{n.algorithm}, n.Key[ed25519.SeedSize:]...) }

func (n Notary) id() []byte {
	hash := sha256.Sum256(append([]byte(n.Name+"\n"), n.public()...))
	return hash[:4:4]
}

// VerifierKey returns the public key as a trust line holds it.
func (n Notary) VerifierKey() string {
	return fmt.Sprintf("%s+%x+%s", n.Name, n.id(), base64.StdEncoding.EncodeToString(n.public()))
}

// cosignedAt is when every witness signs, in Unix seconds.
const cosignedAt = 1790000000

// Signature returns the line that signs a note's text.
func (n Notary) Signature(text string) string {
	signature := n.id()
	if n.algorithm == witnessAlgorithm {
		signature = binary.BigEndian.AppendUint64(signature, cosignedAt)
		text = fmt.Sprintf("cosignature/v1\ntime %d\n%s", cosignedAt, text)
	}
	signature = append(signature, ed25519.Sign(n.Key, []byte(text))...)
	return "— " + n.Name + " " + base64.StdEncoding.EncodeToString(signature) + "\n"
}

// A Log is a transparency log in memory. Two with the same origin have the same
// key, and so make a fork.
type Log struct {
	Notary
	heads  [][]byte
	hashes []tlog.Hash
}

// NewLog returns an empty log.
func NewLog(origin string) *Log { return &Log{Notary: Notary{origin, Key(origin), logAlgorithm}} }

// Trust returns the trust line for the log.
func (l *Log) Trust() string { return "log " + l.VerifierKey() + "\n" }

// ReadHashes implements [tlog.HashReader].
func (l *Log) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, n := range indexes {
		hashes[i] = l.hashes[n]
	}
	return hashes, nil
}

// Size returns the number of leaves.
func (l *Log) Size() int64 { return int64(len(l.heads)) }

// Append adds batches to the log.
func (l *Log) Append(batches ...*verify.Batch) *Log {
	for _, b := range batches {
		l.hashes = append(l.hashes, Must(tlog.StoredHashes(l.Size(), b.Head, l))...)
		l.heads = append(l.heads, slices.Clone(b.Head))
	}
	return l
}

// Pad appends n leaves that stand for other batches.
func (l *Log) Pad(n int) *Log {
	for range n {
		l.Append(&verify.Batch{Head: fmt.Appendf(nil, "leaf %d", l.Size())})
	}
	return l
}

// Checkpoint returns the log's present state.
func (l *Log) Checkpoint() verify.Checkpoint {
	c := verify.Checkpoint{Origin: l.Name, Size: l.Size(), Root: sha256.Sum256(nil)}
	if c.Size > 0 {
		c.Root = Must(tlog.TreeHash(c.Size, l))
	}
	return c
}

// Revoke returns the trust line that revokes an author at the present state.
func (l *Log) Revoke(a Author) string {
	c := l.Checkpoint()
	return fmt.Sprintf("revoked %s %s %d %s\n", a.Public(), c.Origin, c.Size, base64.StdEncoding.EncodeToString(c.Root[:]))
}

// Inclusion returns the path from a batch to the present checkpoint, which the
// witnesses cosign.
func (l *Log) Inclusion(b *verify.Batch, witnesses ...Notary) verify.Inclusion {
	text := l.Checkpoint().String()
	signed := text + "\n" + l.Signature(text)
	for _, w := range witnesses {
		signed += w.Signature(text)
	}
	index := int64(slices.IndexFunc(l.heads, func(head []byte) bool { return slices.Equal(head, b.Head) }))
	path := merkle.Join(Must(tlog.ProveRecord(l.Size(), index, l)))
	return verify.Inclusion{Checkpoint: []byte(signed), Index: index, Path: path}
}

// Prove appends batches and returns a proof of them, about the first record of
// the first.
func (l *Log) Prove(batches ...*verify.Batch) *verify.Proof {
	l.Append(batches...)
	for _, b := range batches {
		b.Logs = append(b.Logs, l.Inclusion(b))
	}
	return &verify.Proof{About: []record.Token{Token(batches[0].Entries[0].Bytes)}, Batches: batches}
}

// Token returns the token for some bytes. If they are no record, it says "fact".
func Token(data []byte) record.Token {
	token := record.Token{Kind: "fact", ID: record.IDOf(data)}
	if r, err := record.Parse(data); err == nil {
		token.Kind = r.Kind
	}
	return token
}
