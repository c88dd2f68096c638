package verify_test

import (
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// The rules that the SDKs share are in test/vectors. These are the others.
func TestRulesHoldWithoutACheckerOrAClock(t *testing.T) {
	const author prooftest.Author = "alice"
	type body = map[string]any
	for name, test := range map[string]struct {
		kind record.Kind
		body body
		want verify.Verdict
	}{
		"a claim that always holds":   {"claim", body{"namespace": "n"}, verify.Accepted},
		"a claim that may be expired": {"claim", body{"namespace": "n", "valid_until": 1}, verify.Undecided},
		"a resolution":                {"resolution", body{"namespace": "n", "observed": "c", "status": "open"}, verify.Accepted},
		"a merge of no claim":         {"resolution", body{"namespace": "n", "observed": "c", "outcome": "merge"}, verify.Refused},
		"a decision with a body":      {"decision", body{"other": "x"}, verify.Refused},
		"labels that are no object":   {"evidence", body{"pointer": "p"}, verify.Refused},
	} {
		r := &record.Record{Version: 1, Kind: test.kind, Method: "claims@1", Author: author.Public(), Subject: "s", Property: "p", Value: "1"}
		if err := r.SetBody(test.body); err != nil {
			t.Fatal(err)
		}
		log := prooftest.NewLog("log")
		proof := log.Prove(author.Sign(prooftest.Must(r.Encode())))
		trust := prooftest.Must(verify.ParseTrust(author.Trust() + log.Trust()))
		if got := verify.Check(proof, proof.Questions(verify.Question{}), verify.Options{Trust: trust}).Results[0]; got.Verdict != test.want {
			t.Errorf("%s: got %s (%s), want %s", name, got.Verdict, got.Reason, test.want)
		}
	}
}

func TestABundleDoesNotPassOnARunThatNeverEnded(t *testing.T) {
	const author prooftest.Author = "alice"
	start := prooftest.Must((&record.Record{Version: 1, Kind: "run-start", Author: author.Public()}).Encode())
	bundle := prooftest.Must((&record.Record{Version: 1, Kind: "bundle", Author: author.Public(), Inputs: []record.ID{record.IDOf(start)}}).Encode())
	log := prooftest.NewLog("log")
	proof := log.Prove(author.Sign(bundle, start))
	options := verify.Options{
		Trust:    prooftest.Must(verify.ParseTrust(author.Trust() + log.Trust())),
		Checkers: map[record.Kind]verify.Checker{"bundle": {Recompute: func(*verify.Case) verify.Finding { return verify.Passed("well formed") }}},
	}
	if got := verify.Check(proof, proof.Questions(verify.Question{}), options).Results[0]; got.Verdict != verify.Undecided {
		t.Errorf("got %s (%s)", got.Verdict, got.Reason)
	}
}
