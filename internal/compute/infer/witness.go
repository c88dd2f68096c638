package infer

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"github.com/docket/docket/internal/compute/infer/cis2"
)

// A Witness is the CIS-2 digest of one generation: SHA-256 over the hashes of
// the model's files, the constants, the prompt, and each token with all the
// logits that it was picked from.
type Witness struct {
	hash   hash.Hash
	buffer []byte
}

// NewWitness starts the digest of a request. Pass its Add as [Request.Observe].
func (m *Model) NewWitness(prompt []uint32) *Witness {
	w := &Witness{hash: sha256.New()}
	for _, digest := range [][sha256.Size]byte{
		m.hashes.Weights, m.hashes.Tokenizer, m.hashes.Config,
		cis2.TableDigest(), sha256.Sum256(cis2.AppendBits(nil, m.frequencies...)),
	} {
		w.hash.Write(digest[:])
	}
	for _, token := range prompt {
		w.Add(nil, token)
	}
	return w
}

// Add appends a token and its logits.
func (w *Witness) Add(logits []float32, token uint32) {
	w.buffer = binary.LittleEndian.AppendUint32(cis2.AppendBits(w.buffer[:0], logits...), token)
	w.hash.Write(w.buffer)
}

// Sum returns the digest so far.
func (w *Witness) Sum() []byte { return w.hash.Sum(nil) }
