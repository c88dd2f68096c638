package core

import (
	"context"
	"fmt"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// StillHeld returns an error if a record was evicted since it was checked.
func StillHeld(v *ledger.View, ids []record.ID) error {
	for _, id := range ids {
		if _, err := v.Get(id); err != nil {
			return err
		}
	}
	return nil
}

func IDsOf(records []*ledger.Stored) []record.ID {
	ids := make([]record.ID, len(records))
	for i, s := range records {
		ids[i] = s.ID
	}
	return ids
}

func RecordsOf(stored []*ledger.Stored) []*record.Record {
	records := make([]*record.Record, len(stored))
	for i, s := range stored {
		records[i] = s.Record
	}
	return records
}

// RetainAll retains sources, but none that an eviction has dropped.
func RetainAll(tx *ledger.Tx, sources [][]byte) error {
	for _, data := range sources {
		dropped, err := tx.Dropped(record.DigestOf(data))
		if err == nil && !dropped {
			_, err = tx.Retain(data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ImportChunk is how many facts share a commit. More would be faster, and would
// keep other writers waiting for longer.
const ImportChunk = 64 * record.MaxBatch

const DroppedNote = "the source is not retained, because an eviction dropped these very bytes"

// LogSizeWithin validates the bounds against a ledger, and returns the log size they mean.
func LogSizeWithin(b api.Bounds, v *ledger.View) (int64, error) {
	size, err := v.Size()
	switch {
	case err != nil:
		return 0, err
	case !b.At.IsZero() && !b.AsOf.IsZero() && b.At.First() > b.AsOf.Last():
		return 0, fmt.Errorf("the time %s lies beyond the as-of bound %s", b.At, b.AsOf)
	case b.LogSize == nil:
		return size, nil
	case *b.LogSize < 0 || *b.LogSize > size:
		return 0, fmt.Errorf("the log has never had size %d: its size is %d", *b.LogSize, size)
	}
	return *b.LogSize, nil
}

// Entitle returns an error unless the author wrote the record or is an admin.
func (session *Session) Entitle(ctx context.Context, v *ledger.View, me *ledger.Author, s *ledger.Stored, verb string) error {
	if s.Author == me.Public() || me.Admin {
		return nil
	}
	trust, err := session.TrustIn(ctx, v, "")
	if err != nil {
		return err
	}
	if me.Admin = trust.Has("admin", me.Public()); !me.Admin {
		return fmt.Errorf("%s is by %s: only its author, or a key with an admin line in the trust file, may %s it", s.Token(), s.Author, verb)
	}
	return nil
}
