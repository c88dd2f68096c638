// Package clients runs the real Claude Code, Codex and Gemini CLI against a scripted model.
//
// The clients are those that .ci/setup.d/clients.sh installs. Each runs in a network namespace
// that has only loopback, with an environment and a home folder of the test's making, and a dummy key.
package clients

import (
	"bytes"
	"context"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/docket/docket/internal/face/cli"
	"github.com/docket/docket/internal/testkit/needs"
	"github.com/docket/docket/internal/testkit/prooftest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"docket": func() { os.Exit(cli.Main()) }})
}

const isolatedVariable = "DOCKET_TEST_ISOLATED"

// isolate runs the test again in a network namespace. It reports whether this is that second run.
func isolate(t *testing.T) bool {
	needs.Env(t, "DOCKET_TEST_CLIENTS", "the clients that .ci/setup.d/clients.sh installs")
	if os.Getenv(isolatedVariable) != "" {
		for _, device := range prooftest.Must(net.Interfaces()) {
			if device.Flags&net.FlagUp != 0 && device.Flags&net.FlagLoopback == 0 {
				t.Fatalf("the namespace has the device %s", device.Name)
			}
		}
		return true
	}
	t.Parallel()
	unshare := []string{needs.Program(t, "unshare"), "--net"}
	if os.Getuid() != 0 {
		unshare = append(unshare, "--map-root-user")
	}
	unshare = append(unshare, "sh", "-c", `"$0" link set lo up && exec "$@"`, needs.Program(t, "ip"))
	if out, err := exec.Command(unshare[0], append(unshare[1:], "true")...).CombinedOutput(); err != nil {
		needs.Missing(t, "needs a network namespace: %v: %s", err, out)
	}
	args := append(unshare[1:], os.Args[0], "-test.run", "^"+strings.ReplaceAll(t.Name(), "/", "$/^")+"$", "-test.v")
	cmd := exec.CommandContext(t.Context(), unshare[0], args...)
	cmd.Env = append(os.Environ(), isolatedVariable+"=1")
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	if err != nil || !bytes.Contains(out, []byte("--- PASS: "+t.Name())) {
		t.Errorf("in the namespace: %v", err)
	}
	return false
}

// A machine is a user's home folder, their project, and all of their environment.
type machine struct {
	*testing.T
	home, project string
	env           []string
}

// newMachine returns a machine whose PATH has docket, node, npm, git and the system's own programs.
func newMachine(t *testing.T) *machine {
	m := &machine{T: t, home: t.TempDir(), project: t.TempDir()}
	programs := filepath.Join(m.home, "bin")
	m.must(os.Mkdir(programs, 0o700))
	for _, name := range []string{"docket", "node", "npm", "git"} {
		m.must(os.Symlink(needs.Program(t, name), filepath.Join(programs, name)))
	}
	path := programs + ":/usr/bin:/bin"
	m.env = []string{
		"HOME=" + m.home, "PATH=" + path, "SHELL=/bin/bash", "npm_config_update_notifier=false",
		"DOCKET_HOME=" + filepath.Join(m.home, "keys"),
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.org", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.org",
	}
	m.write(m.home, ".bash_profile", "PATH="+path+"\n") // Codex runs a login shell
	return m
}

func (m *machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m *machine) write(dir, name, content string) {
	m.Helper()
	path := filepath.Join(dir, name)
	m.must(os.MkdirAll(filepath.Dir(path), 0o700))
	m.must(os.WriteFile(path, []byte(content), 0o600))
}

// run runs a program in the project, with no standard input, and returns its two outputs.
func (m *machine) run(program string, args ...string) (stdout, stderr string) {
	m.Helper()
	ctx, cancel := context.WithTimeout(m.Context(), 100*time.Second)
	defer cancel()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = m.project, m.env
	cmd.Stdout, cmd.Stderr = &out, &errOut
	cmd.WaitDelay = 10 * time.Second
	if err := cmd.Run(); err != nil {
		m.Fatalf("%s %q: %v\n%s\n%s", program, args, err, &out, &errOut)
	}
	return out.String(), errOut.String()
}

// A client is how one real client is pointed at a scripted model, and run.
type client struct {
	name   string // for docket init
	script string // that starts it, in node_modules
	events func(m move, id string) []object
	// configure makes the client use the model at a URL, and contact nothing else.
	configure func(m *machine, url string)
	args      []string // all but the prompt
	// instructions is a file of the user's that it reads.
	instructions string
	// showsMessages says whether it prints, with these arguments, what a hook has for the user.
	showsMessages bool
}

var clients = []client{
	{
		name: "claude", script: "@anthropic-ai/claude-code/cli-wrapper.cjs", events: anthropicEvents,
		instructions: "AGENTS.md", showsMessages: true,
		args: []string{"--allowedTools", "Bash,mcp__docket", "--output-format", "stream-json", "--verbose", "-p"},
		configure: func(m *machine, url string) {
			m.env = append(m.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=dummy",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1")
		},
	},
	{
		name: "codex", script: ".bin/codex", events: openAIEvents,
		instructions: "AGENTS.md",
		args:         []string{"exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"},
		configure: func(m *machine, url string) {
			m.env = append(m.env, "SCRIPTED_KEY=dummy")
			m.write(m.home, ".codex/config.toml", `model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "`+url+`/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`)
		},
	},
	{
		name: "gemini", script: ".bin/gemini", events: geminiEvents,
		instructions: "GEMINI.md", showsMessages: true,
		args: []string{"-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p"},
		configure: func(m *machine, url string) {
			m.env = append(m.env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=dummy", "GEMINI_CLI_TRUST_WORKSPACE=true",
				"GEMINI_CLI_NO_RELAUNCH=true") // otherwise it starts twice
			m.write(m.home, ".gemini/settings.json", encode(object{
				"security":  object{"auth": object{"selectedType": "gemini-api-key"}},
				"privacy":   object{"usageStatisticsEnabled": false},
				"telemetry": object{"enabled": false},
				"general":   object{"enableAutoUpdate": false},
			}))
		},
	},
}

// serve starts a model with a script, and configures the client for it.
func (c client) serve(m *machine, script ...move) *model {
	scripted := &model{events: c.events, script: script}
	server := httptest.NewServer(scripted)
	m.Cleanup(server.Close)
	c.configure(m, server.URL)
	return scripted
}

// converse gives the client one prompt, and returns all that it printed.
func (c client) converse(m *machine) string {
	m.Helper()
	script := filepath.Join(os.Getenv("DOCKET_TEST_CLIENTS"), "node_modules", c.script)
	stdout, stderr := m.run("node", slices.Concat([]string{script}, c.args, []string{"Tidy the code."})...)
	return stdout + stderr
}
