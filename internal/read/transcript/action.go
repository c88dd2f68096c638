package transcript

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/docket/docket/internal/read/shell"
)

// The kinds of action.
const (
	Other      = ""
	Shell      = "shell"      // a command line was run
	Edit       = "edit"       // files were written
	Background = "background" // news of a command that an earlier action left running
	ReadFile   = "read"       // a file was read, which may hold a command's output
)

// An Action is what an event did, in terms that are the same for every client.
type Action struct {
	Kind string
	// Command is a shell line, and Dir its folder if the call named one.
	Command, Dir string
	// Output is what was printed or read, without the client's own lines around it.
	Output string
	// Exit is the command's status, or nil if that is not known.
	Exit *int
	// Task is the client's name for a command in the background. Running says that it has not ended.
	Task    string
	Running bool
	// Alias is the client's name for a command. A later call may give that as Repeats, in place of a Command.
	Alias, Repeats string
	// Paths are the files that were written or read. For a command, they are those in
	// which the client keeps its output.
	Paths []string
}

// arguments has the fields of every tool's input that matter here.
type arguments struct {
	Command jsontext.Value `json:"command"`
	Cmd     string         `json:"cmd"`
	Rerun   string         `json:"rerun"`
	Workdir string         `json:"workdir"`
	DirPath string         `json:"dir_path"`
	Working string         `json:"working_directory"`

	Language string `json:"language"`
	Code     string `json:"code"`

	FilePath     string `json:"file_path"`
	NotebookPath string `json:"notebook_path"`
	Path         string `json:"path"`
	Patch        string `json:"input"`

	Task    string         `json:"task_id"`
	Bash    string         `json:"bash_id"`
	Session jsontext.Value `json:"session_id"`
}

const notification = "<task-notification>"

// Action says what an event did. A call that was denied, and an edit that failed, did nothing.
func (e Event) Action() Action {
	if e.Type == Prompt && strings.Contains(e.Text, notification) {
		return taskNews(e.Text)
	}
	if e.Type != Result || e.Status == Denied {
		return Action{}
	}
	switch e.Tool {
	case "Bash", "bash", "PowerShell", "powershell", "Shell", "shell", "shell_command", "exec_command", "run_shell_command", "run_in_terminal":
		return e.shellAction()
	case "Edit", "MultiEdit", "Write", "NotebookEdit", "edit", "create", "write_file", "replace", "apply_patch":
		return e.editAction()
	case "TaskOutput", "BashOutput":
		args := e.arguments()
		news := taskNews(e.outputText())
		news.Task = cmp.Or(args.Task, args.Bash)
		return news
	case "write_stdin":
		news := readOutput(e.outputText())
		news.Kind = Background
		news.Task = string(e.arguments().Session)
		return news
	case "Read", "read_file":
		args := e.arguments()
		return Action{Kind: ReadFile, Paths: []string{cmp.Or(args.FilePath, args.Path)}}
	}
	if strings.HasPrefix(e.Tool, "mcp__") {
		return e.serverAction()
	}
	return Action{}
}

var runsCode = pattern(`(?i)_(?:exec(?:ute)?|run)(?:_code)?$`)

// serverAction reads a call of an MCP tool that runs shell code. Such a tool may succeed
// though the code fails, so the exit status is not known.
func (e Event) serverAction() Action {
	args := e.arguments()
	if !runsCode().MatchString(e.Tool) || !shell.Listed("shell bash sh", args.Language) {
		return Action{}
	}
	return Action{Kind: Shell, Command: args.Code, Output: e.outputText()}
}

var lineNumber = pattern(`(?m)^ *\d+(→|\t)`)

// FileText returns the text that a [ReadFile] action read, without line numbers.
func (e Event) FileText() string { return lineNumber().ReplaceAllString(e.outputText(), "") }

func (e Event) arguments() (args arguments) {
	_ = json.Unmarshal(e.Input, &args, lenient) // an input of another shape has none of the fields
	return args
}

