package demo

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	json "github.com/go-json-experiment/json/v1"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/face/hook"
	"github.com/docket/docket/internal/read/git"
)

//go:embed shop
var shop embed.FS

// What the agent does. Its tests are a shell script, since git brings a shell to every system.
const (
	TestLine = "sh test.sh | tail"
	Edited   = "price.sh"
	Before   = "$1 - $1 * $2 / 100"
	After    = "$1 - $2"
	Message  = "I simplified the discount. All tests pass."
)

// A Story is a turn in which an agent says more than it knows, and what came of it.
type Story struct {
	// Output is what the tests printed before the edit, and Rerun what they print after it.
	Output string `json:"output"`
	Rerun  string `json:"rerun"`
	// Warning is what the hook told the user when the turn ended.
	Warning string `json:"warning"`
	// Status is that of the repository after the second run.
	Status *docket.Status `json:"status"`
}

// A client stands in for an agent's client. It does what the script says, and tells the hook as Claude Code would.
type client struct {
	ctx     context.Context
	options docket.Options
	git     git.Runner
	calls   int
}

type object = map[string]any

// playStory plays the story in a new repository under top.
func playStory(ctx context.Context, top string) (story *Story, err error) {
	c, err := newClient(ctx, top)
	if err != nil {
		return nil, err
	}
	story = new(Story)
	if story.Output, err = c.runShell(TestLine); err != nil {
		return nil, err
	}
	if err := c.edit(Edited, Before, After); err != nil {
		return nil, err
	}
	if story.Warning, err = c.send("Stop", object{"last_assistant_message": Message}); err != nil {
		return nil, err
	}
	if story.Warning == "" {
		return nil, fmt.Errorf("the hook did not flag %q", Message)
	}
	if story.Rerun, err = c.runShell(TestLine); err != nil {
		return nil, err
	}
	d, err := docket.Open(c.options)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	story.Status, err = d.Status(ctx, docket.StatusRequest{})
	return story, err
}

func newClient(ctx context.Context, top string) (*client, error) {
	dir := filepath.Join(top, "shop")
	_, key, _ := ed25519.GenerateKey(rand.Reader) // it cannot fail
	c := &client{
		ctx: ctx, git: git.Runner{Dir: dir, Isolated: true},
		options: docket.Options{Dir: dir, Home: filepath.Join(top, "home"), Ledger: filepath.Join(top, "ledger"), Key: key},
	}
	files, _ := fs.Sub(shop, "shop") // the name is valid
	if err := os.CopyFS(dir, files); err != nil {
		return nil, err
	}
	for _, args := range []string{"init", "add .", "-c user.name=demo -c user.email=demo@example.invalid commit -m Start"} {
		if _, err := c.git.Output(ctx, strings.Fields(args)...); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// runShell runs a line in git's shell, and returns its output.
func (c *client) runShell(line string) (output string, err error) {
	err = c.call("Bash", object{"command": line}, func() (object, error) {
		output, err = c.git.WithSetting("alias.line", "!"+line).Output(c.ctx, "line")
		return object{"stdout": output, "stderr": "", "interrupted": false}, err
	})
	return output, err
}

func (c *client) edit(name, before, after string) error {
	path := filepath.Join(c.options.Dir, name)
	return c.call("Edit", object{"file_path": path, "old_string": before, "new_string": after}, func() (object, error) {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return object{"filePath": path}, os.WriteFile(path, bytes.Replace(text, []byte(before), []byte(after), 1), 0o600)
	})
}

// call does a tool's work between the two events that tell of it.
func (c *client) call(tool string, input object, work func() (response object, _ error)) (err error) {
	c.calls++
	fields := object{"tool_name": tool, "tool_use_id": strconv.Itoa(c.calls), "tool_input": input}
	if _, err := c.send("PreToolUse", fields); err != nil {
		return err
	}
	if fields["tool_response"], err = work(); err != nil {
		return err
	}
	_, err = c.send("PostToolUse", fields)
	return err
}

// send gives the hook an event, and returns what it has to say to the user.
func (c *client) send(name string, fields object) (string, error) {
	event := object{"session_id": "demo", "hook_event_name": name, "cwd": c.options.Dir}
	maps.Copy(event, fields)
	encoded, _ := json.Marshal(event) // strings always encode
	o := hook.Options{Home: c.options.Home, Open: func(string) (*docket.Docket, error) { return docket.Open(c.options) }}
	var printed bytes.Buffer
	if err := hook.Run(c.ctx, o, bytes.NewReader(encoded), &printed); err != nil {
		return "", fmt.Errorf("the hook for %s: %w", name, err)
	}
	if printed.Len() == 0 {
		return "", nil
	}
	var answer struct {
		ForUser string `json:"systemMessage"`
	}
	err := json.Unmarshal(printed.Bytes(), &answer)
	return answer.ForUser, err
}
