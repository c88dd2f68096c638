package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/base/wire"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

func takeAnchors(ctx context.Context, s *api.Scope, listing *gitrepo.Listing) (*sensor.Anchors, error) {
	globs, err := sensor.CompileGlobs(s.Paths)
	if err != nil {
		return nil, err
	}
	anchors, err := sensor.Declare(s.Statement, globs, func(visit func(string, []byte) error) error { return listing.Each(ctx, visit) })
	switch {
	case errors.Is(err, sensor.ErrEmptyLane):
		return nil, fmt.Errorf("%w: in commit %s, %w (%.200q, from the top of the repository)",
			ErrEmptyScope, short(s.AnchoredAt), err, s.Paths)
	case errors.Is(err, sensor.ErrNoBackground):
		return nil, fmt.Errorf("the scope is the whole repository, so nothing could drift: %w", err)
	}
	return anchors, err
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

// laneOf returns the scope as the sensor needs it, given its sealed anchors.
func laneOf(s *api.Scope, anchors []byte) (*sensor.Lane, error) {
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

// A laneLoader returns a version of the scope as the sensor needs it. It reads each version's anchors once.
type laneLoader func(*api.Scope) (*sensor.Lane, error)

func (s *survey) laneLoader(ctx context.Context) laneLoader {
	var mu sync.Mutex
	loaded := map[record.Token]*sensor.Lane{}
	return func(version *api.Scope) (lane *sensor.Lane, err error) {
		mu.Lock()
		defer mu.Unlock()
		if loaded[version.Token] == nil {
			loaded[version.Token], err = s.readLane(ctx, version)
		}
		return loaded[version.Token], err
	}
}

func (s *survey) readLane(ctx context.Context, version *api.Scope) (*sensor.Lane, error) {
	return core.Read(ctx, s.session, func(v *ledger.View) (*sensor.Lane, error) {
		anchors, err := readSealed(v, version.Inputs)
		if err != nil {
			return nil, err
		}
		return laneOf(version, anchors)
	})
}
