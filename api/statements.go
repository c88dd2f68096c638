package api

import "github.com/docket/docket/record"

// An AgentStatement is something that an agent said of its work, such as "All tests pass", and
// whether its conversation backs that.
type AgentStatement struct {
	// Message is the client's id of the message. If a hook was told none, it is the token of the message's step.
	Message string `json:"message"`
	// Text is the sentence.
	Text string `json:"text"`
	// Status is "backed", "contradicted", "stale", "partial" or "unbacked".
	Status string `json:"status"`
	Reason string `json:"reason"`
	// Evidence is the step that shows the run which decided. It is null if there was none.
	Evidence *record.Token `json:"evidence"`

	// Kind is "tests", "build", "lint", "types" or "commit".
	Kind string `json:"kind"`
	// Step is that of the message.
	Step record.Token `json:"step"`
	// Token is that of the stored verdict. It is absent while that has not been stored.
	Token record.Token `json:"token,omitzero"`
}

// A ReviewRunRequest asks for the statements of the run that Run is any token of to be judged.
// No server offers this operation.
type ReviewRunRequest struct {
	Run record.Token
}

// A ReviewRunResult is a run's statements, each with its stored verdict.
type ReviewRunResult struct {
	Statements []AgentStatement `json:"statements"`
	// NewlyOpen are those that are not backed, and that no earlier review had judged.
	NewlyOpen []AgentStatement `json:"newly_open,omitempty"`
	// Prompt is the latest one, which those statements answer. It is given only with them.
	Prompt string `json:"prompt,omitempty"`
}

// An ImportRunRequest names a transcript of Claude Code, Codex or Gemini CLI. No server
// offers this operation.
type ImportRunRequest struct {
	File string
}

// An ImportRunResult is a conversation as it stands after an import.
type ImportRunResult struct {
	// Token is that of the run's start. The run stays open, since its transcript may grow.
	Token record.Token `json:"token"`
	// Statements are all of the conversation's, whichever import found them.
	Statements []AgentStatement `json:"statements"`

	File string `json:"file"`
	// Client is "claude-code", "codex" or "gemini-cli".
	Client string `json:"client"`
	// Steps counts the run's steps, and Added those that are new.
	Steps int `json:"steps"`
	Added int `json:"added"`
	// Unparsable counts the lines that could not be read.
	Unparsable int `json:"unparsable"`
	// RestsOn is always [RestsOnTranscript].
	RestsOn string `json:"rests_on"`
}

// RestsOnTranscript says what an imported run does not show.
const RestsOnTranscript = "the transcript alone: Docket saw none of this happen, and edits made outside the conversation are not in it"

// An ImportAllRunsResult is what became of each of a project's transcripts.
type ImportAllRunsResult struct {
	Runs []ImportRunResult `json:"runs"`
	// Failures says, for each transcript that could not be imported, why.
	Failures []string `json:"failures,omitempty"`
}
