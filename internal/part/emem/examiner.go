package emem

import (
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/earth"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Part is the part about evidence that comes from emem.
type Part struct{}

// Examiner implements [core.Part].
func (Part) Examiner(x *core.Examination) (core.Examiner, error) {
	return &examiner{x}, nil
}

// An examiner judges this part's records during one examination.
type examiner struct {
	*core.Examination
}

func (x *examiner) ememOptions() checkOptions {
	options := checkOptions{Trust: x.Trust, AnyKey: x.Auditing, Require: x.Options.Require, Now: x.Session.Now()}
	if len(x.Place.Hosts) > 0 {
		options.Pixel = func(catalog, address string, lat, lng float64) (record.Value, error) {
			return earth.In(x.Examination).Reader().Sample(x.Ctx, catalog, address, sensing.Point{Lat: lat, Lng: lng})
		}
	}
	return options
}

// Checkers implements [core.Examiner].
func (x *examiner) Checkers() map[record.Kind]verify.Checker {
	checker := importChecker(x.ememOptions())
	checker.Current = fact.In(x.Examination).Current
	inSlot := checker.At
	checker.At = func(c *verify.Case, q *verify.Question) verify.Finding {
		found := inSlot(c, q)
		version := verify.Question{At: record.Instant(c.Record.Time), KnownAt: q.KnownAt}
		if standing := fact.In(x.Examination).At(c, &version); found.Status == verify.Pass && standing.Status != verify.Pass {
			return standing
		}
		return found
	}
	checker.KnownAt = func(c *verify.Case, q *verify.Question) verify.Finding {
		within := *q
		if !q.At.IsZero() {
			within.At = record.Instant(c.Record.Time) // all versions of a slot are dated at its start
		}
		return fact.In(x.Examination).KnownAt(c, &within)
	}
	return map[record.Kind]verify.Checker{Kind: checker}
}

// RestatesUntrusted reports whether r restates a record of a key that no "emem" line names.
func (x *examiner) RestatesUntrusted(r *record.Record) bool {
	if r.Kind != Kind {
		return false
	}
	original, err := Original(r)
	return err != nil || !x.Trust.Has("emem", record.Key(original.Signer))
}
