package docket

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/claim/claimstore"
	"github.com/docket/docket/internal/part/claim/imports"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// An ImportClaimsRequest reads JSON Lines: a StateFuse log, or the file of the
// MCP reference memory server.
type ImportClaimsRequest struct {
	// Source is a file, a URL, git:REV:PATH, or "-" for Input.
	Source string    `json:"source"`
	Input  io.Reader `json:"-"`
	// Namespace is for a memory file's claims. The default is "memory".
	Namespace string `json:"namespace,omitempty"`
	// SkipBad imports the good lines of a file that has bad ones.
	SkipBad bool `json:"skip_bad,omitempty"`
}

// An ImportClaimsResult says what a file gave.
type ImportClaimsResult struct {
	// Tokens has one for each operation, in the order of the file.
	Tokens []record.Token `json:"tokens"`
	// Existing counts those of them that were there already.
	Existing int       `json:"existing"`
	Skipped  []BadLine `json:"skipped,omitempty"`
	Notes    []string  `json:"notes,omitempty"`
}

// A BadLine is a line that cannot be imported.
type BadLine struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// ImportClaims signs another system's operations as the caller's. It reads the
// whole file before it writes, so a bad line stores nothing. What is stored
// already keeps its token, even if it was retracted, so it can be run again.
func (d *Docket) ImportClaims(ctx context.Context, req ImportClaimsRequest) (*ImportClaimsResult, error) {
	body, origin, err := d.open(ctx, req.Source, req.Input)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var lines []imports.Line
	err = imports.Read(body, cmp.Or(req.Namespace, "memory"), func(line imports.Line) error {
		lines = append(lines, line)
		return ctx.Err()
	})
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", origin.Name, err)
	}

	result := &ImportClaimsResult{Tokens: []record.Token{}}
	var plan []*claimstore.Arrival
	err = d.examine(ctx, CheckOptions{}, func(x *examination) error {
		importer := claimstore.NewImporter(x.claims.Store)
		for _, line := range lines {
			arrivals, bad, err := importer.Plan(line)
			if err != nil {
				return err
			}
			if plan = append(plan, arrivals...); bad != nil {
				result.Skipped = append(result.Skipped, BadLine{line.Number, bad.Error()})
			}
		}
		engine, err := x.contract("")
		if err == nil && engine.Contract.Profile != merge.ProfileStateFuse &&
			slices.ContainsFunc(lines, func(line imports.Line) bool { return line.Format == imports.StateFuse }) {
			result.Notes = append(result.Notes, "to read the log as StateFuse does, view with `--contract "+merge.ProfileStateFuse+"`, or set that contract")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(result.Skipped) > 0 && !req.SkipBad {
		return nil, fmt.Errorf("%.200s: %s; nothing was stored, and --skip-bad imports the rest", origin.Name, describeBad(result.Skipped))
	}

	for chunk := range slices.Chunk(plan, importChunk) {
		if err := d.write(ctx, func(tx *ledger.Tx, me *ledger.Author) error { return result.add(tx, me, chunk) }); err != nil {
			return nil, fmt.Errorf("%.200s: %w (the import can be run again)", origin.Name, err)
		}
		d.progress("importing", int64(len(result.Tokens)), int64(len(plan)))
	}
	return result, nil
}

func (result *ImportClaimsResult) add(tx *ledger.Tx, me *ledger.Author, arrivals []*claimstore.Arrival) error {
	for _, a := range arrivals {
		if a.Token != (record.Token{}) {
			result.Existing++
		} else if stored, err := claimstore.Put(tx, me, a.Op); err == nil {
			a.Token = merge.HeaderOf(stored).Token()
		} else {
			return err
		}
		result.Tokens = append(result.Tokens, a.Token)
	}
	return nil
}

func describeBad(lines []BadLine) string {
	const shown = 10
	var each []string
	for _, bad := range lines[:min(len(lines), shown)] {
		each = append(each, fmt.Sprintf("line %d: %s", bad.Line, bad.Reason))
	}
	if len(lines) > shown {
		each = append(each, fmt.Sprintf("and %d more", len(lines)-shown))
	}
	return strings.Join(each, "; ")
}
