package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/docket/docket/internal/base/plain"
	"github.com/docket/docket/record"
)

// printf writes to standard output. Whatever its arguments hold, they cannot
// start a line or steer the terminal.
func (a *app) printf(format string, args ...any) {
	_, _ = a.stdout.WriteString(plain.Sprintf(format, args...)) // Main reports a failure
}

// notef is printf for a line to people, on standard error.
func (a *app) notef(format string, args ...any) {
	_ = a.stdout.Flush() // keeps the order on a terminal
	_, _ = io.WriteString(a.stderr, plain.Sprintf(format+"\n", args...))
}

func (a *app) notes(notes []string) {
	for _, note := range notes {
		a.notef("note: %s", note)
	}
}

// didYouMean is what cobra puts between an error and its suggestions.
const didYouMean = "\n\nDid you mean this?"

func (a *app) complain(err error) {
	if errors.Is(err, context.Canceled) {
		err = errors.New(strings.ReplaceAll(err.Error(), context.Canceled.Error(), "interrupted"))
	}
	message, suggestions, _ := strings.Cut(err.Error(), didYouMean)
	a.notef("docket: %s", message)
	if suggestions != "" {
		a.notef("Did you mean: %s", strings.Join(strings.Fields(suggestions), ", "))
	}
	if u, ok := errors.AsType[usage](err); ok {
		a.notef("See `%s --help`.", u.command)
	}
}

// emit prints a result: as JSON with --json, and otherwise by calling text.
func (a *app) emit(result any, text func()) error {
	if !a.json {
		text()
		return nil
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		return err
	}
	_, err := a.stdout.Write(plain.JSON(encoded.Bytes()))
	return err
}

// wrote prints the result of a write: its tokens alone, or all of it as JSON.
func (a *app) wrote(result any, tokens ...record.Token) error {
	return a.emit(result, func() { a.printTokens(tokens) })
}

func (a *app) printTokens(tokens []record.Token) {
	for _, token := range tokens {
		_, _ = a.stdout.WriteString(token.String() + "\n") // Main reports a failure
	}
}

// table prints aligned columns. Each call of row is like printf, with tabs in its
// format between the columns.
func (a *app) table(rows func(row func(format string, args ...any))) {
	var aligned bytes.Buffer
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	rows(func(format string, args ...any) { _, _ = io.WriteString(w, plain.Sprintf(format+"\n", args...)) })
	_ = w.Flush() // a buffer cannot fail
	for line := range strings.Lines(aligned.String()) {
		_, _ = a.stdout.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

// measured returns a value with its unit, cut short if it is long.
func measured(value record.Value, unit string) string {
	return strings.TrimSpace(plain.Cut(string(value), 200) + " " + unit)
}

// stated returns what follows a subject and property: a value, or its absence.
func stated(value record.Value, unit, absent string) string {
	if absent != "" {
		return "is absent (" + plain.Cut(absent, 200) + ")"
	}
	return "= " + measured(value, unit)
}

// when returns a time to the second, or just the day of a midnight.
func when(t record.Time) string {
	return strings.TrimSuffix(t.UTC().Format(time.RFC3339), "T00:00:00Z")
}

// count returns a number with a noun whose plural takes an s.
func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
