// Package upkeep has the operations on a ledger as a whole: looking into it, auditing
// it, erasing from it and backing it up.
package upkeep

import (
	"context"
	"fmt"
	"strings"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const (
	listedProblems = 100
	auditChunk     = 16 * record.MaxBatch // records that are checked together
)

// AddProblem counts a problem, and lists it if it is among the first.
func AddProblem(r *api.AuditResult, format string, args ...any) {
	r.ProblemCount++
	if r.ProblemCount <= listedProblems {
		r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	}
}

// Audit verifies the whole ledger again: every hash, signature and index, the log
// against its checkpoint, every formula, and every value against its retained
// source.
func Audit(ctx context.Context, session *core.Session) (*api.AuditResult, error) {
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result := &api.AuditResult{Problems: []string{}}
	err = l.Read(ctx, func(v *ledger.View) error {
		x, err := newAuditor(ctx, session, l.VerifierKey(), v, result)
		if err != nil {
			return err
		}
		switch due, err := v.ScrubIsDue(); {
		case err != nil:
			return err
		case due:
			AddProblem(result, "an eviction is not finished, so erased bytes may still be on disk; evict its record again")
		}
		var pending []record.Token
		checkPending := func() error {
			for _, r := range x.Describe(pending...) {
				switch r.Verdict {
				case verify.Refused:
					AddProblem(result, "%s is refused at %s", r.Token, r.Reason)
				case verify.Undecided:
					result.Undecided++
				}
			}
			pending = pending[:0]
			x.Evidence, err = v.Evidence(x.Trust) // afresh, since it keeps each batch that it has read
			return err
		}
		addBatch := func(leaf, size int64, sound []*ledger.Stored, erased int) error {
			result.LogSize = size
			result.Records += len(sound)
			result.Erased += erased
			for _, s := range sound {
				if s.Withheld() {
					result.Withheld++
					continue
				}
				pending = append(pending, s.Token())
			}
			session.Progress("auditing", leaf+1, size)
			if len(pending) >= auditChunk {
				return checkPending()
			}
			return nil
		}
		addProblem := func(format string, args ...any) { AddProblem(result, format, args...) }
		err = v.Audit(ledger.Audit{Problem: addProblem, Lacking: func(record.ID) { result.Lacking++ }, Batch: addBatch})
		if err != nil {
			return err
		}
		if err := checkPending(); err != nil {
			return err
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	result.OK = result.ProblemCount == 0
	return result, nil
}

// newAuditor returns an examination that takes every author of the ledger at their
// word, since an audit is of the ledger and not of the user's trust. It lists in r
// the authors whom the user does not trust, and the trusted logs that have forked.
func newAuditor(ctx context.Context, session *core.Session, log string, v *ledger.View, r *api.AuditResult) (*core.Examination, error) {
	own, err := session.TrustIn(ctx, v, nil)
	if err != nil {
		return nil, err
	}
	forks, err := session.FindForks(v, own, 0)
	if err != nil {
		return nil, err
	}
	for _, fork := range forks {
		AddProblem(r, "fork: %s", fork)
	}
	authors, err := v.Authors()
	if err != nil {
		return nil, err
	}
	lines := []string{"log " + log}
	for _, key := range authors {
		lines = append(lines, "author "+key.String())
		if _, ok := own.Author(key); !ok {
			r.Untrusted = append(r.Untrusted, key)
		}
	}
	return session.AuditIn(ctx, v, strings.Join(lines, "\n"))
}

// Reindex rebuilds every index from the records.
func Reindex(ctx context.Context, session *core.Session) (*api.ReindexResult, error) {
	l, err := session.Ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	records, err := l.Reindex(ctx, func(done, total int64) { session.Progress("indexing", done, total) })
	if err != nil {
		return nil, err
	}
	return &api.ReindexResult{Records: records}, nil
}
