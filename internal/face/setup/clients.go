package setup

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A client is where one agent's client keeps its settings.
type client struct {
	name         string
	signs        []string // files that show that a project uses it
	servers      servers
	hooks        hooks
	instructions string
}

// copilotHooks serve Copilot CLI and VS Code. Under these names, both send Claude Code's fields.
var copilotHooks = hooks{
	file: ".github/hooks/docket.json", client: "copilot", isFlat: true, timeout: 10,
	events: "PreToolUse PostToolUse PostToolUseFailure SessionStart UserPromptSubmit SubagentStop PreCompact Stop SessionEnd",
}

var clients = []client{
	{
		name: "claude", signs: []string{".claude", "CLAUDE.md", ".mcp.json"}, instructions: "CLAUDE.md",
		servers: servers{file: ".mcp.json", key: "mcpServers"},
		hooks: hooks{
			file: ".claude/settings.json", client: "claude", timeout: 10,
			events: "PreToolUse PostToolUse PostToolUseFailure PermissionDenied " +
				"SessionStart UserPromptSubmit SubagentStart SubagentStop PreCompact Stop SessionEnd",
		},
	},
	{
		name: "cursor", signs: []string{".cursor", ".cursorrules"}, instructions: "AGENTS.md",
		servers: servers{file: ".cursor/mcp.json", key: "mcpServers"},
		// There is no preToolUse, whose only documented answers are to allow the call and to deny it.
		hooks: hooks{
			file: ".cursor/hooks.json", client: "cursor", isFlat: true, timeout: 10,
			events: "postToolUse postToolUseFailure sessionStart beforeSubmitPrompt afterAgentResponse preCompact stop sessionEnd",
		},
	},
	{
		name: "vscode", signs: []string{".vscode/mcp.json", ".github/copilot-instructions.md"}, instructions: ".github/copilot-instructions.md",
		servers: servers{file: ".vscode/mcp.json", key: "servers", transport: "stdio"},
		hooks:   copilotHooks,
	},
	{
		name: "copilot", signs: []string{".github/copilot"}, instructions: ".github/copilot-instructions.md",
		servers: servers{file: ".mcp.json", key: "mcpServers"},
		hooks:   copilotHooks,
	},
	{
		// It has no signs, since its settings are outside the project and must not change unasked.
		name: "codex", instructions: "AGENTS.md",
		hooks: hooks{
			file: "hooks.json", client: "codex", timeout: 10,
			events: "PreToolUse PostToolUse SessionStart UserPromptSubmit SubagentStart SubagentStop PreCompact Stop SessionEnd",
		},
	},
	{
		name: "gemini", signs: []string{".gemini", "GEMINI.md"}, instructions: "GEMINI.md",
		// Gemini CLI keeps from a server the variables that look like credentials, unless its entry names them.
		servers: servers{file: ".gemini/settings.json", key: "mcpServers", passes: []string{"DOCKET_KEY", "DOCKET_TOKEN"}},
		hooks: hooks{
			file: ".gemini/settings.json", client: "gemini", timeout: 10_000,
			events: "BeforeTool AfterTool SessionStart BeforeAgent AfterAgent SessionEnd",
		},
	},
}

// Clients returns the names of the clients that can be set up.
func Clients() []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.name
	}
	return names
}

// has reports whether the project has a file or a folder.
func (o Options) has(name string) bool {
	_, err := os.Stat(filepath.Join(o.Project, name))
	return err == nil
}

// chosen returns the clients to set up.
func (o Options) chosen() ([]client, error) {
	for _, name := range o.Clients {
		if !slices.Contains(Clients(), name) {
			return nil, fmt.Errorf("%q is not a client: choose from %s", name, strings.Join(Clients(), ", "))
		}
	}
	chosen := slices.DeleteFunc(slices.Clone(clients), func(c client) bool {
		if len(o.Clients) > 0 {
			return !slices.Contains(o.Clients, c.name)
		}
		return !slices.ContainsFunc(c.signs, o.has)
	})
	if len(chosen) == 0 {
		return clients[:1], nil
	}
	return chosen, nil
}

func (o Options) edits() ([]edit, error) {
	chosen, err := o.chosen()
	if err != nil {
		return nil, err
	}
	var edits []edit
	for _, c := range chosen {
		switch {
		case c.name != "codex":
			edits = append(edits, c.servers.edit(o), c.hooks.edit(o.Project, o))
		case o.CodexHome == "":
			return nil, errors.New("there is no home folder to find Codex's settings in; set CODEX_HOME")
		default:
			edits = append(edits, codexEdit(o), c.hooks.edit(o.CodexHome, o))
		}
	}
	return append(edits, o.instructionEdits(chosen)...), nil
}
