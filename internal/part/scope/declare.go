package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// Limits on a declaration.
const (
	maxName      = 100
	maxStatement = 16 << 10
	maxGlobs     = 1000
)

// Terms are what a declaration says, and what an amendment can change.
type Terms struct {
	Statement string `json:"statement,omitempty"`
	// Paths are globs, relative to the top of the repository.
	Paths     []string `json:"paths,omitempty"`
	Threshold *int     `json:"threshold,omitempty"`
	Sensor    string   `json:"sensor,omitempty"`
}

// A DeclareRequest asks for a new scope.
type DeclareRequest struct {
	Name string `json:"name"`
	Terms
	Agent  string `json:"agent,omitempty"`
	Branch string `json:"branch,omitempty"`
	// Authors, if any, are the only git authors whose commits the scope covers.
	Authors []string `json:"authors,omitempty"`
	// Hook, if set, is the command line that a post-commit hook is to run.
	Hook []string `json:"-"`
}

// An AmendRequest asks for a new version. Terms that it leaves out are kept.
type AmendRequest struct {
	Name string `json:"name"`
	Terms
	AddPaths []string `json:"add_paths,omitempty"`
	Reason   string   `json:"reason,omitempty"`
}

// Declared is the answer to a declaration or an amendment.
type Declared struct {
	*Declaration
	LaneAnchors int      `json:"lane_anchors"`
	Warnings    []string `json:"warnings"`
	Hook        string   `json:"hook,omitempty"` // the file that was installed or added to
	Measure     string   `json:"measure"`
	Pair
}

// Declare records a scope. Only work that comes later can be placed in it.
func (d *Desk) Declare(ctx context.Context, req DeclareRequest) (*Declared, error) {
	if !validName(req.Name) {
		return nil, fmt.Errorf("%.110q cannot name a scope: use up to %d letters, digits and . _ - /, starting with a letter or digit", req.Name, maxName)
	}
	s := &Declaration{Name: req.Name, Version: 1, Agent: req.Agent, Branch: req.Branch, Authors: req.Authors,
		Sensor: sensor.Default, Threshold: sensor.DefaultThreshold}
	if s.Branch != "" {
		if err := d.Repo.CheckBranchName(ctx, s.Branch); err != nil {
			return nil, err
		}
	}
	declared, err := d.enact(ctx, s, req.Terms, func(v shelf) error {
		switch existing, err := findVersions(v, req.Name); {
		case errors.Is(err, ErrNoScope):
			return nil
		case err != nil:
			return err
		default:
			return fmt.Errorf("scope %s exists already, as %s; amend it, or choose another name", req.Name, existing[0].Token)
		}
	})
	if err != nil || req.Hook == nil {
		return declared, err
	}
	if declared.Hook, err = d.Repo.AddPostCommit("docket scope "+s.Name, req.Hook); err != nil {
		return nil, fmt.Errorf("%s is declared, but its hook could not be installed: %w", s.Token, err)
	}
	if !d.Repo.OwnsHooks() {
		declared.Warnings = append(declared.Warnings, "core.hooksPath puts the hook outside the git directory, where others may share it: "+declared.Hook)
	}
	return declared, nil
}

// Amend records a new version of a scope, with anchors from the present tip.
// Work that exists already stays under the version that it was done under.
func (d *Desk) Amend(ctx context.Context, req AmendRequest) (*Declared, error) {
	var last *Declaration
	unchanged := func(v shelf) error {
		versions, err := findVersions(v, req.Name)
		if err != nil {
			return err
		}
		if me := d.Author.Public(); versions[0].Author != me && !v.Admin(me) {
			return fmt.Errorf("scope %s was declared by %s, and only that author or an admin can amend it", req.Name, versions[0].Author)
		}
		if last != nil && last.Token != versions[len(versions)-1].Token {
			return fmt.Errorf("scope %s was amended meanwhile; try again", req.Name)
		}
		last = versions[len(versions)-1]
		return nil
	}
	if err := d.read(ctx, unchanged); err != nil {
		return nil, err
	}
	if req.Statement == "" && len(req.Paths)+len(req.AddPaths) == 0 && req.Threshold == nil && req.Sensor == "" && req.Reason == "" {
		return nil, errors.New("the amendment changes nothing: give new terms or, to take fresh anchors only, a reason")
	}
	s := *last
	s.Version, s.First, s.Reason = last.Version+1, last.identity(), req.Reason
	if len(req.Paths) == 0 {
		req.Paths = last.Paths
	}
	req.Paths = slices.Concat(req.Paths, req.AddPaths)
	return d.enact(ctx, &s, req.Terms, unchanged)
}

