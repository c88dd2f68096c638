package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	json "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/docket/docket/internal/base/durable"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// notAFlag is put before an argument such as -18.5, so that it is not taken for a
// flag. No real argument can hold this byte.
const notAFlag = "\x00"

// prepare makes the flags of the command that args name strict, and marks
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
			args[i] = notAFlag + arg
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

// restore removes the marks that [prepare] put on arguments.
func restore(args []string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.TrimPrefix(args[i], notAFlag)
	}
	return args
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
			synopsis := strings.TrimSuffix(cmd.UseLine(), " [flags]")
			return usageError(cmd, fmt.Errorf("wrong number of arguments (%d): %s", len(args), synopsis))
		}
		return nil
	}
}

// parses is [takes], and then has parse read the arguments. The flags have been read by then.
func parses(least, most int, parse func(args []string) error) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if err := takes(least, most)(cmd, args); err != nil {
			return err
		}
		return parse(restore(args))
	}
}

// expects returns the rule for a command that has one argument for each parser.
func expects(parsers ...parsed) cobra.PositionalArgs { return expectsFirst(len(parsers), parsers...) }

// expectsFirst is [expects] where the arguments after the first n may be left out.
func expectsFirst(n int, parsers ...parsed) cobra.PositionalArgs {
	return parses(n, len(parsers), func(args []string) error {
		for i, arg := range args {
			if err := parsers[i](arg); err != nil {
				return err
			}
		}
		return nil
	})
}

// expectsTokens returns the rule for arguments that [app.tokensOrStdin] reads.
func (a *app) expectsTokens(into *[]record.Token) cobra.PositionalArgs {
	return parses(1, many, func(args []string) (err error) {
		*into, err = a.tokensOrStdin(args)
		return err
	})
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

// writeFile writes a file that the user named, or standard output for "-".
func (a *app) writeFile(name string, data []byte) error {
	if name == "-" {
		_, err := a.stdout.Write(data)
		return err
	}
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(name, data, 0o644) // a device, pipe or link, which renaming would replace
	}
	return durable.WriteFile(name, data, 0o644)
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
