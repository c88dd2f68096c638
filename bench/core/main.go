//go:build linux

// Command core measures checking, appending, recall, import and a whole process,
// each beside its yardstick.
//
//	go run ./core -docket BINARY [check|append|latency|scale|observe|sync]...
//
// It works in a folder under $TMPDIR, which should be on a real disk.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/docket/docket"
	"github.com/docket/docket/bench/internal/measure"
)

var (
	binary = flag.String("docket", "docket", "the program, for the measurements of a whole process")
	ctx    = context.Background()
)

func main() {
	flag.Parse()
	measure.Run([]measure.Measurement{
		{Name: "scale", Run: scale}, // first, since Linux counts this process's peak memory as a child's too
		{Name: "check", Run: check},
		{Name: "append", Run: bulkAppend},
		{Name: "latency", Run: latency},
		{Name: "observe", Run: observe},
		{Name: "sync", Run: syncCost},
	})
}

func open(p measure.Project) *docket.Docket {
	return measure.Must(docket.Open(docket.Options{Dir: p.Dir, Home: p.Home}))
}

func observe() {
	p := measure.NewRepository()
	version := 0
	edit := func() {
		version++
		measure.Check(os.WriteFile(filepath.Join(p.Dir, "package.json"), fmt.Appendf(nil, `{"version": "1.0.%d"}`, version), 0o600))
	}
	edit()
	p.Git("add", "package.json")
	t := measure.InTurn(101, edit, p.Commit, func() {
		cmd := p.Command(*binary, "observe", "package.json", "--select", "json:$.version", "--subject", "app", "--property", "version")
		measure.Must(cmd.Output())
	})
	fmt.Printf("observe, whole process: %v, %.2f× a git commit (%v)\n", t[2], measure.Ratio(t[2], t[1]), t[1])
}
