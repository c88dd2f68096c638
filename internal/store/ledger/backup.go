package ledger

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	sqlite3 "modernc.org/sqlite/lib"
)

// Backup writes the ledger, as it stands at one moment, to a new file. That is an
// SQLite database, whichever kind the ledger is in. It returns the log's size.
func (l *Ledger) Backup(ctx context.Context, path string, progress func(rows int64)) (size int64, err error) {
	if _, err := os.Lstat(path); err == nil {
		return 0, fmt.Errorf("%s: %w, and a backup never replaces one", path, fs.ErrExist)
	}
	err = l.Read(ctx, func(from *View) error {
		if size, err = from.Size(); err != nil {
			return err
		}
		return createSQLite(ctx, path, "DELETE", func(to *View) error { return copyLedger(from, to, progress) })
	})
	return size, err
}

// Restore makes a ledger from a backup, where there is none. Unless it takes over,
// the log goes on under a new origin and key, so that it cannot contradict the
// original, and its proofs also carry the original's checkpoints.
func Restore(ctx context.Context, path, location string, takeover bool, terms Terms, progress func(rows int64)) (*Ledger, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	backup, err := connect(path, "mode=ro&immutable=1")
	if err != nil {
		return nil, err
	}
	defer backup.Close()

	var restored *Ledger
	err = backup.Read(ctx, func(from *View) (err error) {
		if _, err := backup.readIdentity(from); err != nil {
			return err
		}
		var verifier string
		restored, err = open(ctx, location, terms, func(to *View) error {
			if err := copyLedger(from, to, progress); err != nil {
				return err
			}
			err := to.finishRestore(takeover)
			verifier = to.ledger.verifier
			return err
		})
		if err == nil && restored.verifier != verifier {
			exists := fmt.Errorf("there is a ledger at %s already; restore to a new place, with --ledger", restored.location)
			return errors.Join(exists, restored.Close())
		}
		return err
	})
	if code := sqliteCode(err); backup.verifier == "" && err != nil || code == sqlite3.SQLITE_CORRUPT {
		return nil, fmt.Errorf("%s is not a backup, or is damaged: %w", path, err)
	}
	if err != nil {
		return nil, err
	}
	return restored, nil
}

// finishRestore checks a restored copy and, unless it takes over, gives it a new origin.
func (v *View) finishRestore(takeover bool) error {
	if _, err := v.ledger.readIdentity(v); err != nil {
		return err
	}
	size, signed, err := v.Checkpoint()
	if err != nil {
		return err
	}
	sound := true
	v.auditCheckpoint(Audit{Problem: func(string, ...any) { sound = false }}, size, signed)
	if !sound {
		return errors.New("the backup is damaged: its log does not match its checkpoint")
	}
	if err := v.Exec("DELETE FROM notes WHERE name IN (?, ?)", fileNote, scrubDue); err != nil || takeover {
		return err
	}
	return v.continueUnderNewOrigin()
}

// copyBytes is about how much copyLedger holds in memory.
const copyBytes = 4 << 20

// copyLedger copies every table, in the format that it has, to an empty database.
func copyLedger(from, to *View, progress func(rows int64)) error {
	var format int
	if err := from.Row("SELECT format FROM log").Scan(&format); err != nil {
		return err
	}
	if format > len(migrations) {
		return fmt.Errorf("its format is %d, and this version of Docket reads up to %d", format, len(migrations))
	}
	schema := strings.Join(migrations[:format], "\n")
	if err := to.ledger.engine.define(to, schema); err != nil {
		return err
	}
	var copied int64
	for _, table := range tablesIn(schema) {
		err := copyTable(from, to, table, func(rows int) {
			copied += int64(rows)
			progress(copied)
		})
		if err != nil {
			return fmt.Errorf("copying table %s: %w", table, err)
		}
	}
	return nil
}

func copyTable(from, to *View, table string, copied func(rows int)) error {
	statement, err := from.prepare("SELECT * FROM " + table)
	if err != nil {
		return err
	}
	rows, err := statement.Query()
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	row, into := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		into[i] = &row[i]
	}

	var page [][]any
	var size int
	flush := func() error {
		copied(len(page))
		err := insert(to, table, page, func(row *[]any, args []any) []any { return append(args, *row...) })
		page, size = nil, 0
		if err != nil {
			return err
		}
		return to.session.send()
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		for i, value := range row {
			if data, ok := value.([]byte); ok && data == nil {
				row[i] = []byte{} // or it would be written as NULL
			} else {
				size += 32 + len(data)
			}
		}
		page = append(page, slices.Clone(row))
		if size >= copyBytes {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return flush()
}
