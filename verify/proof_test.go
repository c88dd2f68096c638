package verify_test

import (
	"bytes"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A handoff is a proof that has every part of the format, each of them needed:
// an input, a source, a cosignature and a path to a revocation's cutoff.
type handoff struct {
	proof   []byte
	trust   string
	options verify.Options
	answers map[record.Token]record.Value
}

func newHandoff() *handoff {
	source := verify.Retained{Digest: record.DigestOf([]byte("12")), Bytes: []byte("12")}
	base := signable(record.Record{Subject: "base", Value: "12", Sources: []record.Digest{source.Digest}})
	top := signable(record.Record{Subject: "top", Value: secret, Inputs: []record.ID{record.IDOf(base)}})
	b, witness := alice.Sign(top, base), prooftest.Witness("w.example")
	log := prooftest.NewLog(origin).Pad(1).Append(b)
	toCutoff := log.Inclusion(b)
	toCutoff.Checkpoint = nil
	h := &handoff{
		trust:   log.Revoke(alice) + "witness w " + witness.VerifierKey() + "\nquorum w\n",
		answers: map[record.Token]record.Value{prooftest.Token(top): secret, prooftest.Token(base): "12"},
	}
	b.Logs = []verify.Inclusion{log.Pad(1).Inclusion(b, witness), toCutoff}
	p := &verify.Proof{About: []record.Token{prooftest.Token(top)}, Batches: []*verify.Batch{b}, Sources: []verify.Retained{source}}
	h.proof = prooftest.Must(p.Encode())
	h.options = verify.Options{Trust: trusting(h.trust), Require: []verify.Rung{verify.Source}, Checkers: map[record.Kind]verify.Checker{
		"fact": {Source: func(c *verify.Case) verify.Finding {
			if _, err := c.Source(source.Digest); err != nil {
				return verify.NotRun("%v", err)
			}
			return verify.Passed("")
		}},
	}}
	return h
}

// accepts fails the test if data yields any answer that alice did not sign.
func (h *handoff) accepts(t *testing.T, data []byte) (p *verify.Proof, accepted bool) {
	p, err := verify.ParseProof(data)
	if err != nil {
		return nil, false
	}
	report := check(p, verify.Question{}, h.options)
	for _, r := range report.Results {
		want := h.answers[r.Token]
		if r.Verdict != verify.Accepted {
			want = ""
		}
		if r.Value != want || r.Verdict == verify.Accepted && want == "" {
			t.Fatalf("%x gives %+v", data, r)
		}
	}
	return p, report.Verdict == verify.Accepted
}

func TestFlippingAnyBitOfAProof(t *testing.T) {
	h := newHandoff()
	if _, accepted := h.accepts(t, h.proof); !accepted {
		t.Fatal("the untouched proof is not accepted")
	}
	for bit := range 8 * len(h.proof) {
		at, data := bit/8, slices.Clone(h.proof)
		data[at] ^= 1 << (bit % 8)
		// Only the spare bits of a signature line's last base64 digit are unsigned.
		if _, accepted := h.accepts(t, data); accepted && data[at+1] != '=' {
			t.Errorf("bit %d of byte %d is not checked: %q", bit%8, at, data[max(0, at-20):at+1])
		}
	}
	for length := range len(h.proof) {
		if _, err := verify.ParseProof(h.proof[:length]); err == nil {
			t.Errorf("the first %d bytes parse", length)
		}
	}
}

func TestLimits(t *testing.T) {
	huge := make([]byte, verify.MaxProofSize+1) // never touched, so it takes no memory
	if _, err := verify.ParseProof(huge); err == nil || !strings.Contains(err.Error(), "over the limit of 268435456") {
		t.Errorf("a proof: %v", err)
	}
	if _, err := verify.ParseTrust(strings.Repeat("\n", verify.MaxTrustSize+1)); err == nil || !strings.Contains(err.Error(), "over the limit of 1048576") {
		t.Errorf("a trust file: %v", err)
	}
}

func TestAClaimedCountAllocatesNothing(t *testing.T) {
	data := []byte("docket-proof/1\n\xa3\x65about\x80\x67batches\x9a\x00\x10\x00\x00" + strings.Repeat("\xa0", 1<<20) + "\x67sources\x80")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := verify.ParseProof(data)
	runtime.ReadMemStats(&after)
	if grown := after.TotalAlloc - before.TotalAlloc; err == nil || grown > uint64(len(data)) {
		t.Errorf("%v, after allocating %d bytes", err, grown)
	}
}

func TestTrustErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"# ours\n\nauthor abc\n":       "line 3: bad author key: it has 3 characters, not 52",
		"\xff\xfea\x00u\x00t\x00h\x00": "line 1: it holds a control character or is not UTF-8",
		alice.Trust() + "trust me":     "line 2: \"trust\" with 1 words after it is not a trust line",
	} {
		if _, err := verify.ParseTrust(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParseProof(f *testing.F) {
	h := newHandoff()
	f.Add(h.proof)
	f.Add(prooftest.Must(new(verify.Proof).Encode()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if p, _ := h.accepts(t, data); p != nil {
			if again, err := p.Encode(); err != nil || !bytes.Equal(again, data) {
				t.Fatalf("%x encodes again as %x, %v", data, again, err)
			}
		}
	})
}

func FuzzParseTrust(f *testing.F) {
	h := newHandoff()
	p := prooftest.Must(verify.ParseProof(h.proof))
	f.Add(alice.Trust() + prooftest.NewLog(origin).Trust() + h.trust + "group g any w\n")
	f.Add(fmt.Sprintf("\ufeff# ours\r\nadmin %s\r\nemem %[1]s\r\nquorum none", mallory.Public()))
	f.Fuzz(func(t *testing.T, text string) {
		trust, err := verify.ParseTrust(text)
		if err != nil || 2*len(text) >= verify.MaxTrustSize {
			return
		}
		if _, trusted := trust.Author(alice.Public()); trusted && !strings.Contains(strings.ToLower(text), alice.Public().String()) {
			t.Fatalf("%q trusts a key that it does not name", text)
		}
		twice, err := verify.ParseTrust(text + "\n" + text)
		if err != nil {
			t.Fatalf("%q cannot be joined to itself: %v", text, err)
		}
		a, b := check(p, verify.Question{}, verify.Options{Trust: trust}), check(p, verify.Question{}, verify.Options{Trust: twice})
		if !reflect.DeepEqual(a.Results, b.Results) {
			t.Fatalf("%q gives %+v, and joined to itself %+v", text, a, b)
		}
	})
}
