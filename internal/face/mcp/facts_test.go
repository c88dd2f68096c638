package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

func TestCheckFailsClosed(t *testing.T) {
	c := connect(t, Options{})
	c.write("app.json", `{"port": 48213}`)
	token := c.call("observe", object{"source": "app.json", "select": "json:$.port", "subject": "app", "property": "port"})["token"].(string)
	bare := token[strings.LastIndex(token, ":")+1:]
	for _, args := range []object{
		{"token": token}, {"token": token, "value": 48213}, {"token": token, "subject": "app"}, {"token": bare, "subject": "app"},
		{"token": token, "subject": "", "property": nil}, {"token": token, "ask": object{"source": "", "select": ""}},
	} {
		if message := c.fails("check", args); !strings.Contains(message, "your own question") {
			t.Errorf("%v: %s", args, message)
		}
	}
	if message := c.fails("check", object{"token": token, "subject": "app", "property": "port", "valeu": 1}); !strings.Contains(message, `"valeu"`) {
		t.Error(message)
	}

	ask := object{"token": bare, "subject": "app", "property": "port"}
	if answer := c.call("check", ask); answer["verdict"] != "accepted" || answer["value"] != 48213.0 || answer["token"] != token {
		t.Errorf("the right question: %v", answer)
	}
	withheld := func(want string, args object) {
		t.Helper()
		if answer := c.call("check", args); answer["verdict"] != want || strings.Contains(fmt.Sprint(answer), "4821") {
			t.Errorf("%v: want %s and no value, got %v", args, want, answer)
		}
	}
	withheld("refused", object{"token": token, "subject": "db", "property": "port"})
	withheld("refused", object{"text": token})
	withheld("undecided", object{"token": strings.Repeat("q", 52), "subject": "app", "property": "port"})
	c.write("app.json", `{"port": 48214}`)
	withheld("stale", ask)
}

func TestCitationsAndProofs(t *testing.T) {
	c := connect(t, Options{})
	a := c.call("observe", object{"subject": "shop", "property": "sales", "value": 3})
	third := c.call("derive", object{"subject": "shop", "property": "share", "expr": "1.0 / double(a)", "inputs": object{"a": a["token"]}})
	rounded := strings.Replace(third["citation"].(string), "[0.3333333333333333]", "[0.33]", 1)
	answer := c.call("check", object{"text": a["citation"].(string) + " and 17 and\n" + rounded})
	second := answer["results"].([]any)[1].(object)
	if answer["verdict"] != "accepted" || answer["uncited_numbers"] != 1.0 || second["rounded"] != true || second["line"] != 2.0 {
		t.Errorf("%v", answer)
	}

	token, _ := record.ParseToken(a["token"].(string))
	exported, err := c.docket.Export(t.Context(), docket.ExportRequest{Tokens: []record.Token{token}})
	if err != nil {
		t.Fatal(err)
	}
	c.write("a.docket", string(exported.Proof))
	for want, args := range map[string]object{
		"accepted":  {"token": a["token"], "subject": "shop", "property": "sales", "proof": "a.docket"},
		"undecided": {"token": third["token"], "subject": "shop", "property": "share", "proof": "a.docket"},
	} {
		if answer := c.call("check", args); answer["verdict"] != want {
			t.Errorf("want %s: %v", want, answer)
		}
	}
}

func TestLongNumbersAreNotRounded(t *testing.T) {
	c := connect(t, Options{})
	answer := c.call("observe", object{"subject": "s", "property": "p", "value": "9007199254740993"})
	if answer["value"] != "9007199254740993" {
		t.Errorf("%v", answer)
	}
	for stated, want := range map[string]string{"9007199254740993": "accepted", "9007199254740992": "refused"} {
		if got := c.call("check", object{"token": answer["token"], "subject": "s", "property": "p", "value": stated}); got["verdict"] != want {
			t.Errorf("%s: %v", stated, got)
		}
	}
}

func TestLongAnswersComeInPages(t *testing.T) {
	c := connect(t, Options{})
	long := strings.Repeat("é0123456789", 3000)
	var reqs []docket.RecordRequest
	for i := range 50 {
		reqs = append(reqs, docket.RecordRequest{Statement: docket.Statement{Subject: "s", Property: fmt.Sprint("p", i)}, Value: record.Text(long)})
	}
	written, err := c.docket.RecordAll(t.Context(), reqs)
	if err != nil {
		t.Fatal(err)
	}
	pages := func(name string, args object, each func(object)) {
		for more := true; more; {
			answer := c.call(name, args)
			each(answer)
			args["offset"], more = answer["next"]
		}
	}
	seen := map[any]bool{}
	pages("recall", object{"subject": "s"}, func(answer object) {
		for _, f := range answer["facts"].([]any) {
			seen[f.(object)["token"]] = true
		}
	})
	var joined string
	pages("check", object{"token": written[0].Token, "subject": "s", "property": "p0"}, func(answer object) { joined += answer["value_part"].(string) })
	if len(seen) != 50 || joined != string(record.Text(long)) {
		t.Errorf("the pages held %d facts, and %d bytes of the value", len(seen), len(joined))
	}
}

func TestPathsAndURLsObeyTheAllowLists(t *testing.T) {
	hits := 0
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { hits++; fmt.Fprint(w, "served") }))
	defer server.Close()
	outside := filepath.Join(t.TempDir(), "outside.txt")
	c := connect(t, Options{})
	if err := os.WriteFile(outside, []byte("outside"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(outside, filepath.Join(c.dir, "link")); err != nil {
		t.Fatal(err)
	}
	token := c.call("observe", object{"subject": "s", "property": "p", "value": 1})["token"] // which makes the key
	relative, _ := filepath.Rel(c.dir, outside)
	for _, name := range []string{outside, relative, "link", "home/key", server.URL} {
		for tool, args := range map[string]object{
			"observe": {"source": name},
			"check":   {"token": token, "subject": "s", "property": "p", "proof": name},
		} {
			if message := c.fails(tool, args); !strings.Contains(message, "not allowed") {
				t.Errorf("%s %s: %s", tool, name, message)
			}
		}
	}
	if hits != 0 {
		t.Error("a host was contacted that is not allowed")
	}
	allowed := connect(t, Options{Hosts: []string{server.Listener.Addr().String()}})
	if answer := allowed.call("observe", object{"source": server.URL}); answer["value"] != "served" {
		t.Errorf("%v", answer)
	}
}

func TestRunTool(t *testing.T) {
	c := connect(t, Options{})
	start := c.call("run", object{"op": "start", "item": "task-1", "nonce": "n1"})["token"]
	c.call("run", object{"op": "step", "run": start, "name": "add", "input": object{"a": 1}, "output": 2})
	ask := object{"token": start, "ask": object{"item": "task-1", "nonce": "n1"}}
	if answer := c.call("check", ask); answer["verdict"] != "undecided" {
		t.Errorf("with no end: %v", answer)
	}
	end := c.call("run", object{"op": "end", "run": start, "output": "done"})["token"]
	if answer := c.call("check", ask); answer["verdict"] != "accepted" || answer["token"] != end || answer["value"] != "done" {
		t.Errorf("with an end: %v", answer)
	}
	if answer := c.call("run", object{"op": "show", "run": end}); answer["count"] != 1.0 {
		t.Errorf("%v", answer)
	}
	if runs := c.call("run", object{"op": "list"})["runs"].([]any); len(runs) != 1 || runs[0].(object)["token"] != end {
		t.Errorf("%v", runs)
	}
}
