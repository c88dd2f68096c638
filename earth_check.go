package docket

import (
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/part/fact"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// earthRungs are the rungs of an examination's records about places.
type earthRungs struct {
	x *examination
	// rows says that the observations asked about are a table's, each for its own time.
	rows bool

	library *sensing.Library
	reader  *sensing.Reader // contacts only the allowed hosts
	checker *sensing.Checker
	err     error // why the user's own products could not be read
}

// load reads the products when they are first needed, as most checks need none.
func (e *earthRungs) load() *sensing.Checker {
	if x := e.x; e.checker == nil {
		if e.library, e.err = x.d.library(x.ctx, ""); e.err != nil {
			e.library = new(sensing.Library) // the examination ends in that error
		}
		e.reader = &sensing.Reader{Library: e.library}
		e.reader.Remote.HTTP = x.place.Client()
		e.checker = sensing.NewChecker(x.ctx, e.reader, func(id record.ID, r *record.Record) source.Access {
			return x.facts.Locate(id, r).Access
		})
	}
	return e.checker
}

// extend makes each kind's checker give way to Earth's for the records that are its.
func (e *earthRungs) extend(checkers map[record.Kind]verify.Checker) {
	for _, kind := range []record.Kind{fact.Kind, fact.KindDerivation, fact.KindAbsence, fact.KindBundle} {
		general := checkers[kind]
		general.Bind = withEarthQuestions(general.Bind)
		checkers[kind] = verify.Checker{For: func(r *record.Record) verify.Checker { return e.refine(general, r) }}
	}
}

type binder = func(c *verify.Case, q *verify.Question, field string) verify.Finding

func withEarthQuestions(other binder) binder {
	return func(c *verify.Case, q *verify.Question, field string) verify.Finding {
		switch {
		case field == "scene":
			return sensing.BindScene(c, q.Fields[field])
		case field == "period":
			return sensing.BindPeriod(c, q.Fields[field])
		case other == nil:
			return verify.NotRun("this checker cannot tell a %s record's %s", c.Record.Kind, field)
		}
		return other(c, q, field)
	}
}

func (e *earthRungs) refine(k verify.Checker, r *record.Record) verify.Checker {
	switch {
	case sensing.Is(r):
		k.Recompute, k.Source, k.Current = e.load().Recompute, e.load().Source, e.observationCurrent
	case sensing.IsSurvey(r):
		k.Recompute, k.Source, k.Current = sensing.RecomputeBundle, nil, e.surveyCurrent
	case !sensing.IsPlace(r.Subject):
		return k
	case r.Kind != fact.KindBundle:
		if e.load(); e.library.Find(r.Property) != nil {
			k.Source = notAProduct(k.Source)
		}
	}
	if k.Names = e.load().Names; e.x.auditing {
		k.Current = nil
	}
	return k
}

// notAProduct keeps a record that only has the name of a product from passing
// the source rung, where it would be taken for a reading of that product.
func notAProduct(ordinary func(*verify.Case) verify.Finding) func(*verify.Case) verify.Finding {
	return func(c *verify.Case) verify.Finding {
		if ordinary != nil {
			if found := ordinary(c); found.Status != verify.Pass {
				return found
			}
		}
		return verify.NotRun("%s is an Earth product, but this record was not read as one", c.Record.Property)
	}
}

func (e *earthRungs) observationCurrent(c *verify.Case) verify.Currency {
	if e.rows {
		return e.x.facts.StandingThen(c.ID, c.Record)
	}
	return e.x.facts.Current(c)
}

// surveyCurrent holds a bundle to its members, and to the catalogue's list of scenes.
func (e *earthRungs) surveyCurrent(c *verify.Case) verify.Currency {
	members := e.x.facts.Current(c)
	if members.Stale() {
		return members
	}
	switch scenes := e.load().Complete(c); scenes.Status {
	case "":
		return members
	case verify.Same:
		members.Detail += "; " + scenes.Detail
		return members
	default:
		return scenes
	}
}

// Made, Live and Replaces make earthRungs a [fact.Reader].

func (e *earthRungs) Made(r *record.Record) bool { return sensing.Is(r) }

func (e *earthRungs) Live(id record.ID, r *record.Record) verify.Currency {
	return e.load().Live(id, r, e.x.facts.Locate(id, r).Expected)
}

func (e *earthRungs) Replaces(later, r *record.Record) bool { return sensing.Replaces(later, r) }
