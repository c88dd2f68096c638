package keys

import (
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Admitting returns the trust under which to admit each of some batches. That is the given
// one, except that a rotation may be signed by a key that the other batches lead to. So a
// chain of any length arrives in one pass. What else its keys signed waits for the next
// pass, when the revocations that came with it are known too.
func Admitting(batches []*ledger.Batch, trust *verify.Trust) (func(*ledger.Batch) *verify.Trust, error) {
	successors := map[*ledger.Batch][]record.Key{}
	byAuthor := map[record.Key][]*ledger.Batch{}
	reached := map[record.Key]bool{}
	var queue []record.Key
	for _, b := range batches {
		if next := successorsIn(b); next != nil {
			successors[b] = next
			byAuthor[b.Author()] = append(byAuthor[b.Author()], b)
			if _, trusted := trust.Author(b.Author()); trusted && !reached[b.Author()] {
				reached[b.Author()] = true
				queue = append(queue, b.Author())
			}
		}
	}
	var lines strings.Builder
	for ; len(queue) > 0; queue = queue[1:] {
		for _, b := range byAuthor[queue[0]] {
			if !spared(b, trust) {
				continue
			}
			for _, next := range successors[b] {
				if !reached[next] {
					reached[next] = true
					queue = append(queue, next)
					lines.WriteString("author " + next.String() + "\n")
				}
			}
		}
	}
	chained, err := trust.With(lines.String())
	return func(b *ledger.Batch) *verify.Trust {
		if successors[b] != nil {
			return chained
		}
		return trust
	}, err
}

// successorsIn returns nil unless a batch is as its author signed it, and holds only rotations.
func successorsIn(b *ledger.Batch) (next []record.Key) {
	for _, r := range b.Parsed() {
		c, ok := Parse(r)
		if !ok || !c.Rotates() || c.Key != b.Author() {
			return nil
		}
		next = append(next, c.Next)
	}
	if len(next) != len(b.IDs) || !b.Intact() {
		return nil
	}
	return next
}

func spared(b *ledger.Batch, trust *verify.Trust) bool {
	for _, revocation := range trust.Revocations(b.Author()) {
		if !revocation.Spares(&verify.Batch{Head: b.Head, Logs: b.Logs}) {
			return false
		}
	}
	return true
}
