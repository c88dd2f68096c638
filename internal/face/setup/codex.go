package setup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

const (
	codexTable = "[mcp_servers.docket]\n"
	// Codex gives a server only the variables that its entry names. Without these,
	// the server would make a key of its own, and write to another ledger than the hooks.
	codexVariables = `env_vars = ["DOCKET_HOME", "DOCKET_KEY", "DOCKET_LEDGER", "DOCKET_TOKEN", "DOCKET_AGENT", ` +
		`"DOCKET_MODELS", "XDG_CONFIG_HOME", "XDG_DATA_HOME"]` + "\n"
)

// A codexConfig is what matters here of config.toml.
type codexConfig struct {
	Servers map[string]map[string]any `toml:"mcp_servers"`
	// Fallbacks are read for instructions if there is no AGENTS.md.
	Fallbacks []string `toml:"project_doc_fallback_filenames"`
}

// codexInstructions returns the project's file of instructions that Codex reads. A new AGENTS.md would hide a fallback.
func (o Options) codexInstructions() string {
	var config codexConfig
	content, _ := os.ReadFile(filepath.Join(o.CodexHome, "config.toml"))
	_ = toml.Unmarshal(content, &config) // the edit of that file reports its errors
	names := append([]string{"AGENTS.md"}, config.Fallbacks...)
	return names[max(0, slices.IndexFunc(names, o.has))]
}

func codexEdit(o Options) edit {
	server := block{
		begin: "# docket:begin\n",
		body:  codexTable + codexVariables + "command = " + strconv.Quote(o.Command) + "\nargs = [\"mcp\"]\n",
		end:   "# docket:end\n",
	}
	add := func(text string) (string, error) {
		var config codexConfig
		if err := toml.Unmarshal([]byte(text), &config); err != nil {
			return "", err
		}
		var err error
		added := text
		switch entry, isThere := config.Servers["docket"]; {
		case !isThere:
			added, err = server.add(text)
		case entry["env_vars"] == nil:
			added = strings.Replace(text, codexTable, codexTable+codexVariables, 1)
		}
		if err == nil && (toml.Unmarshal([]byte(added), &config) != nil || config.Servers["docket"]["env_vars"] == nil) {
			return "", fmt.Errorf("mcp_servers is written so that no line can be added; add this yourself:\n%s", server.body)
		}
		return added, err
	}
	// Codex adds its own tables at the end of the file, which can put them between
	// our marks, so only the lines that we wrote are taken out.
	remove := func(text string) (string, error) {
		before, rest, found := strings.Cut(text, server.begin+codexTable)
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
	return edit{filepath.Join(o.CodexHome, "config.toml"), "the MCP server", add, remove}
}
