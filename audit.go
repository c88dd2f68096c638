package docket

import (
	"context"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An AuditResult says whether a whole ledger is sound.
type AuditResult struct {
	OK      bool  `json:"ok"`
	LogSize int64 `json:"log_size"`
	Records int   `json:"records"`
	Erased  int   `json:"erased"`
	// Undecided counts intact records that the ledger alone cannot decide, such as
	// those of an unknown kind, or of a run with no end.
	Undecided int `json:"undecided"`
	// Problems lists the first hundred of ProblemCount.
	Problems     []string `json:"problems"`
	ProblemCount int      `json:"problem_count"`
	// Untrusted are authors whose records are intact, but whom a check would refuse.
	Untrusted []record.Key `json:"untrusted_authors,omitempty"`
}

const (
	listedProblems = 100
	auditChunk     = 16 * record.MaxBatch // records that climb the ladder together
)

func (r *AuditResult) problem(format string, args ...any) {
	if r.ProblemCount++; r.ProblemCount <= listedProblems {
		r.Problems = append(r.Problems, fmt.Sprintf(format, args...))
	}
}

// Audit verifies the whole ledger again: every hash, signature and index, the log
// against its checkpoint, every formula, and every value against its retained
// source. A record that is missing without an eviction is a problem. It reads no
// live source.
func (d *Docket) Audit(ctx context.Context) (*AuditResult, error) {
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	result := &AuditResult{Problems: []string{}}
	err = l.Read(ctx, func(v *ledger.View) error {
		x, err := d.auditor(ctx, l, v, result)
		if err != nil {
			return err
		}
		var pending []verify.Question
		climb := func() error {
			for _, r := range x.check(pending).Results {
				switch r.Verdict {
				case verify.Refused:
					result.problem("%s is refused at %s", r.Token, r.Reason)
				case verify.Undecided:
					result.Undecided++
				}
			}
			pending = pending[:0]
			x.evidence, err = v.Evidence(x.trust) // afresh, since it keeps each batch that it has read
			return err
		}
		err = v.Audit(ledger.Audit{Problem: result.problem, Batch: func(leaf, size int64, sound []*ledger.Stored, erased int) error {
			result.LogSize, result.Records, result.Erased = size, result.Records+len(sound), result.Erased+erased
			for _, s := range sound {
				pending = append(pending, verify.Question{Token: s.Token()})
			}
			if d.progress("auditing", leaf+1, size); len(pending) >= auditChunk {
				return climb()
			}
			return nil
		}})
		if err != nil {
			return err
		}
		if err := climb(); err != nil {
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

// auditor returns an examination that takes every author of the ledger at their
// word, since an audit is of the ledger and not of the user's trust.
func (d *Docket) auditor(ctx context.Context, l *ledger.Ledger, v *ledger.View, result *AuditResult) (*examination, error) {
	own, err := d.trustIn(ctx, v, "")
	if err != nil {
		return nil, err
	}
	authors, err := v.Authors()
	if err != nil {
		return nil, err
	}
	lines := []string{"log " + l.VerifierKey()}
	for _, key := range authors {
		lines = append(lines, "author "+key.String())
		if _, ok := own.Author(key); !ok {
			result.Untrusted = append(result.Untrusted, key)
		}
	}
	x, err := d.newExamination(ctx, CheckOptions{Trust: strings.Join(lines, "\n")})
	if err != nil {
		return nil, err
	}
	x.auditing, x.place = true, fact.Place{}
	if err := x.begin(v, nil); err != nil {
		return nil, err
	}
	x.facts.Locate = func(record.ID, *record.Record) fact.Place { return fact.Place{} }
	return x, nil
}

// A ReindexResult counts the records that were indexed.
type ReindexResult struct {
	Records int64 `json:"records"`
}

// Reindex rebuilds every index from the records.
func (d *Docket) Reindex(ctx context.Context) (*ReindexResult, error) {
	l, err := d.ledger(ctx, false)
	if err != nil {
		return nil, err
	}
	records, err := l.Reindex(ctx, func(done, total int64) { d.progress("indexing", done, total) })
	if err != nil {
		return nil, err
	}
	return &ReindexResult{records}, nil
}
