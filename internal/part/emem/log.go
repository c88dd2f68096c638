package emem

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

// emem's log is the tree of RFC 6962, with BLAKE3, over the hashes of entries.

func leafHash(h digest) digest           { return hash([]byte{0}, h[:]) }
func nodeHash(left, right digest) digest { return hash([]byte{1}, left[:], right[:]) }

// A tree is a state of the log.
type tree struct {
	size uint64
	root digest
}

// walk is the loop that RFC 9162 uses for both kinds of proof. Starting at a
// node with the given index in a level whose last index is last, it returns the
// root, and the root of the tree that ends with that node.
func walk(node digest, index, last uint64, path []digest) (root, prefix digest, ok bool) {
	root, prefix = node, node
	for _, sibling := range path {
		if last == 0 {
			return root, prefix, false
		}
		if index%2 == 1 || index == last {
			root, prefix = nodeHash(sibling, root), nodeHash(sibling, prefix)
			for index%2 == 0 && index != 0 {
				index, last = index/2, last/2
			}
		} else {
			root = nodeHash(root, sibling)
		}
		index, last = index/2, last/2
	}
	return root, prefix, last == 0
}

// includes reports whether path proves that an entry is leaf index of the tree.
func (t tree) includes(entry digest, index uint64, path []digest) bool {
	root, _, ok := walk(leafHash(entry), index, t.size-1, path)
	return index < t.size && ok && root == t.root
}

// extends reports whether path proves that earlier is a prefix of the tree.
func (t tree) extends(earlier tree, path []digest) bool {
	switch {
	case earlier.size == 0 || earlier.size > t.size:
		return false
	case earlier.size == t.size:
		return earlier == t && len(path) == 0
	case earlier.size&(earlier.size-1) == 0:
		path = append([]digest{earlier.root}, path...)
	case len(path) == 0:
		return false
	}
	index, last := earlier.size-1, t.size-1
	for index%2 == 1 {
		index, last = index/2, last/2
	}
	root, prefix, ok := walk(path[0], index, last, path[1:])
	return ok && root == t.root && prefix == earlier.root
}

// A head is a signed tree head, as served and as a proof bundle holds it.
type head struct {
	Size      uint64    `json:"tree_size"            cbor:"tree_size"`
	Root      digest    `json:"root_b32"             cbor:"root"`
	SignedAt  string    `json:"signed_at"            cbor:"signed_at"`
	Key       digest    `json:"responder_pubkey_b32" cbor:"pubkey"`
	Signature signature `json:"signature_b32"        cbor:"sig"`
}

func (h *head) tree() tree { return tree{h.Size, h.Root} }

func (h *head) preimage(domain string) preimage {
	return newPreimage(domain).bytes(1, binary.BigEndian.AppendUint64(nil, h.Size)).bytes(2, h.Root[:])
}

func (h *head) message() digest {
	return h.preimage("emem.translog.sth.v1").text(3, h.SignedAt).bytes(4, h.Key[:]).sum()
}

// witnessMessage is what a witness signs. It has no time.
func (h *head) witnessMessage() digest {
	return h.preimage("emem.translog.witness.v1").bytes(3, h.Key[:]).sum()
}

// An inclusion places an entry under a signed head.
type inclusion struct {
	Entry digest   `json:"entry_hash_b32"`
	Index uint64   `json:"leaf_index"`
	Path  []digest `json:"audit_path_b32"`
	Head  head     `json:"sth"`

	witness         *cosignature
	err, witnessErr error // from verify
}

// A cosignature is a witness's head, with the entry's path in that tree and the
// proof that the signed head extends it.
type cosignature struct {
	head
	Path        []digest `cbor:"inclusion_path"`
	Consistency []digest `cbor:"consistency_to_sth"`
}

// verify checks the inclusion under the keys that it names.
func (in *inclusion) verify() {
	switch h := &in.Head; {
	case !h.Signature.by(h.Key, h.message()):
		in.err = errors.New("the tree head's signature is not valid")
	case !h.tree().includes(in.Entry, in.Index, in.Path):
		in.err = errors.New("the attestation is not under the signed tree head")
	}
	switch w := in.witness; {
	case w == nil:
	case !w.Signature.by(w.Key, w.witnessMessage()):
		in.witnessErr = errors.New("the cosignature is not valid")
	case !w.tree().includes(in.Entry, in.Index, w.Path):
		in.witnessErr = errors.New("the attestation is not under the cosigned head")
	case !in.Head.tree().extends(w.tree(), w.Consistency):
		in.witnessErr = errors.New("the cosigned head is not shown to be a prefix of the signed one")
	}
}

// A consistency is a proof that one tree is a prefix of another.
type consistency struct {
	FirstSize  uint64   `json:"first_size"`
	FirstRoot  digest   `json:"first_root_b32"`
	SecondSize uint64   `json:"second_size"`
	SecondRoot digest   `json:"second_root_b32"`
	Path       []digest `json:"consistency_proof_b32"`
}

func (c *consistency) trees() (first, second tree) {
	return tree{c.FirstSize, c.FirstRoot}, tree{c.SecondSize, c.SecondRoot}
}

// A history is all that a supplied shows of one key's log.
type history struct {
	err    error
	signed map[uint64]bool     // the sizes of its signed heads
	linked map[uint64][]uint64 // the sizes that a proof ties to a size
}

// historyOf holds a key's heads against each other, and against the trees that
// they are proven to extend.
func historyOf(key digest, heads []*head, proofs []*consistency) *history {
	h := &history{signed: map[uint64]bool{}, linked: map[uint64][]uint64{}}
	roots := map[uint64]digest{}
	learn := func(t tree) {
		if root, known := roots[t.size]; known && root != t.root {
			h.err = fmt.Errorf("the log has shown two histories: it has two roots at size %d", t.size)
		}
		roots[t.size] = t.root
	}
	for _, signed := range heads {
		switch {
		case signed.Key != key:
		case !signed.Signature.by(key, signed.message()):
			h.err = fmt.Errorf("the signature of the tree head of size %d is not valid", signed.Size)
		default:
			learn(signed.tree())
			h.signed[signed.Size] = true
		}
	}
	largestFirst := func(a, b *consistency) int { return cmp.Compare(b.SecondSize, a.SecondSize) }
	for _, proof := range slices.SortedFunc(slices.Values(proofs), largestFirst) {
		switch first, second := proof.trees(); {
		case !second.extends(first, proof.Path):
			h.err = fmt.Errorf("the proof that size %d is a prefix of size %d does not hold", first.size, second.size)
		case roots[second.size] == second.root:
			learn(first)
			h.linked[first.size] = append(h.linked[first.size], second.size)
			h.linked[second.size] = append(h.linked[second.size], first.size)
		}
	}
	return h
}

// describe says how the head of a size stands to the other signed heads.
func (h *history) describe(size uint64) string {
	for _, other := range h.linked[size] {
		if h.signed[other] && other != size {
			return fmt.Sprintf("consistent with the signed head of size %d", other)
		}
	}
	if len(h.signed) > 1 {
		return "consistency with the other signed heads could not be shown"
	}
	return "no other signed head to hold it against"
}
