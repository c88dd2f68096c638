package verify_test

import (
	"testing"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func TestAnAnswerShowsItsContentOnlyIfItMayBeUsed(t *testing.T) {
	pass := verify.Passed("fine")
	for name, test := range map[string]struct {
		change func(*verify.Answer)
		want   verify.Verdict
	}{
		"sound":          {func(*verify.Answer) {}, verify.Accepted},
		"changed":        {func(a *verify.Answer) { a.Current.Status = verify.Changed }, verify.Stale},
		"not bound":      {func(a *verify.Answer) { a.Asked = true }, verify.Undecided},
		"not recomputed": {func(a *verify.Answer) { a.Derived = true }, verify.Undecided},
		"forged":         {func(a *verify.Answer) { a.Signature = verify.Failed("no") }, verify.Refused},
	} {
		answer := verify.Answer{
			Findings: verify.Findings{Hash: pass, Signature: pass, Log: pass},
			Current:  verify.Currency{Status: verify.Same, Then: "1"},
			Content:  func() verify.Result { return verify.Result{Value: "1"} },
		}
		test.change(&answer)
		got := answer.Conclude(nil)
		shown := test.want == verify.Accepted || test.want == verify.Stale
		if got.Verdict != test.want || (got.Value != "") != shown || (got.Current.Then != "") != shown {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACitationCanOnlyMakeAVerdictWorse(t *testing.T) {
	p := prove(signable(record.Record{Subject: "app", Value: secret}))
	for _, test := range []struct {
		subject string
		found   verify.Finding
		want    verify.Verdict
	}{
		{"app", verify.Finding{}, verify.Accepted},
		{"app", verify.Passed("agrees"), verify.Accepted},
		{"app", verify.Failed("differs"), verify.Refused},
		{"", verify.NotRun("unable"), verify.Undecided},
		{"app", verify.Finding{Rung: verify.Hash, Status: verify.Skipped}, verify.Undecided},
		{"other", verify.Passed("agrees"), verify.Refused},
		{"other", verify.NotRun("unable"), verify.Refused},
	} {
		q := verify.Question{Subject: test.subject, Citation: func(r *record.Record, _ []verify.Result) verify.Finding {
			if (r == nil) != (test.subject == "other") {
				t.Errorf("%+v: the test was given %v", test, r)
			}
			return test.found
		}}
		if report := check(p, q, verify.Options{}); report.Verdict != test.want || shows(report, secret) != (test.want == verify.Accepted) {
			t.Errorf("%+v: got %+v", test, report)
		}
	}
}
