package core

import (
	"context"
	"errors"
	"os"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
)

var ErrOperators = errors.New("this is for the server's operator, who names the ledger's folder or postgres:// URL")

// Client returns a client for a server that the user named. If their ledger is on
// a server, their token is that one's, and no other is shown it.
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

// Mirroring returns d with a server's log for its ledger. The caller closes it.
func (session *Session) Mirroring(address string) (*Session, error) {
	c, err := session.Client(address)
	if err != nil {
		return nil, err
	}
	other := *session
	other.store = &store{Address: c.URL, Location: c.URL, Server: c}
	return &other, nil
}

func (session *Session) MemoryOf(c *remote.Client) remote.Memory {
	return remote.Memory(session.Home.ServerDir(c.URL))
}

// openMirror is called with d.mu held.
func (session *Session) openMirror(ctx context.Context) (*remote.Mirror, error) {
	progress := func(done, total int64) { session.Progress("mirroring", done, total) }
	return remote.OpenMirror(ctx, session.Server, session.MemoryOf(session.Server), session.IndexTerms, session.Home.Trust, progress)
}

// LogKey returns the verifier key of the log that others know the ledger by.
func (session *Session) LogKey(l *ledger.Ledger) string {
	if session.Server != nil {
		return session.Mirror.Log
	}
	return l.VerifierKey()
}
