package verify_test

import (
	"testing"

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
