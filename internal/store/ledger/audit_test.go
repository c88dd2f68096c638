package ledger

import (
	"strings"
	"testing"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func TestAuditFindsDamage(t *testing.T) {
	const second = "WHERE pos = 1024"
	for _, c := range []struct {
		damage, want string
		checks       verify.Verdict // the second record, afterwards
	}{
		{"UPDATE records SET data = NULL " + second, "missing, with no eviction", verify.Undecided},
		{"DELETE FROM records " + second, "missing, with no eviction", verify.Undecided},
		{"UPDATE records SET data = (SELECT data FROM records WHERE pos = 0) " + second, "altered", verify.Refused},
		{"UPDATE records SET (id, data) = (SELECT id, data FROM records WHERE pos = 0) " + second, "missing", verify.Undecided},
		{"INSERT INTO records SELECT 1025, id, data FROM records WHERE pos = 0", "not one of its own", verify.Accepted},
		{"INSERT INTO records SELECT 9000, id, data FROM records WHERE pos = 0", "outside the log", verify.Accepted},
		{"DELETE FROM batches WHERE leaf = 1", "reading batch 1", verify.Undecided},
		{"UPDATE batches SET ids = (SELECT ids FROM batches WHERE leaf = 0) WHERE leaf = 1", "not the ones that were signed", verify.Accepted},
		{"UPDATE batches SET head = (SELECT head FROM batches WHERE leaf = 0) WHERE leaf = 1", "tree does not hold it", verify.Refused},
		{"UPDATE hashes SET hash = (SELECT hash FROM hashes WHERE n = 1) WHERE n = 0", "tree does not hold it", verify.Refused},
		{"UPDATE log SET size = 2", "checkpoint does not match", verify.Refused},
		{"UPDATE sources SET data = (SELECT head FROM batches WHERE leaf = 0)", "is altered", verify.Refused},
		{"DELETE FROM by_id " + second, "index by_id", verify.Undecided},
		{"DELETE FROM by_key " + second, "index by_key", verify.Accepted},
		{"DELETE FROM by_kind WHERE leaf = 1", "index by_kind", verify.Accepted},
		{"DELETE FROM links " + second, "index links", verify.Accepted},
		{"DELETE FROM tombstones", "index tombstones", verify.Accepted},
	} {
		t.Run(c.damage, func(t *testing.T) {
			b, alice := newBench(t), author("alice")
			b.add(alice, "a", "1")
			s := b.add(alice, "a", "2", "source")
			b.evict(alice, b.add(alice, "b", "3"), false)
			b.sound()
			b.write(func(tx *Tx) error { return tx.Exec(c.damage) })
			if problems := b.problems(); !strings.Contains(problems, c.want) {
				t.Errorf("the audit finds %q, want %q", problems, c.want)
			}
			if report := b.check(trust(b), s); report.Verdict != c.checks {
				t.Errorf("want %s, got %+v", c.checks, report)
			}
			if _, err := b.Reindex(t.Context(), func(int64, int64) {}); err != nil && !strings.Contains(err.Error(), "damaged") {
				t.Error(err)
			}
			if mended := b.problems() == ""; mended != strings.HasPrefix(c.want, "index") {
				t.Errorf("after reindexing, the audit finds %q", b.problems())
			}
		})
	}
}

func TestAnOlderValueDoesNotStandInForALostOne(t *testing.T) {
	b, alice := newBench(t), author("alice")
	b.add(alice, "a", "1")
	lost := b.add(alice, "a", "2")
	for _, damage := range []string{"UPDATE records SET data = NULL WHERE pos = ?", "DELETE FROM records WHERE pos = ?"} {
		b.write(func(tx *Tx) error { return tx.Exec(damage, int64(lost.Pos)) })
		err := b.Read(t.Context(), func(v *View) error {
			_, err := First(v.History(Query{Kinds: []record.Kind{"fact"}, Subject: "a", Property: "p", Erased: true}))
			return err
		})
		if err == nil || !strings.Contains(err.Error(), "the ledger is damaged") {
			t.Errorf("%s: got %v", damage, err)
		}
	}
}
