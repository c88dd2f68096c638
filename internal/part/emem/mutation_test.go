package emem

import (
	"cmp"
	"crypto/ed25519"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/internal/compute/cell64"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// The tests in this file play the service, with keys and records of their own.

func testKey(seed byte) ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed(append(make([]byte, 31), seed))
}

func publicOf(key ed25519.PrivateKey) digest { return digest(key[32:]) }

// A reading is what a test puts into an NDVI record.
type reading struct {
	cell, band, scene, unit string
	site                    string // of its files and catalogue
	slot                    uint64
	nir, red, offset        float64
	value                   float64 // if 0, the one that follows
	signer                  ed25519.PrivateKey
}

func honest() reading {
	return reading{
		cell: cell64.At(47.1, 8.2).String(), band: "indices.ndvi", scene: "S2A_MSIL2A_20260601T101031_R022_T32TMT_20260601T150000",
		slot: 20605, nir: 4100, red: 1700, offset: -1000, signer: testKey(1),
	}
}

func (x reading) bytes() []byte {
	if x.value == 0 {
		x.value = (&index{samples: [2]float64{x.nir, x.red}, offset: x.offset}).ratio()
	}
	site := cmp.Or(x.site, "https://scenes.example")
	folder := site + "/S2A_MSIL2A_20260601T101031_N0511_R022_T32TMT_20260601T150000.SAFE/"
	lat, lng := must(cell64.Parse(x.cell)).Centre()
	o := object{{"kind", primary}, {"cell", x.cell}, {"band", x.band}, {"tslot", x.slot}, {"value", x.value}}
	if x.unit != "" {
		o = append(o, member{"unit", x.unit})
	}
	return encode(append(o, object{
		{"sources", []any{object{{"id", folder + "B08.tif ; " + folder + "B04.tif"}, {"captured_at", "2026-06-01T10:10:31Z"}}}},
		{"derivation", object{{"fn_key", "sentinel2_l2a_indices_ndvi@1"}, {"args", []any{
			lat, lng, x.scene, 32632, "NDVI", []float64{x.nir, x.red}, 1.5, 40.0, 30, 4, 1, site + "/stac/search", x.offset,
		}}}},
		{"signer", publicOf(x.signer)}, {"signed_at", "2026-10-02T08:00:00Z"},
	}...))
}

func attest(key ed25519.PrivateKey, version uint8, records ...[]byte) []byte {
	a := attestation{Attester: publicOf(key), Registry: "registry", Schema: "schema", Version: version}
	var hashes []digest
	for _, data := range records {
		a.Facts, hashes = append(a.Facts, cbor.RawMessage(data)), append(hashes, hash(data))
	}
	slices.SortFunc(hashes, func(a, b digest) int { return slices.Compare(a[:], b[:]) })
	a.BatchRoot = batchRule(version).root(hashes)
	message := a.message()
	a.Signature = signature(ed25519.Sign(key, message[:]))
	return encode(a)
}

// rootOf, pathOf and proofOf follow the recursive definitions of RFC 6962.
func rootOf(entries []digest) digest {
	if len(entries) == 1 {
		return leafHash(entries[0])
	}
	k := split(len(entries))
	return nodeHash(rootOf(entries[:k]), rootOf(entries[k:]))
}

func split(n int) int { return 1 << int(math.Ceil(math.Log2(float64(n)))-1) }

func pathOf(m int, entries []digest) []digest {
	if len(entries) == 1 {
		return nil
	}
	k := split(len(entries))
	if m < k {
		return append(pathOf(m, entries[:k]), rootOf(entries[k:]))
	}
	return append(pathOf(m-k, entries[k:]), rootOf(entries[:k]))
}

func proofOf(m int, entries []digest, whole bool) []digest {
	if m == len(entries) {
		return map[bool][]digest{false: {rootOf(entries)}}[whole]
	}
	k := split(len(entries))
	if m <= k {
		return append(proofOf(m, entries[:k], whole), rootOf(entries[k:]))
	}
	return append(proofOf(m-k, entries[k:], false), rootOf(entries[:k]))
}

// proofBundle offers entry, with the path of the entry that was really logged.
func proofBundle(token string, entry, logged []byte, key ed25519.PrivateKey) []byte {
	entries := []digest{{1}, {2}, hash(logged), {4}, {5}}
	h := head{Size: 5, Root: rootOf(entries), SignedAt: "2026-10-02T09:00:00Z", Key: publicOf(key)}
	message := h.message()
	return encode(object{{"v", 1}, {"token", token}, {"entry", entry}, {"leaf_index", 2}, {"sth", object{
		{"tree_size", h.Size}, {"root", h.Root[:]}, {"signed_at", h.SignedAt}, {"pubkey", h.Key[:]},
		{"sig", ed25519.Sign(key, message[:])}, {"inclusion_path", pathOf(2, entries)},
	}}})
}

