package record

import (
	"crypto/ed25519"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/base/merkle"
)

// MaxBatch is the most records that one batch holds.
const MaxBatch = 1024

// A Head is an author's signature over a batch: the records written together.
// Its bytes are one leaf of a log, and say nothing of the records' content.
//
//	0x01 ‖ author (32) ‖ count (4, big-endian) ‖ root (32) ‖ signature (64)
//
// The signature covers "docket batch\n" and everything before itself.
type Head struct {
	Author    Key
	Count     int
	Root      [32]byte // of the RFC 6962 tree whose leaves are the ids
	Signature [ed25519.SignatureSize]byte
}

const (
	headVersion = 1
	headDomain  = "docket batch\n"
	headSize    = 1 + 32 + 4 + 32 + ed25519.SignatureSize
)

// SignBatch signs the ids of 1 to [MaxBatch] records.
func SignBatch(key ed25519.PrivateKey, ids []ID) (Head, error) {
	if len(ids) == 0 || len(ids) > MaxBatch {
		return Head{}, errBatchSize(len(ids))
	}
	h := Head{Author: Key(key.Public().(ed25519.PublicKey)), Count: len(ids), Root: merkle.New(ids).Root()}
	copy(h.Signature[:], ed25519.Sign(key, h.appendSigned([]byte(headDomain))))
	return h, nil
}

func errBatchSize(n int) error {
	return fmt.Errorf("a batch holds 1 to %d records, not %d", MaxBatch, n)
}

func (h Head) appendSigned(b []byte) []byte {
	b = append(b, headVersion)
	b = append(b, h.Author[:]...)
	b = binary.BigEndian.AppendUint32(b, uint32(h.Count))
	return append(b, h.Root[:]...)
}

// Bytes returns the head's encoding.
func (h Head) Bytes() []byte {
	return append(h.appendSigned(make([]byte, 0, headSize)), h.Signature[:]...)
}

// OpenHead decodes a head and verifies its signature under the key that it
// names. Whether that key is to be trusted is the caller's question.
func OpenHead(data []byte) (Head, error) {
	if len(data) != headSize || data[0] != headVersion {
		return Head{}, errors.New("malformed batch head")
	}
	h := Head{
		Author:    Key(data[1:33]),
		Count:     int(binary.BigEndian.Uint32(data[33:37])),
		Root:      [32]byte(data[37:69]),
		Signature: [ed25519.SignatureSize]byte(data[69:]),
	}
	if h.Count < 1 || h.Count > MaxBatch {
		return Head{}, errBatchSize(h.Count)
	}
	if !ed25519.Verify(h.Author[:], h.appendSigned([]byte(headDomain)), h.Signature[:]) {
		return Head{}, errors.New("the batch's signature is not valid")
	}
	return h, nil
}
