package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestLimits goes just past each limit in docs/reference/ledger.md.
func TestLimits(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for name, size := range map[string]int64{"source": 128<<20 + 1, "proof": 256<<20 + 1, "trust": 1<<20 + 1} {
		u.write(name, "")
		u.must(os.Truncate(filepath.Join(u.dir, name), size)) // sparse
	}
	u.write("long.txt", strings.Repeat("a", 4<<20))
	u.write("deep.json", nested(201))
	u.write("wide.csv", "id,n\na,"+strings.Repeat("1", 1<<20)+"\n")

	name := strings.Repeat("n", 1024)
	x := "x=" + u.docket(0, "record", name, name, nested(64), "--unit", name)
	for _, c := range []struct {
		cause string
		args  []string
	}{
		{"limit of 1024", []string{"record", name + "n", "p", "1"}},
		{"limit of 1024", []string{"record", "s", name + "n", "1"}},
		{"limit of 1024", []string{"record", "s", "p", "1", "--unit", name + "n"}},
		{"64", []string{"record", "s", "p", nested(65)}},
		{"64", []string{"record", "s", "p", nested(20_000)}},
		{"exponent", []string{"record", "s", "p", "1e1234567"}},
		{"limit of", []string{"observe", "long.txt"}},
		{"128 MiB", []string{"observe", "source"}},
		{"128 MiB", []string{"import", "source", "--subject-column", "id"}},
		{"200", []string{"observe", "deep.json", "--select", "json:$[0]"}},
		{"1 MiB", []string{"import", "wide.csv", "--subject-column", "id"}},
		{"256 MiB", []string{"check", "proof"}},
		{"1 MiB", []string{"trust", "add", "trust"}},
		{"limit", []string{"derive", "s", "p", x, "--expr", strings.Repeat(" ", 16<<10) + "x"}},
		{"250", []string{"derive", "s", "p", x, "--expr", nested(251)}},
		{"cost", []string{"derive", "s", "p", x, "--expr", "range(9999).all(a, range(9999).all(b, a + b >= 0))"}},
	} {
		u.fails(c.cause, u.command("docket", c.args...))
	}
	if info := u.docket(0, "info", "--json"); !strings.Contains(info, `"records":1,`) {
		t.Errorf("something past a limit was stored: %s", info)
	}
}
