// Package docket is verifiable memory and evidence for AI agents.
//
// A sender records a value with [Docket.Observe], [Docket.Record] or
// [Docket.Derive], and hands over its token, with a proof from [Docket.Export] if
// the receiver has no access to the ledger. The receiver asks its own question
// of it with [Docket.Check], and acts only on the verdict "accepted".
//
// Every operation takes a request and returns a result, and the command line,
// the MCP server and the HTTP server only call them. A program that just checks
// proofs needs no more than package verify.
package docket

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/internal/trust/home"
)

// ErrNoLedger means that an operation needs a ledger, and nothing has been
// written to it yet.
var ErrNoLedger = ledger.ErrNoLedger

// Options configure a [Docket]. The zero Options behave as the command line does.
type Options struct {
	// Ledger is where the records are: a folder, a postgres:// URL, or the URL of a
	// server, whose log is then mirrored in Home. The default is $DOCKET_LEDGER, else
	// a folder in the git directory of Dir's repository, else one in the user's data
	// folder.
	Ledger string
	// Token is presented to a server. The default is $DOCKET_TOKEN.
	Token string
	// Home holds the signing key and the trust file. The default is $DOCKET_HOME,
	// else a folder in the user's configuration folder.
	Home string
	// Dir is what paths are relative to. The default is the working directory.
	Dir string
	// Key signs. The default is $DOCKET_KEY, else the key in Home, which the first
	// write creates.
	Key ed25519.PrivateKey
	// Agent tells apart agents that share a key. The default is $DOCKET_AGENT.
	Agent string
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
	// Progress, if set, is told how far long work has come.
	Progress func(work string, done, total int64)
}

// A Docket is a ledger and the identity that writes to it. It is safe for use by
// many goroutines, and many processes may use one ledger at once.
type Docket struct {
	*store
	home     home.Dir
	dir      string
	repo     source.Repo // that dir is in, if any
	key      ed25519.PrivateKey
	agent    string
	now      func() time.Time
	progress func(work string, done, total int64)
	within   *source.Access // set by Confine
	token    string

	// Authenticate sets these.
	right   Right
	bearers string // trust lines
}

// A store opens the ledger and the home's key when they are first needed, since
// checking a proof needs neither.
type store struct {
	address  string // may hold a password
	location string // the address, as it may be shown
	mu       sync.Mutex
	opened   *ledger.Ledger
	homeKey  ed25519.PrivateKey
	roll     bearer.Cache

	// These are set if the ledger is a server's.
	server *remote.Client
	mirror *remote.Mirror
}

// Open returns a Docket. It creates nothing: the first write does.
func Open(o Options) (*Docket, error) {
	d := &Docket{store: new(store), key: o.Key, agent: cmp.Or(o.Agent, os.Getenv("DOCKET_AGENT")), now: o.Now, progress: o.Progress}
	if d.now == nil {
		d.now = time.Now
	}
	if d.progress == nil {
		d.progress = func(string, int64, int64) {}
	}
	var err error
	if text := os.Getenv("DOCKET_KEY"); d.key == nil && text != "" {
		if d.key, err = home.ParseKey(text); err != nil {
			return nil, fmt.Errorf("DOCKET_KEY: %w", err)
		}
	}
	if d.key != nil && len(d.key) != ed25519.PrivateKeySize {
		return nil, fmt.Errorf("a private key has %d bytes, not %d", ed25519.PrivateKeySize, len(d.key))
	}
	if d.dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	d.repo, _ = source.FindRepo(d.dir)

	if d.home, err = home.Locate(o.Home); err != nil {
		return nil, err
	}
	d.home = home.Dir(d.path(string(d.home)))
	d.address = d.locateLedger(o)
	d.location, d.token = ledger.Describe(d.address), cmp.Or(o.Token, os.Getenv("DOCKET_TOKEN"))
	if remote.Is(d.address) {
		if d.server, err = remote.New(d.address, d.token); err != nil {
			return nil, err
		}
		d.location, d.token = d.server.URL, d.server.Token
	}
	return d, nil
}

