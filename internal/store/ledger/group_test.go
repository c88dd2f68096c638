package ledger

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

// inOneGroup runs writes in order in one transaction, however slow the machine
// is, and returns their errors.
func (b bench) inOneGroup(writes ...func(*Tx) error) (errs []error) {
	b.writers.open = prooftest.Must(b.beginGroup(b.t.Context()))
	g := b.writers.open
	for _, write := range writes {
		func() {
			defer func() {
				if p := recover(); p != nil {
					errs = append(errs, fmt.Errorf("%v", p))
				}
			}()
			errs = append(errs, g.run(b.t.Context(), write))
		}()
	}
	if b.endGroup(); g.err != nil {
		b.t.Fatal(g.err)
	}
	return errs
}

func TestAWriteInAGroupFailsAlone(t *testing.T) {
	b, alice := newBench(t), author("alice")
	victim := b.add(alice, "victim", "1", "its source")
	var kept []*Stored
	add := func(tx *Tx) *Stored {
		return prooftest.Must(tx.Add(alice, &record.Record{Kind: "fact"}, record.When{}))
	}
	good := func(tx *Tx) error { kept = append(kept, add(tx)); return nil }
	reading := func(tx *Tx) error {
		if _, err := tx.Get(kept[len(kept)-1].ID); err != nil {
			return err
		}
		if size, _, err := tx.Checkpoint(); err != nil || size != int64(1+len(kept)) {
			return fmt.Errorf("it sees size %d after %d writes: %w", size, len(kept), err)
		}
		return good(tx)
	}
	failure := errors.New("failure")
	for _, bad := range []func(*Tx) error{
		func(tx *Tx) error { add(tx); return errors.Join(tx.ReadFrom("closes the batch"), failure) },
		func(tx *Tx) error { add(tx); return errors.Join(tx.Flush(), failure) },
		func(tx *Tx) error {
			prooftest.Must(tx.Evict(alice, victim, true, ""))
			return errors.Join(tx.Flush(), failure)
		},
		func(tx *Tx) error { add(tx); return tx.Exec("INSERT INTO hashes SELECT * FROM hashes") },
		func(tx *Tx) error { // it overlooks the failure of a statement that was queued
			_ = tx.queue("INSERT INTO hashes SELECT * FROM hashes")
			_, _ = tx.Size()
			add(tx)
			return nil
		},
		func(tx *Tx) error { add(tx); _ = tx.Flush(); panic("bug") },
	} {
		for i, err := range b.inOneGroup(good, bad, good, reading, bad, bad, reading, good, bad) {
			if (err != nil) != slices.Contains([]int{1, 4, 5, 8}, i) {
				t.Fatalf("write %d: %v", i, err)
			}
		}
		if size := read(b, (*View).Size); size != int64(1+len(kept)) {
			t.Fatalf("%d batches after %d writes", size, 1+len(kept))
		}
	}
	b.accepts(append(kept, victim)...)
	if b.sound(); !b.retains("its source") {
		t.Error("a failed eviction took the source")
	}
}

func TestWritesThatWaitShareACommit(t *testing.T) {
	b, alice := newBench(t), author("alice")
	// A group also ends when its time is up, so on a busy machine it takes tries.
	for range 100 {
		var first, second *group
		var other sync.WaitGroup
		b.write(func(tx *Tx) error {
			other.Go(func() { _ = b.Write(t.Context(), func(*Tx) error { second = b.writers.open; return nil }) })
			for first = b.writers.open; b.writers.waiting.Load() == 0; {
				runtime.Gosched()
			}
			_, err := tx.Add(alice, &record.Record{Kind: "fact"}, record.When{})
			return err
		})
		if other.Wait(); first == second {
			return
		}
	}
	t.Error("no two writes shared a transaction")
}

// Each write reads a counter and adds the next value, so one that missed another
// would repeat a value. Two Ledgers stand for two processes.
func TestConcurrentWritesAreSerial(t *testing.T) {
	first := newBench(t)
	ledgers := []bench{first, openBench(t, first.Location())}
	counter := Query{Kinds: []record.Kind{"fact"}, Subject: "counter"}
	const writers, each = 12, 10
	written := make([]*Stored, 2*writers*each)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			l, me := ledgers[w%2], author([]string{"alice", "bob"}[w/2%2])
			for i := range each {
				err := errors.Join(l.Write(t.Context(), func(tx *Tx) (err error) {
					written[2*(w*each+i)], err = tx.Add(me, &record.Record{Kind: "fact"}, record.When{})
					return err
				}), l.Write(t.Context(), func(tx *Tx) error {
					last, err := First(tx.History(counter))
					if err != nil {
						return err
					}
					next := record.Time(1)
					if last != nil {
						next += last.Time
					}
					r := &record.Record{Kind: "fact", Subject: "counter", Value: record.Value(strconv.Itoa(int(next)))}
					written[2*(w*each+i)+1], err = tx.Add(me, r, record.Instant(next))
					return err
				}))
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	if group.Wait(); t.Failed() {
		return
	}
	if last := read(first, func(v *View) (*Stored, error) { return First(v.History(counter)) }); last.Time != writers*each {
		t.Errorf("the counter is at %s after %d writes", last.Value, writers*each)
	}
	signed := map[record.Key]record.Time{}
	for _, s := range read(first, func(v *View) ([]*Stored, error) { return Collect(v.Scan("", 0)) }) {
		if s.Signed <= signed[s.Author] {
			t.Fatalf("the signing time does not rise at batch %d", s.Pos.Leaf())
		}
		signed[s.Author] = s.Signed
	}
	first.accepts(written...)
	first.sound()
}

func TestADamagedLogIsNotExtended(t *testing.T) {
	b, alice := newBench(t), author("alice")
	b.add(alice, "a", "1")
	b.write(func(tx *Tx) error { return tx.Exec("UPDATE hashes SET hash = ?", make([]byte, 32)) })
	err := openBench(t, b.Location()).Write(t.Context(), func(tx *Tx) error {
		_, err := tx.Add(alice, &record.Record{Kind: "fact"}, record.When{})
		return err
	})
	if err == nil {
		t.Error("it signed a checkpoint over a damaged tree")
	}
}
