package emem

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/testkit/needs"
	"github.com/docket/docket/verify"
)

// edit returns a JSON object after a change to its members.
func edit(text []byte, change func(map[string]any)) []byte {
	var members map[string]any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&members); err != nil {
		panic(err)
	}
	change(members)
	return must(json.Marshal(members))
}

func replace(t *testing.T, data []byte, old, with string) []byte {
	t.Helper()
	if !bytes.Contains(data, []byte(old)) {
		t.Fatalf("%q is not there to replace", old)
	}
	return bytes.ReplaceAll(data, []byte(old), []byte(with))
}

func TestReceipts(t *testing.T) {
	options := trusting("emem " + operator)
	files := must(os.ReadDir(needs.Shared(t, "data/emem/receipts")))
	if len(files) != 8 {
		t.Fatalf("%d receipts", len(files))
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			text := shared(t, "receipts/"+file.Name())
			for _, r := range check(t, options, verify.Question{}, text) {
				expect(t, r, "undecided hash")
				expectRung(t, r, verify.Signature, verify.Pass, "a receipt only")
			}
			expect(t, check(t, trusting(), verify.Question{}, text)[0], "refused signature")

			changes := []func(map[string]any){func(m map[string]any) { m["served_at"] = "2026-01-01T00:00:00Z" }}
			if strings.HasPrefix(file.Name(), "v2") {
				changes = append(changes,
					func(m map[string]any) { delete(m, "merkle_proof") },
					func(m map[string]any) { m["preimage_version"] = 1 },
					func(m map[string]any) { m["preimage_version"] = 0 })
			}
			if strings.Contains(file.Name(), "asof") {
				changes = append(changes, func(m map[string]any) { m["as_of"].(map[string]any)["valid_time"] = 1 })
			}
			for _, change := range changes {
				expect(t, check(t, options, verify.Question{}, edit(text, change))[0], "refused signature")
			}
		})
	}
}

func TestAReceiptIsNoProofOfLogging(t *testing.T) {
	options, answer := trusting("emem "+operator), shared(t, "keylong/resolve_response.json")
	results := check(t, options, verify.Question{}, answer)
	if len(results) != 1 || results[0].Token != sharedRecord(t, "keylong_ndvi_0925").Token().String() {
		t.Fatalf("got %v", results)
	}
	expect(t, results[0], "undecided log")
	expect(t, check(t, options, verify.Question{}, answer, shared(t, "keylong/proof_bundle.cbor"))[0], "accepted")
	expect(t, check(t, options, verify.Question{}, replace(t, answer, "0.4708994708994709", "0.45"))[0], "refused hash")
	expect(t, check(t, options, verify.Question{}, append([]byte("\ufeff"), append(answer, "\r\n"...)...))[0], "undecided log")
}

func TestLog(t *testing.T) {
	options := trusting("emem " + operator)
	fuji, entry, proof := sharedRecord(t, "fuji_elev"), shared(t, "log/fuji_entry.cbor"), shared(t, "log/fuji_inclusion.json")
	earlier, consistency := shared(t, "log/sth_3248892.json"), shared(t, "log/consistency.json")
	if !bytes.Contains(shared(t, "receipts/v2_log_pointer.json"), []byte(hash(entry).String())) {
		t.Error("the receipt does not name the entry")
	}
	run := func(files ...[]byte) api.EmemResult {
		return check(t, options, verify.Question{}, append([][]byte{fuji.bytes, entry}, files...)...)[0]
	}
	expect(t, run(), "undecided log")
	expect(t, run(proof), "accepted")
	expectRung(t, run(proof), verify.Log, verify.Pass, "leaf 2463431 is under emem's signed head of size 3248898")
	expectRung(t, run(proof, earlier), verify.Log, verify.Pass, "could not be shown")
	expectRung(t, run(proof, earlier, consistency), verify.Log, verify.Pass, "consistent with the signed head of size 3248892")
	expect(t, run(replace(t, proof, "2463431", "2463430")), "refused log")
	expect(t, run(replace(t, proof, "09:28:53", "09:28:54")), "refused log")
	expect(t, run(proof, replace(t, earlier, "09:28:13", "09:28:14")), "refused log")
	expect(t, run(proof, earlier, replace(t, consistency, "sszidodaz", "tszidodaz")), "refused log")
}

