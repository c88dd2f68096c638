package ledger

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/docket/docket/internal/testkit/needs"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

// The other tests run against PostgreSQL too: see folder_onpostgres.go.

func TestAPasswordIsNeverShown(t *testing.T) {
	for _, location := range []string{
		"postgres://ann:hunter2@localhost/db?sslmode=wrong",
		"postgresql://ann@localhost/db?password=hunter2&sslmode=wrong",
		"postgres://ann@localhost/db?sslpassword=hunter2&search_path=a,b",
		"postgres://ann:hunter2%zz@localhost/db?sslmode=wrong",
		"postgres://ann:x/hunter2@localhost/db?sslmode=wrong",
		"postgres://ann:1?hunter2@localhost/db?sslmode=wrong",
	} {
		_, err := connectPostgres(location)
		if err == nil || strings.Contains(err.Error()+Describe(location), "hunter2") {
			t.Errorf("%s is shown as %s: %v", location, Describe(location), err)
		}
	}
}

func TestPostgresCreatesOnlyWhenAsked(t *testing.T) {
	location := needs.Postgres(t)
	if _, err := Open(t.Context(), location, false, nil); !errors.Is(err, ErrNoLedger) {
		t.Fatalf("got %v", err)
	}
	b := openBench(t, location+"&synchronous_commit=off")
	s := b.add(author("alice"), "a", "1")
	openBench(t, location).accepts(s)
	if setting := read(b, func(v *View) ([]string, error) { return column[string](v, "SHOW synchronous_commit") }); setting[0] != "on" {
		t.Errorf("synchronous_commit is %s", setting)
	}
}

func TestPostgresOutlivesItsConnections(t *testing.T) {
	location := needs.Postgres(t)
	name := location[strings.LastIndex(location, "=")+1:]
	b, other, alice := openBench(t, location+"&application_name="+name), openBench(t, location), author("alice")
	disconnect := func() {
		read(other, func(v *View) ([]bool, error) {
			return column[bool](v, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE application_name = ?", name)
		})
	}
	first := b.add(alice, "a", "1")
	disconnect()
	second := b.add(alice, "a", "2")
	err := b.Write(t.Context(), func(tx *Tx) error {
		prooftest.Must(tx.Add(alice, &record.Record{Kind: "fact"}, record.When{}))
		disconnect()
		return nil
	})
	if err == nil || !strings.Contains(err.Error(), "connection to its database was lost") {
		t.Errorf("a write that lost its connection: %v", err)
	}
	b.accepts(first, second, other.add(alice, "a", "3"), b.add(alice, "a", "4"))
	if b.sound(); read(b, (*View).Size) != 4 {
		t.Error("the write that failed is in the log")
	}
}

// inTables reports whether the files of the ledger's tables hold text, or the planner has samples of them.
func (b bench) inTables(text string) bool {
	b.write(func(tx *Tx) error { return tx.script("ANALYZE records, by_key, sources; CHECKPOINT") })
	return read(b, func(v *View) ([]bool, error) {
		return column[bool](v, `SELECT bool_or(position(?::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0)
			OR EXISTS (SELECT FROM pg_stats WHERE schemaname = current_schema() AND attname IN ('subject', 'data'))
			FROM pg_class WHERE relnamespace = current_schema()::regnamespace`, []byte(text))
	})[0]
}

func TestPostgresEvictionLeavesNoTraceInTheTables(t *testing.T) {
	b, alice := openBench(t, needs.Postgres(t)), author("alice")
	b.add(alice, "kept", "1")
	target := b.add(alice, "secret-7Qx", `"secret-7Qx"`, "secret-7Qx")
	if b.evict(alice, target, false); !b.inTables("secret-7Qx") {
		t.Fatal("the search does not find the deleted rows")
	}
	if err := b.Scrub(t.Context()); err != nil || b.inTables("secret-7Qx") {
		t.Errorf("the files still hold the record: %v", err)
	}
	b.sound()
}

// connectPlainly connects as another program would, to the server of a ledger's URL.
func connectPlainly(t *testing.T, location string) *pgx.Conn {
	config := prooftest.Must(pgx.ParseConfig(location))
	delete(config.RuntimeParams, "search_path")
	config.DefaultQueryExecMode = pgx.QueryExecModeSimpleProtocol
	conn := prooftest.Must(pgx.ConnectConfig(t.Context(), config))
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// An open transaction keeps deleted rows just as a standby with hot_standby_feedback does.
func TestPostgresReportsNoErasureWhileItKeepsTheRows(t *testing.T) {
	location := needs.Postgres(t)
	b, alice := openBench(t, location), author("alice")
	target := b.add(alice, "secret-7Qx", "1")
	reader := connectPlainly(t, location)
	prooftest.Must(reader.Exec(t.Context(), "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"))
	b.evict(alice, target, false)

	keeper := fmt.Sprintf("an open transaction (process %d)", reader.PgConn().PID())
	if err := b.scrub(t.Context(), 0); err == nil || !strings.Contains(err.Error(), keeper) {
		t.Errorf("got %v, want %s", err, keeper)
	}
	// A standby can connect after the wait, so the rewrite must find out for itself.
	s := prooftest.Must(b.take(t.Context(), noTransaction))
	err := b.engine.rewrite(t.Context(), s)
	if b.put(s); err == nil || !b.inTables("secret-7Qx") || !read(b, (*View).ScrubIsDue) {
		t.Errorf("a rewrite that must keep the row gives %v", err)
	}

	prooftest.Must(reader.Exec(t.Context(), "COMMIT"))
	if err := b.Scrub(t.Context()); err != nil || b.inTables("secret-7Qx") || read(b, (*View).ScrubIsDue) {
		t.Errorf("the erasure is not finished after the transaction has ended: %v", err)
	}
}

func TestPostgresBehindPgBouncer(t *testing.T) {
	for _, mode := range []string{"session", "transaction"} {
		t.Run(mode, func(t *testing.T) {
			location := needs.PgBouncer(t, mode)
			b, other, alice := openBench(t, location), openBench(t, location), author("alice")
			target := b.add(alice, "secret-7Qx", "1", "secret-7Qx")
			b.accepts(other.add(alice, "a", "2"), b.add(alice, "a", "3"), other.add(alice, "a", "4"))
			b.evict(alice, target, false)
			if err := other.Scrub(t.Context()); err != nil || b.inTables("secret-7Qx") {
				t.Errorf("the files still hold the record: %v", err)
			}
			b.sound()
			if size, err := b.Backup(t.Context(), filepath.Join(t.TempDir(), "backup"), func(int64) {}); err != nil || size != 5 {
				t.Errorf("a backup of size %d: %v", size, err)
			}
			if err := errors.Join(b.Close(), other.Close()); err != nil {
				t.Fatal(err)
			}

			// These clients hold as many of the server's connections as the pool has.
			for range 4 {
				client := connectPlainly(t, location)
				prooftest.Must(client.Exec(t.Context(), "BEGIN"))
				var left string
				err := client.QueryRow(t.Context(), `SELECT concat(
					(SELECT string_agg(name, ' ') FROM pg_settings WHERE source = 'session' AND name <> 'application_name'),
					(SELECT string_agg(statement, ' ') FROM pg_prepared_statements))`).Scan(&left)
				if err != nil || left != "" {
					t.Errorf("another client finds %q: %v", left, err)
				}
			}
		})
	}
}
