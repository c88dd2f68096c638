package main

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket/internal/store/ledger"
)

// damage changes the ledger's database behind its back.
func (u *user) damage(statement string) {
	u.Helper()
	driver, database := "sqlite", filepath.Join(u.ledger, "ledger.db")
	if ledger.Redirected {
		url, err := os.ReadFile(database)
		u.must(err)
		driver, database = "pgx", string(url)
	}
	db, err := sql.Open(driver, database)
	u.must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	u.must(err)
}

func TestALostRecordDoesNotReviveTheOneItReplaced(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	old := u.docket(0, "record", "gate", "open", "true")
	derived := u.docket(0, "derive", "gate", "passable", "--expr", "open", "open="+old)
	lost := u.docket(0, "record", "gate", "open", "false")
	u.damage("DELETE FROM records WHERE pos = (SELECT max(pos) FROM records)")

	for _, token := range []string{lost, old, derived} {
		u.docket(3, "check", token)
		u.docket(3, "check", token, "--max-age", "1h")
	}
	u.fails("damaged", u.command("docket", "recall", "gate", "open"))
	if report := u.docket(1, "audit"); !strings.Contains(report, "missing, with no eviction") {
		t.Error(report)
	}
	// Nor does rebuilding the indexes cover it up.
	u.fails("damaged", u.command("docket", "reindex"))
	u.docket(3, "check", old)
}

func TestReindexRepairsTheIndexes(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	token := u.docket(0, "record", "gate", "open", "true")
	u.damage("DELETE FROM by_id; DELETE FROM by_key")
	if report := u.docket(1, "audit"); !strings.Contains(report, "docket reindex") {
		t.Error(report)
	}
	u.docket(0, "reindex")
	u.holds(token)
}