func tokenOf(data []byte) string { return must(parseRecord(data)).Token().String() }

func published(key ed25519.PrivateKey, records ...[]byte) []byte {
	entry := attest(key, 1, records...)
	return proofBundle(tokenOf(records[0]), entry, entry, key)
}

func TestLogProofs(t *testing.T) {
	var entries []digest
	for n := 1; n <= 20; n++ {
		entries = append(entries, digest{byte(n)})
		whole := tree{uint64(n), rootOf(entries)}
		for m := range n {
			earlier := tree{uint64(m + 1), rootOf(entries[:m+1])}
			includes := func(path []digest) bool { return whole.includes(entries[m], uint64(m), path) }
			extends := func(path []digest) bool { return whole.extends(earlier, path) }
			for i, path := range [][]digest{pathOf(m, entries), proofOf(m+1, entries, true)} {
				holds := []func([]digest) bool{includes, extends}[i]
				if !holds(path) || holds(append(slices.Clone(path), digest{})) || len(path) > 0 && holds(path[1:]) {
					t.Fatalf("proof %d of %d in %d", i, m, n)
				}
				for j := range path {
					if path[j][0]++; holds(path) {
						t.Fatalf("proof %d of %d in %d holds with hash %d changed", i, m, n, j)
					}
					path[j][0]--
				}
			}
		}
	}
}

func TestMutations(t *testing.T) {
	key, good := testKey(1), honest().bytes()
	entry := attest(key, 1, good)
	changed := func(change func(*reading)) []byte {
		x := honest()
		change(&x)
		return x.bytes()
	}
	bySigner := func(change func(*reading)) []byte { return published(key, changed(change)) }
	byRelay := func(change func(*reading)) []byte {
		forged := changed(change)
		return proofBundle(tokenOf(forged), replace(t, entry, string(good), string(forged)), entry, key)
	}
	other, elsewhere := changed(func(x *reading) { x.nir++ }), cell64.At(47.2, 8.2).String()
	third := changed(func(x *reading) { x.nir += 2 })
	readable := func(says string) []byte {
		return proofBundle("emem:fact:"+says+":"+hash(good).String(), entry, entry, key)
	}
	legacy := attest(key, 0, good, other, third)

	options := trusting("emem " + publicOf(key).String())
	options.Pixel = func(_, url string, _, _ float64) (record.Value, error) {
		return map[bool]record.Value{true: "4100", false: "1700"}[strings.HasSuffix(url, "B08.tif")], nil
	}
	q := verify.Question{Subject: "47.1,8.2", Property: "indices.ndvi", At: when("2026-06-01")}
	for _, test := range []struct {
		name, want string
		file       []byte
	}{
		{"untouched", "accepted", published(key, good)},
		{"one of three", "accepted", published(key, good, other, third)},
		{"version 0", "accepted", proofBundle(tokenOf(good), legacy, legacy, key)},
		{"readable token", "accepted", readable("47.10000,8.20000@2026-06-01@indices~ndvi")},
		{"readable token, another day", "refused binding", readable("47.10000,8.20000@2026-06-02@indices~ndvi")},
		{"token of another cell", "refused binding", readable(elsewhere)},
		{"bytes changed, token kept", "refused hash", proofBundle(tokenOf(good), attest(key, 1, other), entry, key)},
		{"value re-hashed", "refused signature", byRelay(func(x *reading) { x.value = 0.45 })},
		{"scene re-hashed", "refused signature", byRelay(func(x *reading) { x.scene = "S2B" })},
		{"offset re-hashed", "refused signature", byRelay(func(x *reading) { x.offset = 0 })},
		{"unit re-hashed", "refused signature", byRelay(func(x *reading) { x.unit = "ft" })},
		{"another key", "refused signature", published(testKey(2), changed(func(x *reading) { x.signer = testKey(2) }))},
		{"another key, in our name", "refused signature", published(testKey(2), good)},
		{"a record twice", "refused signature", published(key, good, other, other)},
		{"kept out of the log", "refused log", proofBundle(tokenOf(other), attest(key, 1, other), entry, key)},
		{"another key's log", "refused log", proofBundle(tokenOf(good), entry, entry, testKey(2))},
		{"value against its samples", "refused recompute", bySigner(func(x *reading) { x.value = 0.46 })},
		{"offset applied twice", "refused recompute", bySigner(func(x *reading) { x.nir, x.red = 3100, 700 })},
		{"a neighbour's samples", "refused source", bySigner(func(x *reading) { x.nir = 2720 })},
		{"offset left out", "refused source", bySigner(func(x *reading) { x.offset = 0 })},
		{"another scene's id", "refused source", bySigner(func(x *reading) { x.scene = strings.Replace(x.scene, "S2A", "S2B", 1) })},
		{"a unit added", "refused source", bySigner(func(x *reading) { x.unit = "percent" })},
	} {
		t.Run(test.name, func(t *testing.T) { expect(t, check(t, options, q, test.file)[0], test.want) })
	}

	expect(t, check(t, options, q, published(key, good), published(key, other))[0], "refused log") // two roots at one size
	expect(t, check(t, options, verify.Question{KnownAt: when("2026-10-01")}, published(key, good))[0], "refused binding")
	options.Now = time.Date(2026, 10, 2, 12, 0, 0, 0, time.UTC)
	expect(t, check(t, options, verify.Question{MaxAge: 24 * time.Hour}, published(key, good))[0], "stale current")
	expect(t, check(t, options, verify.Question{MaxAge: 200 * 24 * time.Hour}, published(key, good))[0], "accepted")
	dated := must(parseRecord(good)).validTime().UTC()
	for behind, want := range map[time.Duration]string{4 * time.Minute: "accepted", 6 * time.Minute: "stale current"} {
		options.Now = dated.Add(-behind)
		expect(t, check(t, options, verify.Question{MaxAge: time.Hour}, published(key, good))[0], want)
	}
}

