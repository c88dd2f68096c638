package docket

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/store/remote"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A SyncRequest exchanges records with a peer.
type SyncRequest struct {
	// Peer is a ledger's folder, repository or postgres:// URL, a server's URL, a pack
	// file, or git:REMOTE. One that does not exist is created: a pack file if its name
	// has an extension.
	Peer string `json:"peer"`
	// Pull only receives, and leaves the peer as it is.
	Pull bool `json:"pull,omitempty"`
	// NoSources keeps retained source bytes from being sent, now or later.
	NoSources bool `json:"no_sources,omitempty"`
	// Trust is the text of a trust file. It replaces the user's own trust.
	Trust string `json:"trust,omitempty"`
}

// A SyncResult says what moved, and what did not.
type SyncResult struct {
	Received Transfer `json:"received"`
	Sent     Transfer `json:"sent"`
	Notes    []string `json:"notes,omitempty"`
}

// A Transfer counts what was new in one direction.
type Transfer struct {
	Batches int `json:"batches"`
	Records int `json:"records"`
	Sources int `json:"sources"`
	// Refused is all that is still turned away, also from earlier syncs.
	Refused []SyncRefusal `json:"refused"`
}

// A SyncRefusal counts one author's batches that were turned away.
type SyncRefusal struct {
	// Author is the key that the batches name, whether or not it signed them.
	Author  record.Key `json:"author"`
	Batches int        `json:"batches"`
	Records int        `json:"records"`
	Reason  string     `json:"reason"` // of the first
}

func transferOf(t exchange.Tally) Transfer {
	transfer := Transfer{Batches: t.Batches, Records: t.Records, Sources: t.Sources, Refused: []SyncRefusal{}}
	for _, r := range t.Refused {
		transfer.Refused = append(transfer.Refused, SyncRefusal(r))
	}
	return transfer
}

// Sync gives the ledger and a peer each what only the other has, of every kind of
// record, if its author is trusted. It can be repeated, interrupted and done in
// any order. Evictions travel, and what they erase is never stored again.
func (d *Docket) Sync(ctx context.Context, req SyncRequest) (*SyncResult, error) {
	if d.within != nil {
		return nil, errors.New("only the user can sync")
	}
	s := &exchange.Sync{
		PullOnly: req.Pull, NoSources: req.NoSources,
		Progress: func(work string, done int64) { d.progress(work, done, 0) },
		Trust: func(ctx context.Context) (*verify.Trust, string, error) {
			p, err := d.trustNow(ctx, req.Trust)
			return p.Trust, p.text, err
		},
	}
	var err error
	if s.Ledger, err = d.ledger(ctx, true); err != nil {
		return nil, err
	}
	if s.Peer, err = d.peer(ctx, req, s); err == nil {
		err = errors.Join(s.Run(ctx), s.Peer.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("syncing with %.200s: %w", withoutPassword(ledger.Describe(req.Peer)), err)
	}
	result := &SyncResult{Received: transferOf(s.Received), Sent: transferOf(s.Sent)}
	if pack, ok := s.Peer.(*exchange.Pack); ok && pack.Incomplete > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf(
			"the pack ended in %d bytes of a write or copy that was not completed; their writer sends them again", pack.Incomplete))
	}
	if s.Rewritten {
		result.Notes = append(result.Notes, "the peer was rewritten without what is erased; older copies of it still hold that")
	}
	if contract, err := d.ShowContract(ctx, ContractRequest{}); err == nil { // the next view reports a failure
		result.Notes = append(result.Notes, contract.Notes...)
	}
	return result, nil
}

// withoutPassword leaves out what comes before the host of a URL.
func withoutPassword(name string) string {
	scheme, rest, _ := strings.Cut(name, "://")
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return name
}

func (d *Docket) peer(ctx context.Context, req SyncRequest, s *exchange.Sync) (exchange.Peer, error) {
	if name, ok := strings.CutPrefix(req.Peer, "git:"); ok {
		if strings.HasPrefix(name, "//") {
			name = req.Peer
		}
		if d.repo.Root == "" || name == "" {
			return nil, errors.New("git:REMOTE names a remote, and works inside a git repository")
		}
		return &exchange.GitRemote{Dir: d.dir, Remote: name}, nil
	}
	if ledger.IsPostgres(req.Peer) {
		return d.replica(ctx, req.Peer, !req.Pull, s)
	}
	if remote.Is(req.Peer) {
		c, err := d.client(req.Peer)
		return &remote.Peer{Client: c}, err
	}
	if req.Peer == "" || strings.Contains(req.Peer, "://") {
		return nil, errors.New("name a ledger's folder, a pack file, a server's URL or git:REMOTE")
	}

	path, create := d.path(req.Peer), !req.Pull
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) && create:
		if filepath.Ext(req.Peer) != "" && filepath.Ext(path) != filepath.Base(path) {
			return &exchange.Pack{Path: path}, nil
		}
	case err != nil:
		return nil, errors.Unwrap(err)
	case !info.IsDir():
		path, err = filepath.EvalSymlinks(path)
		return &exchange.Pack{Path: path, ReadOnly: req.Pull}, err
	default:
		entries, _ := os.ReadDir(path)
		if own := ledgerIn(path); own != path {
			path = own
		} else if len(entries) > 0 {
			create = false // a mistyped folder is not to gain a ledger
		}
	}
	return d.replica(ctx, path, create, s)
}

func (d *Docket) replica(ctx context.Context, location string, create bool, s *exchange.Sync) (exchange.Peer, error) {
	other, err := ledger.Open(ctx, location, create, indexTerms)
	if errors.Is(err, ErrNoLedger) {
		return nil, errors.New("it holds no ledger")
	}
	if err != nil {
		return nil, err
	}
	if other.Origin() == s.Ledger.Origin() {
		return nil, errors.Join(errors.New("it is this ledger, or a copy of its files, and one log cannot grow in two places; "+
			"make a second ledger by syncing with an empty folder"), other.Close())
	}
	return &exchange.Replica{Ledger: other, Trust: s.Trust}, nil
}
