package emem

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// An attestation is a signature over a batch of records. Its bytes are an entry
// of emem's log.
type attestation struct {
	Facts     []cbor.RawMessage `cbor:"facts"`
	Edges     []cbor.RawMessage `cbor:"edges"`
	BatchRoot digest            `cbor:"batch_root"`
	Attester  digest            `cbor:"attester"`
	Registry  string            `cbor:"registry_cid"`
	Schema    string            `cbor:"schema_cid"`
	Signature signature         `cbor:"signature"`
	Version   uint8             `cbor:"preimage_version"`

	entry digest // the hash of its bytes
	err   error  // from verify
}

func parseAttestation(data []byte) (*attestation, error) {
	a := &attestation{entry: hash(data)}
	if err := decode(data, a); err != nil {
		return nil, fmt.Errorf("malformed emem attestation: %w", err)
	}
	if a.Version > 1 || len(a.Facts) == 0 {
		return nil, fmt.Errorf("an emem attestation of version %d with %d records is not understood", a.Version, len(a.Facts))
	}
	a.err = a.verify()
	return a, nil
}

// verify checks the attestation under the key that it names.
func (a *attestation) verify() error {
	var hashes []digest
	for _, item := range slices.Concat(a.Facts, a.Edges) {
		hashes = append(hashes, hash(item))
	}
	slices.SortFunc(hashes, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	// A lone node is paired with itself, so repeating the last record would
	// leave the root as it was.
	if len(slices.Compact(slices.Clone(hashes))) < len(hashes) {
		return errors.New("the attestation holds a record twice")
	}
	if batchRule(a.Version).root(hashes) != a.BatchRoot {
		return errors.New("the records are not the ones that were attested")
	}
	if !a.Signature.by(a.Attester, a.message()) {
		return errors.New("the attestation's signature is not valid")
	}
	return nil
}

func (a *attestation) message() digest {
	if a.Version == 0 {
		return hash(a.BatchRoot[:], []byte(a.Registry), []byte(a.Schema))
	}
	return newPreimage("attestation").bytes(1, a.BatchRoot[:]).text(2, a.Registry).text(3, a.Schema).sum()
}

// A batchRule is a version of the tree over a batch: 0 or 1.
type batchRule uint8

func (rule batchRule) leaf(h digest) digest {
	if rule == 0 {
		return hash(h[:], h[:])
	}
	return leafHash(h)
}

func (rule batchRule) node(left, right digest) digest {
	if rule == 0 {
		return hash(left[:], right[:])
	}
	return nodeHash(left, right)
}

// root needs at least one hash.
func (rule batchRule) root(hashes []digest) digest {
	level := make([]digest, len(hashes))
	for i, h := range hashes {
		level[i] = rule.leaf(h)
	}
	for len(level) > 1 {
		above := level[:0]
		for pair := range slices.Chunk(level, 2) {
			above = append(above, rule.node(pair[0], pair[len(pair)-1]))
		}
		level = above
	}
	return level[0]
}

// rootOfPath returns the root that a path leads to.
func (rule batchRule) rootOfPath(h digest, index uint32, path []digest) digest {
	node := rule.leaf(h)
	for _, sibling := range path {
		if index%2 == 0 {
			node = rule.node(node, sibling)
		} else {
			node = rule.node(sibling, node)
		}
		index /= 2
	}
	return node
}
