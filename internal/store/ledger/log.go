package ledger

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/base/merkle"
	"github.com/docket/docket/verify"
)

// Size returns the number of batches in the log.
func (v *View) Size() (size int64, err error) {
	err = v.Row("SELECT size FROM log").Scan(&size)
	return size, err
}

// Checkpoint returns the log's size and its signed checkpoint.
func (v *View) Checkpoint() (size int64, signed []byte, err error) {
	err = v.Row("SELECT size, checkpoint FROM log").Scan(&size, &signed)
	return size, signed, err
}

// ReadHashes implements [tlog.HashReader].
func (v *View) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	return newCachedTree(v).ReadHashes(indexes)
}

// A cachedTree reads each node of the log once.
type cachedTree struct {
	view  *View
	nodes map[int64]tlog.Hash
}

func newCachedTree(v *View) cachedTree { return cachedTree{v, map[int64]tlog.Hash{}} }

func (t cachedTree) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	var missing []any
	for _, n := range indexes {
		if _, ok := t.nodes[n]; !ok {
			missing = append(missing, n)
		}
	}
	for placeholders, piece := range inLists(missing) {
		err := t.view.Each("SELECT n, hash FROM hashes WHERE n IN "+placeholders, piece, func(row Scanner) error {
			var n int64
			var stored sql.RawBytes
			var hash tlog.Hash
			if err := row.Scan(&n, &stored); err != nil {
				return err
			}
			copy(hash[:], stored)
			t.nodes[n] = hash
			return nil
		})
		if err != nil {
			return nil, fmt.Errorf("reading the log: %w", err)
		}
	}
	hashes := make([]tlog.Hash, len(indexes))
	for i, n := range indexes {
		var ok bool
		if hashes[i], ok = t.nodes[n]; !ok {
			return nil, fmt.Errorf("the ledger is damaged: node %d of the log is missing; run `docket audit`", n)
		}
	}
	return hashes, nil
}

// path returns the path from a leaf to the root of the log at some size.
func (t cachedTree) path(leaf, size int64) (merkle.Path, error) {
	hashes, err := tlog.ProveRecord(size, leaf, t)
	return merkle.Join(hashes), err
}

// tree returns the log as it stands in a write.
func (tx *Tx) tree() cachedTree { return cachedTree{tx.shared, tx.end.nodes} }

// appendLeaf returns a head's leaf, and the nodes of the tree that it completes.
func (tx *Tx) appendLeaf(head []byte) (leaf int64, nodes []tlog.Hash, err error) {
	end := tx.end
	if !end.sound {
		// A checkpoint over damaged nodes would contradict the earlier ones, and fork the log.
		checkpoint, err := tx.ledger.checkpointAt(end.size, tx.tree())
		if err != nil {
			return 0, nil, err
		}
		end.sound = strings.HasPrefix(end.stored.checkpoint, checkpoint.String())
		if !end.sound {
			return 0, nil, errors.New("the ledger is damaged: its log does not match its checkpoint; run `docket audit`")
		}
	}
	leaf = end.size
	if nodes, err = tlog.StoredHashes(leaf, head, tx.tree()); err != nil {
		return 0, nil, err
	}
	for i, hash := range nodes {
		end.nodes[tlog.StoredHashIndex(0, leaf)+int64(i)] = hash
	}
	end.size++
	return leaf, nodes, nil
}

// checkpointAt returns the state of the log at some size.
func (l *Ledger) checkpointAt(size int64, tree tlog.HashReader) (c verify.Checkpoint, err error) {
	c = verify.Checkpoint{Origin: l.Origin(), Size: size, Root: sha256.Sum256(nil)}
	if size > 0 {
		c.Root, err = tlog.TreeHash(size, tree)
	}
	return c, err
}

// CheckpointAt returns the state of the log at a size that it has or once had.
func (v *View) CheckpointAt(size int64) (verify.Checkpoint, error) {
	return v.ledger.checkpointAt(size, v)
}

// signCheckpoint brings the stored checkpoint up to a size.
func (tx *Tx) signCheckpoint(size int64) error {
	if size == tx.end.stored.size {
		return nil
	}
	if err := tx.ready(); err != nil {
		return err
	}
	signed, err := tx.storeCheckpoint(size, tx.tree())
	if err == nil {
		tx.end.stored = logState{size, string(signed)}
	}
	return err
}

func (v *View) storeCheckpoint(size int64, tree tlog.HashReader) ([]byte, error) {
	checkpoint, err := v.ledger.checkpointAt(size, tree)
	if err != nil {
		return nil, err
	}
	signed, err := v.Sign(checkpoint.String())
	if err != nil {
		return nil, err
	}
	return signed, v.queue("UPDATE log SET size = ?, checkpoint = ?", size, signed)
}

// Sign returns text as a note under the log's key. The text's first line must not be
// one that a checkpoint could have.
func (v *View) Sign(text string) ([]byte, error) {
	signer, err := v.ledger.signer()
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: text}, signer)
}

// Heads returns the log's leaves from one up to, but not including, another.
func (v *View) Heads(from, to int64) ([][]byte, error) {
	heads, err := column[[]byte](v, "SELECT head FROM batches WHERE leaf >= ? AND leaf < ? ORDER BY leaf", from, to)
	if err == nil && int64(len(heads)) != to-from {
		return nil, fmt.Errorf("the ledger is damaged: it lacks some of batches %d to %d; run `docket audit`", from, to-1)
	}
	return heads, err
}
