package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket/internal/store/ledger"
)

// Each folder of test/released/testdata holds what one release wrote, and never changes.

func releases(t *testing.T) []string {
	all, _ := filepath.Glob("../../test/released/testdata/[0-9]*")
	if len(all) == 0 {
		t.Fatal("there is no release")
	}
	return all
}

func TestWhatAReleaseWroteOpensWhole(t *testing.T) {
	t.Parallel()
	for _, release := range releases(t) {
		u := newUser(t)
		u.must(os.CopyFS(u.dir, os.DirFS(release)))
		u.docket(0, "trust", "add", "trust")
		for _, proof := range []string{"fact.docket", "all.docket"} {
			u.docket(0, "check", proof)
		}
		if ledger.Redirected {
			u.must(os.Rename(u.ledger, u.ledger+".sqlite"))
			u.docket(0, "restore", "ledger.sqlite/ledger.db", "--takeover")
		}
		u.holds(u.docket(0, "record", "written", "later", "true"))

		var want map[string]string // each token's verdict
		data, err := os.ReadFile(filepath.Join(u.dir, "verdicts.json"))
		u.must(err)
		u.must(json.Unmarshal(data, &want))
		for token, verdict := range want {
			if got := u.run(u.command("docket", "check", token)); !strings.HasPrefix(got.stdout, verdict) {
				t.Errorf("%s: want %s, got %s%s", release, verdict, got.stdout, got.stderr)
			}
		}

		synced := newUser(t)
		synced.docket(0, "sync", filepath.Join(u.dir, "ledger.pack"), "--pull", "--trust", filepath.Join(u.dir, "trust"))
		if audit := synced.docket(0, "audit"); strings.Contains(audit, " 0 records") {
			t.Error(audit)
		}
	}
}
