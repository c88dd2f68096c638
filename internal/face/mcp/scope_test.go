package mcp

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/testkit/scopetest"
)

func TestScopeShowsDriftFirstAndCannotBeRedrawn(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("init", "-q")
	c := connectIn(t, dir, Options{})
	c.write(".gitignore", "home\n")
	commit := func(files map[string]string) {
		for name, text := range files {
			_ = os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700)
			c.write(name, text)
		}
		git("add", "-A")
		git("commit", "-qm", "work")
	}
	commit(scopetest.Files())
	if message := c.fails("scope", object{"op": "place", "name": "api"}); !strings.Contains(message, "no scope") {
		t.Error(message)
	}
	terms := docket.ScopeTerms{Statement: "Maintain the HTTP API", Paths: []string{"api/**"}}
	if _, err := c.docket.DeclareScope(t.Context(), docket.DeclareScopeRequest{Name: "api", Terms: terms}); err != nil {
		t.Fatal(err)
	}
	for i := range maxPageItems {
		commit(map[string]string{"api/new.txt": scopetest.Text("api", i, 5)})
	}
	commit(map[string]string{"api/hidden.txt": scopetest.Text("db", 9, 12)})
	c.write("ui/draft.txt", "not committed")

	placed := c.call("scope", object{"op": "place", "name": "api"})
	first := placed["placements"].([]any)[0].(object)
	if placed["placed"] != maxPageItems+1.0 || first["verdict"] != "drift" || !strings.Contains(fmt.Sprint(first["reasons"]), "api/hidden.txt") ||
		!strings.Contains(fmt.Sprint(placed["uncommitted"]), "ui/draft.txt") || placed["not_sufficient_for"] == nil {
		t.Error(placed)
	}
	report := c.call("scope", object{"op": "report"})
	rest := c.call("scope", object{"op": "report", "offset": report["next"]})
	if report["status"] != "drift" || len(report["placements"].([]any))+len(rest["placements"].([]any)) != maxPageItems+1 {
		t.Error(report, rest)
	}
	if listed := c.call("scope", object{"op": "list"})["scopes"].([]any)[0].(object); listed["statement"] != terms.Statement || listed["waiting"] != 1.0 {
		t.Error(listed)
	}
	if message := c.fails("scope", object{"op": "amend", "name": "api"}); !strings.Contains(message, "choose from") {
		t.Error(message)
	}
}
