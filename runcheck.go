package docket

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// newRunChecker returns the checker of runs, and lets facts rest on their output.
func (x *examination) newRunChecker() *run.Checker {
	k := &run.Checker{Context: x.ctx, View: x.view, Dir: x.place.Root}
	if k.Dir != "" && k.Dir == x.d.repo.Root {
		k.Dir = x.d.dir
	}
	x.facts.Recorded = run.Printed
	x.facts.Foreign = func(id record.ID, r *record.Record) (verify.Currency, bool) {
		if r.Kind != run.EndKind {
			return verify.Currency{}, false
		}
		return k.Standing(run.Link{ID: id, Record: r}, x.peek), true
	}
	return k
}

// peek returns a record from the evidence, before anything but its hash is checked.
func (x *examination) peek(id record.ID) (*record.Record, error) {
	entry, _, err := x.evidence.Entry(id)
	if err != nil {
		return nil, err
	}
	if record.IDOf(entry.Bytes) != id {
		return nil, fmt.Errorf("record %s does not match its id", id)
	}
	return record.Parse(entry.Bytes)
}

// finished returns the token of a run's end in place of that of its start, if
// the evidence has one, and any other token as it is.
func (x *examination) finished(token record.Token) record.Token {
	if token.Kind != run.StartKind {
		return token
	}
	if x.view != nil {
		if r, err := run.Find(x.view, token); err == nil && r.LoadEnd(x.view) == nil {
			return r.Token()
		}
	} else if x.proof != nil {
		for _, offered := range x.proof.About {
			if r, err := x.peek(offered.ID); err == nil && r.Kind == run.EndKind && len(r.Inputs) > 0 && r.Inputs[0] == token.ID {
				return offered
			}
		}
	}
	return token
}

// spellRun validates what a question asks of a run, and hashes the artifacts
// that it names. It changes q.Fields in place.
func (d *Docket) spellRun(ctx context.Context, q verify.Question) error {
	if _, asked := q.Fields["exit_code"]; asked && q.Fields["command"] == "" {
		return errors.New("an exit code means nothing without its command: ask for both")
	}
	for _, field := range []string{"exit_code", "steps"} {
		if text, asked := q.Fields[field]; asked {
			n, err := strconv.ParseUint(text, 10, 32)
			if err != nil {
				return fmt.Errorf("%s: %.40q is not a whole number", strings.ReplaceAll(field, "_", " "), text)
			}
			q.Fields[field] = strconv.FormatUint(n, 10)
		}
	}
	if text := q.Fields["paths"]; text != "" {
		paths := strings.Split(strings.ReplaceAll(text, ",", "\n"), "\n")
		for i := range paths {
			paths[i] = path.Clean(paths[i])
		}
		slices.Sort(paths)
		q.Fields["paths"] = strings.Join(paths, "\n")
	}
	if q.Fields["artifacts"] == "" {
		return nil
	}
	lines := strings.Split(q.Fields["artifacts"], "\n")
	for i, line := range lines {
		name, artifact, ok := strings.Cut(line, "=")
		if !ok {
			return fmt.Errorf("%.60q is not NAME=FILE or NAME=sha256:HEX", line)
		}
		hash, err := d.pin(ctx, artifact)
		if err != nil {
			return fmt.Errorf("artifact %.60q: %w", name, err)
		}
		lines[i] = name + "=" + hash
	}
	q.Fields["artifacts"] = strings.Join(lines, "\n")
	return nil
}

// readSource returns the bytes that a fact is read from. If they are what a
// command printed or a step put out, the fact rests on that record.
func (d *Docket) readSource(ctx context.Context, from Reading) (data []byte, origin source.Origin, inputs []record.ID, err error) {
	if !source.Recorded(from.Source) {
		data, origin, err = d.readAll(ctx, from.Source, from.Input)
		return data, origin, nil, err
	}
	output, err := run.ParseOutput(from.Source)
	if err != nil {
		return nil, origin, nil, err
	}
	err = d.examine(ctx, CheckOptions{}, func(x *examination) error {
		results, _, err := x.sound([]record.Token{x.finished(output.Token)})
		if err != nil {
			return err
		}
		output.Token = results[0].Token
		content, err := output.Content(x.peek)
		if err == nil {
			data, err = content.Bytes(x.evidence.Source)
		}
		if ledger.Absent(err) {
			return fmt.Errorf("%s is no longer retained", output)
		}
		return err
	})
	return data, source.Origin{Name: output.String()}, []record.ID{output.Token.ID}, err
}
