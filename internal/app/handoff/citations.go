package handoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/part/emem"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
	"github.com/docket/docket/verify/cite"
)

// CheckText checks each token in a text, and what the text states about it.
func CheckText(ctx context.Context, session *core.Session, req api.CheckTextRequest) (*api.TextReport, error) {
	doc, err := cite.Scan(req.Text)
	if err != nil {
		return nil, err
	}
	if req.Question, err = question(ctx, session, req.Question); err != nil {
		return nil, err
	}
	report := &api.TextReport{Results: make([]api.Citation, len(doc.Citations))}
	err = session.Examine(ctx, req.CheckOptions, func(x *core.Examination) error {
		asked := make([]verify.Question, len(doc.Citations))
		unread := make([]error, len(doc.Citations))
		for i, c := range doc.Citations {
			q := req.Question
			q.Token, unread[i] = citedToken(x, c.Token)
			asked[i] = citedQuestion(x, c, q)
		}
		checked := x.Check(asked)
		for i, c := range doc.Citations {
			report.Results[i] = judge(&req, c, checked.Results[i], unread[i])
			checked.Results[i] = report.Results[i].Result
		}
		noteDoubts(x, report.Results, asked, req.Question)
		report.Verdict = verify.NewReport(checked.Results).Verdict
		report.DoesNotShow = append(checked.DoesNotShow, "that the words around a citation are right")
		return nil
	})
	if err != nil {
		return nil, err
	}
	if req.Strict {
		for _, number := range doc.Uncited() {
			report.Uncited = append(report.Uncited, api.Uncited(number))
		}
	}
	return report, nil
}

var errNotImported = errors.New("it is emem's, and no import of it is at hand: import its files, or check it by itself")

// citedToken returns the record that a text's token stands for. For one of
// emem's, that is its import.
func citedToken(x *core.Examination, text string) (record.Token, error) {
	if !emem.IsToken(text) {
		token, err := record.ParseToken(text)
		return run.In(x).Finished(token), err
	}
	foreign, err := emem.ParseToken(text)
	if err != nil {
		return record.Token{}, err
	}
	var imports []record.Token
	if x.Proof != nil {
		imports = x.Proof.About
	} else if x.View != nil {
		versions, _ := emem.ImportedVersions(x.View, foreign) // what cannot be read is not at hand
		for _, s := range versions {
			imports = append(imports, s.Token())
		}
	}
	for _, token := range imports {
		if token.Kind != emem.Kind {
			continue
		}
		if r, err := x.Peek(token.ID); err == nil {
			if original, err := emem.Original(r); err == nil && original.Token() == foreign {
				return token, nil
			}
		}
	}
	return record.Token{}, errNotImported
}

// citedQuestion adds what a citation states to the receiver's question, so that
// the binding rung reports it. The last word is judge's.
func citedQuestion(x *core.Examination, c cite.Citation, q verify.Question) verify.Question {
	q.Subject, q.Property = cmp.Or(q.Subject, c.Subject), cmp.Or(q.Property, c.Property)
	r, err := x.Peek(q.Token.ID)
	// A question about a time skips the current rung, which the sender of a run must not choose.
	if err != nil || r.Kind != run.EndKind {
		q.At = cmp.Or(q.At, c.At)
	}
	if c.Linked && q.Value == "" {
		q.Value = record.Text(c.Stated)
		if err == nil && r.Value != "" {
			q.Value = r.Value // a rounding is judged once the record is known to be genuine
		}
	}
	return q
}

// judge holds what a citation states against the result for its token.
func judge(req *api.CheckTextRequest, c cite.Citation, result verify.Result, unread error) api.Citation {
	cited := api.Citation{Line: c.Line, Token: result.Token.String(), Stated: c.Stated, Bound: "token only", Result: result}
	switch titled := c.About != (cite.About{}); {
	case c.Linked && titled:
		cited.Bound = "value and title"
	case c.Linked:
		cited.Bound = "value only"
	case titled:
		cited.Bound = "title only"
	}
	if !c.Linked {
		cited.Stated = ""
	}

	if unread != nil || emem.IsToken(c.Token) {
		cited.Token = plain.Cut(c.Token, 200)
	}

	switch r := result.Record; {
	case errors.Is(unread, errNotImported):
		overrule(&cited, verify.Hash, verify.NotRun("%v", unread))
	case unread != nil:
		overrule(&cited, verify.Hash, verify.Failed("%v", unread))
	case c.Err != nil:
		overrule(&cited, verify.Binding, verify.Failed("%v", c.Err))
	case req.Strict && (c.Subject == "" || c.Property == ""):
		overrule(&cited, verify.Binding, verify.Failed("%s: a strict check needs a title that states the subject and the property", cited.Bound))
	case r == nil:
		if c.Linked && result.Rung(verify.Binding).Status == verify.Pass {
			// To say whether it agrees would give away a value that is withheld.
			overrule(&cited, verify.Binding, verify.NotRun("the stated value was not compared"))
		}
	// Where the receiver's question took the title's place, the ladder has not seen the title.
	case req.Question.Subject != "" && !slices.Contains([]string{"", req.Question.Subject, r.Subject}, c.Subject) ||
		cmp.Or(c.Property, r.Property) != r.Property || !timeAgrees(req, c.At, r):
		overrule(&cited, verify.Binding, verify.Failed("the link's title is not what the record is about"))
	case c.Linked:
		judgeValue(req, &cited, cite.Match(c.Stated, r.Value, fact.Summarize(r).Unit))
	}
	return cited
}

