package ledger

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/docket/docket/record"
)

// Clocks are wrong at times, so [Compare] may put a record before one that its author had
// seen. The later record then lists the other in Refs, and is said to follow it.
// While all clocks are right, no record follows another.

// maxFollowed keeps a record that follows others under [record.MaxSize].
const maxFollowed = 100_000

// AddLatest is [Tx.Add] for a record that answers a question in place of earlier ones of
// the given kinds. [View.Latest] puts it after those that the ledger holds, whatever
// their clocks said. If at is given, that goes only for those of the same valid time.
func (tx *Tx) AddLatest(author *Author, r *record.Record, at record.When, kinds []record.Kind) (*Stored, error) {
	if err := tx.date(author, r, at); err != nil {
		return nil, err
	}
	latest, err := tx.latestSigned()
	if err != nil {
		return nil, err
	}
	if latest >= r.Signed {
		ahead, err := tx.ahead(author.Public(), r, at, kinds)
		if err != nil {
			return nil, err
		}
		r.Refs = slices.Concat(r.Refs, ahead)
	}
	return tx.AddCopy(author, r)
}

// ahead returns the records that r has to follow.
func (tx *Tx) ahead(author record.Key, r *record.Record, at record.When, kinds []record.Kind) ([]record.ID, error) {
	q := Query{Kinds: kinds, Subject: r.Subject, Property: r.Property, Erased: true}
	if !at.IsZero() {
		q.At = record.Instant(r.Time)
	}
	var ahead []*Stored
	for s, err := range tx.History(q) {
		if err != nil {
			return nil, err
		}
		if s.Time < r.Time || s.Time == r.Time && s.Signed < r.Signed {
			break
		}
		// A value that was planned for a later time takes over when that time comes.
		if s.Time == r.Time || !s.Planned() {
			ahead = append(ahead, s)
		}
	}
	followers, err := tx.followers(q, ahead)
	if err != nil {
		return nil, err
	}
	var ids []record.ID
	for _, s := range ahead {
		// r comes after its author's other records, and so after all that those follow. But a question
		// about the day of r and s does not see a record of another day.
		linksThem := func(f *Stored) bool {
			return f.Author == author && !f.Planned() && (!sameDay(r.Time, s.Time) || sameDay(f.Time, s.Time))
		}
		if !slices.ContainsFunc(followers[s.ID], linksThem) {
			ids = append(ids, s.ID)
		}
	}
	if len(ids) > maxFollowed {
		return nil, fmt.Errorf("the clock says %s, which is before %d values of %.200q: set the clock", r.Signed, len(ids), r.Property)
	}
	return ids, nil
}

func sameDay(a, b record.Time) bool {
	const day = 24 * time.Hour
	return a.UTC().Truncate(day).Equal(b.UTC().Truncate(day))
}

// Latest is [View.History], except that a record is held back until all that follow it have
// been yielded. A record that trusted rejects holds back only others that it rejects, of the same
// author, so a stolen key cannot reorder what it signed before. If trusted is nil, q must name an author.
func (v *View) Latest(q Query, trusted func(*Stored) bool) iter.Seq2[*Stored, error] {
	next, order := v.historyPages(q), newReordering()
	return paged(func(limit int) (ordered []*Stored, more bool, _ error) {
		page, more, err := next(limit)
		if err != nil {
			return nil, false, err
		}
		followers, err := v.followers(q, page)
		if err != nil {
			return nil, false, err
		}
		for _, s := range page {
			counted := slices.DeleteFunc(followers[s.ID], func(f *Stored) bool {
				return trusted != nil && !trusted(f) && (f.Author != s.Author || trusted(s))
			})
			ordered = order.add(ordered, s, counted)
		}
		return ordered, more, nil
	})
}

// A reordering holds records back until their followers have come.
type reordering struct {
	awaited map[record.ID]int       // how many followers a held record still waits for
	held    map[record.ID][]*Stored // by the follower that they wait for
}

func newReordering() *reordering {
	return &reordering{awaited: map[record.ID]int{}, held: map[record.ID][]*Stored{}}
}

// add appends s to ordered, and then all that waited only for it, unless s has to wait itself.
func (o *reordering) add(ordered []*Stored, s *Stored, followers []*Stored) []*Stored {
	for _, f := range followers {
		o.awaited[s.ID]++
		o.held[f.ID] = append(o.held[f.ID], s)
	}
	if len(followers) > 0 {
		return ordered
	}
	// Among those that wait no longer, the clocks decide.
	for free := []*Stored{s}; len(free) > 0; {
		next := free[len(free)-1]
		ordered, free = append(ordered, next), free[:len(free)-1]
		for _, waiting := range slices.Backward(o.held[next.ID]) {
			o.awaited[waiting.ID]--
			if o.awaited[waiting.ID] == 0 {
				i, _ := slices.BinarySearchFunc(free, waiting, Compare)
				free = slices.Insert(free, i, waiting)
			}
		}
	}
	return ordered
}

// followers returns, for each of some records, those that follow it and that q asks for.
func (v *View) followers(q Query, records []*Stored) (map[record.ID][]*Stored, error) {
	args, byID := make([]any, len(records)), make(map[record.ID]*Stored, len(records))
	for i, s := range records {
		args[i] = short(s.ID)
		byID[s.ID] = s
	}
	// The numbers are ByRefs and byErasedFollows.
	citing, err := v.parsedIn("SELECT pos FROM links WHERE rel IN (2, 8) AND target IN ", args)
	if err != nil {
		return nil, err
	}
	var candidates []*Stored
	for _, s := range citing {
		if e := evictionIn(s); e != nil && q.Erased && e.Property == keyedHash(e.HashKey, q.Subject, q.Property) {
			erased, err := v.tombstonesOf([]*Stored{s})
			if err != nil {
				return nil, err
			}
			candidates = append(candidates, erased...)
		} else if s.Subject == q.Subject && s.Property == q.Property {
			candidates = append(candidates, s)
		}
	}
	followers := map[record.ID][]*Stored{}
	for _, f := range slices.DeleteFunc(candidates, func(f *Stored) bool { return !q.wants(f) }) {
		for _, id := range f.Refs {
			if s := byID[id]; s != nil && Compare(f, s) < 0 {
				followers[id] = append(followers[id], f)
			}
		}
	}
	return followers, nil
}

// followedBy returns the records that s follows, for its tombstone to keep.
func (v *View) followedBy(s *Stored) (ids []record.ID, _ error) {
	for _, id := range s.Refs {
		cited, err := v.Get(id)
		if Absent(err) {
			cited, err = v.Tombstone(id)
		}
		if err != nil {
			return nil, err
		}
		if cited != nil && Compare(s, cited) < 0 && (cited.Erased() || cited.Subject == s.Subject && cited.Property == s.Property) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// latestSigned returns the latest signing time of any author.
func (tx *Tx) latestSigned() (record.Time, error) {
	if !tx.end.latestKnown {
		var stored int64
		if err := tx.shared.Row("SELECT coalesce(max(signed), 0) FROM authors").Scan(&stored); err != nil {
			return 0, err
		}
		tx.end.latest, tx.end.latestKnown = max(tx.end.latest, record.Time(stored)), true
	}
	return tx.end.latest, nil
}