// outputText returns the text of an output, which a transcript has as a string and a hook may have as an object.
func (e Event) outputText() string {
	var response struct {
		Stdout  string `json:"stdout"`
		Stderr  string `json:"stderr"`
		Output  string `json:"output"`
		Content string `json:"llmContent"`
		Result  string `json:"text_result_for_llm"`
		Started string `json:"backgroundTaskId"`
		Task    *struct {
			Status string `json:"status"`
			Output string `json:"output"`
			Exit   *int   `json:"exitCode"`
		} `json:"task"`
		File struct {
			Content string `json:"content"`
		} `json:"file"`
	}
	if jsontext.Value(e.Output).Kind() != '{' || json.Unmarshal(e.Output, &response, lenient) != nil {
		return TextOf(e.Output)
	}
	switch task := response.Task; {
	case response.Started != "":
		return "Command running in background with ID: " + response.Started
	case task != nil && task.Exit != nil:
		return "<exit_code>" + strconv.Itoa(*task.Exit) + "</exit_code><output>" + task.Output + "</output>"
	case task != nil:
		return "<status>" + task.Status + "</status><output>" + task.Output + "</output>"
	case response.Stderr != "":
		return response.Stdout + "\n" + response.Stderr
	}
	return cmp.Or(response.Stdout, response.Output, response.Content, response.Result, response.File.Content)
}

func (e Event) shellAction() Action {
	args := e.arguments()
	// A hook may state the exit status beside the output. Null says that it is not known.
	var stated struct {
		Exit jsontext.Value `json:"exitCode"`
	}
	_ = json.Unmarshal(e.Output, &stated, lenient) // an output of another shape states none
	text, alias := cutAlias(e.outputText())
	action := Action{Output: text, Exit: number(string(stated.Exit))}
	if stated.Exit == nil {
		action = readOutput(action.Output)
	}
	action.Kind = Shell
	action.Alias = alias
	action.Command = cmp.Or(args.Cmd, commandLine(args.Command))
	action.Dir = cmp.Or(args.Workdir, args.DirPath, args.Working)
	action.Repeats = args.Rerun
	if stated.Exit == nil && action.Exit == nil && !action.Running && e.Status == OK {
		action.Exit = new(0)
	}
	return action
}

// cutAlias removes the last line of an output if it is such as "[rerun: b7]", and returns the name in it.
func cutAlias(text string) (rest, alias string) {
	start := strings.LastIndexByte(text, '\n') + 1
	if name, found := strings.CutPrefix(text[start:], "[rerun: "); found {
		return strings.TrimSuffix(text[:start], "\n"), strings.TrimSuffix(name, "]")
	}
	return text, ""
}

// commandLine returns a command that is given as a line, or as a program and its arguments.
func commandLine(command []byte) string {
	var words []string
	if json.Unmarshal(command, &words, lenient) != nil {
		return TextOf(command)
	}
	if len(words) == 3 && (words[1] == "-c" || words[1] == "-lc") {
		return words[2]
	}
	return shell.Quote(words)
}

var patchedFile = pattern(`(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$`)

func (e Event) editAction() Action {
	if e.Status != OK {
		return Action{}
	}
	args := e.arguments()
	if e.Tool != "apply_patch" {
		return Action{Kind: Edit, Paths: []string{cmp.Or(args.FilePath, args.NotebookPath, args.Path)}}
	}
	action := Action{Kind: Edit}
	for _, match := range patchedFile().FindAllStringSubmatch(cmp.Or(args.Patch, TextOf(args.Command), TextOf(e.Input)), -1) {
		action.Paths = append(action.Paths, match[1])
	}
	return action
}