func TestFetch(t *testing.T) {
	fuji := sharedRecord(t, "fuji_elev")
	entry := base32.StdEncoding.WithPadding(base32.NoPadding).EncodeToString(shared(t, "log/fuji_entry.cbor"))
	recordPath, proofPath := "/v1/facts/"+fuji.cid.String(), "/v1/log/inclusion?fact_cid="+fuji.cid.String()
	for want, changed := range map[string]map[string][]byte{
		"accepted":            {},
		"undecided hash":      {recordPath: nil},
		"undecided signature": {proofPath: nil},
		"refused hash":        {recordPath: sharedRecord(t, "bengaluru_elev_0528").bytes},
	} {
		served := map[string][]byte{
			recordPath: fuji.bytes, proofPath: shared(t, "log/fuji_inclusion.json"),
			"/v1/log/entries?start=2463431&end=2463432": fmt.Appendf(nil, `{"entries":[{"entry_cbor_b32":%q}]}`, strings.ToLower(entry)),
		}
		var d fileSet
		err := d.Fetch(fuji.Token(), func(path, _ string) ([]byte, error) {
			data, ok := changed[path]
			if !ok {
				data = served[path]
			}
			if data == nil {
				return nil, verify.ErrNotFound
			}
			return data, nil
		})
		if err != nil {
			t.Fatal(err)
		}
		expect(t, d.Check([]Token{fuji.Token()}, verify.Question{}, trusting("emem "+operator))[0], want)
	}
}

func TestBundle(t *testing.T) {
	options, text := trusting("emem "+operator), shared(t, "bundle/eight_records.json")
	results := check(t, options, verify.Question{}, text)
	if len(results) != 1 || results[0].Token != "emem:bundle:6x5eoxguweqw46n3gvpaqe3e3a" {
		t.Fatalf("got %v", results)
	}
	expect(t, results[0], "undecided log")
	expectRung(t, results[0], verify.Hash, verify.Pass, "")
	expectRung(t, results[0], verify.Signature, verify.Pass, "each of its 8 members")
	expect(t, check(t, options, verify.Question{}, replace(t, text, "EMEM poster", "Our poster"))[0], "refused hash")
	expect(t, check(t, options, verify.Question{}, replace(t, text, "12:54:19", "12:54:20"))[0], "refused signature")
}

func TestStates(t *testing.T) {
	text := shared(t, "state/keylong_chain.json")
	results := check(t, trusting("emem "+operator), verify.Question{}, text)
	for _, r := range results {
		expect(t, r, "undecided signature")
		expectRung(t, r, verify.Hash, verify.Pass, "")
		expectRung(t, r, verify.Recompute, verify.Pass, "")
	}
	if len(results) != 4 {
		t.Errorf("%d states", len(results))
	}
	// The chain is intact although it is about the town, and not the point asked for.
	moved := check(t, trusting(), verify.Question{}, replace(t, text, "defi.zb572.xAnI.zb1a2", keylongCell))
	expect(t, moved[0], "refused hash")
	expectRung(t, moved[1], verify.Recompute, verify.Skipped, "was not supplied")
}

func TestTraces(t *testing.T) {
	for name, outputs := range map[string]string{"linux_host_trace.json": "of 0 outputs", "sat042_trace.json": "of 3 outputs"} {
		text := shared(t, "trace/"+name)
		device := sharedJSON[struct{ Trace trace }](t, "trace/"+name).Trace.Device.Key
		r := check(t, trusting("emem "+device.String()), verify.Question{}, text)[0]
		expect(t, r, "undecided log")
		expectRung(t, r, verify.Recompute, verify.Pass, outputs)
		expect(t, check(t, trusting("emem "+operator), verify.Question{}, text)[0], "refused signature")
	}
}

func TestSAT042(t *testing.T) {
	key := ed25519.NewKeyFromSeed(append([]byte("SAT-042"), make([]byte, 25)...))
	options, text := trusting("emem "+publicOf(key).String()), shared(t, "trace/sat042_trace.json")
	bundle := memoryBundle{Purpose: "SAT-042 pass 1881, Nile Delta"}
	for i := range 3 {
		r := must(parseRecord(shared(t, fmt.Sprintf("trace/sat042_fact_%d.cbor", i))))
		bundle.Citations = append(bundle.Citations, citation{r.Cell, r.Band, r.Slot, r.cid.String()})
		expectRung(t, check(t, options, verify.Question{}, r.bytes, text)[0], verify.Signature, verify.Skipped, "binds the value, but not the cell")
		unbound := replace(t, r.bytes, string(encode(r.Value)), string(encode(0.9999)))
		expect(t, check(t, options, verify.Question{}, unbound, text)[0], "refused signature")
	}
	if bundle.id() != "sfxaann374s7omyhfhbavl3qne" || hash(encode(0.9999)).String()[:8] != "cyzwaknc" {
		t.Errorf("the bundle is %s, and 0.9999 is %s", bundle.id(), hash(encode(0.9999)))
	}

	rewritten := sharedJSON[struct{ Trace trace }](t, "trace/sat042_trace.json").Trace
	rewritten.Segments[2].Events++
	if got := fmt.Sprint(rewritten.faults()); got != "[chain_broken at segment 3 root_mismatch]" {
		t.Errorf("got %s", got)
	}
	expect(t, check(t, options, verify.Question{}, replace(t, text, "pass-1881-boot", "pass-1882-boot"))[0], "refused hash")
}
