package fact

import (
	"context"
	"time"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Checker runs this part's rungs for one check or recall. It reads each source
// once, however many facts cite it. It is for one goroutine.
type Checker struct {
	Ctx      context.Context
	Evidence verify.Evidence
	Trust    *verify.Trust
	// View is the ledger, or nil with only a proof in hand.
	View *ledger.View
	// Locate says where the source that a record names may be read.
	Locate func(record.ID, *record.Record) Place
	// Other, if set, speaks for the records of a reader that is not a selector.
	Other Reader
	// Recorded says whether the bytes with a digest are the output of the record
	// that a fact names as its source.
	Recorded func(fact *verify.Case, name string, digest record.Digest) verify.Finding
	// Foreign gives the standing of an input whose part has its own notion of it.
	Foreign func(record.ID, *record.Record) (_ verify.Currency, ok bool)
	// Now is the time against which tempos and MaxAge, if it is set, are measured.
	Now    time.Time
	MaxAge time.Duration

	tempos    map[string]Tempo
	ceilings  map[[2]string]ceiling
	documents documents
	formulas  map[string]compiled
	standings map[standingKey]verify.Currency
}

// A Reader knows how its own records stand.
type Reader interface {
	// Made reports whether a record is one of the reader's.
	Made(r *record.Record) bool
	// Live says how such a record stands to its source.
	Live(id record.ID, r *record.Record) verify.Currency
	// Replaces reports whether a later record of the same subject and property
	// takes the place of such a record, rather than standing beside it.
	Replaces(later, r *record.Record) bool
}

func (k *Checker) byOther(r *record.Record) bool { return k.Other != nil && k.Other.Made(r) }

// rivals returns the filter for the records that could replace r.
func (k *Checker) rivals(id record.ID, r *record.Record) func(*ledger.Stored) bool {
	if !k.byOther(r) {
		return k.Trusted
	}
	return func(s *ledger.Stored) bool {
		return k.Trusted(s) && (s.ID == id || s.Erased() || k.Other.Replaces(s.Record, r))
	}
}

// A Place is what a receiver allows to be read for some record.
type Place struct {
	source.Access
	// Expected says that the record's files belong under Root, so that a missing
	// one is gone. Otherwise Root may be an unrelated repository.
	Expected bool
}

// Facts returns the rungs of a fact.
func (k *Checker) Facts() verify.Checker {
	return verify.Checker{KnownAt: k.KnownAt, Source: k.Source, Current: k.Current}
}

// Derivations returns the rungs of a derived value.
func (k *Checker) Derivations() verify.Checker {
	return verify.Checker{KnownAt: k.KnownAt, Recompute: k.Recompute, Current: k.Current}
}

// Trusted reports whether the receiver believes the author of a stored record,
// given any revocation or enrolment. It does not verify the record: the ladder does.
func (k *Checker) Trusted(s *ledger.Stored) bool {
	if _, ok := k.Trust.Author(s.Author); !ok {
		return false
	}
	if !s.Erased() && k.Trust.Admits(s.Record, k.record) != nil {
		return false
	}
	if s.Erased() || len(k.Trust.Cutoffs(s.Author)) == 0 {
		return true
	}
	_, batch, err := k.Evidence.Entry(s.ID)
	if err != nil {
		return false
	}
	_, findings := verify.CheckBatch(batch, k.Trust)
	return findings[0].Status == verify.Pass
}

// record returns an input, which the ladder has verified or recall merely lists.
func (k *Checker) record(id record.ID) (*record.Record, error) {
	if k.View != nil {
		s, err := k.View.Get(id)
		if err != nil {
			return nil, err
		}
		return s.Record, nil
	}
	entry, _, err := k.Evidence.Entry(id)
	if err != nil {
		return nil, err
	}
	return record.Parse(entry.Bytes)
}
