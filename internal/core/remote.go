package core

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// ErrOperators means that an operation needs the ledger itself, and not a server of it.
var ErrOperators = errors.New("this is for the server's operator, who names the ledger's folder or postgres:// URL")

// Client returns a client for a server that the user named. If their ledger is on
// a server, their bearer secret is for that server, and is sent to no other.
func (session *Session) Client(address string) (*remote.Client, error) {
	if session.Confined() {
		return nil, errors.New("only the user can name a server")
	}
	c, err := remote.New(address, "")
	if err != nil || c.Token != "" {
		return c, err
	}
	own := session.Server
	if own == nil {
		own, _ = remote.New(os.Getenv("DOCKET_LEDGER"), "") // nil unless it is a server
	}
	if own == nil || own.URL == c.URL {
		return remote.New(address, session.secret)
	}
	return c, nil
}

// askServer has the server of the option From check the records that questions name, under
// its own trust. It is told only the tokens and the times that are asked about.
func (x *Examination) askServer(questions []verify.Question) (func(*verify.Question) *verify.Result, error) {
	c, err := x.Session.Client(x.Options.From)
	if err != nil {
		return nil, err
	}
	type times struct{ at, knownAt record.When }
	type asked struct {
		times
		id record.ID
	}
	tokens := map[times][]record.Token{}
	for _, q := range questions {
		if when := (times{q.At, q.KnownAt}); q.Token != (record.Token{}) {
			tokens[when] = append(tokens[when], q.Token)
		}
	}
	results := map[asked]*verify.Result{}
	for when, tokens := range tokens {
		var report verify.Report
		req := api.CheckRequest{Tokens: tokens, Question: verify.Question{At: when.at, KnownAt: when.knownAt}}
		if err := c.Call(x.Ctx, "check", req, &report); err != nil {
			return nil, err
		}
		if len(report.Results) != len(tokens) {
			return nil, fmt.Errorf("%s was asked about %d records, and answered for %d", c.URL, len(tokens), len(report.Results))
		}
		for i, token := range tokens {
			results[asked{when, token.ID}] = &report.Results[i]
		}
	}
	return func(q *verify.Question) *verify.Result { return results[asked{times{q.At, q.KnownAt}, q.Token.ID}] }, nil
}

// Mirroring returns a session whose ledger is a mirror of a server's. The caller closes it.
func (session *Session) Mirroring(address string) (*Session, error) {
	c, err := session.Client(address)
	if err != nil {
		return nil, err
	}
	other := *session
	other.store = &store{Address: c.URL, Location: c.URL, Server: c}
	return &other, nil
}

// MemoryOf returns the folder that holds what a server has shown the user so far.
func (session *Session) MemoryOf(c *remote.Client) remote.Memory {
	return remote.Memory(session.Home.ServerDir(c.URL))
}

// mirrorPatience is how long a hook waits for a mirror to catch up.
const mirrorPatience = 1500 * time.Millisecond

// openMirror is called with session.mu held.
func (session *Session) openMirror(ctx context.Context) (*remote.Mirror, error) {
	_, hurried := ctx.Deadline()
	if hurried && session.mirrorBehind {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, mirrorPatience)
		defer cancel()
	}
	m, err := remote.OpenMirror(ctx, session.Server, session.MemoryOf(session.Server), remote.Options{
		Terms: session.IndexTerms, Trust: session.Home.Trust, Policy: session.SendPolicy, RemoveCopies: session.removeErasedCopies,
		Progress: func(done, total int64) { session.Progress("mirroring", done, total) },
	})
	if err != nil && session.mirrorBehind && ctx.Err() != nil {
		return nil, fmt.Errorf("the mirror of %s is behind; run `docket info` once to bring it up to date", session.Server.URL)
	}
	return m, err
}

// Promptly returns a session for a hook's write, which must not wait for a large download.
// If the ledger is a server's and its mirror does not catch up soon, that session sees only
// what was written in this way: see [remote.Outbox]. The caller calls release when it is done.
func (session *Session) Promptly(ctx context.Context) (prompt *Session, release func(), _ error) {
	session.mu.Lock()
	open := session.opened != nil
	session.mu.Unlock()
	if session.Server == nil || open {
		return session, func() {}, nil
	}
	memory := session.MemoryOf(session.Server)
	unlock, err := memory.LockOutbox()
	if err != nil {
		return nil, nil, err
	}
	// Once there is an outbox it has the latest steps, so it is used until the mirror takes it over.
	if !memory.HasOutbox() {
		if mirrored, err := session.mirrorSoon(ctx); mirrored != nil || err != nil {
			unlock()
			return mirrored, func() { _ = mirrored.Close() }, err
		}
	}
	outbox, err := memory.OpenOutbox(ctx, session.Server, session.IndexTerms, session.SendPolicy)
	if err != nil {
		unlock()
		return nil, nil, err
	}
	session.mu.Lock()
	session.mirrorBehind = true
	session.mu.Unlock()
	other := *session
	other.store = &store{Address: session.Address, Location: session.Location, opened: outbox.Ledger}
	return &other, func() {
		_ = outbox.Close() // its writes are committed
		unlock()
	}, nil
}

// mirrorSoon returns a session with the mirror open, or nil if that takes too long. It
// does not wait for the attempt to end, since that may be behind another process's download.
func (session *Session) mirrorSoon(ctx context.Context) (*Session, error) {
	ctx, cancel := context.WithTimeout(ctx, mirrorPatience)
	defer cancel()
	other := *session
	other.store = &store{Address: session.Address, Location: session.Location, Server: session.Server}
	done := make(chan error)
	go func() {
		_, err := other.openLedger(ctx, true)
		select {
		case done <- err:
		case <-ctx.Done():
			_ = other.Close()
		}
	}()
	select {
	case err := <-done:
		if err == nil {
			return &other, nil
		}
		if ctx.Err() == nil {
			return nil, err
		}
	case <-ctx.Done():
	}
	return nil, nil
}

// LogKey returns the verifier key of the log that others know the ledger by.
func (session *Session) LogKey(l *ledger.Ledger) string {
	if session.Server != nil {
		return session.Mirror.Log
	}
	if session.preview != nil && session.preview.log != "" {
		return session.preview.log
	}
	return l.VerifierKey()
}
