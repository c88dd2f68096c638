package docket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/trust/home"
	"github.com/docket/docket/internal/trust/receipt"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// tokens returns all that a recall returned, in order.
func (r *RecallResult) tokens() (tokens []record.Token) {
	for _, f := range r.Facts {
		tokens = append(tokens, f.Token)
	}
	for _, e := range r.Erased {
		tokens = append(tokens, e.Token)
	}
	return tokens
}

// signReceipt returns the log's word that it gave an answer to a question.
func (x *examination) signReceipt(req RecallRequest, answer *RecallResult) (string, error) {
	if req.Author != "" && new(record.Key).UnmarshalText([]byte(req.Author)) != nil {
		return "", errors.New("for a receipt, give the author as a key: a name means something else to whoever audits it")
	}
	if x.d.server != nil {
		req.LogSize = &answer.LogSize // the server's log may have grown since
	}
	req.Reach, req.Receipt = Reach{}, false
	question, err := json.Marshal(req)
	if err != nil {
		return "", err
	}
	r := receipt.Receipt{Time: x.d.now().UTC().Format(time.RFC3339), Question: string(question), Tokens: answer.tokens()}
	if r.Log, err = x.view.CheckpointAt(answer.LogSize); err != nil {
		return "", err
	}
	if x.d.server != nil {
		return x.d.fetchReceipt(x.ctx, req, r)
	}
	signed, err := x.view.Sign(r.Text())
	return string(signed), err
}

// fetchReceipt has the server sign for a question that its mirror has answered.
// If it signs for other tokens, the receipt is the evidence of that.
func (d *Docket) fetchReceipt(ctx context.Context, req RecallRequest, want receipt.Receipt) (string, error) {
	req.Receipt = true
	var theirs struct{ Receipt string }
	if err := d.server.Call(ctx, "recall", req, &theirs); err != nil {
		return "", err
	}
	r, err := receipt.Open(theirs.Receipt, d.mirror.Log)
	if err == nil && (r.Question != want.Question || r.Log.Size != want.Log.Size) {
		err = &remote.Breach{Reason: d.server.URL + " sent the receipt for another question"}
	}
	return theirs.Receipt, err
}

// An AuditReceiptRequest holds a receipt that a recall returned.
type AuditReceiptRequest struct {
	Receipt string `json:"receipt"`
	// From is the server that gave it. The default is the ledger.
	From string `json:"-"`
}

// A ReceiptAudit says whether a log answered as its own records say it should have.
type ReceiptAudit struct {
	Verdict  verify.Verdict `json:"verdict"`
	Detail   string         `json:"detail"`
	Question *RecallRequest `json:"question,omitempty"`
	LogSize  int64          `json:"log_size"`
	// Time is when the log says that it answered.
	Time record.Time `json:"time,omitzero"`
	// Hidden are answers that the receipt lacks, and Surplus what it has instead.
	Hidden  []record.Token `json:"hidden,omitempty"`
	Surplus []record.Token `json:"surplus,omitempty"`
}

// AuditReceipt asks a receipt's question again at its log size. A log that hid a
// record is refused on its own signature.
func (d *Docket) AuditReceipt(ctx context.Context, req AuditReceiptRequest) (*ReceiptAudit, error) {
	if req.From != "" {
		mirror, err := d.mirroring(req.From)
		if err != nil {
			return nil, err
		}
		defer mirror.Close()
		d = mirror
	}
	var audit *ReceiptAudit
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		if x.view == nil {
			return fmt.Errorf("%w at %s; name the server with --from", ErrNoLedger, d.location)
		}
		var logs []string
		for _, line := range home.TrustLines(x.policy.text) {
			if words := strings.Fields(line); words[0] == "log" {
				logs = append(logs, words[1])
			}
		}
		r, err := receipt.Open(req.Receipt, logs...)
		if errors.Is(err, receipt.ErrForged) {
			audit = &ReceiptAudit{Verdict: verify.Refused, Detail: "no trusted log has signed this receipt, so it shows nothing about any"}
			return nil
		}
		if err == nil {
			audit, err = x.answerAgain(r)
		}
		return err
	})
	return audit, err
}

