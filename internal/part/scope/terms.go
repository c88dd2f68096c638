package scope

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/part/scope/sensor"
)

// Limits on a declaration.
const (
	maxName      = 100
	maxStatement = 16 << 10
	maxGlobs     = 1000
)

// adoptTerms gives s those of the terms that are set, and returns an error if the result is no valid scope.
func adoptTerms(s *api.Scope, terms api.ScopeTerms) error {
	s.Statement = cmp.Or(strings.TrimSpace(terms.Statement), s.Statement)
	s.Paths = terms.Paths
	s.Sensor = cmp.Or(terms.Sensor, s.Sensor)
	if terms.Threshold != nil {
		s.Threshold = *terms.Threshold
	}
	texts := slices.Concat([]string{s.Statement, s.Reason, s.Agent}, s.Paths, s.Authors)
	switch {
	case s.Statement == "":
		return fmt.Errorf("%w: it has no statement of what the agent may work on", ErrEmptyScope)
	case len(s.Paths) == 0:
		return fmt.Errorf("%w: it has no path globs", ErrEmptyScope)
	case len(s.Paths)+len(s.Authors) > maxGlobs:
		return fmt.Errorf("a scope may have up to %d path globs and authors", maxGlobs)
	case slices.ContainsFunc(texts, func(text string) bool { return len(text) > maxStatement || !utf8.ValidString(text) }):
		return fmt.Errorf("a statement, reason, name or glob must be UTF-8 text of up to %d bytes", maxStatement)
	case s.Threshold < 0 || s.Threshold >= sensor.MaxDistance:
		return fmt.Errorf("the threshold must be from 0 to %d", sensor.MaxDistance-1)
	}
	_, err := sensor.Find(s.Sensor)
	return err
}

// tidyGlobs rewrites globs as people type them, such as ./src or src/, into
// what they mean among files, and warns of those that match none.
func tidyGlobs(globs, files []string) (tidy, warnings []string, err error) {
	warnings = []string{}
	for _, typed := range globs {
		glob := path.Clean(typed)
		switch {
		case strings.TrimSpace(typed) == "":
			return nil, nil, fmt.Errorf("%w: a path glob is empty", ErrEmptyScope)
		case path.IsAbs(glob) || glob == ".." || strings.HasPrefix(glob, "../"):
			return nil, nil, fmt.Errorf("the glob %q must be relative to the top of the repository", typed)
		case glob == ".":
			glob = "**"
		case strings.HasSuffix(typed, "/"), slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, glob+"/") }):
			glob += "/**"
		}
		compiled, err := sensor.CompileGlobs([]string{glob})
		if err != nil {
			return nil, nil, err
		}
		if !slices.ContainsFunc(files, compiled.Match) {
			warnings = append(warnings, fmt.Sprintf("the glob %q matches no committed file (the only wildcards are *, ? and **)", glob))
		}
		if !slices.Contains(tidy, glob) {
			tidy = append(tidy, glob)
		}
	}
	return tidy, warnings, nil
}

func validName(name string) bool {
	for i, r := range name {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune("._-/", r)) {
			return false
		}
	}
	return name != "" && utf8.RuneCountInString(name) <= maxName
}
