package emem

import (
	"crypto/ed25519"
	"encoding/base32"
	"fmt"
)

// These let the tests that use the whole of Docket play an importer.
type (
	FileSet = fileSet
	Options = checkOptions
)

var (
	File    = fileRecord
	Checker = importChecker
)

// Operator is the trust line of the service that [Publish] plays.
var Operator = "emem " + publicOf(testKey(1)).String()

// Publish returns an NDVI record at 47.1,8.2 whose files are on a site: its token,
// its proof bundle, and the service's answers about it by path.
func Publish(site string, nir float64) (token string, bundle []byte, answers map[string][]byte) {
	x := honest()
	x.site, x.nir = site, nir
	data := x.bytes()
	entry := attest(x.signer, 1, data)
	bundle = proofBundle(tokenOf(data), entry, entry, x.signer)
	return tokenOf(data), bundle, map[string][]byte{"/v1/facts/" + hash(data).String(): data, "/v1/log/inclusion": inclusionOf(entry, x.signer), "/v1/log/entries": entriesOf(entry)}
}

func inclusionOf(entry []byte, key ed25519.PrivateKey) []byte {
	h := head{Size: 1, Root: leafHash(hash(entry)), SignedAt: "2026-10-02T09:00:00Z", Key: publicOf(key)}
	message := h.message()
	return fmt.Appendf(nil, `{"leaf_index":0,"entry_hash_b32":%q,"audit_path_b32":[],"sth":{"tree_size":1,"root_b32":%q,"signed_at":%q,"responder_pubkey_b32":%q,"signature_b32":%q}}`,
		hash(entry), h.Root, h.SignedAt, h.Key, b32(ed25519.Sign(key, message[:])))
}

func entriesOf(entry []byte) []byte {
	return fmt.Appendf(nil, `{"entries":[{"entry_cbor_b32":%q}]}`, b32(entry))
}

func b32(data []byte) string {
	return base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(data)
}
