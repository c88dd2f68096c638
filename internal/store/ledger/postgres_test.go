package ledger

import (
	"errors"
	"strings"
	"testing"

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

func TestPostgresEvictionLeavesNoTraceInTheTables(t *testing.T) {
	b, alice := openBench(t, needs.Postgres(t)), author("alice")
	inFiles := func() bool {
		b.write(func(tx *Tx) error { return tx.script("ANALYZE records, by_key, sources; CHECKPOINT") })
		return read(b, func(v *View) ([]bool, error) {
			return column[bool](v, `SELECT bool_or(position('secret-7Qx'::bytea IN pg_read_binary_file(pg_relation_filepath(oid))) > 0)
				OR EXISTS (SELECT FROM pg_stats WHERE schemaname = current_schema() AND attname IN ('subject', 'data'))
				FROM pg_class WHERE relnamespace = current_schema()::regnamespace`)
		})[0]
	}
	b.add(alice, "kept", "1")
	target := b.add(alice, "secret-7Qx", `"secret-7Qx"`, "secret-7Qx")
	if b.evict(alice, target, false); !inFiles() {
		t.Fatal("the search does not find the deleted rows")
	}
	if err := b.Scrub(t.Context()); err != nil || inFiles() {
		t.Errorf("the files still hold the record: %v", err)
	}
	b.sound()
}
