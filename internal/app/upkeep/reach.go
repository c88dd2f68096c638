package upkeep

import (
	"context"
	"os"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
)

// finish returns nil only once the erased bytes have left the ledger's files, and its server's.
func (e *evictor) finish(ctx context.Context, l *ledger.Ledger) error {
	if err := l.Scrub(ctx); err != nil {
		return core.Unfinished(err)
	}
	if e.session.Server == nil || len(e.again) == 0 {
		return nil // a server answers a new eviction only once it has finished it
	}
	return e.session.Server.Call(ctx, "evict", api.EvictRequest{Tokens: e.again}, new(api.EvictResult))
}

// noteOutOfReach says where the erased bytes may still be.
func (e *evictor) noteOutOfReach(ctx context.Context, l *ledger.Ledger) error {
	e.note("out of reach: earlier backups and proofs, and other ledgers, packs and remotes until they are synced")
	switch {
	case e.session.Server != nil:
		e.note("out of reach: the write-ahead log and standbys of a server on PostgreSQL, and others' mirrors until they connect")
	case !l.InFolder():
		e.note("out of reach: PostgreSQL's write-ahead log until it is recycled, its archives, and standbys until they catch up")
	}
	if e.session.Confined() {
		return nil // where things are is the user's business
	}
	for _, file := range e.session.Home.Backups(l.Location()) {
		if _, err := os.Stat(file); err == nil {
			e.note("the backup %s may still hold it", file)
		}
	}
	var erasures *ledger.Erasures
	err := l.Read(ctx, func(v *ledger.View) (err error) {
		erasures, err = v.Erasures()
		return err
	})
	if err != nil {
		return err
	}
	seen := map[string]bool{l.Location(): true}
	for _, other := range e.session.Home.LastWrites() {
		if !seen[other.Dir] && e.heldIn(ctx, other.Dir, erasures) {
			e.note("your ledger at %s still holds it; `docket sync %[1]s` erases it there", other.Dir)
		}
		seen[other.Dir] = true
	}
	return nil
}

// heldIn reports whether the ledger in a folder can be read, and holds one of the request's records.
func (e *evictor) heldIn(ctx context.Context, dir string, erasures *ledger.Erasures) bool {
	other, err := ledger.Open(ctx, dir, false, e.session.IndexTerms)
	if err != nil {
		return false
	}
	defer other.Close()
	var places []ledger.Place
	err = other.Read(ctx, func(v *ledger.View) (err error) {
		places, err = v.ErasedBy(erasures)
		return err
	})
	return err == nil && slices.ContainsFunc(places, func(p ledger.Place) bool { return e.evicting[p.ID] })
}