// The lines that clients put around a command's output.
var (
	claudeExit    = pattern(`^(?:Error: )?Exit code (\d+)\n?`)
	claudeStarted = pattern(`^Command (?:running in background|was [\w ]*backgrounded[\w ]*|did not complete [^\n]*?background)` +
		`[ (]*(?:with )?ID: (\w+)(?:[^\n]*? written to: (\S+?)\.?(?:\s|$))?`)
	claudeSaved = pattern(`^<persisted-output>\n[^\n]*saved to: (\S+)`)
	claudeNote  = pattern(`^\(\w+ completed with no output\)$|(?:^|\n)Shell cwd was reset to [^\n]*$`)
	codexHeader = pattern(`^(?:Command: (?s:.*?)\nChunk ID: [^\n]*\n)?(?:(?:Chunk ID|Wall time|Original token count|` +
		`Total output lines): [^\n]*\n|` +
		`(?:Process exited with code|Exit code:) (-?\d+)\n|Process running with session ID (\d+)\n)+Output:\n?`)
	geminiHeader = pattern(`^(?:<untrusted_context>\n)?(?:Command: (?s:.*?)\nDirectory: [^\n]*\n)?Output: (?:\(empty\))?`)
	geminiFooter = pattern(`(?:\n(?:Error: |Exit Code: |Signal: |Background PIDs: |Process Group PGID: |` +
		`</untrusted_context>)[^\n]*)+\s*$`)
	geminiExit    = pattern(`\nExit Code: (\d+)`)
	geminiStarted = pattern(`^Command (?:is running in|moved to) background\W+PID: (\d+)`)
)

// readOutput separates what a command printed from what the client says about it.
func readOutput(text string) Action {
	if m := claudeExit().FindStringSubmatch(text); m != nil {
		return Action{Output: once(text[len(m[0]):]), Exit: number(m[1])}
	}
	if m := claudeStarted().FindStringSubmatch(text); m != nil {
		return Action{Task: m[1], Running: true, Paths: strings.Fields(m[2])}
	}
	if m := claudeSaved().FindStringSubmatch(text); m != nil {
		return Action{Output: text, Paths: m[1:]}
	}
	if m := codexHeader().FindStringSubmatch(text); m != nil {
		return Action{Output: text[len(m[0]):], Exit: number(m[1]), Task: m[2], Running: m[2] != ""}
	}
	if m := geminiStarted().FindStringSubmatch(text); m != nil {
		return Action{Task: m[1], Running: true}
	}
	if header := geminiHeader().FindString(text); header != "" {
		footer := geminiFooter().FindString(text[len(header):])
		action := Action{Output: text[len(header) : len(text)-len(footer)]}
		if m := geminiExit().FindStringSubmatch(footer); m != nil {
			action.Exit = number(m[1])
		}
		return action
	}
	var older struct { // of Codex
		Output   string `json:"output"`
		Metadata struct {
			Exit *int `json:"exit_code"`
		} `json:"metadata"`
	}
	if strings.HasPrefix(text, `{"output":`) && json.Unmarshal([]byte(text), &older, lenient) == nil && older.Metadata.Exit != nil {
		return Action{Output: older.Output, Exit: older.Metadata.Exit}
	}
	// The note is the last line, and searching all of a long output for it is slow.
	lastLine := max(0, strings.LastIndexByte(text, '\n'))
	return Action{Output: text[:lastLine] + claudeNote().ReplaceAllString(text[lastLine:], "")}
}

// once returns the output of a command that failed, which some versions of Claude Code give twice.
func once(output string) string {
	text := strings.TrimSpace(output)
	first, second := strings.TrimSpace(text[:len(text)/2]), strings.TrimSpace(text[len(text)/2:])
	if first == second && strings.Contains(first, "\n") {
		return first
	}
	return output
}

var summaryExit = pattern(`exit code (\d+)`)

// taskNews reads what Claude Code says of a task in the background, when asked or unasked.
func taskNews(text string) Action {
	news := Action{Kind: Background, Task: element(text, "task-id"), Running: element(text, "status") == "running"}
	news.Output = element(text, "output") + element(text, "stdout") + element(text, "stderr")
	news.Paths = strings.Fields(element(text, "output-file"))
	news.Exit = number(element(text, "exit_code"))
	if m := summaryExit().FindStringSubmatch(element(text, "summary")); m != nil {
		news.Exit = number(m[1])
	}
	return news
}

// element returns the text between the first <name> and the next </name>.
func element(text, name string) string {
	_, rest, _ := strings.Cut(text, "<"+name+">")
	inner, _, _ := strings.Cut(rest, "</"+name+">")
	return inner
}

func number(digits string) *int {
	n, err := strconv.Atoi(digits)
	if err != nil {
		return nil
	}
	return &n
}
