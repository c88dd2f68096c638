package cli

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// shield marks an argument as no flag. No real argument can hold this byte.
const shield = "\x00"

// prepare makes the flags of the command that args name strict, and shields
// negative numbers, which the parser would take for flags.
func prepare(root *cobra.Command, args []string) []string {
	args = append([]string{}, args...)
	cmd, _, err := root.Find(args)
	if err != nil {
		return args
	}
	cmd.InheritedFlags() // merges them into cmd.Flags
	flags := cmd.Flags()
	flags.VisitAll(func(f *pflag.Flag) {
		if _, repeatable := f.Value.(pflag.SliceValue); !repeatable && f.NoOptDefVal == "" {
			f.Value = &strict{Value: f.Value}
		}
	})
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		var f *pflag.Flag
		switch arg := args[i]; {
		case len(arg) > 1 && arg[0] == '-' && strings.ContainsRune("0123456789.", rune(arg[1])):
			args[i] = shield + arg
		case strings.HasPrefix(arg, "--"):
			f = flags.Lookup(arg[2:])
		case len(arg) == 2 && arg[0] == '-':
			f = flags.ShorthandLookup(arg[1:])
		}
		if f != nil && f.NoOptDefVal == "" {
			i++ // the flag's value
		}
	}
	return args
}

// restore undoes the shielding of positional arguments.
func restore(args []string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.TrimPrefix(args[i], shield)
	}
	return args
}

// A strict flag cannot be empty or given twice. An unset shell variable, or an
// appended flag, would otherwise quietly change the question that a check asks.
type strict struct {
	pflag.Value
	given bool
}

func (s *strict) Set(text string) error {
	switch {
	case text == "":
		return errors.New("it is empty")
	case s.given:
		return errors.New("the flag is given twice")
	}
	s.given = true
	return s.Value.Set(text)
}

// A usage is an error in how a command was called.
type usage struct {
	error
	command string
}

func usageError(cmd *cobra.Command, err error) error { return usage{err, cmd.CommandPath()} }

// many stands for no upper limit in [takes].
const many = -1

// takes returns the rule for a command's number of arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most != many && len(args) > most {
			return usageError(cmd, fmt.Errorf("wrong number of arguments (%d): %s", len(args), strings.TrimSuffix(cmd.UseLine(), " [flags]")))
		}
		return nil
	}
}

// A parsed is a flag that a function reads. Its help must name its value in `quotes`.
type parsed func(string) error

func (p parsed) Set(text string) error { return p(text) }
func (parsed) String() string          { return "" }
func (parsed) Type() string            { return "" }

// text returns a flag for a time, a token or anything else that reads itself.
func text(into encoding.TextUnmarshaler) parsed {
	return func(text string) error { return into.UnmarshalText([]byte(text)) }
}

// A repeated is a parsed flag that may be given several times.
type repeated struct {
	parsed
	pflag.SliceValue // only its presence counts
}

// each returns a flag that appends to a list, and also takes values joined by commas.
func each[T any, P interface {
	*T
	encoding.TextUnmarshaler
}](into *[]T) pflag.Value {
	return repeated{parsed: func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			var value T
			if err := P(&value).UnmarshalText([]byte(strings.TrimSpace(item))); err != nil {
				return err
			}
			*into = append(*into, value)
		}
		return nil
	}}
}

// valueFlag returns a flag that is read by [parseValue].
func valueFlag(into *record.Value) parsed {
	return func(text string) (err error) {
		*into, err = parseValue(text)
		return err
	}
}

// parseValue reads an argument as JSON if it is JSON, and otherwise as a string.
func parseValue(text string) (record.Value, error) {
	switch err := json.Unmarshal([]byte(text), new(json.RawMessage)); {
	case !utf8.ValidString(text):
		return "", errors.New("the value is not UTF-8 text")
	case err == nil || strings.HasSuffix(err.Error(), "exceeded max depth"):
		return record.ParseValue([]byte(text))
	}
	return record.Text(text), nil
}

func parseTokens(args []string) ([]record.Token, error) {
	tokens := make([]record.Token, len(args))
	for i, arg := range args {
		if err := tokens[i].UnmarshalText([]byte(arg)); err != nil {
			return nil, err
		}
	}
	return tokens, nil
}

// readFile reads a file that the user named, or standard input for "-".
func (a *app) readFile(name string, limit int64) ([]byte, error) {
	r := a.stdin
	tooLarge := fmt.Errorf("%.200q is over the limit of %d MiB", name, limit>>20)
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.Size() > limit {
			return nil, tooLarge
		}
		r = file
	}
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}

// readText is readFile for text.
func (a *app) readText(name string, limit int64) (string, error) {
	data, err := a.readFile(name, limit)
	if err != nil {
		return "", err
	}
	text, err := source.Text(data)
	if err != nil {
		return "", fmt.Errorf("%.200q: %w", name, err)
	}
	return text, nil
}

// tokensOrStdin returns the tokens in args, or on standard input if they are just "-".
func (a *app) tokensOrStdin(args []string) ([]record.Token, error) {
	if len(args) != 1 || args[0] != "-" {
		return parseTokens(args)
	}
	text, err := a.readText("-", source.MaxSize)
	if err != nil {
		return nil, err
	}
	return parseTokens(strings.Fields(text))
}
