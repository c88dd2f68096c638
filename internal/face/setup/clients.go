package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A client is where one agent's client keeps its settings.
type client struct {
	name         string
	signs        []string // files that show that a project uses it
	servers, key string   // the JSON file of MCP servers, and the member that holds them
	hooks        string
	instructions string
}

var clients = []client{
	{name: "claude", signs: []string{".claude", "CLAUDE.md", ".mcp.json"},
		servers: ".mcp.json", key: "mcpServers", hooks: ".claude/settings.json", instructions: "CLAUDE.md"},
	{name: "cursor", signs: []string{".cursor", ".cursorrules"},
		servers: ".cursor/mcp.json", key: "mcpServers", instructions: "AGENTS.md"},
	{name: "vscode", signs: []string{".vscode/mcp.json", ".github/copilot-instructions.md"},
		servers: ".vscode/mcp.json", key: "servers", instructions: ".github/copilot-instructions.md"},
	{name: "codex", instructions: "AGENTS.md"}, // never chosen unasked: its settings are outside the project
	{name: "gemini", signs: []string{".gemini", "GEMINI.md"},
		servers: ".gemini/settings.json", key: "mcpServers", instructions: "GEMINI.md"},
}

// Clients returns the names of the clients that can be set up.
func Clients() []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.name
	}
	return names
}

const instructions = `## Evidence with Docket

- Before you state a value from a file or URL, record it with the docket ` + "`observe`" + ` tool, ` +
	`and use the citation that it returns: ` + "`[VALUE](TOKEN \"TITLE\")`" + `.
- Run tests and builds as ` + "`docket exec -- COMMAND`" + `, and give its token when you report the outcome.
- Before you rely on a token from someone else, ` + "`check`" + ` it with your own question. Act only on ` + "`accepted`" + `.
- ` + "`recall`" + ` what is already recorded before you look again.
`

func (o Options) edits() ([]edit, error) {
	for _, name := range o.Clients {
		if !slices.Contains(Clients(), name) {
			return nil, fmt.Errorf("%q is not a client: choose from %s", name, strings.Join(Clients(), ", "))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(clients), func(c client) bool {
		if len(o.Clients) > 0 {
			return !slices.Contains(o.Clients, c.name)
		}
		return !slices.ContainsFunc(c.signs, func(sign string) bool {
			_, err := os.Stat(filepath.Join(o.Project, sign))
			return err == nil
		})
	})
	if len(chosen) == 0 {
		chosen = clients[:1]
	}
	var edits []edit
	text := block{"<!-- docket:begin -->\n", instructions, "<!-- docket:end -->\n"}
	instruct := func(name string) {
		edits = append(edits, edit{filepath.Join(o.Project, name), "instructions for agents", text.add, text.remove})
	}
	for _, c := range chosen {
		if c.servers == "" && o.CodexHome == "" {
			return nil, errors.New("there is no home folder to find Codex's settings in; set CODEX_HOME")
		}
		if c.servers == "" {
			edits = append(edits, codexEdit(filepath.Join(o.CodexHome, "config.toml"), o.Command))
		} else {
			edits = append(edits, serverEdit(filepath.Join(o.Project, c.servers), c.key, o.Command))
		}
		if c.hooks != "" {
			edits = append(edits, hooksEdit(filepath.Join(o.Project, c.hooks), o.Command))
		}
		instruct(c.instructions)
	}
	if _, err := os.Stat(filepath.Join(o.Project, "AGENTS.md")); err == nil && o.Undo && len(o.Clients) == 0 {
		instruct("AGENTS.md") // all that Codex has in the project
	}
	return edits, nil
}

// A block is lines of ours between two marks, at the end of a file of the user's.
type block struct{ begin, body, end string }

// cut returns the text around the block.
func (b block) cut(text string) (before, after string, found bool, err error) {
	before, rest, found := strings.Cut(text, strings.TrimSpace(b.begin))
	if !found {
		return text, "", false, nil
	}
	if _, after, found = strings.Cut(rest, strings.TrimSpace(b.end)); !found {
		return "", "", false, fmt.Errorf("it has %s without %s", strings.TrimSpace(b.begin), strings.TrimSpace(b.end))
	}
	return before, strings.TrimPrefix(after, "\n"), true, nil
}

func (b block) add(text string) (string, error) {
	before, after, found, err := b.cut(text)
	if !found && text != "" {
		before = strings.TrimSuffix(before, "\n") + "\n\n"
	}
	return before + b.begin + b.body + b.end + after, err
}

func (b block) remove(text string) (string, error) {
	before, after, found, err := b.cut(text)
	if found && strings.HasSuffix(before, "\n\n") {
		before = strings.TrimSuffix(before, "\n")
	}
	return before + after, err
}

func codexEdit(path, command string) edit {
	server := block{
		begin: "# docket:begin\n",
		body:  "[mcp_servers.docket]\ncommand = " + strconv.Quote(command) + "\nargs = [\"mcp\"]\n",
		end:   "# docket:end\n",
	}
	add := func(text string) (string, error) {
		var config struct {
			Servers map[string]any `toml:"mcp_servers"`
		}
		if err := toml.Unmarshal([]byte(text), &config); err != nil {
			return "", err
		}
		if config.Servers["docket"] != nil {
			return text, nil
		}
		added, err := server.add(text)
		if err == nil && toml.Unmarshal([]byte(added), &config) != nil {
			return "", fmt.Errorf("mcp_servers is written so that no table can be added; add this yourself:\n%s", server.body)
		}
		return added, err
	}
	// Codex adds its own tables at the end of the file, which can put them between
	// our marks, so only the lines that we wrote are taken out.
	remove := func(text string) (string, error) {
		before, rest, found := strings.Cut(text, server.begin+"[mcp_servers.docket]\n")
		if !found {
			return text, nil
		}
		end := len(rest)
		for _, next := range []string{"\n[", "\n" + server.end} {
			if i := strings.Index(rest, next); i >= 0 {
				end = min(end, i+1)
			}
		}
		return strings.TrimSuffix(before, "\n") + strings.Replace(rest[end:], server.end, "", 1), nil
	}
	return edit{path, "the MCP server", add, remove}
}
