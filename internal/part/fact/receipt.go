package fact

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/trust/home"
	"github.com/docket/docket/internal/trust/keys"
	"github.com/docket/docket/internal/trust/receipt"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// tokensOf returns all that a recall returned, in order.
func tokensOf(r *api.RecallResult) (tokens []record.Token) {
	for _, f := range r.Facts {
		tokens = append(tokens, f.Token)
	}
	for _, e := range r.Erased {
		tokens = append(tokens, e.Token)
	}
	return tokens
}

// signReceipt returns the log's signed statement that it gave an answer to a question.
func (x *Examiner) signReceipt(req api.RecallRequest, answer *api.RecallResult) (string, error) {
	if req.Author != "" && new(record.Key).UnmarshalText([]byte(req.Author)) != nil {
		return "", errors.New("for a receipt, give the author as a key: a name means something else to whoever audits it")
	}
	if x.Session.Server != nil {
		req.LogSize = &answer.LogSize // the server's log may have grown since
	}
	req.Reach, req.Receipt = api.Reach{}, false
	question, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	r := receipt.Receipt{Time: x.Session.Now().UTC().Format(time.RFC3339), Question: string(question), Tokens: tokensOf(answer)}
	if r.Log, err = x.View.CheckpointAt(answer.LogSize); err != nil {
		return "", err
	}
	if x.Session.Server != nil {
		return fetchReceipt(x.Ctx, x.Session, req, r)
	}
	signed, err := x.View.Sign(r.Text())
	return string(signed), err
}

// fetchReceipt has the server sign for a question that its mirror has answered.
// If it signs for other tokens, the receipt is the evidence of that.
func fetchReceipt(ctx context.Context, session *core.Session, req api.RecallRequest, want receipt.Receipt) (string, error) {
	req.Receipt = true
	var theirs struct{ Receipt string }
	if err := session.Server.Call(ctx, "recall", req, &theirs); err != nil {
		return "", err
	}
	r, err := receipt.Open(theirs.Receipt, session.Mirror.Log)
	if err == nil && (r.Question != want.Question || r.Log.Size != want.Log.Size) {
		err = &remote.Breach{Reason: session.Server.URL + " sent the receipt for another question"}
	}
	return theirs.Receipt, err
}

// AuditReceipt asks a receipt's question again at its log size.
func AuditReceipt(ctx context.Context, session *core.Session, req api.AuditReceiptRequest) (*api.ReceiptAudit, error) {
	if req.From != "" {
		mirror, err := session.Mirroring(req.From)
		if err != nil {
			return nil, err
		}
		defer mirror.Close()
		session = mirror
	}
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *Examiner) (*api.ReceiptAudit, error) {
		if x.View == nil {
			return nil, fmt.Errorf("%w at %s; name the server with --from", ledger.ErrNoLedger, session.Location)
		}
		var logs []string
		for _, line := range home.TrustLines(x.Policy.Text) {
			if words := strings.Fields(line); words[0] == "log" {
				logs = append(logs, words[1])
			}
		}
		r, err := receipt.Open(req.Receipt, logs...)
		if errors.Is(err, receipt.ErrForged) {
			const detail = "no trusted log has signed this receipt, so it shows nothing about any"
			return &api.ReceiptAudit{Verdict: verify.Refused, Detail: detail}, nil
		}
		if err != nil {
			return nil, err
		}
		return x.answerAgain(r)
	})
}

func (x *Examiner) answerAgain(r *receipt.Receipt) (*api.ReceiptAudit, error) {
	audit := &api.ReceiptAudit{Verdict: verify.Undecided, LogSize: r.Log.Size}
	if err := json.Unmarshal([]byte(r.Question), &audit.Question); err != nil || audit.Question == nil {
		return nil, errors.New("the receipt's question cannot be read")
	}
	if err := audit.Time.UnmarshalText([]byte(r.Time)); err != nil {
		return nil, errors.New("the receipt's time cannot be read")
	}
	if concluded, err := x.compareLog(r.Log, audit); concluded || err != nil {
		return audit, err
	}
	x.Now = audit.Time.UTC() // a value that was planned then may hold by now
	question := *audit.Question
	question.LogSize = &r.Log.Size
	// The log may have trusted authors whom the auditor does not, so either answer is honest.
	answer, byAnyAuthor := new(api.RecallResult), new(api.RecallResult)
	for _, into := range []*api.RecallResult{answer, byAnyAuthor} {
		x.anyAuthor = into == byAnyAuthor
		if err := x.recall(question, into); err != nil {
			return nil, err
		}
		if len(lacking(r.Tokens, tokensOf(into)))+len(lacking(tokensOf(into), r.Tokens)) == 0 {
			return audit, x.askLater(r, audit)
		}
	}
	audit.Hidden = lacking(r.Tokens, tokensOf(answer))
	audit.Surplus = lacking(tokensOf(answer), r.Tokens)
	audit.Verdict, audit.Detail = verify.Refused, "the log signed for an answer that its own records contradict"
	if slices.ContainsFunc(audit.Surplus, x.wasPlanned) {
		audit.Verdict, audit.Detail = verify.Undecided, "the log answered with a value for a time that had not come, as the first release does"
		return audit, nil
	}
	var reason string
	for _, token := range audit.Hidden {
		var err error
		if reason, err = x.reasonToOmit(token, question, answer); reason == "" || err != nil {
			return audit, err
		}
	}
	if reason != "" {
		audit.Verdict, audit.Detail = verify.Undecided, reason
	}
	return audit, nil
}

