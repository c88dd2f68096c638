package scope

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/record"
)

// A Declaration is one version of a scope. Its record's value is the statement,
// and its inputs are the sealed anchors.
type Declaration struct {
	Entry     `cbor:"-"`
	Name      string   `cbor:"-" json:"name"`
	Statement string   `cbor:"-" json:"statement"`
	Version   int      `cbor:"version" json:"version"` // from 1
	Paths     []string `cbor:"paths" json:"paths"`

	// These say whose work the scope answers for. No amendment changes them.
	Agent   string   `cbor:"agent,omitempty" json:"agent,omitempty"`
	Branch  string   `cbor:"branch,omitempty" json:"branch,omitempty"`
	Authors []string `cbor:"authors,omitempty" json:"authors,omitempty"`

	Sensor    string `cbor:"sensor" json:"sensor"`
	Threshold int    `cbor:"threshold" json:"threshold"`

	// Base is the commit at which version 1 was declared, and AnchoredAt the one
	// that this version's anchors were taken from.
	Base       string `cbor:"base" json:"base"`
	AnchoredAt string `cbor:"anchored_at" json:"anchored_at"`
	// Before holds the other commits that existed when this version was declared.
	Before []byte `cbor:"before,omitempty" json:"-"`

	// An amendment names version 1, and says why.
	First  record.ID `cbor:"first,omitzero" json:"-"`
	Reason string    `cbor:"reason,omitempty" json:"reason,omitempty"`
}

func parseDeclaration(entry Entry, r *record.Record) (*Declaration, error) {
	s := &Declaration{Entry: entry, Name: r.Subject}
	var err error
	if s.Statement, err = decode(r, ScopeKind, s); err != nil {
		return nil, err
	}
	switch {
	case !gitrepo.IsID(s.Base) || !gitrepo.IsID(s.AnchoredAt) || !commitSet(s.Before).valid():
		return nil, errors.New("it does not name its commits properly")
	case s.Version < 1 || (s.Version == 1) != (s.First == record.ID{}):
		return nil, errors.New("its version number does not fit")
	case s.Statement == "" || len(s.Paths) == 0 || s.Threshold < 0 || s.Threshold >= sensor.MaxDistance:
		return nil, errors.New("it has no statement, no paths, or a threshold that nothing can pass")
	}
	return s, nil
}

// identity returns the id that all versions of the scope share.
func (s *Declaration) identity() record.ID {
	if s.Version == 1 {
		return s.Token.ID
	}
	return s.First
}

// lists reports whether the record itself shows that a commit came before it.
// Ancestors of the base did too, but only git can tell which those are.
func (s *Declaration) lists(commit string) bool {
	return commit == s.Base || commit == s.AnchoredAt || commitSet(s.Before).has(commit)
}

// A commitSet is the first bytes of some commits' ids, sorted and joined. It
// lists them all, not only their heads, since a clone may lack a head.
type commitSet []byte

const (
	prefixSize = 8
	maxBefore  = 400_000 // so that the record stays under its limit
)

func newCommitSet(ids []string) (commitSet, error) {
	if len(ids) > maxBefore {
		return nil, fmt.Errorf("%d commits lie outside the base's history, over the limit of %d", len(ids), maxBefore)
	}
	var set commitSet
	for _, id := range slices.Sorted(slices.Values(ids)) {
		set = append(set, prefixOf(id)...)
	}
	return set, nil
}

// prefixOf takes an id that [gitrepo.IsID] accepts.
func prefixOf(id string) []byte {
	prefix, _ := hex.DecodeString(id[:2*prefixSize])
	return prefix
}

func (s commitSet) at(i int) []byte { return s[i*prefixSize:][:prefixSize] }

func (s commitSet) has(id string) bool {
	prefix := prefixOf(id)
	_, found := sort.Find(len(s)/prefixSize, func(i int) int { return bytes.Compare(prefix, s.at(i)) })
	return found
}

func (s commitSet) valid() bool {
	return len(s)%prefixSize == 0 && slices.IsSortedFunc(slices.Collect(slices.Chunk([]byte(s), prefixSize)), bytes.Compare)
}

// sealedAnchors is the encoding of [sensor.Anchors].
type sealedAnchors struct {
	Lane  int        `cbor:"lane"`
	Texts [][]byte   `cbor:"texts"`
	Files [][]string `cbor:"files"`
}

func encodeAnchors(a *sensor.Anchors) ([]byte, error) {
	encoded := sealedAnchors{Lane: a.Lane, Texts: a.Text[:], Files: make([][]string, sensor.Size)}
	for i, files := range a.Files {
		for _, file := range files {
			encoded.Files[i] = append(encoded.Files[i], plainPath(file))
		}
	}
	return wire.Encode(encoded)
}

// lane returns the scope as the sensor needs it, given its sealed anchors.
func (s *Declaration) lane(anchors []byte) (*sensor.Lane, error) {
	measure, err := sensor.Find(s.Sensor)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errLater, err)
	}
	globs, err := sensor.CompileGlobs(s.Paths)
	if err != nil {
		return nil, err
	}
	var a sealedAnchors
	if err := errors.Join(wire.Check(anchors), wire.Decode(anchors, &a)); err != nil {
		return nil, fmt.Errorf("the anchors: %w", err)
	}
	if len(a.Texts) != sensor.Size || len(a.Files) != sensor.Size || a.Lane < 1 || a.Lane >= sensor.Size ||
		slices.ContainsFunc(a.Texts, func(text []byte) bool { return len(text) > sensor.MaxAnchor }) {
		return nil, errors.New("the anchors do not make a lattice")
	}
	return &sensor.Lane{Sensor: measure, Globs: globs, Threshold: s.Threshold,
		Anchors: &sensor.Anchors{Lane: a.Lane, Text: [sensor.Size][]byte(a.Texts), Files: [sensor.Size][]string(a.Files)}}, nil
}
