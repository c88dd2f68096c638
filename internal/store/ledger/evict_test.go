package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (b bench) retains(source string) bool {
	return read(b, func(v *View) (bool, error) { return v.Retained(record.DigestOf([]byte(source))) })
}

func (b bench) erased(s *Stored) bool {
	return read(b, func(v *View) (bool, error) {
		_, err := v.Get(s.ID)
		return errors.Is(err, verify.ErrErased), nil
	})
}

// onDisk reports whether any of the ledger's files holds text.
func (b bench) onDisk(text string) bool {
	return slices.ContainsFunc(prooftest.Must(os.ReadDir(b.Location())), func(file os.DirEntry) bool {
		return bytes.Contains(prooftest.Must(os.ReadFile(filepath.Join(b.Location(), file.Name()))), []byte(text))
	})
}

func TestEvictionLeavesNoTraceInTheFiles(t *testing.T) {
	if Redirected {
		t.Skip("it reads SQLite's files")
	}
	b, alice := newBench(t), author("alice")
	other := openBench(t, b.Location()) // its connection keeps the write-ahead log in being
	fill := func(prefix string) {
		b.write(func(tx *Tx) error {
			for i := range 500 { // enough to split pages, which leaves copies of rows
				prooftest.Must(tx.Add(alice, &record.Record{Kind: "fact", Subject: fmt.Sprint(prefix, i)}, record.When{}))
			}
			return nil
		})
	}
	fill("a")
	const source = "q8Zr-source-4Kd" // too short for compression to hide
	target := b.add(alice, "m-subject-7Qx", record.Text(strings.Repeat("value-9Wz", 3000)), source)
	fill("m")
	digest := record.DigestOf([]byte(source))
	traces := []string{"subject-7Qx", "value-9Wz", source, string(target.Salt[:]), string(digest[:])}
	for _, trace := range traces {
		if !b.onDisk(trace) {
			t.Fatalf("the search does not find %q before the eviction", trace)
		}
	}
	b.evict(alice, target, false)
	if err := b.Scrub(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, trace := range traces {
		if b.onDisk(trace) {
			t.Errorf("%q is still on disk", trace)
		}
	}
	other.sound()
}

func TestEvictionAndSharedSources(t *testing.T) {
	b, alice := newBench(t), author("alice")
	first, second, third := b.add(alice, "a", "1", "shared", "own"), b.add(alice, "b", "2", "shared"), b.add(alice, "c", "3", "shared")
	eviction := b.evict(alice, first, false)
	if !b.erased(first) || b.retains("own") || !b.retains("shared") {
		t.Error("an eviction should take the record and its own source, and no more")
	}
	if b.evict(alice, second, true); b.retains("shared") {
		t.Error("a dropped source is still there")
	}
	if result := b.check(trust(b), first).Results[0]; result.Verdict != verify.Undecided || !strings.Contains(result.Reason, "erased") {
		t.Errorf("%+v", result)
	}
	b.accepts(third, eviction)
	b.sound()
	err := b.Write(t.Context(), func(tx *Tx) error { _, err := tx.Evict(alice, eviction, false, ""); return err })
	if err == nil || !strings.Contains(err.Error(), "cannot be evicted") {
		t.Errorf("evicting an eviction: %v", err)
	}
}

func TestAnEvictionThatLiesErasesNothing(t *testing.T) {
	b, alice, bob := newBench(t), author("alice"), author("bob")
	target := b.add(alice, "a", "1")
	var key *Stored
	b.write(func(tx *Tx) (err error) {
		key, err = tx.Add(bob, &record.Record{Kind: "key"}, record.When{})
		return err
	})
	for _, s := range []*Stored{target, key} {
		b.evict(bob, &Stored{ID: s.ID, Record: &record.Record{Kind: "fact", Author: bob.Public(), Subject: "a", Property: "p"}}, false)
		if tombstone := read(b, func(v *View) (*Stored, error) { return v.Tombstone(s.ID) }); tombstone != nil || b.erased(s) {
			t.Errorf("%s was erased", s.Token())
		}
	}
	b.accepts(target)
	b.sound()
}

// batchOf returns the batch that holds a record, as it would travel.
func (b bench) batchOf(s *Stored) *Batch {
	return read(b, func(v *View) (*Batch, error) { return prooftest.Must(v.Evidence(trust())).Batch(s.Pos.Leaf()) })
}

func (b bench) admit(batches ...*Batch) (admitted int, err error) {
	err = b.Write(b.t.Context(), func(tx *Tx) error {
		for _, batch := range batches {
			records, err := tx.Admit(batch, trust())
			if admitted += len(records); err != nil {
				return err
			}
		}
		return nil
	})
	return admitted, err
}

func TestAdmit(t *testing.T) {
	from, to := newBench(t), newBench(t)
	s, other := from.add(author("alice"), "a", "1"), from.add(author("alice"), "b", "2")
	foreign := prooftest.Author("bob").Sign(s.Bytes)
	for want, edit := range map[string]func(*Batch){
		"not a trusted author":        func(b *Batch) { *b = *from.batchOf(from.add(author("mallory"), "a", "3")) },
		"signature is not valid":      func(b *Batch) { b.Head[100] ^= 1 },
		"not the ones that were sign": func(b *Batch) { b.IDs[0], b.Records[0] = other.ID, other.Bytes },
		"altered":                     func(b *Batch) { b.Records[0] = other.Bytes },
		"another author's":            func(b *Batch) { b.Head = foreign.Head },
		"no admitted eviction":        func(b *Batch) { b.Records[0] = nil },
		"1 ids and 0 records":         func(b *Batch) { b.Records = nil },
	} {
		batch := from.batchOf(s)
		edit(batch)
		if _, err := to.admit(batch); !errors.Is(err, ErrInadmissible) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	batch := from.batchOf(s)
	batch.Logs = append(batch.Logs, verify.Inclusion{Checkpoint: []byte(from.Origin() + "\njunk from a relay")})
	if admitted, err := to.admit(batch, batch); err != nil || admitted != 1 || read(to, (*View).Size) != 1 {
		t.Fatalf("admitting a batch twice gives %d records, %v", admitted, err)
	}
	for _, log := range []bench{from, to} {
		if report := to.check(trust(log), s); report.Verdict != verify.Accepted {
			t.Errorf("%+v", report)
		}
	}
	to.sound()
}

func TestErasedBytesNeverComeBack(t *testing.T) {
	from, alice := newBench(t), author("alice")
	s := from.add(alice, "a", "1", "source")
	whole := from.batchOf(s)
	eviction := from.batchOf(from.evict(alice, s, true))
	for name, order := range map[string][]*Batch{
		"record first": {whole, eviction, whole}, "eviction first": {eviction, whole},
		"already erased": {eviction, from.batchOf(s)}, "never held": {eviction},
	} {
		to := newBench(t)
		to.add(author("bob"), "b", "2", "source")
		if _, err := to.admit(order...); err != nil || !to.erased(s) || to.retains("source") {
			t.Errorf("%s: %v, erased: %v, source kept: %v", name, err, to.erased(s), to.retains("source"))
		}
		history := read(to, func(v *View) ([]*Stored, error) {
			return Collect(v.History(Query{Kinds: []record.Kind{"fact"}, Subject: "a", Property: "p", Erased: true}))
		})
		if len(history) != 1 || !history[0].Erased() || history[0].Time != s.Time {
			t.Errorf("%s: the history is %+v", name, history)
		}
		to.sound()
	}
}

func TestAScrubStaysDueUntilItSucceeds(t *testing.T) {
	b, alice := newBench(t), author("alice")
	other := openBench(t, b.Location())
	target := b.add(alice, "secret-7Qx", "1")
	read(other, func(v *View) (int64, error) {
		size, err := v.Size()
		b.evict(alice, target, false)
		if b.TryScrub(t.Context()); !read(b, (*View).ScrubIsDue) {
			t.Error("the scrub is done, although a reader can still see the record")
		}
		return size, err
	})
	other.OnScrub(func(context.Context, *Ledger) error { return errors.New("a copy is left") })
	if err := other.Scrub(t.Context()); err == nil || !read(b, (*View).ScrubIsDue) {
		t.Errorf("the scrub is done, although a copy is left: %v", err)
	}
	other.OnScrub(nil)
	if err := other.Scrub(t.Context()); err != nil || read(b, (*View).ScrubIsDue) || b.onDisk("secret-7Qx") {
		t.Errorf("another process did not finish the erasure: %v", err)
	}
}