func (x *Examiner) wasPlanned(token record.Token) bool {
	s, err := x.View.Get(token.ID)
	return err == nil && x.premature(s.Record, ledger.Bounds{})
}

// reasonToOmit says why an honest log may have left out one of the auditor's answers.
func (x *Examiner) reasonToOmit(token record.Token, question api.RecallRequest, answer *api.RecallResult) (string, error) {
	if slices.ContainsFunc(answer.Erased, func(e api.Erased) bool { return e.Token == token }) {
		return "the answers differ in erased records, which may not have matched the question", nil
	}
	changes, err := keys.All(x.View)
	if err != nil {
		return "", err
	}
	for _, c := range changes {
		by := func(f api.Fact) bool { return f.Token == token && f.Author == c.Key }
		unheeded := c.Revokes() && !slices.Contains(x.Trust.Cutoffs(c.Key), *c.Cutoff)
		if unheeded && c.Pos < ledger.FirstPos(*question.LogSize) && slices.ContainsFunc(answer.Facts, by) {
			return fmt.Sprintf("the log may have let %s revoke a record's key; in your trust it may not", c.Author), nil
		}
	}
	withdrawers, err := x.View.Superseding(token.ID)
	known := ledger.Bounds{KnownAt: question.KnownAt, LogSize: question.LogSize}
	if i := slices.IndexFunc(withdrawers, known.Admits); i >= 0 && !question.History {
		const format = "the log may have let %s supersede a record; in your trust that key is no admin, or is revoked"
		return fmt.Sprintf(format, withdrawers[i].Author), err
	}
	return "", err
}

// askLater concludes the audit of an answer that was right at its size. Unless
// that size was asked for, the log chose it, and may have chosen an old one.
func (x *Examiner) askLater(r *receipt.Receipt, audit *api.ReceiptAudit) error {
	if question, answer := *audit.Question, new(api.RecallResult); question.LogSize == nil {
		if question.KnownAt.IsZero() || question.KnownAt.Last() >= audit.Time {
			question.KnownAt = record.Instant(audit.Time)
		}
		if err := x.recall(question, answer); err != nil {
			return err
		}
		for _, token := range lacking(r.Tokens, tokensOf(answer)) {
			s, err := x.View.Get(token.ID)
			if err != nil && !ledger.Absent(err) {
				return err
			}
			if err == nil && !(ledger.Bounds{LogSize: &r.Log.Size}).Admits(s) {
				audit.Hidden = append(audit.Hidden, token)
			}
		}
	}
	audit.Detail = "the log has later answers that were signed before the receipt: they reached it late, or it answered from an old state"
	if len(audit.Hidden) == 0 {
		audit.Verdict, audit.Detail = verify.Accepted, "the log gives the same answer at that size"
	}
	return nil
}

// compareLog concludes the audit if the receipt's checkpoint is not one that the ledger's log has had.
func (x *Examiner) compareLog(named verify.Checkpoint, audit *api.ReceiptAudit) (concluded bool, err error) {
	l, err := x.Session.Ledger(x.Ctx, false)
	if err != nil {
		return false, err
	}
	size, err := x.View.Size()
	if err != nil {
		return false, err
	}
	var own verify.Checkpoint
	if named.Size <= size {
		if own, err = x.View.CheckpointAt(named.Size); err != nil || own.Root == named.Root {
			return false, err
		}
	}
	audit.Detail = "the receipt is from another log, " + named.Origin + "; name its server with --from"
	if named.Origin == core.OriginOf(x.Session.LogKey(l)) {
		audit.Verdict, audit.Detail = verify.Refused, "the receipt names a state that this log never had: it has shown two histories"
	}
	return true, nil
}

// lacking returns the tokens of wanted that are not in have.
func lacking(have, wanted []record.Token) []record.Token {
	held := map[record.Token]bool{}
	for _, token := range have {
		held[token] = true
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(token record.Token) bool { return held[token] })
}
