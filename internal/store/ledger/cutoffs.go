package ledger

import (
	"bytes"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A CutoffProof shows that a batch was logged before the cutoff of its key's revocation,
// and so stays valid. A ledger that got the batch before it learned of the revocation
// cannot work that out for itself.
type CutoffProof struct {
	Head  []byte    `cbor:"head"`
	First record.ID `cbor:"first"` // finds the batch
	Index int64     `cbor:"index"`
	Path  []byte    `cbor:"path"`
}

// leadsTo returns a test of whether a path leads from a batch to a cutoff's root.
func leadsTo(head []byte, cutoff verify.Checkpoint) func(verify.Inclusion) bool {
	return func(in verify.Inclusion) bool {
		return merkle.Verify(in.Path, tlog.RecordHash(head), in.Index, cutoff.Size, cutoff.Root, nil) == nil
	}
}

// toCutoffs returns a batch's paths to those cutoffs that were states of this tree.
// It compares roots and not origins, since a restored ledger and a mirror have the
// tree of another origin.
func (e *Evidence) toCutoffs(leaf int64, head []byte, cutoffs ...verify.Checkpoint) (paths []verify.Inclusion, _ error) {
	for _, cutoff := range cutoffs {
		if leaf >= cutoff.Size || cutoff.Size > e.size {
			continue
		}
		path, err := e.tree.path(leaf, cutoff.Size)
		if err != nil {
			return nil, err
		}
		if in := (verify.Inclusion{Index: leaf, Path: path}); leadsTo(head, cutoff)(in) {
			paths = append(paths, in)
		}
	}
	return paths, nil
}

// LeavesBy returns the leaves of an author's batches. It reads every head.
func (v *View) LeavesBy(author record.Key) ([]int64, error) {
	return column[int64](v, "SELECT leaf FROM batches WHERE substr(head, 2, 32) = ? ORDER BY leaf", author[:])
}

// A Signed is one of an author's batches.
type Signed struct {
	Leaf int64
	Head []byte
	// Arrived says that it came from another ledger.
	Arrived bool
}

// SignedBy returns an author's batches in log order. It reads every head.
func (v *View) SignedBy(author record.Key) (all []Signed, err error) {
	const query = "SELECT leaf, head, coalesce(length(elsewhere), 0) > 0 FROM batches WHERE substr(head, 2, 32) = ? ORDER BY leaf"
	err = v.Each(query, []any{author[:]}, func(row Scanner) error {
		var b Signed
		err := row.Scan(&b.Leaf, &b.Head, &b.Arrived)
		all = append(all, b)
		return err
	})
	return all, err
}

// CutoffProof returns nil unless the batch at a leaf can be shown to be older than a cutoff.
func (e *Evidence) CutoffProof(leaf int64, cutoff verify.Checkpoint) (*CutoffProof, error) {
	b, err := e.view.batch(leaf)
	if err != nil {
		return nil, err
	}
	paths, err := e.toCutoffs(leaf, b.head, cutoff)
	paths = append(paths, b.elsewhere...)
	if i := slices.IndexFunc(paths, leadsTo(b.head, cutoff)); i >= 0 {
		return &CutoffProof{Head: b.head, First: b.ids[0], Index: paths[i].Index, Path: paths[i].Path}, err
	}
	return nil, err
}

// AddCutoffProof stores a proof with its batch, if it leads to a cutoff that the batch
// has no path to yet.
func (tx *Tx) AddCutoffProof(c CutoffProof, cutoffs []verify.Checkpoint) error {
	in := verify.Inclusion{Index: c.Index, Path: c.Path}
	i := slices.IndexFunc(cutoffs, func(cutoff verify.Checkpoint) bool { return leadsTo(c.Head, cutoff)(in) })
	if i < 0 {
		return nil
	}
	copies, err := tx.copies(c.First)
	if err != nil {
		return err
	}
	for _, r := range copies {
		b, err := tx.batch(r.pos.Leaf())
		if err != nil {
			return err
		}
		if !bytes.Equal(b.head, c.Head) || slices.ContainsFunc(b.elsewhere, leadsTo(c.Head, cutoffs[i])) {
			continue
		}
		elsewhere, err := wire.Encode(append(b.elsewhere, in))
		if err != nil {
			return err
		}
		return tx.Exec("UPDATE batches SET elsewhere = ? WHERE leaf = ?", elsewhere, r.pos.Leaf())
	}
	return nil
}
