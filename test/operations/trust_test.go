package operations

import (
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func TestAnEmptyTrustFileTrustsNobody(t *testing.T) {
	ctx := t.Context()
	d := prooftest.Must(docket.Open(docket.Options{Dir: t.TempDir(), Home: t.TempDir()}))
	defer d.Close()
	fact := prooftest.Must(d.Record(ctx, docket.RecordRequest{Statement: docket.Statement{Subject: "app", Property: "port"}, Value: "80"}))
	tokens := []record.Token{fact.Token}
	for _, proof := range [][]byte{nil, prooftest.Must(d.Export(ctx, docket.ExportRequest{Tokens: tokens})).Proof} {
		for trust, want := range map[docket.TrustText]verify.Verdict{nil: verify.Accepted, "": verify.Refused} {
			report := prooftest.Must(d.Check(ctx, docket.CheckRequest{Tokens: tokens, CheckOptions: docket.CheckOptions{Proof: proof, Trust: trust}}))
			if report.Verdict != want {
				t.Errorf("under the trust %#v, with a proof of %d bytes: got %s, want %s", trust, len(proof), report.Verdict, want)
			}
		}
	}
	_, err := d.Check(ctx, docket.CheckRequest{Tokens: tokens, CheckOptions: docket.CheckOptions{Trust: []byte(nil)}})
	if err == nil || !strings.Contains(err.Error(), "as a string") {
		t.Errorf("a trust that is no string: got %v", err)
	}
}
