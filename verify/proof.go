package verify

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
)

// MaxProofSize is the limit on an encoded proof, in bytes.
const MaxProofSize = 256 << 20

const proofMagic = "docket-proof/1\n"

// Errors that [Evidence] returns for what it cannot supply.
var (
	ErrNotFound = errors.New("not found")
	ErrErased   = errors.New("erased")
)

// Evidence supplies what a check examines: a [Proof], a ledger or a server.
// Nothing that it returns is believed without being checked.
type Evidence interface {
	// Entry returns the record with the given id and the batch that it was
	// signed in. The batch's Entries are not used.
	Entry(record.ID) (*Entry, *Batch, error)
	// Source returns retained source bytes.
	Source(record.Digest) ([]byte, error)
}

// A Proof is self-contained [Evidence]: the content of a *.docket file.
// It must not be changed once it has been used as Evidence.
type Proof struct {
	About   []record.Token // what the sender offers; other records are their inputs
	Batches []*Batch
	Sources []Retained

	entries map[record.ID]place
	sources map[record.Digest][]byte
}

type place struct {
	entry *Entry
	batch *Batch
}

// A Batch is a signed head, the logs that it is in, and some of its records.
type Batch struct {
	Head    []byte      `cbor:"head"` // see [record.Head]
	Logs    []Inclusion `cbor:"logs"`
	Entries []*Entry    `cbor:"records"`
}

// An Entry is a record, and the path from its id to its batch's root.
type Entry struct {
	ID    record.ID `cbor:"id"`
	Bytes []byte    `cbor:"bytes"`
	Index int64     `cbor:"index"`
	Path  []byte    `cbor:"path"` // SHA-256 hashes, joined, from the leaf's sibling up
}

// An Inclusion is the path from a batch's head to the root of a log.
type Inclusion struct {
	// Checkpoint is a signed note. It is absent on a path to the cutoff of a
	// revocation, whose root the receiver's trust already holds.
	Checkpoint []byte `cbor:"checkpoint,omitempty"`
	Index      int64  `cbor:"index"`
	Path       []byte `cbor:"path"`
}

// Retained is the sender's copy of source bytes.
type Retained struct {
	Digest record.Digest `cbor:"digest"`
	Bytes  []byte        `cbor:"bytes"`
}

type proofFile struct {
	About   []string   `cbor:"about"`
	Batches []*Batch   `cbor:"batches"`
	Sources []Retained `cbor:"sources"`
}

// IsProof reports whether data starts as a proof of any version does.
func IsProof(data []byte) bool { return bytes.HasPrefix(data, []byte("docket-proof/")) }

// ParseProof decodes a proof, and accepts only the bytes that [Proof.Encode] gives
// for it. It checks only that form: see [Check]. The proof refers to data, which
// must not change afterwards.
func ParseProof(data []byte) (*Proof, error) {
	body, ok := bytes.CutPrefix(data, []byte(proofMagic))
	switch {
	case len(data) > MaxProofSize:
		return nil, errProofSize(len(data))
	case !ok && IsProof(data):
		return nil, errors.New("the proof is of a later version, or its line endings were converted")
	case !ok:
		return nil, errors.New("not a Docket proof")
	}
	p, err := decodeProof(body)
	if err != nil {
		return nil, fmt.Errorf("malformed proof: %w", err)
	}
	return p, nil
}

func decodeProof(body []byte) (*Proof, error) {
	if err := wire.Check(body); err != nil {
		return nil, err
	}
	r := wire.NewReader(body)
	r.Map(3, 3)
	p := &Proof{
		About:   wire.Array(r.Field("about"), readToken),
		Batches: wire.Array(r.Field("batches"), readBatch),
		Sources: wire.Array(r.Field("sources"), readRetained),
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return p, p.index()
}

// These read the fields in the order that deterministic CBOR gives them.

func readToken(r *wire.Reader) record.Token {
	text := r.Text()
	token, err := record.ParseToken(text)
	if err != nil || token.String() != text {
		r.Fail(fmt.Errorf("%.100q is not a token in its usual form", text))
	}
	return token
}

func readBatch(r *wire.Reader) *Batch {
	r.Map(3, 3)
	return &Batch{
		Head:    r.Field("head").Bytes(),
		Logs:    wire.Array(r.Field("logs"), readInclusion),
		Entries: wire.Array(r.Field("records"), readEntry),
	}
}

func readInclusion(r *wire.Reader) Inclusion {
	fields := r.Map(2, 3)
	in := Inclusion{Path: r.Field("path").Bytes(), Index: r.Field("index").Uint()}
	if fields == 3 {
		in.Checkpoint = r.Field("checkpoint").Bytes()
		if len(in.Checkpoint) == 0 {
			r.Fail(errors.New("a checkpoint is empty"))
		}
	}
	return in
}

func readEntry(r *wire.Reader) *Entry {
	r.Map(4, 4)
	return &Entry{
		ID:    r.Field("id").Hash(),
		Path:  r.Field("path").Bytes(),
		Bytes: r.Field("bytes").Bytes(),
		Index: r.Field("index").Uint(),
	}
}

func readRetained(r *wire.Reader) Retained {
	r.Map(2, 2)
	return Retained{Bytes: r.Field("bytes").Bytes(), Digest: r.Field("digest").Hash()}
}

func errProofSize(n int) error {
	return fmt.Errorf("a proof of %d bytes is over the limit of %d", n, MaxProofSize)
}

// Encode returns the proof's bytes.
func (p *Proof) Encode() ([]byte, error) {
	file := proofFile{Batches: p.Batches, Sources: p.Sources}
	for _, token := range p.About {
		file.About = append(file.About, token.String())
	}
	body, err := wire.Encode(file)
	if err != nil {
		return nil, err
	}
	if size := len(proofMagic) + len(body); size > MaxProofSize {
		return nil, errProofSize(size)
	}
	return append([]byte(proofMagic), body...), nil
}

// index refuses repeats, so that no two readers can pick different copies.
func (p *Proof) index() error {
	if p.entries != nil {
		return nil
	}
	entries, sources := map[record.ID]place{}, map[record.Digest][]byte{}
	for _, batch := range p.Batches {
		for _, entry := range batch.Entries {
			if _, repeated := entries[entry.ID]; repeated {
				return fmt.Errorf("it holds record %s twice", entry.ID)
			}
			entries[entry.ID] = place{entry, batch}
		}
	}
	for _, source := range p.Sources {
		if _, repeated := sources[source.Digest]; repeated {
			return fmt.Errorf("it holds source %s twice", source.Digest)
		}
		sources[source.Digest] = source.Bytes
	}
	p.entries, p.sources = entries, sources
	return nil
}

var errNotInProof = fmt.Errorf("%w in the proof", ErrNotFound)

// Entry implements [Evidence].
func (p *Proof) Entry(id record.ID) (*Entry, *Batch, error) {
	if err := p.index(); err != nil {
		return nil, nil, err
	}
	found, ok := p.entries[id]
	if !ok {
		return nil, nil, errNotInProof
	}
	return found.entry, found.batch, nil
}

// Source implements [Evidence].
func (p *Proof) Source(digest record.Digest) ([]byte, error) {
	if err := p.index(); err != nil {
		return nil, err
	}
	data, ok := p.sources[digest]
	if !ok {
		return nil, errNotInProof
	}
	return data, nil
}

// Questions returns q once for each token that the proof is about.
func (p *Proof) Questions(q Question) []Question {
	questions := make([]Question, len(p.About))
	for i, token := range p.About {
		q.Token = token
		questions[i] = q
	}
	return questions
}
