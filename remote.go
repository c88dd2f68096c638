package docket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
	"github.com/docket/docket/verify/cite"
)

var errOperators = errors.New("this is for the server's operator, who names the ledger's folder or postgres:// URL")

// client returns a client for a server that the user named. If their ledger is on
// a server, their token is that one's, and no other is shown it.
func (d *Docket) client(address string) (*remote.Client, error) {
	if d.within != nil {
		return nil, errors.New("only the user can name a server")
	}
	c, err := remote.New(address, "")
	if err != nil || c.Token != "" {
		return c, err
	}
	own := d.server
	if own == nil {
		own, _ = remote.New(os.Getenv("DOCKET_LEDGER"), "") // nil unless it is a server
	}
	if own == nil || own.URL == c.URL {
		return remote.New(address, d.token)
	}
	return c, nil
}

// mirroring returns d with a server's log for its ledger. The caller closes it.
func (d *Docket) mirroring(address string) (*Docket, error) {
	c, err := d.client(address)
	if err != nil {
		return nil, err
	}
	other := *d
	other.store = &store{address: c.URL, location: c.URL, server: c}
	return &other, nil
}

func (d *Docket) memoryOf(c *remote.Client) remote.Memory {
	return remote.Memory(d.home.ServerDir(c.URL))
}

// openMirror is called with d.mu held.
func (d *Docket) openMirror(ctx context.Context) (*remote.Mirror, error) {
	progress := func(done, total int64) { d.progress("mirroring", done, total) }
	return remote.OpenMirror(ctx, d.server, d.memoryOf(d.server), indexTerms, d.home.Trust, progress)
}

// logKey returns the verifier key of the log that others know the ledger by.
func (d *Docket) logKey(l *ledger.Ledger) string {
	if d.server != nil {
		return d.mirror.Log
	}
	return l.VerifierKey()
}

// A FetchRequest names a server, and the tokens to ask it for.
type FetchRequest struct {
	From   string         `json:"from"`
	Tokens []record.Token `json:"tokens,omitempty"`
	// Text adds the tokens that it cites.
	Text string `json:"text,omitempty"`
}

// Fetch asks a server for a proof, to be checked as any other. What the server
// lacks is left out, and so is undecided. Name the tokens to the check as well:
// the proof is about whichever the server chose.
func (d *Docket) Fetch(ctx context.Context, req FetchRequest) (proof []byte, err error) {
	c, err := d.client(req.From)
	if err != nil {
		return nil, err
	}
	doc, err := cite.Scan(req.Text) // the text itself is none of the server's business
	if err != nil {
		return nil, err
	}
	tokens := slices.Clone(req.Tokens)
	for _, citation := range doc.Citations {
		if token, err := record.ParseToken(citation.Token); err == nil { // the check reports any other
			tokens = append(tokens, token)
		}
	}
	if len(tokens) == 0 {
		return nil, errors.New("there is no token to ask the server for")
	}
	var answer struct{ Proof []byte }
	err = c.Call(ctx, "export", ExportRequest{Tokens: tokens, WithSources: true, SkipMissing: true}, &answer)
	if err == nil && !verify.IsProof(answer.Proof) {
		err = fmt.Errorf("%s sent no proof", c.URL)
	}
	return answer.Proof, err
}

// An AuditServerRequest names a server.
type AuditServerRequest struct {
	From string `json:"from"`
}

// A ServerAudit says whether a server's log is sound, and extends what it showed before.
type ServerAudit struct {
	AuditResult
	// Log is the key that the server showed when it was first asked.
	Log string `json:"log,omitempty"`
	// HeadsOnly says that the server shows no records without a token, so that only
	// its log was audited.
	HeadsOnly bool     `json:"heads_only,omitempty"`
	Notes     []string `json:"notes,omitempty"`
}

// AuditServer brings a mirror of a server's log up to date, fetching only what is
// new, and audits it. A log that shows a second history is a problem, and both
// checkpoints are kept.
func (d *Docket) AuditServer(ctx context.Context, req AuditServerRequest) (*ServerAudit, error) {
	mirror, err := d.mirroring(req.From)
	if err != nil {
		return nil, err
	}
	defer mirror.Close()
	result, memory := &ServerAudit{AuditResult: AuditResult{Problems: []string{}}}, d.memoryOf(mirror.server)
	audit, err := mirror.Audit(ctx)
	if result.HeadsOnly = remote.Status(err) == http.StatusUnauthorized && mirror.server.Token == ""; result.HeadsOnly {
		result.LogSize, err = memory.Heads(ctx, mirror.server)
		result.Notes = append(result.Notes, "without a token, only the log's signed heads were audited, and no record")
	} else if err == nil {
		result.AuditResult = *audit
	}
	if breach, ok := errors.AsType[*remote.Breach](err); ok {
		result.problem("%v", breach)
	} else if err != nil {
		return nil, err
	}
	result.OK = result.ProblemCount == 0
	result.Log, err = memory.Log()
	return result, err
}
