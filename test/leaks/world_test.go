package leaks

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/httpapi"
	"github.com/docket/docket/internal/face/mcp"
	"github.com/docket/docket/internal/testkit/earthtest"
	"github.com/docket/docket/internal/testkit/fake"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/internal/trust/bearer"
	"github.com/docket/docket/record"
)

// A world is one user's machine, with a repository and the servers that they reach.
// Whatever Docket writes is under dir.
type world struct {
	*testing.T
	dir    string
	docket *docket.Docket
	// Two servers have the repository's ledger. One acts as the user, and the other is called by an admin.
	own, operated endpoint
	agent         *sdk.ClientSession
	vars          map[string]string // what ways.txt calls $NAME

	markers []marker
	covered map[string]bool // the ways in that have a marker, or a reason to have none
	excused []string        // those that ways.txt names without running them
	inputs  map[string]bool // the files that the test wrote
}

type endpoint struct{ url, token string }

type markerKind int

const (
	secret  markerKind = iota // it has a credential's shape, and may be stored nowhere
	ignored                   // it is in a file that git ignores, and may be stored nowhere
	erased                    // it has been evicted, and may be left nowhere
	private                   // it is stored, and travels only when asked
	offered                   // it is private, in a field that Docket may pass over
)

type marker struct {
	kind   markerKind
	origin string // where it was planted
}

const (
	// markerPrefix and four digits are how the search knows a marker.
	markerPrefix = "zqxj"
	// publicMarker is the number of a word that is meant to get out.
	publicMarker = 9999
)

func markerText(n int) string { return fmt.Sprintf("%s%04d", markerPrefix, n) }

// plant returns a new marker.
func (w *world) plant(kind markerKind, origin string) string {
	text := markerText(len(w.markers))
	w.markers = append(w.markers, marker{kind, origin})
	if kind == secret {
		return "ghp_" + text + fake.Random(fake.Base62, 36-len(text))
	}
	return text
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, dir: prooftest.Must(filepath.EvalSymlinks(t.TempDir())), covered: map[string]bool{}, inputs: map[string]bool{}}
	for _, name := range []string{"repo", "home", "tmp", "web", "out", "unasked"} {
		w.check(os.Mkdir(filepath.Join(w.dir, name), 0o700))
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DOCKET_") || strings.HasPrefix(name, "CLAUDE_") {
			t.Setenv(name, "")
		}
	}
	for _, name := range []string{"HOME", "USERPROFILE", "DOCKET_HOME", "CODEX_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, filepath.Join(w.dir, "home"))
	}
	t.Setenv("TMPDIR", filepath.Join(w.dir, "tmp"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("DOCKET_TOKEN", bearer.NewSecret())
	w.write("../home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[core]\nlogAllRefUpdates = false\n")
	w.must(w.run("", "git", "init", "-q", "-b", "main"))

	// It answers any request with the file in the folder web that the path ends in.
	web := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		http.ServeFile(out, r, filepath.Join(w.dir, "web", path.Base(r.URL.Path)))
	}))
	t.Cleanup(web.Close)
	scenes := new(earthtest.Server)
	scenes.AddSeasons(64)
	catalogs := http.NewServeMux()
	catalogs.Handle("/", scenes)
	catalogs.HandleFunc("/{any}/search", func(out http.ResponseWriter, r *http.Request) {
		http.StripPrefix("/"+r.PathValue("any"), scenes).ServeHTTP(out, r)
	})
	earth := httptest.NewServer(catalogs)
	t.Cleanup(earth.Close)
	hosts := []string{strings.TrimPrefix(web.URL, "http://"), strings.TrimPrefix(earth.URL, "http://")}

	w.docket = w.open("")
	owner := os.Getenv("DOCKET_TOKEN")
	w.own = endpoint{w.serve(w.docket, owner, hosts), owner}
	admin := prooftest.Must(w.docket.AddBearer(t.Context(), docket.AddBearerRequest{Name: "admin", Right: docket.RightAdmin}))
	w.operated = endpoint{w.serve(w.docket, "", nil), admin.Secret}
	w.vars = map[string]string{
		"WEB": web.URL, "HOST": hosts[0], "EARTH": earth.URL, "PUBLIC": markerText(publicMarker),
		"TEAM":   w.serve(w.open(filepath.Join(w.dir, "unasked", "server")), owner, nil),
		"USER":   prooftest.Must(w.docket.Whoami(t.Context(), docket.WhoamiRequest{})).Author.String(),
		"DEVICE": madeUpKey(1), "STRANGER": madeUpKey(2),
		"MODEL": filepath.ToSlash(prooftest.Must(filepath.Abs("../released/testdata/inputs/model"))),
	}

	serverEnd, clientEnd := sdk.NewInMemoryTransports()
	prooftest.Must(mcp.NewServer(w.docket, mcp.Options{Root: w.path("."), Hosts: hosts}).Connect(t.Context(), serverEnd, nil))
	w.agent = prooftest.Must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), clientEnd, nil))
	t.Cleanup(func() { w.agent.Close() })
	return w
}

func madeUpKey(seed byte) string {
	return record.Key(ed25519.NewKeyFromSeed(bytes.Repeat([]byte{seed}, ed25519.SeedSize))[ed25519.SeedSize:]).String()
}

func (w *world) open(ledger string) *docket.Docket {
	d := prooftest.Must(docket.Open(docket.Options{Dir: w.path("."), Ledger: ledger}))
	w.Cleanup(func() { d.Close() })
	return d
}

// serve starts a server, and returns its URL.
func (w *world) serve(d *docket.Docket, owner string, hosts []string) string {
	file := prooftest.Must(os.OpenFile(w.path("../out/server.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	w.Cleanup(func() { file.Close() })
	options := httpapi.Options{
		Root: w.path("."), Hosts: hosts, Owner: owner, Limits: httpapi.DefaultLimits(),
		Log: slog.New(slog.NewJSONHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug})).With("server", markerText(publicMarker)),
	}
	options.Rate = 0
	server := httptest.NewServer(prooftest.Must(httpapi.New(w.Context(), d, options)))
	w.Cleanup(server.Close)
	return server.URL
}

// path returns the place of a file that is named from the repository.
func (w *world) path(name string) string { return filepath.Join(w.dir, "repo", name) }

func (w *world) write(name, content string) {
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o700))
	w.check(os.WriteFile(w.path(name), []byte(content), 0o600))
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) must(output string, err error) string {
	w.Helper()
	w.check(err)
	return output
}

// run runs a program in the repository, and returns its standard output.
func (w *world) run(stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(w.Context(), args[0], args[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = w.path("."), strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%q: %w\n%.500s%s", args, err, stdout, &stderr)
	}
	return string(stdout), err
}

func (w *world) request(method, path, body string) (string, error) {
	server := w.own
	if strings.HasPrefix(path, "/v1/token/") {
		server = w.operated
	}
	req := prooftest.Must(http.NewRequestWithContext(w.Context(), method, server.url+path, strings.NewReader(body)))
	req.Header.Set("Authorization", "Bearer "+server.token)
	req.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(req)
	w.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, answer)
	}
	return string(answer), err
}
