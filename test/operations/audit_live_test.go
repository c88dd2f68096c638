package operations

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/testkit/earthtest"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An old reader took the next row's cell in one row of four.
func TestAReadersBugIsFoundAndMended(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	d := prooftest.Must(docket.Open(docket.Options{Dir: dir, Home: "home", Ledger: "ledger"}))
	defer d.Close()
	table := "k,v\n"
	for i := range 200 {
		table += fmt.Sprintf("r%d,%d\n", i, i)
	}
	if err := os.WriteFile(filepath.Join(dir, "t.csv"), []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	var old []*record.Record
	for i := range 200 {
		r := &record.Record{
			Kind: fact.Kind, Method: "csv@0", Subject: fmt.Sprint("r", i), Property: "v", Time: at("2026-01-01").First(),
			Value: record.Value(fmt.Sprint(i + i%4/3)), Sources: []record.Digest{record.DigestOf([]byte(table))},
		}
		if err := r.SetBody(fact.Body{Source: "t.csv", Select: fmt.Sprintf("csv:v[k=r%d]", i)}); err != nil {
			t.Fatal(err)
		}
		old = append(old, r)
	}
	tokens := sign(t, sessionOf(t, d, docket.Options{}), old...)
	prooftest.Must(d.Observe(ctx, docket.ObserveRequest{Reading: docket.Reading{Source: "t.csv"}, Select: "lines:1"}))
	audit := func(req docket.AuditLiveRequest) *docket.AuditLiveResult {
		req.SourceRoot = dir
		return prooftest.Must(d.AuditLive(ctx, req))
	}

	covered, wrong := 0, 0
	for seed := range uint32(40) {
		r := audit(docket.AuditLiveRequest{Reader: "csv@0", Sample: 40, Seed: seed + 1})
		if r.Population != 200 || r.Right+r.Misread != 40 {
			t.Fatalf("%+v", r)
		}
		if wrong += r.Wrong; r.Interval[0] <= 0.25 && 0.25 <= r.Interval[1] {
			covered++
		}
	}
	if share := float64(wrong) / 1600; covered < 36 || math.Abs(share-0.25) > 0.03 {
		t.Errorf("%d of 40 intervals hold the true share, and the mean is %v", covered, share)
	}
	if r := audit(docket.AuditLiveRequest{}); r.Verdict != verify.Refused || r.Misread != 50 || r.Right != 151 {
		t.Errorf("%s: %d misread, %d right", r.Verdict, r.Misread, r.Right)
	}

	if r := audit(docket.AuditLiveRequest{Supersede: true}); r.Verdict != verify.Accepted || r.Findings[0].Token != tokens[3] {
		t.Errorf("%s, first %+v", r.Verdict, r.Findings[0])
	}
	if r := audit(docket.AuditLiveRequest{}); r.Population != 201 || r.Right != 201 {
		t.Errorf("%+v", r)
	}
	then := docket.RecallRequest{Subject: "r3", Bounds: docket.Bounds{AsOf: at("2026-01-01")}}
	if got := prooftest.Must(d.Recall(ctx, then)).Facts[0].Value; got != "3" {
		t.Errorf("for its own day, the answer is %s", got)
	}
}

// Two of emem's faults: the pixel to the south, and an offset that was left out.
func TestMisreadPixelsAreExplainedAndMended(t *testing.T) {
	for term, fault := range map[string]func(*claimed){
		"location": func(c *claimed) { c.state(2720, 1923, -1000) },
		"encoder":  func(c *claimed) { c.state(3502, 1900, 0) },
	} {
		ctx, s := t.Context(), newEarthSite(t, keylong())
		right := s.observed(earthtest.Field, "ndvi", "2026-09-25")
		wrong := sign(t, sessionOf(t, s.d, s.options), prooftest.Must(record.Parse(right.with(fault).bytes())))[0]

		diff := prooftest.Must(s.d.Diff(ctx, docket.DiffRequest{Tokens: []record.Token{wrong, prooftest.Token(right.bytes())}}))
		for _, a := range diff.Attribution {
			if want := map[bool]record.Value{true: diff.Delta, false: "0"}[a.Term == term]; a.Amount != want {
				t.Errorf("%s: %+v", term, a)
			}
		}
		if diff.From.Verdict != verify.Refused || !strings.Contains(diff.Summary, "not a change in the world") {
			t.Errorf("%s: %s. %s", term, diff.From.Verdict, diff.Summary)
		}

		audit := prooftest.Must(s.d.AuditLive(ctx, docket.AuditLiveRequest{Supersede: true}))
		if audit.Misread != 1 || audit.Wrong != 1 || audit.Findings[0].Token != wrong || audit.Findings[0].SupersededBy == nil {
			t.Fatalf("%s: %+v", term, audit)
		}
		q := verify.Question{Token: *audit.Findings[0].SupersededBy, Subject: earthtest.Field, Value: fieldNDVI, At: at("2026-09-25")}
		options := docket.CheckOptions{Require: []verify.Rung{verify.Independent}}
		if r := prooftest.Must(s.d.Check(ctx, docket.CheckRequest{Question: q, CheckOptions: options})).Results[0]; r.Verdict != verify.Accepted {
			t.Errorf("%s: the correction is %s at %s", term, r.Verdict, r.Reason)
		}
	}
}
