package upkeep

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Evict erases records and the sources that nothing else cites, from the
// database's files too, and logs that it did.
func Evict(ctx context.Context, session *core.Session, req api.EvictRequest) (*api.EvictResult, error) {
	switch {
	case len(req.Tokens) == 0:
		return nil, errors.New("name at least one token to evict")
	case req.DropSource && req.KeepSource:
		return nil, errors.New("a source cannot be both dropped and kept")
	}
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	// These are only leftovers. They go first, so that an eviction that is killed leaves none.
	if err := exchange.ForgetParcels(ctx, session.Repo); err != nil {
		return nil, fmt.Errorf("removing the parcels that a sync has left in this clone: %w", err)
	}
	e := &evictor{session: session, req: req, evicting: map[record.ID]bool{}, settled: map[record.Digest]bool{}}
	err = session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		tokens, err := withWholeRuns(tx.View, req.Tokens)
		if err != nil {
			return err
		}
		if tokens, err = e.withEchoes(ctx, tx.View, me, tokens); err != nil {
			return err
		}
		done := map[record.ID]bool{}
		for _, token := range tokens {
			if done[token.ID] {
				continue
			}
			done[token.ID] = true
			if err := e.evict(ctx, tx, me, token); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := e.finish(ctx, l); err != nil {
		return nil, err
	}
	if err := e.noteOutOfReach(ctx, l); err != nil {
		return nil, err
	}
	e.result.Token = e.result.Tokens[0]
	return &e.result, nil
}

// withWholeRuns adds the other records of each run whose start or end is named.
func withWholeRuns(v *ledger.View, named []record.Token) ([]record.Token, error) {
	tokens := slices.Clone(named)
	for _, token := range named {
		s, err := v.Resolve(token)
		if ledger.Absent(err) {
			continue // which evicting it reports
		}
		if err != nil {
			return nil, err
		}
		parts, err := run.Records(v, s)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, parts...)
	}
	return tokens, nil
}

// withEchoes adds the derivations and sealed diffs that repeat what one of the records holds,
// and notes all as being evicted.
func (e *evictor) withEchoes(ctx context.Context, v *ledger.View, me *ledger.Author, named []record.Token) ([]record.Token, error) {
	tokens := slices.Clone(named)
	for _, token := range named {
		e.evicting[token.ID] = true
	}
	for _, token := range named {
		s, err := v.Resolve(token)
		if ledger.Absent(err) {
			continue // which evicting it reports
		}
		if err != nil {
			return nil, err
		}
		echoes, err := fact.Echoes(v, s)
		if err != nil {
			return nil, err
		}
		diffs, err := scope.Diffs(v, s)
		if err != nil {
			return nil, err
		}
		for _, echo := range slices.Concat(echoes, diffs) {
			if e.evicting[echo.ID] {
				continue
			}
			if _, err := e.signerFor(ctx, v, me, echo); err != nil {
				e.note("%s repeats the value of %s, and stays stored: %v", echo.Token(), s.Token(), err)
				continue
			}
			e.note("%s repeats the value of %s, and is erased with it", echo.Token(), s.Token())
			e.evicting[echo.ID] = true
			tokens = append(tokens, echo.Token())
		}
	}
	return tokens, nil
}

// signerFor returns which of the user's keys may evict a record: the present one, or else the former one that signed it.
func (e *evictor) signerFor(ctx context.Context, v *ledger.View, me *ledger.Author, target *ledger.Stored) (*ledger.Author, error) {
	switch former, err := e.session.OwnKey(target.Author); {
	case err != nil:
		return nil, err
	case former != nil && target.Author != me.Public() && e.session.Entitle(ctx, v, me, target, "evict") != nil:
		me = &ledger.Author{Key: former, Agent: me.Agent, Now: me.Now}
	}
	return me, e.session.Entitle(ctx, v, me, target, "evict")
}

