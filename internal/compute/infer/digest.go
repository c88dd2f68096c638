package infer

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"

	"github.com/docket/docket/internal/compute/infer/cis2"
)

// A LogitsDigest is the CIS-2 digest of one generation: SHA-256 over the hashes of
// the model's files, the constants, the prompt, and each token with all the
// logits that it was picked from. The specification calls it the witness.
type LogitsDigest struct {
	hash   hash.Hash
	buffer []byte
}

// NewLogitsDigest starts the digest of a request. Pass its Add as [Request.Observe].
func (m *Model) NewLogitsDigest(prompt []uint32) *LogitsDigest {
	d := &LogitsDigest{hash: sha256.New()}
	for _, part := range [][sha256.Size]byte{
		m.hashes.Weights, m.hashes.Tokenizer, m.hashes.Config,
		cis2.TableDigest(), sha256.Sum256(cis2.AppendBits(nil, m.frequencies...)),
	} {
		d.hash.Write(part[:])
	}
	for _, token := range prompt {
		d.Add(nil, token)
	}
	return d
}

// Add appends a token and its logits.
func (d *LogitsDigest) Add(logits []float32, token uint32) {
	d.buffer = binary.LittleEndian.AppendUint32(cis2.AppendBits(d.buffer[:0], logits...), token)
	d.hash.Write(d.buffer)
}

// Sum returns the digest so far.
func (d *LogitsDigest) Sum() []byte { return d.hash.Sum(nil) }
