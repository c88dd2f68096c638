package core

import (
	"iter"
	"time"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A Part adds record kinds to Docket. Each is a folder of internal/part, and one line
// in the list in package app. A Part may also be an [Indexer].
type Part interface {
	// Examiner returns the part's judge for one examination. It must be cheap, since
	// every examination calls every part. It must not call [Find], since the other
	// parts' examiners may not exist yet.
	Examiner(x *Examination) (Examiner, error)
}

// An Indexer is a part that finds its records by terms of its own.
type Indexer interface {
	// Terms is as [ledger.Terms]. It is asked about the records of every part.
	Terms(id record.ID, r *record.Record) []string
}

// An Examiner judges a part's records during one examination, and keeps what it has
// read for them. It may also be a [Briefer] or a [StandingJudge].
type Examiner interface {
	// Checkers returns the rungs of each kind that the part owns.
	Checkers() map[record.Kind]verify.Checker
}

// A StandingJudge has its own notion of whether its records still hold, which also
// counts when another part's record rests on one of them.
type StandingJudge interface {
	// OwnStanding returns false for a record that it has no such notion of.
	OwnStanding(id record.ID, r *record.Record) (verify.Currency, bool)
}

// A Briefer tells an agent what it should know before it starts.
type Briefer interface {
	// Brief returns a few lines, or none. It is called only if there is a ledger. The
	// lines go into a model's context, so the text of records is quoted and shortened,
	// and is taken only from trusted authors.
	Brief() ([]string, error)
}

// A Briefer looks at the latest records only, and lists a few.
const (
	BriefedFacts  = 2000
	BriefedLines  = 8
	BriefPatience = time.Second
)

// All yields the examiners that are an E, in the order of the parts. This is how one
// part offers something to another that does not import it.
func All[E any](x *Examination) iter.Seq[E] { return each[E](x.examiners) }

// Find returns the examiner of type E, or x itself if E is its type.
func Find[E any](x *Examination) E {
	for examiner := range All[E](x) {
		return examiner
	}
	return any(x).(E)
}

// Parts yields the session's parts that are a P.
func Parts[P any](session *Session) iter.Seq[P] { return each[P](session.parts) }

func each[Wanted, Held any](all []Held) iter.Seq[Wanted] {
	return func(yield func(Wanted) bool) {
		for _, held := range all {
			if wanted, ok := any(held).(Wanted); ok && !yield(wanted) {
				return
			}
		}
	}
}

// IndexTerms is the [ledger.Terms] of all parts.
func (session *Session) IndexTerms(id record.ID, r *record.Record) (terms []string) {
	for indexer := range Parts[Indexer](session) {
		terms = append(terms, indexer.Terms(id, r)...)
	}
	return terms
}