// enact gives s the terms and its anchors, and signs it if allowed has no objection.
func (d *Desk) enact(ctx context.Context, s *Declaration, terms Terms, allowed func(shelf) error) (*Declared, error) {
	if err := cmp.Or(s.adopt(terms), d.read(ctx, allowed)); err != nil {
		return nil, err
	}
	tip, _, err := d.tips(ctx, s.Branch, nil)
	if err == nil && tip.Commit == "" { // the branch will start from here
		tip, err = d.Repo.Head()
	}
	if err != nil {
		return nil, err
	}
	s.Base, s.AnchoredAt = cmp.Or(s.Base, tip.Commit), tip.Commit

	objects, err := d.Repo.Objects()
	if err != nil {
		return nil, err
	}
	defer objects.Close()
	listing, err := objects.List(ctx, s.AnchoredAt, sensor.MaxFile)
	if err != nil {
		return nil, err
	}
	result := &Declared{Declaration: s, Measure: Measure, Pair: Limits()}
	if s.Paths, result.Warnings, err = TidyGlobs(s.Paths, listing.Paths); err != nil {
		return nil, err
	}
	anchors, err := s.takeAnchors(ctx, listing)
	if err != nil {
		return nil, err
	}
	if kept := anchors.Bytes(); kept < anchors.Offered {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"the anchors hold %d%% of the repository's distinct lines; the thinner they are, the more drift in content is missed",
			100*kept/anchors.Offered))
	}
	if edited, _ := d.Repo.Uncommitted(ctx, tip); len(edited) > 0 { // only a warning is lost
		result.Warnings = append(result.Warnings,
			"there are uncommitted edits already; once committed, they count as work under this version: "+some(edited, len(edited)))
	}
	result.LaneAnchors = anchors.Lane
	encoded, err := encodeAnchors(anchors)
	if err != nil {
		return nil, err
	}

	return result, d.write(ctx, func(tx *ledger.Tx, v shelf) error {
		if err := allowed(v); err != nil {
			return err
		}
		r := &record.Record{Kind: ScopeKind, Value: record.Text(s.Statement)}
		if s.Version > 1 {
			r.Supersedes = []record.ID{s.Token.ID} // still the previous version's
		}
		if r.Inputs, err = d.seal(tx, s.Name, encoded); err != nil {
			return err
		}
		// This comes last, to take in what was committed while the anchors were made.
		existing, err := d.Repo.Walk(ctx, "--all", "--reflog", "^"+s.Base)
		if err == nil {
			s.Before, err = newCommitSet(existing.Order)
		}
		if err == nil {
			s.Entry, err = d.add(tx, s.Name, r, s)
		}
		return err
	})
}

func (s *Declaration) adopt(terms Terms) error {
	s.Statement, s.Paths = cmp.Or(strings.TrimSpace(terms.Statement), s.Statement), terms.Paths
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

func (s *Declaration) takeAnchors(ctx context.Context, listing *gitrepo.Listing) (*sensor.Anchors, error) {
	globs, err := sensor.CompileGlobs(s.Paths)
	if err != nil {
		return nil, err
	}
	anchors, err := sensor.Declare(s.Statement, globs, func(visit func(string, []byte) error) error { return listing.Each(ctx, visit) })
	switch {
	case errors.Is(err, sensor.ErrEmptyLane):
		return nil, fmt.Errorf("%w: in commit %s, %w (%.200q, from the top of the repository)", ErrEmptyScope, short(s.AnchoredAt), err, s.Paths)
	case errors.Is(err, sensor.ErrNoBackground):
		return nil, fmt.Errorf("the scope is the whole repository, so nothing could drift: %w", err)
	}
	return anchors, err
}

// TidyGlobs rewrites globs as people type them, such as ./src or src/, into
// what they mean among files, and warns of those that match none.
func TidyGlobs(globs, files []string) (tidy, warnings []string, err error) {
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
