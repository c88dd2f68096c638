// Package scope attests whether work stayed inside a scope that was declared
// beforehand, as the RS-1 specification asks.
//
//	scope <- scope (an amendment)        sealed: the anchors
//	  ^
//	  placement <- review                sealed: the diff
//
// A placement rests on its scope and its diff, and the scope on its anchors, so
// its proof holds all that [sensor] needs to reach the verdict again. Work that
// has no placement has a gap or a refusal. The manual is docs/guides/scope.md, and the
// format is in docs/reference/format-scope.md.
package scope

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// The kinds of a scope's records. The subject of each is the scope's name.
const (
	ScopeKind     record.Kind = "scope"
	SealedKind    record.Kind = "sealed"
	PlacementKind record.Kind = "placement"
	GapKind       record.Kind = "gap"
	RefusalKind   record.Kind = "refusal"
	ReviewKind    record.Kind = "review"
)

const method = "scope@1"

// Refusals. The first three are the ways of having nothing to attest.
var (
	ErrNoScope    = errors.New("no scope")
	ErrEmptyScope = errors.New("empty scope")
	ErrEmptyWork  = errors.New("empty work")
	ErrPredates   = errors.New("work that predates the scope")
	// ErrMissing means that a placement is gone, and no eviction says so.
	ErrMissing = errors.New("a record is missing without an eviction")
)

// errLater means that a record needs a later version of this package.
var errLater = errors.New("cannot recompute")

// A Pair is the two statements that go with every result.
type Pair struct {
	SufficientFor    string `json:"sufficient_for"`
	NotSufficientFor string `json:"not_sufficient_for"`
}

// Limits returns what a verdict is and is not sufficient for.
func Limits() Pair {
	return Pair{
		"showing whether each placed unit of work fell within a scope declared beforehand, " +
			"by a measure that an outsider can recompute",
		"showing that the work was correct, safe or free of defects, that disguised drift was caught, " +
			"or anything about work that was not placed",
	}
}

// Measure says how the sensor relates to the one that RS-1 describes.
const Measure = "a conditional, contrastive form of normalized compression distance over DEFLATE, " +
	"in thousandths, on 144 categories that are fixed by each declaration"

// A Desk is what the operations work with.
type Desk struct {
	Session *core.Session
	Author  *ledger.Author // of the write that is under way
	Repo    *gitrepo.Repo  // nil outside a repository, where only records can be read
	Runs    Runs
	// Progress, if set, is told how many units of a long job are done.
	Progress func(done, total int)
}

// Trust says whose records count. Anyone's may be in a ledger, and a stranger's
// must not widen a scope, or pass a commit off as placed.
type Trust struct {
	Accepts func(*ledger.Stored) bool
	Admin   func(record.Key) bool
}

// A shelf is a view of the ledger, and the trust to read it with.
type shelf struct {
	*ledger.View
	Trust
}

func (d *Desk) shelf(ctx context.Context, v *ledger.View) (shelf, error) {
	x, err := d.Session.ExamineIn(ctx, v, api.CheckOptions{})
	if err != nil {
		return shelf{}, err
	}
	return shelf{v, examinerIn(x).scopeTrust()}, nil
}

func (d *Desk) read(ctx context.Context, read func(shelf) error) error {
	return d.Session.Read(ctx, func(v *ledger.View) error {
		s, err := d.shelf(ctx, v)
		if err != nil {
			return err
		}
		return read(s)
	})
}

func (d *Desk) write(ctx context.Context, write func(*ledger.Tx, shelf) error) error {
	return d.Session.Write(ctx, func(tx *ledger.Tx, me *ledger.Author) error {
		d.Author = me
		s, err := d.shelf(ctx, tx.View)
		if err != nil {
			return err
		}
		return write(tx, s)
	})
}

// An Entry is what the envelope says of a record.
type Entry struct {
	Token    record.Token `json:"token,omitzero"`
	Time     record.Time  `json:"signed_at,omitzero"`
	Author   record.Key   `json:"author,omitzero"`
	SignedBy string       `json:"signed_by,omitempty"` // the signer's agent label

	pos    ledger.Pos
	inputs []record.ID
}

func entryOf(s *ledger.Stored) Entry {
	return Entry{s.Token(), s.Signed, s.Author, s.Agent, s.Pos, s.Inputs}
}

// properties gives each kind one property, so that a scope's records of that
// kind are one range of the ledger's index.
var properties = map[record.Kind]string{
	ScopeKind: "statement", SealedKind: "bytes", PlacementKind: "verdict",
	GapKind: "cause", RefusalKind: "cause", ReviewKind: "wrong",
}

// add signs a record about the named scope.
func (d *Desk) add(tx *ledger.Tx, name string, r *record.Record, body any) (Entry, error) {
	r.Subject, r.Property, r.Method = name, properties[r.Kind], method
	if err := r.SetBody(body); err != nil {
		return Entry{}, err
	}
	s, err := tx.Add(d.Author, r, record.When{})
	if err != nil {
		return Entry{}, err
	}
	return entryOf(s), nil
}

// decode reads a record's body, and returns its value, which is text or absent.
func decode(r *record.Record, kind record.Kind, body any) (value string, err error) {
	switch {
	case r.Kind != kind:
		return "", fmt.Errorf("it is a %s, not a %s", r.Kind, kind)
	case r.Method != method:
		return "", fmt.Errorf("%w: this version of Docket does not know the method %.40q", errLater, r.Method)
	case r.Property != properties[kind]:
		return "", fmt.Errorf("its property is not %q", properties[kind])
	}
	if r.Value != "" {
		if err := json.Unmarshal([]byte(r.Value), &value); err != nil {
			return "", errors.New("its value is not text")
		}
	}
	return value, r.DecodeBody(body)
}

// plainPath returns a file name as records hold it: quoted if it is not UTF-8 or
// has a control character. No Unicode table is consulted, since those change.
func plainPath(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || 0x7f <= r && r < 0xa0 || r == '"' }) {
		return strconv.QuoteToASCII(name)
	}
	return name
}

// short abbreviates a commit's id, and leaves a run's token whole.
func short(unit string) string {
	if gitrepo.IsID(unit) {
		return unit[:12]
	}
	return unit
}

// some lists the first few items of total.
func some(items []string, total int) string {
	const few = 5
	shown := slices.Clone(items[:min(few, len(items))])
	for i := range shown {
		shown[i] = short(shown[i])
	}
	if total > len(shown) {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), total-len(shown))
	}
	return strings.Join(shown, ", ")
}