func TestDerivatives(t *testing.T) {
	key, first, second := testKey(1), honest(), honest()
	second.nir = 5000
	a, b := must(parseRecord(first.bytes())), must(parseRecord(second.bytes()))
	delta := b.Value.(float64) - a.Value.(float64)
	derived := func(op string, value float64) []byte {
		return encode(object{
			{"kind", derivative}, {"cell", a.Cell}, {"band", a.Band}, {"tslot_window", []int{20605, 20605}}, {"op", op},
			{"parents", []string{a.cid.String(), b.cid.String()}}, {"value", value}, {"signer", publicOf(key)}, {"signed_at", a.SignedAt},
		})
	}
	for want, file := range map[string][]byte{
		"accepted":            published(key, derived("delta", delta), a.bytes, b.bytes),
		"refused recompute":   published(key, derived("delta", math.Nextafter(delta, 1)), a.bytes, b.bytes),
		"undecided recompute": published(key, derived("delta", delta), a.bytes),
	} {
		expect(t, check(t, trusting("emem "+publicOf(key).String()), verify.Question{}, file)[0], want)
	}
}

func TestTokens(t *testing.T) {
	cid, cell := hash(nil).String(), honest().cell
	for text, want := range map[string]string{
		"(emem:fact:" + cell + ":" + cid + ").":     "emem:fact:" + cell + ":" + cid,
		"MEMT:" + cell + ":" + strings.ToUpper(cid): "emem:fact:" + cell + ":" + cid,
		"memb:" + hash(nil).short():                 "emem:bundle:" + hash(nil).short(),
		cid:                                         cid,
		"emem:fact:" + strings.ToUpper(cell) + ":" + cid: "not a cell64 name",
		"emem:fact:" + cell + ":" + cid[1:]:              "51 characters",
		"emem:fact:91,8@2026-06-01@indices~ndvi:" + cid:  "latitude",
		"emem:cell:" + cell:                              "not the token of an emem fact",
	} {
		token, err := ParseToken(text)
		if got := fmt.Sprint(token, err); !strings.Contains(got, want) || (err == nil) != (token.String() == want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func FuzzFiles(f *testing.F) {
	f.Add(published(testKey(1), honest().bytes()))
	f.Add(honest().bytes())
	f.Add([]byte(`[{"schema":"emem.state.v1","payload":{"b":[1.0,null],"a":-1}},{"request_id":"1","responder":[1]}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var d fileSet
		tokens, _ := d.Add(data)
		for _, r := range d.Check(tokens, verify.Question{At: when("2026-06-01")}, trusting("emem "+publicOf(testKey(9)).String())) {
			if r.Verdict == verify.Accepted {
				t.Errorf("%s is accepted under a key that signed nothing", r.Token)
			}
		}
	})
}
