package ledger

import (
	"errors"
	"slices"

	"golang.org/x/mod/sumdb/note"
)

// A Kept is an earlier checkpoint of the ledger's tree that proofs carry beside
// the latest: one that witnesses cosigned, or the last of an origin that the
// ledger had before it was restored.
type Kept struct {
	Origin string
	Size   int64
	Signed []byte
}

// Kept returns the earlier checkpoints, each origin's smallest first. They are few.
func (v *View) Kept() (kept []Kept, err error) {
	err = v.Each("SELECT origin, size, signed FROM checkpoints ORDER BY origin, size", nil, func(row Scanner) error {
		var k Kept
		err := row.Scan(&k.Origin, &k.Size, &k.Signed)
		kept = append(kept, k)
		return err
	})
	return kept, err
}

// Cosigned is [View.Checkpoint] with the cosignatures that it has so far.
func (v *View) Cosigned() (size int64, signed []byte, err error) {
	return v.CheckpointOf(v.ledger.Origin())
}

// CheckpointOf is [View.Cosigned] under an origin, such as that of a mirror's server.
func (v *View) CheckpointOf(origin string) (size int64, signed []byte, err error) {
	err = v.Row(`SELECT l.size, coalesce(c.signed, l.checkpoint) FROM log l
		LEFT JOIN checkpoints c ON c.origin = ? AND c.size = l.size`, origin).Scan(&size, &signed)
	return size, signed, err
}

// AddCosigned keeps a checkpoint of this log whose cosignatures the caller has
// verified, joined with those that it has for that size. It drops an earlier one
// only if a later one has all its witnesses, since the log cannot know which
// quorum a receiver wants.
func (tx *Tx) AddCosigned(size int64, signed []byte) error {
	origin := tx.ledger.Origin()
	kept, err := tx.Kept()
	if err != nil {
		return err
	}
	kept = slices.DeleteFunc(kept, func(k Kept) bool { return k.Origin != origin })
	added := parseNote(signed)
	if i := slices.IndexFunc(kept, func(k Kept) bool { return k.Size == size }); i >= 0 {
		for _, s := range parseNote(kept[i].Signed).Sigs {
			if !signedBy(added, s) {
				added.Sigs = append(added.Sigs, s)
			}
		}
	}
	if signed, err = note.Sign(added); err != nil {
		return err
	}
	err = tx.Exec("INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT (origin, size) DO UPDATE SET signed = excluded.signed",
		origin, size, signed)
	for _, k := range kept {
		lacks := func(s note.Signature) bool { return !signedBy(added, s) }
		if err == nil && k.Size < size && !slices.ContainsFunc(parseNote(k.Signed).Sigs, lacks) {
			err = tx.Exec("DELETE FROM checkpoints WHERE origin = ? AND size = ?", origin, k.Size)
		}
	}
	return err
}

// KeepOnly replaces the earlier checkpoints that proofs carry.
func (tx *Tx) KeepOnly(kept []Kept) error {
	if err := tx.Exec("DELETE FROM checkpoints"); err != nil {
		return err
	}
	return tx.keep(kept...)
}

// keep stores checkpoints, unless it has them.
func (v *View) keep(kept ...Kept) error {
	for _, k := range kept {
		if err := v.Exec("INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO NOTHING", k.Origin, k.Size, k.Signed); err != nil {
			return err
		}
	}
	return nil
}

// parseNote returns a note with its signatures unverified, or an empty one.
func parseNote(signed []byte) *note.Note {
	_, err := note.Open(signed, nil)
	if e, ok := errors.AsType[*note.UnverifiedNoteError](err); ok {
		return &note.Note{Text: e.Note.Text, Sigs: e.Note.UnverifiedSigs}
	}
	return new(note.Note)
}

func signedBy(n *note.Note, signer note.Signature) bool {
	return slices.ContainsFunc(n.Sigs, func(s note.Signature) bool { return s.Name == signer.Name && s.Hash == signer.Hash })
}
