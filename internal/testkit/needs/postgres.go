package needs

import (
	"crypto/rand"
	"strings"
	"testing"
)

// Postgres returns the URL of a place for a ledger that no other test uses. The
// server is a throwaway one, such as .ci/setup.d/postgres.sh starts.
func Postgres(t testing.TB) string {
	t.Helper()
	server := Env(t, "DOCKET_TEST_POSTGRES", "a PostgreSQL server, at a URL with ?sslmode=…")
	return server + "&search_path=test_" + strings.ToLower(rand.Text())
}

// PgBouncer is [Postgres] through a pool of four connections, in the mode "session" or "transaction".
func PgBouncer(t testing.TB, mode string) string {
	t.Helper()
	address := Env(t, "DOCKET_TEST_PGBOUNCER", "the HOST:PORT of a PgBouncer, as .ci/setup.d/postgres.sh starts it")
	return "postgres://docket@" + address + "/" + mode + "?sslmode=disable&search_path=test_" + strings.ToLower(rand.Text())
}
