package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/verify"
)

// Spell validates what a question asks of a run, and hashes the artifacts
// that it names. It changes q.Fields in place.
func Spell(ctx context.Context, session *core.Session, q verify.Question) error {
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
		hash, err := session.Pin(ctx, artifact)
		if err != nil {
			return fmt.Errorf("artifact %.60q: %w", name, err)
		}
		lines[i] = name + "=" + hash
	}
	q.Fields["artifacts"] = strings.Join(lines, "\n")
	return nil
}
