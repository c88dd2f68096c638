package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/docket/docket/internal/part/scope"
	"github.com/docket/docket/internal/part/scope/cost"
	"github.com/docket/docket/internal/part/scope/missrate"
	"github.com/docket/docket/internal/part/scope/sensor"
)

// A MissRateRequest asks how often the scope sensor errs, on a corpus or on the
// repository's own history.
type MissRateRequest struct {
	// Corpus is a folder that holds one folder for each repository.
	Corpus string `json:"-"`
	// Repo measures on the history: for the lane that Paths give, else for the
	// scope called Name, else for every scope, else for the busiest folders.
	Repo    bool     `json:"repo,omitempty"`
	Name    string   `json:"name,omitempty"`
	Paths   []string `json:"paths,omitempty"`
	Commits int      `json:"commits,omitempty"` // 400 by default

	// Sensor and Threshold default to those of the named scope, else of a new one.
	Sensor    string `json:"sensor,omitempty"`
	Threshold *int   `json:"threshold,omitempty"`
	// Cost also times the sensor.
	Cost bool `json:"cost,omitempty"`
}

// A MissRateResult is the figures, and what they bear on.
type MissRateResult struct {
	*MissRates
	ScopeLimits
}

// MeasureMissRate writes nothing. The protocol is in docs/scope.md.
func (d *Docket) MeasureMissRate(ctx context.Context, req MissRateRequest) (*MissRateResult, error) {
	switch {
	case req.Repo == (req.Corpus != ""):
		return nil, errors.New("measure either on a corpus or on this repository")
	case !req.Repo && d.within != nil:
		return nil, errors.New("only the user can name a corpus")
	case !req.Repo && (req.Name != "" || len(req.Paths) > 0 || req.Commits != 0):
		return nil, errors.New("a corpus has lanes and commits of its own")
	case req.Commits < 0 || req.Commits > maxMeasuredCommits:
		return nil, fmt.Errorf("the number of commits must be from 1 to %d", maxMeasuredCommits)
	case req.Threshold != nil && (*req.Threshold < 0 || *req.Threshold >= sensor.MaxDistance):
		return nil, fmt.Errorf("the threshold must be from 0 to %d", sensor.MaxDistance-1)
	}
	lanes, err := d.measuredLanes(ctx, &req)
	if err != nil {
		return nil, err
	}
	m := missrate.Measurement{Threshold: *cmp.Or(req.Threshold, new(sensor.DefaultThreshold)),
		Progress: func(done int) { d.progress("lanes measured", int64(done), 0) }}
	if m.Sensor, err = sensor.Find(cmp.Or(req.Sensor, sensor.Default)); err != nil {
		return nil, err
	}
	if req.Cost {
		m.Cost = &cost.Meter{Now: d.now}
	}
	defer d.progress("lanes measured", 1, 1)
	if req.Repo {
		repo, err := d.gitRepo(ctx)
		if err == nil {
			err = m.History(ctx, repo, lanes, cmp.Or(req.Commits, missrate.DefaultCommits))
		}
		if err != nil {
			return nil, err
		}
	} else if err := m.Corpus(ctx, d.path(req.Corpus)); err != nil {
		return nil, err
	}
	rates, err := m.Result()
	return orNil(&MissRateResult{rates, scope.Limits()}, err)
}

const maxMeasuredCommits = 10_000

// measuredLanes also gives req the named scope's sensor and threshold.
func (d *Docket) measuredLanes(ctx context.Context, req *MissRateRequest) (lanes []missrate.Lane, _ error) {
	if !req.Repo {
		return nil, nil
	}
	if len(req.Paths) > 0 {
		paths, _, err := scope.TidyGlobs(req.Paths, nil)
		return []missrate.Lane{{Name: cmp.Or(req.Name, "paths"), Paths: paths}}, err
	}
	listing, err := d.Scopes(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range listing.Scopes {
		if s.Name == req.Name {
			req.Sensor, req.Threshold = cmp.Or(req.Sensor, s.Sensor), cmp.Or(req.Threshold, &s.Threshold)
		} else if req.Name != "" {
			continue
		}
		lanes = append(lanes, missrate.Lane{Name: s.Name, Statement: s.Statement, Paths: s.Paths})
	}
	if req.Name != "" && lanes == nil {
		return nil, scope.Undeclared(req.Name)
	}
	return lanes, nil
}
