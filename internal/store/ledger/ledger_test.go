package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A bench is a ledger whose failures end the test.
type bench struct {
	*Ledger
	t *testing.T
}

func newBench(t *testing.T) bench { return openBench(t, t.TempDir()) }

func openBench(t *testing.T, dir string) bench {
	t.Helper()
	l, err := Open(t.Context(), dir, true, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return bench{l, t}
}

// author returns one whose clock stands still.
func author(name string) *Author {
	return &Author{Key: prooftest.Key(name), Now: func() time.Time { return time.Unix(1790000000, 0) }}
}

func (b bench) write(write func(*Tx) error) {
	b.t.Helper()
	if err := b.Write(b.t.Context(), write); err != nil {
		b.t.Fatal(err)
	}
}

// read returns what a function reads.
func read[T any](b bench, read func(*View) (T, error)) (result T) {
	b.t.Helper()
	if err := b.Read(b.t.Context(), func(v *View) (err error) { result, err = read(v); return err }); err != nil {
		b.t.Fatal(err)
	}
	return result
}

// add writes a batch of one fact, which retains its sources.
func (b bench) add(a *Author, subject string, value record.Value, sources ...string) (s *Stored) {
	b.t.Helper()
	b.write(func(tx *Tx) (err error) {
		r := &record.Record{Kind: "fact", Subject: subject, Property: "p", Value: value}
		for _, source := range sources {
			r.Sources = append(r.Sources, prooftest.Must(tx.Retain([]byte(source))))
		}
		s, err = tx.Add(a, r, record.When{})
		return err
	})
	return s
}

func (b bench) evict(a *Author, target *Stored, dropSources bool) (s *Stored) {
	b.t.Helper()
	b.write(func(tx *Tx) (err error) { s, err = tx.Evict(a, target, dropSources, ""); return err })
	return s
}

// trust accepts alice, bob and the given ledgers.
func trust(ledgers ...bench) *verify.Trust {
	text := prooftest.Author("alice").Trust() + prooftest.Author("bob").Trust()
	for _, l := range ledgers {
		text += "log " + l.VerifierKey() + "\n"
	}
	return prooftest.Must(verify.ParseTrust(text))
}

func (b bench) check(trust *verify.Trust, records ...*Stored) *verify.Report {
	b.t.Helper()
	questions := make([]verify.Question, len(records))
	for i, s := range records {
		questions[i].Token = s.Token()
	}
	return read(b, func(v *View) (*verify.Report, error) {
		evidence, err := v.Evidence(trust)
		return verify.Check(evidence, questions, verify.Options{Trust: trust}), err
	})
}

func (b bench) accepts(records ...*Stored) {
	b.t.Helper()
	if report := b.check(trust(b), records...); report.Verdict != verify.Accepted {
		b.t.Fatalf("%.2000s", fmt.Sprintf("%+v", report))
	}
}

func (b bench) problems() string {
	b.t.Helper()
	return read(b, func(v *View) (problems string, err error) {
		err = v.Audit(Audit{
			Problem: func(format string, args ...any) { problems += fmt.Sprintf(format+"\n", args...) },
			Batch:   func(int64, int64, []*Stored, int) error { return nil },
		})
		return problems, err
	})
}

func (b bench) sound() {
	b.t.Helper()
	if problems := b.problems(); problems != "" {
		b.t.Fatal(problems)
	}
}

func TestWhatIsWrittenIsProvable(t *testing.T) {
	b, alice, bob := newBench(t), author("alice"), author("bob")
	b.sound()
	var all []*Stored
	b.write(func(tx *Tx) error {
		for i := range record.MaxBatch + 5 {
			signer := map[bool]*Author{false: alice, true: bob}[i == record.MaxBatch+2]
			all = append(all, prooftest.Must(tx.Add(signer, &record.Record{Kind: "fact", Subject: fmt.Sprint(i)}, record.When{})))
		}
		return nil
	})
	if size := read(b, (*View).Size); size != 4 {
		t.Errorf("a full batch and two changes of author make %d batches", size)
	}
	b = openBench(t, b.Location())
	b.accepts(all...)
	b.sound()
	scanned := read(b, func(v *View) ([]*Stored, error) { return Collect(v.Scan("fact", 0)) })
	if !slices.EqualFunc(scanned, all, func(x, y *Stored) bool { return x.ID == y.ID && x.Pos == y.Pos }) {
		t.Error("a scan does not give the records in the order of writing")
	}
	if next := b.add(alice, "next", "1"); next.Signed != all[len(all)-1].Signed+1 {
		t.Errorf("signing times do not rise strictly: %s, then %s", all[len(all)-1].Signed, next.Signed)
	}
}

func TestOpenCreatesOnlyWhenAsked(t *testing.T) {
	if _, err := Open(t.Context(), t.TempDir(), false, nil); !errors.Is(err, ErrNoLedger) {
		t.Errorf("got %v", err)
	}
	b := openBench(t, t.TempDir()+"/a b%20#&=\u00e9")
	b.write(func(tx *Tx) error { return tx.Exec("UPDATE log SET format = 999") })
	if _, err := Open(t.Context(), b.Location(), true, nil); err == nil || !strings.Contains(err.Error(), "its format is 999") {
		t.Errorf("a later format: %v", err)
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	b, alice := newBench(t), author("alice")
	kept, failure := b.add(alice, "kept", "1"), errors.New("failure")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		want error
		end  func(*Tx) error
	}{
		{failure, func(tx *Tx) error { return errors.Join(tx.Flush(), failure) }},
		// The caller overlooks that its batch was turned away.
		{ErrInadmissible, func(tx *Tx) error {
			bob := author("bob")
			prooftest.Must(tx.Add(bob, &record.Record{Kind: "fact"}, record.When{}))
			prooftest.Must(tx.Evict(bob, kept, false, ""))
			_ = tx.Flush()
			return nil
		}},
		{context.Canceled, func(*Tx) error { cancel(); return nil }},
	} {
		err := b.Write(ctx, func(tx *Tx) error {
			prooftest.Must(tx.Add(alice, &record.Record{Kind: "fact"}, record.When{}))
			return c.end(tx)
		})
		if size := read(b, (*View).Size); !errors.Is(err, c.want) || size != 1 {
			t.Errorf("got %v and %d batches, want %v and 1", err, size, c.want)
		}
	}
	b.accepts(kept, b.add(alice, "later", "2"))
	b.sound()
}

func TestWritersRaceToCreate(t *testing.T) {
	dir := t.TempDir()
	var group sync.WaitGroup
	all := make([]*Stored, 6)
	for i := range all {
		group.Go(func() {
			l, err := Open(t.Context(), dir, true, nil)
			if err == nil {
				err = errors.Join(l.Write(t.Context(), func(tx *Tx) (err error) {
					all[i], err = tx.Add(author("alice"), &record.Record{Kind: "fact"}, record.When{})
					return err
				}), l.Close())
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); !t.Failed() {
		b := openBench(t, dir)
		b.accepts(all...)
		b.sound()
	}
}

func TestSources(t *testing.T) {
	b := newBench(t)
	for _, size := range []int{0, 1, partSize, 2*partSize + 1} {
		data := bytes.Repeat([]byte("0123456"), size)[:size]
		digest := record.DigestOf(data)
		b.write(func(tx *Tx) error {
			if tx.AdmitSource(digest, strings.NewReader("other bytes")) == nil {
				t.Error("other bytes were retained under the digest")
			}
			prooftest.Must(tx.Retain(data))
			_, err := tx.Retain(data)
			return err
		})
		if got := read(b, func(v *View) ([]byte, error) { return v.Source(digest) }); !bytes.Equal(got, data) {
			t.Errorf("%d bytes come back as %d others", size, len(got))
		}
	}
	if stats := read(b, (*View).Stats); stats.Sources != 4 || stats.SourceBytes != 3*partSize+2 || stats.StoredBytes > partSize/10 {
		t.Errorf("%+v", stats)
	}
}

// TestHistory holds the indexes against a plain list of what was written.
func TestHistory(t *testing.T) {
	b, random := newBench(t), rand.New(rand.NewPCG(6, 6))
	authors, kinds, names := []*Author{author("alice"), author("bob")}, []record.Kind{"fact", "other"}, []string{"", "a", "a\x00"}
	var all []*Stored
	b.write(func(tx *Tx) error {
		for range 600 {
			r := &record.Record{Kind: kinds[random.IntN(2)], Subject: names[random.IntN(3)], Property: names[random.IntN(2)]}
			all = append(all, prooftest.Must(tx.Add(authors[random.IntN(2)], r, record.Instant(record.Time(random.IntN(9)-4)))))
		}
		return nil
	})
	erased := map[record.ID]bool{}
	b.write(func(tx *Tx) error {
		admin := author("admin")
		admin.Admin = true
		for _, i := range random.Perm(len(all))[:150] {
			erased[all[i].ID] = prooftest.Must(tx.Evict(admin, all[i], false, "")) != nil
		}
		return nil
	})
	slices.SortFunc(all, func(x, y *Stored) int { return Compare(y, x) })

	for round := range 300 {
		if round == 150 {
			prooftest.Must(b.Reindex(t.Context(), func(int64, int64) {}))
		}
		q := Query{Kinds: kinds[random.IntN(2):], Subject: names[random.IntN(3)], Property: names[random.IntN(2)], Erased: round%2 == 0}
		pick, bound := all[random.IntN(len(all))], random.IntN(6)
		within := func(*Stored) bool { return true }
		switch bound {
		case 0:
			q.At, within = record.Instant(pick.Time), func(s *Stored) bool { return s.Time == pick.Time }
		case 1:
			q.AsOf, within = record.Instant(pick.Time), func(s *Stored) bool { return s.Time <= pick.Time }
		case 2:
			q.KnownAt, within = record.Instant(pick.Signed), func(s *Stored) bool { return s.Signed <= pick.Signed }
		case 3:
			q.LogSize, within = new(pick.Pos.Leaf()), func(s *Stored) bool { return s.Pos.Leaf() < pick.Pos.Leaf() }
		case 4:
			q.Author, within = &pick.Author, func(s *Stored) bool { return s.Author == pick.Author }
		}
		want := slices.DeleteFunc(slices.Clone(all), func(s *Stored) bool {
			return !within(s) || s.Subject != q.Subject || s.Property != q.Property || !slices.Contains(q.Kinds, s.Kind) || erased[s.ID] && !q.Erased
		})
		got := read(b, func(v *View) ([]*Stored, error) { return Collect(v.History(q)) })
		if !slices.EqualFunc(got, want, func(g, w *Stored) bool { return g.ID == w.ID && g.Erased() == erased[w.ID] }) {
			t.Fatalf("%+v gives %d records, want %d", q, len(got), len(want))
		}
	}
	if got := read(b, func(v *View) ([]string, error) { return Collect(v.Subjects("fact", "")) }); !slices.Equal(got, names) {
		t.Errorf("the subjects are %q", got)
	}
	b.sound()
}
