package witness

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	cosignature "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"
	_ "modernc.org/sqlite" // the driver

	"github.com/docket/docket/internal/base/durable"
)

// The key and the cosigned checkpoints are in one file, since a witness that kept
// its key and lost its checkpoints would cosign any history.
const schema = `
CREATE TABLE IF NOT EXISTS key (one INTEGER PRIMARY KEY, signer TEXT NOT NULL, verifier TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS logs (origin TEXT PRIMARY KEY, size INTEGER NOT NULL, root BLOB NOT NULL, signed BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS splits (
	origin TEXT NOT NULL, text TEXT NOT NULL, proven INTEGER NOT NULL, cosigned BLOB NOT NULL, offered BLOB NOT NULL,
	PRIMARY KEY (origin, text)
)`

// maxSplits is how many proven splits of one log are kept, and how many unproven.
const maxSplits = 100

// A Store is a witness's key, and what it has cosigned. Several processes may use it.
type Store struct {
	db     *sql.DB
	signer note.Signer
	// Key is the public key, in signed-note form.
	Key string
}

// Open opens the store in a file, and creates it if need be.
func Open(ctx context.Context, path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); err != nil {
		if err := durable.CreateFile(path, nil, 0o600); err != nil {
			return nil, err
		}
	}
	name := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "mode=rw&_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=synchronous(EXTRA)&_pragma=fullfsync(1)",
	}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db: db}
	if err := s.loadKey(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), db.Close())
	}
	return s, nil
}

func (s *Store) loadKey(ctx context.Context) error {
	signer, verifier, err := note.GenerateKey(rand.Reader, "docket-witness/"+strings.ToLower(rand.Text()[:12]))
	if err != nil {
		return err
	}
	if _, err := s.db.ExecContext(ctx, schema); err != nil {
		return err
	}
	if _, err := s.db.ExecContext(ctx, "INSERT OR IGNORE INTO key VALUES (1, ?, ?)", signer, verifier); err != nil {
		return err
	}
	if err := s.db.QueryRowContext(ctx, "SELECT signer, verifier FROM key").Scan(&signer, &verifier); err != nil {
		return err
	}
	if s.signer, err = cosignature.NewSignerForCosignatureV1(signer); err != nil {
		return err
	}
	s.Key, err = cosignature.VKeyToCosignatureV1(verifier)
	return err
}

// Close releases the store.
func (s *Store) Close() error { return s.db.Close() }

// advance makes next its log's latest checkpoint, on disk, if it extends the last one.
func (s *Store) advance(ctx context.Context, r request, next checkpoint) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	var last checkpoint
	var root []byte
	err = tx.QueryRow("SELECT size, root, signed FROM logs WHERE origin = ?", next.origin).Scan(&last.size, &root, &last.signed)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	copy(last.root[:], root)

	var refused error
	switch {
	case r.old != last.size:
		refused = refusal{http.StatusConflict, strconv.FormatInt(last.size, 10)}
	case !extends(last, next, r.proof):
		refused = refusal{http.StatusUnprocessableEntity, "the checkpoint is not shown to extend the last one that was cosigned"}
	}
	// Two roots for one size prove a split. A proof that fails may only be faulty.
	proven := last.size == next.size && last.root != next.root
	switch {
	case refused == nil:
		// It may have been offered before with a faulty proof.
		_, err = tx.Exec("DELETE FROM splits WHERE origin = ? AND text = ?", next.origin, next.text)
		if err == nil {
			_, err = tx.Exec("INSERT OR REPLACE INTO logs VALUES (?, ?, ?, ?)", next.origin, next.size, next.root[:], next.signed)
		}
	case last.size > 0 && (proven || r.old == last.size && next.size > last.size):
		slog.WarnContext(ctx, "refused a second history",
			"origin", next.origin, "cosigned", last.size, "offered", next.size, "proven", proven)
		_, err = tx.Exec(`INSERT INTO splits SELECT ?1, ?2, ?3, ?4, ?5
			WHERE (SELECT count(*) FROM splits WHERE origin = ?1 AND proven = ?3) < ?6
			ON CONFLICT DO UPDATE SET proven = 1, cosigned = excluded.cosigned WHERE excluded.proven`,
			next.origin, next.text, proven, last.signed, next.signed, maxSplits)
	}
	if err == nil {
		err = tx.Commit()
	}
	if err != nil {
		return err
	}
	return refused
}

// A Split is a checkpoint that was refused, and the one that it did not extend.
type Split struct {
	Origin   string
	Proven   bool
	Cosigned string
	Offered  string
}

// Splits returns those that are kept, the oldest first.
func (s *Store) Splits(ctx context.Context) (splits []Split, err error) {
	rows, err := s.db.QueryContext(ctx, "SELECT origin, proven, cosigned, offered FROM splits ORDER BY rowid")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var split Split
		if err := rows.Scan(&split.Origin, &split.Proven, &split.Cosigned, &split.Offered); err != nil {
			return nil, err
		}
		splits = append(splits, split)
	}
	return splits, rows.Err()
}
