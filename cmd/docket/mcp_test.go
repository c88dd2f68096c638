package main

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/needs"
)

type object = map[string]any

func mcpFolder(t *testing.T) string {
	return needs.Env(t, "DOCKET_TEST_MCP", "the MCP clients and servers that .ci/setup.d/mcp.sh installs")
}

// A session is an official client that is connected to a server.
type session struct {
	*user
	Version string
	Tools   []string
	calls   io.WriteCloser
	results *json.Decoder
	wait    func() error
}

// connect starts a script of testdata, which starts the server.
func (u *user) connect(script, mode string, server ...string) *session {
	u.Helper()
	program := filepath.Join(mcpFolder(u.T), "python", "bin", "python")
	if script == "client.mjs" {
		program = needs.Program(u, "node")
	}
	script, err := filepath.Abs(filepath.Join("testdata", script))
	u.must(err)
	cmd := u.command(program, append([]string{script, mode}, server...)...)
	cmd.Stderr = u.Output()
	calls, err := cmd.StdinPipe()
	u.must(err)
	results, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	s := &session{user: u, calls: calls, results: json.NewDecoder(results), wait: cmd.Wait}
	u.must(s.results.Decode(s))
	return s
}

func (s *session) call(tool string, args object) (result object) {
	s.Helper()
	s.must(json.NewEncoder(s.calls).Encode(object{"name": tool, "arguments": args}))
	s.must(s.results.Decode(&result))
	return result
}

func (s *session) close() {
	s.Helper()
	s.must(s.calls.Close())
	s.must(s.wait())
}

func TestOfficialClients(t *testing.T) {
	for _, c := range []struct{ script, mode, version string }{
		{"client.py", "legacy", "2025-11-25"},
		{"client.py", "auto", "2026-07-28"},
		{"client.mjs", "v1", "2025-11-25"},
		{"client.mjs", "auto", "2026-07-28"},
	} {
		t.Run(c.script+" "+c.mode, func(t *testing.T) {
			u := newUser(t)
			u.write("order.json", `{"id": 9007199254740993}`)
			s := u.connect(c.script, c.mode, "docket", "mcp")
			if s.Version != c.version || !slices.Contains(s.Tools, "check") {
				t.Errorf("the client agreed on %q, and sees the tools %q", s.Version, s.Tools)
			}
			answer := func(tool string, args object) object {
				t.Helper()
				result := s.call(tool, args)
				structured, ok := result["structuredContent"].(object)
				text := result["content"].([]any)[0].(object)["text"].(string)
				if !ok || !strings.Contains(text, structured["token"].(string)) {
					t.Fatalf("%s %v: %v", tool, args, result)
				}
				return structured
			}
			token := answer("observe", object{"source": "order.json", "select": "json:$.id", "subject": "order", "property": "id"})["token"]
			if got := answer("check", object{"token": token, "subject": "order", "property": "id"}); got["verdict"] != "accepted" || got["value"] != "9007199254740993" {
				t.Errorf("the right question gave %v", got)
			}
			if got := answer("check", object{"token": token, "subject": "refund", "property": "id"}); got["verdict"] != "refused" || got["value"] != nil {
				t.Errorf("another question gave %v", got)
			}
			if got := s.call("check", object{"token": token}); got["isError"] != true {
				t.Errorf("no question gave %v", got)
			}
			s.close()
			u.holds(token.(string))
		})
	}
}

// Each result must be the one that the server gives without the proxy, and its token.
func TestProxyOnTheReferenceServers(t *testing.T) {
	type call struct {
		tool string
		args object
	}
	files := t.TempDir()
	long := filepath.Join(files, "long.txt")
	if err := os.WriteFile(long, []byte(strings.Repeat("naïve \"text\" <&>\n", 10_000)), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		server, arg  string
		script, mode string
		calls        []call
	}{
		{"server-filesystem", files, "client.mjs", "v1", []call{
			{"list_directory", object{"path": files}},
			{"read_text_file", object{"path": long}},
			{"read_text_file", object{"path": filepath.Join(files, "missing")}},
		}},
		{"server-everything", "stdio", "client.py", "auto", []call{
			{"get-sum", object{"a": 1, "b": 2}},
			{"get-tiny-image", object{}},
			{"get-structured-content", object{"location": "Chicago"}},
			{"trigger-long-running-operation", object{"duration": 0.3, "steps": 2}},
		}},
	} {
		t.Run(c.server, func(t *testing.T) {
			u := newUser(t)
			server := []string{"node", filepath.Join(mcpFolder(t), "node_modules", "@modelcontextprotocol", c.server, "dist", "index.js"), c.arg}
			direct := u.connect(c.script, c.mode, server...)
			proxied := u.connect(c.script, c.mode, append([]string{"docket", "proxy", "--item", "session", "--"}, server...)...)
			if !slices.Equal(proxied.Tools, direct.Tools) || proxied.Version != direct.Version {
				t.Errorf("the proxy gives %s %q, and the server %s %q", proxied.Version, proxied.Tools, direct.Version, direct.Tools)
			}
			var token string
			for _, call := range c.calls {
				want, got := direct.call(call.tool, call.args), proxied.call(call.tool, call.args)
				token = got["_meta"].(object)["docket/token"].(string)
				want["_meta"] = object{"docket/token": token}
				want["content"] = append(want["content"].([]any), object{"type": "text", "text": "Recorded as " + token})
				if structured, ok := want["structuredContent"].(object); ok {
					structured["docket_token"] = token
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s gave %.200v, want %.200v", call.tool, got, want)
				}
				input, _ := json.Marshal(call.args)
				u.docket(0, "check", token, "--tool", call.tool, "--input", string(input), "--outcome", "any")
			}
			direct.close()
			proxied.close()
			var run struct{ Token string }
			u.must(json.Unmarshal([]byte(u.docket(0, "run", "show", token, "--json")), &run))
			u.docket(0, "check", run.Token, "--item", "session")
		})
	}
}