// An evictor carries out one [api.EvictRequest].
type evictor struct {
	session  *core.Session
	req      api.EvictRequest
	evicting map[record.ID]bool     // all that the request erases
	settled  map[record.Digest]bool // the sources that settleSource has seen
	again    []record.Token         // those that were erased already
	result   api.EvictResult

	versions *fact.Versions
}

func (e *evictor) evict(ctx context.Context, tx *ledger.Tx, me *ledger.Author, token record.Token) error {
	switch tombstone, err := tx.Tombstone(token.ID); {
	case err != nil:
		return err
	case tombstone != nil:
		e.note("%s was erased already", tombstone.Token())
		e.result.Tokens = append(e.result.Tokens, *tombstone.Eviction)
		e.again = append(e.again, token)
		return tx.RequestScrub() // the first release did not note an erasure that it left unfinished
	}
	target, err := tx.Resolve(token)
	if err != nil {
		return err
	}
	if me, err = e.signerFor(ctx, tx.View, me, target); err != nil {
		return err
	}
	versions, err := e.versionsHolding(tx.View, target)
	if err != nil {
		return err
	}
	for _, digest := range slices.Concat(target.Sources, versions) {
		if err := e.settleSource(tx.View, target, digest); err != nil {
			return err
		}
	}
	dependent, err := e.remainingCiter(tx.View, target.ID, ledger.ByInputs)
	if err != nil {
		return err
	}
	if dependent != nil {
		e.note("records that rest on %s, such as %s, are now stale, and may still reveal it", target.Token(), dependent.Token())
	}
	if target.Kind == fact.KindImported && len(target.Inputs) > 0 {
		e.note("the files that came with %s may hold its value; `docket trace` lists them, to be evicted too", target.Token())
	}
	eviction, err := tx.Evict(me, target, e.req.DropSource, e.req.Reason, versions...)
	if err == nil {
		e.result.Tokens = append(e.result.Tokens, eviction.Token())
	}
	return err
}

// versionsHolding returns the other retained versions of a record's source that
// hold its value too, as they do after a table is edited and imported again.
func (e *evictor) versionsHolding(v *ledger.View, target *ledger.Stored) (digests []record.Digest, err error) {
	if e.versions == nil {
		e.versions = fact.NewVersions(v)
	}
	holders, err := e.versions.Holding(target.Record)
	for _, holder := range holders {
		// There is nothing to choose if the record that cites a version says the same.
		same := holder.Subject == target.Subject && holder.Property == target.Property && holder.Value.Equal(target.Value)
		if !same {
			digests = append(digests, holder.Sources[0])
		} else if !e.evicting[holder.ID] {
			e.note("%s states the same as %s, and is not erased", holder.Token(), target.Token())
		}
	}
	return digests, err
}

// settleSource makes sure that the user has chosen what becomes of a shared source.
func (e *evictor) settleSource(v *ledger.View, target *ledger.Stored, digest record.Digest) error {
	if e.settled[digest] || digest == record.DigestOf(nil) { // as a silent command's output is
		return nil
	}
	e.settled[digest] = true
	if retained, err := v.Retained(digest); !retained || err != nil {
		return err
	}
	switch other, err := e.remainingCiter(v, digest, ledger.BySources); {
	case other == nil:
		return err
	case e.req.DropSource:
		e.note("other records, such as %s, have lost their copy of the source", other.Token())
	case e.req.KeepSource:
		e.note("the source of %s is kept, and still holds the value", target.Token())
	default:
		return fmt.Errorf("%s: %w, such as %s; pass --drop-source or --keep-source",
			target.Token(), api.ErrSharedSource, other.Token())
	}
	return nil
}

// remainingCiter returns a record that cites target and is not being evicted, or nil.
func (e *evictor) remainingCiter(v *ledger.View, target [32]byte, rel ledger.Rel) (*ledger.Stored, error) {
	for s, err := range v.Citing(target, rel) {
		if err != nil || !e.evicting[s.ID] {
			return s, err
		}
	}
	return nil, nil
}

func (e *evictor) note(format string, args ...any) {
	e.result.Notes = append(e.result.Notes, fmt.Sprintf(format, args...))
}
