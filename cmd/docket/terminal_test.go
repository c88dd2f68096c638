package main

import (
	"encoding/json"
	"runtime"
	"strings"
	"testing"
)

// hostile would clear the screen, start a line of its own and reverse the rest.
const hostile = "x\x1b[2J\u009b1m\a\r\naccepted FORGED\u2028\u202e"

func TestTextCannotSteerTheTerminal(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("its file names cannot hold control characters")
	}
	t.Parallel()
	u := newUser(t)
	// shown runs a command with and without --json, and returns the latter's stdout.
	shown := func(args ...string) (stdout string) {
		t.Helper()
		for _, format := range []string{"--json", "--json=false"} {
			cmd := u.command("docket", append(args, format)...)
			cmd.Env = append(cmd.Env, "DOCKET_AGENT="+hostile)
			got := u.run(cmd)
			all := got.stdout + "\n" + got.stderr
			if strings.ContainsAny(all, "\x1b\u009b\a\r\u2028\u202e") || strings.Contains(all, "\naccepted FORGED") {
				t.Errorf("%q prints %q", args, all)
			}
			if stdout = got.stdout; format != "--json" && !strings.Contains(all, "FORGED") {
				t.Errorf("%q does not show the text at all: %q", args, all)
			}
		}
		return stdout
	}
	quoted, _ := json.Marshal(hostile)
	u.write(hostile, hostile)
	fact := shown("observe", hostile, "--property", hostile, "--unit", hostile)
	derived := shown("derive", hostile, "d", "--expr", "[a, "+string(quoted)+"]", "a="+fact)
	u.write(hostile, "now"+hostile)
	shown("check", fact, derived)
	shown("check", fact, "--subject", "other"+hostile)
	shown("recall", hostile)
	shown("show", fact)
	shown("show", derived)
	shown("log")
	shown("export", derived, "--with-sources", "-o", "proof"+hostile)
	shown("check", "proof"+hostile)
	shown("whoami", "--name", hostile)
	shown("info", "--ledger", "l"+hostile)
	shown("show", strings.Fields(u.docket(0, "evict", fact, "--reason", hostile))[0])
	shown("recall", hostile, hostile)

	// Errors quote their causes.
	u.write("t.csv", "id,\""+hostile+"\"\na,\""+hostile+"\"\n")
	shown("import", "t.csv", "--subject-column", "none"+hostile)
	shown("import", "t.csv", "--subject-column", "id", "--time-column", "none"+hostile)
	shown("observe", "missing"+hostile)
	shown("observe", "t.csv", "--select", hostile)
	shown("derive", "s", "p", "--expr", "a", "a="+hostile)
	shown("trust", "add", hostile)
	shown("record", "--"+hostile)
	shown(hostile)
}
