package emem

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A receipt says that a key served some records at some time. It does not bind
// the question that was asked.
type receipt struct {
	Version   int       `json:"preimage_version"`
	RequestID string    `json:"request_id"`
	ServedAt  string    `json:"served_at"`
	Primitive string    `json:"primitive"`
	Cells     []string  `json:"cells"`
	CIDs      []string  `json:"fact_cids"`
	Responder digest    `json:"responder"`
	Signature signature `json:"signature"`

	// Copies in base32, which must agree.
	ResponderCopy *digest    `json:"responder_pubkey_b32"`
	SignatureCopy *signature `json:"signature_b32"`

	Scope *struct {
		User  *string `json:"user_id,omitempty"`
		Agent *string `json:"agent_id,omitempty"`
		Run   *string `json:"run_id,omitempty"`
		Org   *string `json:"org_id,omitempty"`
	} `json:"scope"`
	AsOf     *clocks           `json:"as_of"`
	Edges    []string          `json:"edge_cids"`
	Versions map[string]string `json:"source_versions"`
	Field    *struct {
		Area       string `json:"aoi_cid"`
		Derivation string `json:"derivation_cid"`
	} `json:"field"`
	Proof *batchPath `json:"merkle_proof"`

	err error // from verify
}

type clocks struct {
	Valid       *uint64 `json:"valid_time,omitempty"`
	Transaction string  `json:"transaction_time,omitempty"`
}

// A batchPath leads from a receipt's first record to the root of its batch.
type batchPath struct {
	Root  digest    `json:"root"`
	Index uint32    `json:"leaf_index"`
	Path  []digest  `json:"path"`
	Rule  batchRule `json:"version"`
}

// verify checks the receipt under the key that it names.
func (r *receipt) verify() error {
	switch {
	case r.Version < 0 || r.Version > 2:
		return fmt.Errorf("a receipt of version %d is not understood", r.Version)
	case r.ResponderCopy != nil && *r.ResponderCopy != r.Responder, r.SignatureCopy != nil && *r.SignatureCopy != r.Signature:
		return errors.New("the receipt's two spellings of its key or signature differ")
	case r.Version == 0 && !r.unambiguous(), !r.Signature.by(r.Responder, r.message()):
		return errors.New("the receipt's signature is not valid")
	case r.Proof == nil:
		return nil
	}
	if len(r.CIDs) > 0 && r.Proof.Rule <= 1 {
		first, err := parseCID(r.CIDs[0])
		if err == nil && r.Proof.Rule.rootOfPath(first, r.Proof.Index, r.Proof.Path) == r.Proof.Root {
			return nil
		}
	}
	return errors.New("the receipt's batch path does not lead from its first record to its root")
}

// unambiguous reports whether the fields can be told apart once version 0 has
// joined them. Otherwise one signature would cover several receipts.
func (r *receipt) unambiguous() bool {
	fields := slices.Concat([]string{r.RequestID, r.ServedAt, r.Primitive}, r.Cells, r.CIDs)
	return !strings.ContainsAny(strings.Join(fields, ""), "|,")
}

func (r *receipt) message() digest {
	if r.Version == 0 {
		return r.legacyMessage()
	}
	p := newPreimage("receipt").text(1, r.RequestID).text(2, r.ServedAt)
	for i, part := range r.context() {
		if part != nil {
			p = p.bytes(byte(3+i), part)
		}
	}
	p = p.text(7, r.Primitive).list(8, r.Cells).list(9, r.CIDs)
	if r.Field != nil {
		p = p.bytes(10, newPreimage("field").text(1, r.Field.Area).text(2, r.Field.Derivation).sum().hex())
	}
	if r.Version >= 2 {
		p = p.bytes(11, r.Proof.digest().hex())
	}
	return p.sum()
}

func (r *receipt) legacyMessage() digest {
	fields := []string{r.RequestID, r.ServedAt}
	for _, part := range r.context() {
		if part != nil {
			fields = append(fields, string(part))
		}
	}
	terminated := func(items []string) string { return strings.Join(append(slices.Clip(items), ""), ",") }
	return hash([]byte(strings.Join(append(fields, r.Primitive, terminated(r.Cells), terminated(r.CIDs)), "|")))
}

// context returns the digests, in hex, of segments 3 to 6. An absent one is nil.
func (r *receipt) context() (parts [4][]byte) {
	if r.Scope != nil {
		parts[0] = hash(encode(r.Scope)).hex()
	}
	if r.AsOf != nil {
		bound := *r.AsOf
		if t, err := time.Parse(time.RFC3339, bound.Transaction); err == nil && t.Location() == time.UTC {
			bound.Transaction = t.Format(time.RFC3339)
		}
		parts[1] = hash(encode(bound)).hex()
	}
	if len(r.Edges) > 0 {
		parts[2] = hash(encode(slices.Sorted(slices.Values(r.Edges)))).hex()
	}
	if len(r.Versions) > 0 {
		var versions object
		for _, name := range slices.Sorted(maps.Keys(r.Versions)) {
			versions = append(versions, member{name, r.Versions[name]})
		}
		parts[3] = hash(encode(versions)).hex()
	}
	return parts
}

func (b *batchPath) digest() digest {
	p := newPreimage("merkle")
	if b == nil {
		return p.bytes(5, nil).sum()
	}
	var path []byte
	for _, h := range b.Path {
		path = append(path, h[:]...)
	}
	return p.bytes(1, b.Root[:]).bytes(2, binary.LittleEndian.AppendUint32(nil, b.Index)).
		bytes(3, path).bytes(4, []byte{byte(b.Rule)}).sum()
}
