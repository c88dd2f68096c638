package cli

import (
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/docket/docket/internal/testkit/scopetest"
)

// TestScope runs the scripts of testdata/scope, which have these commands too:
//
//	project                  make the repository "repo", with folders api, db and ui, and enter it
//	write FILE AREA [LINES]  add lines in an area's style to a file, whose name may have Go's escapes
//	commit NAME [FILE AREA]  write, commit everything, and set a variable to the commit's id
func TestScope(t *testing.T) {
	git := func(ts *testscript.TestScript, args ...string) { ts.Check(ts.Exec("git", args...)) }
	add := func(ts *testscript.TestScript, name, text string) {
		if unquoted, err := strconv.Unquote(`"` + name + `"`); err == nil {
			name = unquoted
		}
		name = ts.MkAbs(name)
		old, _ := os.ReadFile(name)
		ts.Check(os.MkdirAll(filepath.Dir(name), 0o777))
		ts.Check(os.WriteFile(name, append(old, text...), 0o666))
	}
	write := func(ts *testscript.TestScript, _ bool, args []string) {
		lines := 12
		if len(args) > 2 {
			lines, _ = strconv.Atoi(args[2])
		}
		old, _ := os.ReadFile(ts.MkAbs(args[0]))
		add(ts, args[0], scopetest.Text(args[1], int(crc32.ChecksumIEEE(append(old, args[0]...))), lines))
	}
	commit := func(ts *testscript.TestScript, _ bool, args []string) {
		if len(args) > 1 {
			write(ts, false, args[1:])
		}
		git(ts, "add", "-A")
		git(ts, "commit", "-q", "--allow-empty", "-m", "work "+args[0])
		git(ts, "rev-parse", "HEAD")
		id := ts.ReadFile("stdout")
		ts.Setenv(args[0], id[:len(id)-1])
	}
	params := scriptParams("testdata/scope")
	params.Cmds["write"], params.Cmds["commit"] = write, commit
	params.Cmds["project"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		git(ts, "init", "-q", "-b", "main", "repo")
		ts.Check(ts.Chdir("repo"))
		for name, text := range scopetest.Files() {
			add(ts, name, text)
		}
		commit(ts, false, []string{"BASE"})
	}
	testscript.Run(t, params)
}