func (d *Docket) locateLedger(o Options) string {
	switch named := cmp.Or(o.Ledger, os.Getenv("DOCKET_LEDGER")); {
	case ledger.IsPostgres(named), remote.Is(named):
		return named
	case named != "":
		return ledgerIn(d.path(named))
	case d.repo.Root != "":
		return ledgerOf(d.repo)
	}
	// A home that is named stands for another user, who has data of their own.
	user, err := os.UserHomeDir()
	if o.Home != "" || os.Getenv("DOCKET_HOME") != "" || runtime.GOOS == "windows" || runtime.GOOS == "darwin" || err != nil {
		return filepath.Join(string(d.home), "ledger")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(user, ".local", "share")), "docket")
}

// ledgerOf returns where a repository's own ledger is. Work trees share it, and
// git never commits it.
func ledgerOf(repo source.Repo) string { return filepath.Join(repo.CommonDir, "docket") }

// ledgerIn returns the ledger that a folder stands for: a repository's own if it
// is the top of one, and otherwise itself.
func ledgerIn(dir string) string {
	repo, _ := source.FindRepo(dir)
	top, err := os.Stat(repo.Root)
	if info, _ := os.Stat(dir); err == nil && os.SameFile(top, info) {
		return ledgerOf(repo)
	}
	return dir
}

// as returns a Docket that signs with another key, and labels its records with
// another agent. It shares its ledger with d, and their concurrent writes share
// commits. It panics if the key has the wrong length, as [ed25519.Sign] does.
func (d *Docket) as(key ed25519.PrivateKey, agent string) *Docket {
	if len(key) != ed25519.PrivateKeySize {
		panic("docket: bad private key length")
	}
	other := *d
	other.key, other.agent = key, agent
	return &other
}

// path returns the absolute form of a path that the user gave.
func (d *Docket) path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(d.dir, name)
}

// Close releases the ledger. No operation may be running.
func (d *Docket) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.opened == nil {
		return nil
	}
	defer func() { d.opened = nil }()
	return d.opened.Close()
}

func (d *Docket) ledger(ctx context.Context, create bool) (*ledger.Ledger, error) {
	l, err := d.openLedger(ctx, create)
	if err != nil || d.server == nil {
		return l, err
	}
	return l, d.mirror.Refresh(ctx)
}

func (d *Docket) openLedger(ctx context.Context, create bool) (_ *ledger.Ledger, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.opened != nil:
	case d.server == nil:
		d.opened, err = ledger.Open(ctx, d.address, create, indexTerms)
	default:
		if d.mirror, err = d.openMirror(ctx); err == nil {
			d.opened = d.mirror.Ledger
		}
	}
	return d.opened, err
}

// signingKey returns nil if there is no key, and none is to be created.
func (d *Docket) signingKey(create bool) (key ed25519.PrivateKey, err error) {
	if d.key != nil {
		return d.key, nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.homeKey == nil {
		d.homeKey, err = d.home.Key(create)
	}
	return d.homeKey, err
}

// read calls read with a view of the ledger, or returns [ErrNoLedger].
func (d *Docket) read(ctx context.Context, read func(*ledger.View) error) error {
	l, err := d.ledger(ctx, false)
	if err != nil {
		return err
	}
	return l.Read(ctx, read)
}

// write calls write in a transaction, first creating the key and the ledger if
// need be. Once it returns nil, what was added is durable and provable.
func (d *Docket) write(ctx context.Context, write func(tx *ledger.Tx, me *ledger.Author) error) error {
	if d.right == RightRead {
		return ErrForbidden
	}
	key, err := d.signingKey(true)
	if err != nil {
		return err
	}
	l, err := d.openLedger(ctx, true)
	if err != nil {
		return err
	}
	me := &ledger.Author{Key: key, Agent: d.agent, Now: d.now}
	if d.right == "" { // a bearer's key is no device's
		me.Trust = d.home.Devices()
	}
	return l.Write(ctx, func(tx *ledger.Tx) error { return write(tx, me) })
}
