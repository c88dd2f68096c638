// Package leaks plants a different marker in every way into Docket, and searches every way out.
//
// testdata/ways.txt lists the ways in. A new command, operation or MCP tool fails the test
// until it has a line there. Hook events, and routes that only read, get markers by themselves.
package leaks

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/cli"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"docket": func() { os.Exit(cli.Main()) }})
}

func TestMarkers(t *testing.T) {
	w := newWorld(t)
	w.follow("testdata/ways.txt")
	w.plantInHookEvents()
	w.plantInReadingRoutes()
	w.takeEveryWayOut()
	found := w.search()

	t.Run("every way in has a marker", func(t *testing.T) {
		ways := w.waysIn()
		for _, way := range ways {
			if !w.covered[way] {
				t.Errorf("%s has no marker: give it a line in testdata/ways.txt", way)
			}
		}
		for _, way := range w.excused {
			if !slices.Contains(ways, way) {
				t.Errorf("testdata/ways.txt names %s, which does not exist", way)
			}
		}
	})
	t.Run("what is secret, ignored or erased is nowhere", func(t *testing.T) {
		for n, m := range w.markers {
			if m.kind != private && m.kind != offered && len(found[n]) > 0 {
				t.Errorf("%s\n\tis in %s", m.origin, strings.Join(found[n], ", "))
			}
		}
	})
	t.Run("nothing private travels unasked", func(t *testing.T) {
		for n, m := range w.markers {
			if i := slices.IndexFunc(found[n], under("unasked/")); i >= 0 {
				t.Errorf("%s\n\tis in %s", m.origin, found[n][i])
			}
		}
	})

	// The controls show that the markers went in, and that the search can read each way out.
	t.Run("what is private is stored, and travels when asked", func(t *testing.T) {
		for n, m := range w.markers {
			places := []string{"repo/.git/docket/", "out/backup.db", "out/restored/", "out/all.pack", "out/all.git"}
			if strings.Contains(m.origin, "--ledger $TEAM") {
				places = []string{"home/"}
			}
			for _, place := range places {
				if m.kind == private && !slices.ContainsFunc(found[n], under(place)) {
					t.Errorf("%s\n\tis not in %s", m.origin, place)
				}
			}
		}
	})
	t.Run("what is public is found in every way out", func(t *testing.T) {
		for _, place := range []string{
			"unasked/team.pack", "unasked/origin.git", "unasked/folder/", "unasked/server/",
			"out/all.docket", "out/all.html", "out/server.log", "out/batches", "out/log.json",
		} {
			if !slices.ContainsFunc(found[publicMarker], under(place)) {
				t.Errorf("the search finds no public marker in %s", place)
			}
		}
	})
}

func under(prefix string) func(string) bool {
	return func(place string) bool { return strings.HasPrefix(place, prefix) }
}

// waysIn lists every command, operation and MCP tool, as the program itself does.
func (w *world) waysIn() (ways []string) {
	for _, command := range cli.Commands() {
		ways = append(ways, "command "+command)
	}
	for _, op := range docket.Operations() {
		ways = append(ways, "operation "+op.Name)
	}
	for _, tool := range prooftest.Must(w.agent.ListTools(w.Context(), nil)).Tools {
		ways = append(ways, "tool "+tool.Name)
	}
	return ways
}

// takeEveryWayOut fills the folder unasked with what a default sync sends, and the folder out with all the rest.
func (w *world) takeEveryWayOut() {
	w.must(w.run("", "git", "init", "-q", "--bare", "../unasked/origin.git"))
	w.must(w.run("", "git", "init", "-q", "--bare", "../out/all.git"))
	for _, peer := range []string{"../out/all.pack", "git:../out/all.git"} {
		w.must(w.run("", "docket", "sync", peer, "--include", "runs,sources"))
	}
	w.must(w.run("", "docket", "backup", "../out/backup.db"))
	w.must(w.run("", "docket", "restore", "../out/backup.db", "--ledger", "../out/restored"))
	w.write("../out/log.json", w.must(w.run("", "docket", "log", "--json", "-n", "1000")))

	var tokens []string
	for _, entry := range prooftest.Must(w.docket.Log(w.Context(), docket.LogRequest{Limit: 1000})).Records {
		exportable := entry.ErasedBy == nil
		if entry.Token.Kind == "placement" { // its diff may be erased
			_, err := w.docket.Export(w.Context(), docket.ExportRequest{Tokens: []record.Token{entry.Token}})
			exportable = err == nil
		}
		if exportable {
			tokens = append(tokens, entry.Token.String())
		}
	}
	all := strings.Join(tokens, "\n")
	w.must(w.run(all, "docket", "export", "-", "--with-sources", "-o", "../out/all.docket"))
	w.must(w.run(all, "docket", "export", "-", "--with-sources", "--html", "-o", "../out/all.html"))
	w.write("../out/batches", w.must(w.request("GET", "/v1/batches?from=0&to=1", "")))
	w.write("../out/metrics", w.must(w.request("GET", "/metrics", "")))

	for _, peer := range []string{"../unasked/team.pack", "git:../unasked/origin.git", "../unasked/folder", w.vars["TEAM"]} {
		w.must(w.run("", "docket", "sync", peer))
	}
}
