package device_test

import (
	"strings"
	"testing"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
	"github.com/docket/docket/verify/device"
)

const satellite, other = prooftest.Author("satellite"), prooftest.Author("other")

var codeHash = "sha256:" + strings.Repeat("ab", 32)

// A pass is a run and a fact, as whoever holds the device's key may write them.
type pass struct {
	runBy  prooftest.Author
	start  api.RunStart
	step   api.RunStep
	unlist bool // the end leaves the step out
	fact   func(*record.Record)
	trust  string
}

func (p pass) check(checkers map[record.Kind]verify.Checker) verify.Result {
	var clock record.Time
	var batches []*verify.Batch
	sign := func(by prooftest.Author, r *record.Record) record.ID {
		clock++
		r.Version, r.Author, r.Signed = record.Version, by.Public(), clock
		data := prooftest.Must(r.Encode())
		batches = append(batches, by.Sign(data))
		return record.IDOf(data)
	}
	start := sign(p.runBy, prooftest.Must(run.StartRecord(p.start)))
	step := sign(p.runBy, prooftest.Must(run.StepRecord(p.step, start, start)))
	chain := []record.ID{start, step}
	if p.unlist {
		chain = chain[:1]
	}
	end := sign(p.runBy, prooftest.Must(run.EndRecord(api.RunEnd{Count: len(chain) - 1, Last: chain[len(chain)-1]}, p.start, chain)))
	fact := prooftest.Must(prooftest.Must(device.ParseOutput(output)).Fact(end, step))
	p.fact(fact)
	id := sign(satellite, fact)

	log := prooftest.NewLog("downlink").Append(batches...)
	trust := prooftest.Must(verify.ParseTrust(log.Trust() + satellite.Trust() + other.Trust() + "device " + satellite.Public().String() + p.trust))
	options := verify.Options{Trust: trust, Checkers: checkers, Now: time.Date(2026, 8, 1, 0, 0, 0, 0, time.UTC)}
	return verify.Check(log.Prove(batches...), []verify.Question{{Token: record.Token{ID: id}}}, options).Results[0]
}

const output = `{"property":"ndvi","subject":"north","time":"2026-07-01","unit":"1","value":0.64}`

func honest() pass {
	return pass{
		runBy: satellite, fact: func(*record.Record) {}, trust: " code=" + codeHash,
		start: api.RunStart{Item: "pass", Recorder: api.ManualRecorder, Nonce: "n", Artifacts: map[string]string{"code": codeHash, "model": "sha256:00"}},
		step:  api.RunStep{N: 1, Type: device.OutputStep, Output: api.RunContent{Value: output}},
	}
}

func TestAFactIsBoundWhole(t *testing.T) {
	checkers := prooftest.Must(run.Part{}.Examiner(new(core.Examination))).Checkers()
	if r := honest().check(checkers); r.Verdict != verify.Accepted || r.Value != "0.64" {
		t.Fatalf("the control is %s at %s", r.Verdict, r.Reason)
	}
	if r := honest().check(nil); r.Verdict != verify.Undecided {
		t.Errorf("with no checker of runs it is %s", r.Verdict)
	}
	fact := func(change func(*record.Record)) func(*pass) { return func(p *pass) { p.fact = change } }
	for _, test := range []struct {
		want   string
		change func(*pass)
	}{
		{"has none", fact(func(r *record.Record) { r.Inputs, r.Refs = nil, nil })},
		{"another subject", fact(func(r *record.Record) { r.Subject = "south" })},
		{"another property", fact(func(r *record.Record) { r.Property = "nbr" })},
		{"another time", fact(func(r *record.Record) { r.Time++ })},
		{"another value", fact(func(r *record.Record) { r.Value = "0.99" })},
		{"another unit", fact(func(r *record.Record) { r.Body = nil })},
		{"says more", fact(func(r *record.Record) { _ = r.SetBody(map[string]string{"unit": "1", "source": "x.tif"}) })},
		{"says more", fact(func(r *record.Record) { r.Method = "earth@1" })},
		{"may not sign", fact(func(r *record.Record) { r.Kind = "derivation" })},
		{"may not sign", fact(func(r *record.Record) { r.Kind, r.Inputs = "step", nil })},
		{"may not sign", fact(func(r *record.Record) { r.Kind, r.Inputs = "eviction", nil })},
		{"may not sign", fact(func(r *record.Record) { r.Kind = "bundle" })},
		{"as a run of", fact(func(r *record.Record) { r.Inputs = r.Refs })},
		{"as a run of the same device", func(p *pass) { p.runBy = other }},
		{"as a step of", func(p *pass) { p.unlist = true }},
		{"not an output", func(p *pass) { p.step.Type = api.PromptStep }},
		{"stands where", func(p *pass) { p.step.N = 2 }},
		{"must pin", func(p *pass) { delete(p.start.Artifacts, "model") }},
		{`"code" is not the one`, func(p *pass) { p.start.Artifacts["code"] = "sha256:01" }},
		{`"cod" is not the one`, func(p *pass) { p.trust = " cod=" + codeHash }},
	} {
		p := honest()
		test.change(&p)
		if r := p.check(checkers); r.Verdict != verify.Refused || !strings.Contains(r.Reason, test.want) {
			t.Errorf("want %q, got %s at %s", test.want, r.Verdict, r.Reason)
		}
	}
}

func TestMalformedPins(t *testing.T) {
	for _, pins := range []string{"code=", "=" + codeHash, "code=abab", "code=" + codeHash + "0", "code=" + strings.ToUpper(codeHash), "a=" + codeHash + " a=" + codeHash} {
		if _, err := verify.ParseTrust("device " + satellite.Public().String() + " " + pins); err == nil {
			t.Errorf("%s is taken", pins)
		}
	}
}
