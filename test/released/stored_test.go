package released

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/internal/testkit/prooftest"
)

func TestWhatTheFirstReleaseWroteOpensWhole(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.must(os.CopyFS(u.dir, os.DirFS("testdata/1")))
	u.docket("trust", "add", "trust")
	u.docket("check", "fact.docket")
	u.docket("check", "all.docket")
	if ledger.Redirected {
		u.must(os.Rename(u.path("ledger"), u.path("sqlite")))
		u.docket("restore", "sqlite/ledger.db", "--takeover")
	}
	u.docket("check", u.docket("record", "written", "later", "true"))
	u.docket("audit")

	var want map[string]string // each token's verdict
	u.must(json.Unmarshal(prooftest.Must(os.ReadFile(u.path("verdicts.json"))), &want))
	for token, verdict := range want {
		if got, _ := u.run("check", token); !strings.HasPrefix(got, verdict) {
			t.Errorf("want %s, got %s", verdict, got)
		}
	}

	synced := newUser(t)
	synced.docket("sync", u.path("ledger.pack"), "--pull", "--trust", u.path("trust"))
	if audit := synced.docket("audit"); strings.Contains(audit, " 0 records") {
		t.Error(audit)
	}
}