// timeAgrees compares a title's time with a record's. A claim holds for an
// interval, which the ladder has compared unless the receiver named another time.
func timeAgrees(req *api.CheckTextRequest, at record.When, r *record.Record) bool {
	return at.IsZero() || at.Contains(r.Time) || r.Kind == merge.KindClaim && cmp.Or(req.Question.At, at) == at
}

// noteDoubts says which accepted citations may not hold now. A title, which few
// readers see, can make the question one about the past. That is as it should be
// if the record's author dated it; any other record is asked about the present too.
func noteDoubts(x *core.Examination, results []api.Citation, asked []verify.Question, own verify.Question) {
	var again []verify.Question
	var dated []*api.Citation
	for i, q := range asked {
		switch c := &results[i]; {
		case c.Verdict != verify.Accepted || c.Record == nil || !own.At.IsZero() || !own.KnownAt.IsZero():
		case q.At.IsZero():
			c.Doubt = doubtIn(&c.Result)
		case c.Record.Time == c.Record.Signed || c.Record.Kind == merge.KindClaim:
			q.At = record.When{}
			again, dated = append(again, q), append(dated, c)
		}
	}
	if len(again) > 0 {
		for i, now := range x.Check(again).Results {
			dated[i].Doubt = doubtIn(&now)
		}
	}
}

func doubtIn(r *verify.Result) string {
	if current := r.Rung(verify.Current); r.Verdict == verify.Stale || r.Token.Kind == merge.KindClaim && current.Status != verify.Pass {
		return current.Detail
	}
	return ""
}

func judgeValue(req *api.CheckTextRequest, cited *api.Citation, agreement cite.Agreement) {
	switch {
	case agreement == cite.Differs:
		overrule(cited, verify.Binding, verify.Failed("the text states %.60q, which is not the record's value or a rounding of it", cited.Stated))
	case agreement == cite.Rounded && req.Exact:
		overrule(cited, verify.Binding, verify.Failed("the text states a rounded value, and an exact one is required"))
	case cited.Record != nil:
		cited.Rounded = agreement == cite.Rounded
		for i := range cited.Rungs {
			if f := &cited.Rungs[i]; f.Rung == verify.Binding {
				f.Detail = "as stated: " + cited.Bound
				if cited.Rounded {
					f.Detail += ", rounded"
				}
			}
		}
	}
}

// overrule replaces a finding with one that does not pass, and withholds the value.
func overrule(c *api.Citation, rung verify.Rung, finding verify.Finding) {
	finding.Rung = rung
	for i := range c.Rungs {
		if c.Rungs[i].Rung == rung {
			c.Rungs[i] = finding
		}
	}
	withheld := verify.Result{Token: c.Result.Token, Verdict: c.Verdict, Reason: c.Reason, Rungs: c.Rungs, Current: c.Current}
	withheld.Current.Then, withheld.Current.Now = "", ""
	if finding.Status == verify.Fail || rung == verify.Hash || c.Record != nil {
		withheld.Verdict, withheld.Reason = verify.Judge(c.Rungs, rung)
	}
	c.Result = withheld
}

// citedTokens returns the tokens in a text. A malformed one is an error, since
// the receiver would refuse the text.
func citedTokens(x *core.Examination, text string) (tokens []record.Token, err error) {
	doc, err := cite.Scan(text)
	if err != nil {
		return nil, err
	}
	for _, c := range doc.Citations {
		token, err := citedToken(x, c.Token)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", c.Line, err)
		}
		tokens = append(tokens, token)
	}
	if len(tokens) == 0 {
		return nil, errors.New("the text cites nothing")
	}
	return tokens, nil
}
