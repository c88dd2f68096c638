package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"time"

	json "github.com/go-json-experiment/json/v1"

	"github.com/docket/docket/bench/internal/measure"
)

// treeCost measures what hashing a large work tree adds to a hook event. The yardstick for
// an event without it is the same event for a tool that only reads.
func treeCost() {
	const files, rounds = 50_000, 21
	p := measure.NewRepository()
	write := func(n, version int) {
		name := filepath.Join(p.Dir, fmt.Sprintf("module%02d/package%02d/file%02d.go", n/1000, n/20%50, n%20))
		measure.Check(os.MkdirAll(filepath.Dir(name), 0o700))
		measure.Check(os.WriteFile(name, fmt.Appendf(nil, "package p\n\nconst n, version = %d, %d\n", n, version), 0o600))
	}
	for n := range files {
		write(n, 0)
	}
	time.Sleep(2 * time.Second) // git reads again any file that is as new as its index
	p.Git("add", ".")
	p.Git("-c", "gc.auto=0", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", "commit", "-qm", "first")
	for n := range 10 {
		write(n*1000, 1)
		write(files+n, 1)
	}

	event := func(tool string, input map[string]string, output string) func() {
		return func() {
			cmd := p.Command(*binary, "hook")
			cmd.Stdin = bytes.NewReader(measure.Must(json.Marshal(map[string]any{
				"session_id": "s", "hook_event_name": "PostToolUse", "cwd": p.Dir, "tool_name": tool, "tool_input": input, "tool_response": output,
			})))
			measure.Check(cmd.Run())
		}
	}
	file := map[string]string{"file_path": "file"}
	version := 1
	edit := func() {
		version++
		write(0, version)
	}
	t := measure.InTurn(rounds, func() { p.Git("status") }, event("Read", file, "done"), edit, event("Edit", file, "done"),
		event("Bash", map[string]string{"command": "ls"}, "done"),
		event("Bash", map[string]string{"command": "go test ./..."}, "ok  \texample/app\t0.012s\n"))
	status, plain := t[0], t[1]
	fmt.Printf("tree of %d files: git status %v; an event without a tree %v\n", files, status, plain)
	for i, name := range []string{"after an edit", "with no change", "with a test run"} {
		fmt.Printf("  %s: %v, which adds %.2f× git status\n", name, t[3+i], measure.Ratio(t[3+i]-plain, status))
	}
}