func (x *examination) answerAgain(r *receipt.Receipt) (*ReceiptAudit, error) {
	audit := &ReceiptAudit{Verdict: verify.Undecided, LogSize: r.Log.Size}
	if err := json.Unmarshal([]byte(r.Question), &audit.Question); err != nil || audit.Question == nil {
		return nil, errors.New("the receipt's question cannot be read")
	}
	if err := audit.Time.UnmarshalText([]byte(r.Time)); err != nil {
		return nil, errors.New("the receipt's time cannot be read")
	}
	if conclusion, err := x.holdsLog(r.Log, audit); conclusion || err != nil {
		return audit, err
	}
	question, answer := *audit.Question, new(RecallResult)
	question.LogSize = &r.Log.Size
	if err := x.recall(question, answer); err != nil {
		return nil, err
	}
	audit.Hidden, audit.Surplus = lacking(r.Tokens, answer.tokens()), lacking(answer.tokens(), r.Tokens)
	if len(audit.Hidden)+len(audit.Surplus) == 0 {
		return audit, x.askLater(r, audit)
	}
	audit.Verdict, audit.Detail = verify.Refused, "the log signed for an answer that its own records contradict"
	var excuse string
	for _, token := range audit.Hidden {
		var err error
		if excuse, err = x.excuse(token, question, answer); excuse == "" || err != nil {
			return audit, err
		}
	}
	if excuse != "" {
		audit.Verdict, audit.Detail = verify.Undecided, excuse
	}
	return audit, nil
}

// excuse says why an honest log may have left out one of the auditor's answers.
func (x *examination) excuse(token record.Token, question RecallRequest, answer *RecallResult) (string, error) {
	if slices.ContainsFunc(answer.Erased, func(e Erased) bool { return e.Token == token }) {
		return "the answers differ in erased records, which may not have matched the question", nil
	}
	withdrawers, err := x.view.Superseding(token.ID)
	known := ledger.Bounds{KnownAt: question.KnownAt, LogSize: question.LogSize}
	if i := slices.IndexFunc(withdrawers, known.Admits); i >= 0 && !question.History {
		return fmt.Sprintf("the log may have let %s supersede a record; in your trust that key is no admin, or is revoked", withdrawers[i].Author), err
	}
	return "", err
}

// askLater concludes the audit of an answer that was right at its size. Unless
// that size was asked for, the log chose it, and may have chosen an old one.
func (x *examination) askLater(r *receipt.Receipt, audit *ReceiptAudit) error {
	if question, answer := *audit.Question, new(RecallResult); question.LogSize == nil {
		if question.KnownAt.IsZero() || question.KnownAt.Last() >= audit.Time {
			question.KnownAt = record.Instant(audit.Time)
		}
		if err := x.recall(question, answer); err != nil {
			return err
		}
		for _, token := range lacking(r.Tokens, answer.tokens()) {
			s, err := x.view.Get(token.ID)
			if err != nil && !ledger.Absent(err) {
				return err
			}
			if err == nil && !(ledger.Bounds{LogSize: &r.Log.Size}).Admits(s) {
				audit.Hidden = append(audit.Hidden, token)
			}
		}
	}
	if audit.Detail = "the log has later answers that were signed before the receipt: they reached it late, or it answered from an old state"; len(audit.Hidden) == 0 {
		audit.Verdict, audit.Detail = verify.Accepted, "the log gives the same answer at that size"
	}
	return nil
}

// holdsLog concludes an audit unless the ledger's tree once had a state.
func (x *examination) holdsLog(state verify.Checkpoint, audit *ReceiptAudit) (concluded bool, err error) {
	l, err := x.d.ledger(x.ctx, false)
	if err != nil {
		return false, err
	}
	size, err := x.view.Size()
	if err != nil {
		return false, err
	}
	var own verify.Checkpoint
	if state.Size <= size {
		if own, err = x.view.CheckpointAt(state.Size); err != nil || own.Root == state.Root {
			return false, err
		}
	}
	if audit.Detail = "the receipt is from another log, " + state.Origin + "; name its server with --from"; state.Origin == originOf(x.d.logKey(l)) {
		audit.Verdict, audit.Detail = verify.Refused, "the receipt names a state that this log never had: it has shown two histories"
	}
	return true, nil
}

// lacking returns the tokens in of that have does not hold.
func lacking(have, of []record.Token) []record.Token {
	held := map[record.Token]bool{}
	for _, token := range have {
		held[token] = true
	}
	return slices.DeleteFunc(slices.Clone(of), func(token record.Token) bool { return held[token] })
}
