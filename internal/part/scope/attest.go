package scope

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/docket/docket/internal/part/scope/gitrepo"
	"github.com/docket/docket/internal/part/scope/patch"
	"github.com/docket/docket/internal/part/scope/sensor"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A unit is work on its way to a placement or, if gap is set, to none.
type unit struct {
	Placement
	version *Declaration
	run     record.ID
	diff    []byte
	files   []patch.File
	gap     *Gap
}

// A batch of units is judged and then written together, so that the ledger is
// never locked for long and an interrupted call keeps what it has done.
const (
	batchUnits = 128
	batchBytes = 8 << 20
)

// placeAll writes the placements and the gaps, and returns the gaps that are new.
func (s *survey) placeAll(ctx context.Context, sel *selection, lanes *lanes, gaps []*Gap) (recorded []*Gap, err error) {
	var orphans []orphan
	if len(sel.units) > 0 && sel.among != nil {
		if orphans, err = s.orphans(ctx, sel.among); err != nil {
			return nil, err
		}
	}
	gaps = slices.DeleteFunc(gaps, func(g *Gap) bool { return s.unrecorded(g) == nil })
	for rest := sel.units; len(rest) > 0 || len(gaps) > 0; gaps = nil {
		n := 0
		for size := 0; n < min(len(rest), batchUnits) && size < batchBytes; n++ {
			if err := s.readDiff(ctx, rest[n]); err != nil {
				return nil, fmt.Errorf("%s: %w", short(rest[n].Unit()), err)
			}
			size += len(rest[n].diff)
		}
		if err := judge(rest[:n], lanes); err != nil {
			return nil, err
		}
		written, err := s.commit(ctx, rest[:n], orphans, gaps)
		if err != nil {
			return nil, err
		}
		if recorded, rest = append(recorded, written...), rest[n:]; s.Progress != nil {
			s.Progress(len(sel.units)-len(rest), len(sel.units))
		}
	}
	return recorded, nil
}

func (s *survey) readDiff(ctx context.Context, u *unit) (err error) {
	if u.gap != nil {
		return nil
	}
	u.diff, err = s.objects.Diff(ctx, u.objects()...)
	switch {
	case errors.Is(err, gitrepo.ErrTooLarge):
		u.diff, u.gap = nil, gapAt(TooLarge, u.Unit())
		return nil
	case err != nil && u.Run != "":
		if has, _ := s.objects.Has(ctx, u.Trees...); !has && ctx.Err() == nil {
			u.gap = gapAt(NoTrees, u.Run)
			return nil
		}
	case err != nil && s.Repo.Fetch(ctx, u.Commit) == nil:
		u.diff, err = s.objects.Diff(ctx, u.Commit)
	}
	if err == nil {
		u.files, err = patch.Parse(string(u.diff))
	}
	return err
}

// judge gives each unit that has a diff its outcome, or its refusal.
func judge(units []*unit, lanes *lanes) error {
	byVersion := map[*Declaration][]*unit{}
	for _, u := range units {
		if u.gap == nil {
			byVersion[u.version] = append(byVersion[u.version], u)
		}
	}
	for version, units := range byVersion {
		lane, err := lanes.of(version)
		if err != nil {
			return fmt.Errorf("the anchors of %s: %w", version.Token, err)
		}
		diffs := make([][]patch.File, len(units))
		for i, u := range units {
			diffs[i] = u.files
		}
		vectors := lane.Sensor.Vectors()
		for i, reading := range lane.Read(diffs...) {
			switch u := units[i]; {
			case !reading.Empty():
				u.Sensor, u.Vectors, u.Outcome = lane.Sensor.ID, vectors, outcomeOf(lane, &reading)
			case len(u.files) > 0:
				u.gap = gapAt(Unreadable, u.Unit())
				for _, file := range reading.Unread[:min(maxListed, len(reading.Unread))] {
					u.gap.Unread = append(u.gap.Unread, plainPath(file.Path)+" ("+file.Why+")")
				}
			case len(u.Parents) > 1:
				u.gap = gapAt(CleanMerge, u.Commit)
			default:
				u.gap = gapAt(Empty, u.Unit())
			}
		}
	}
	return nil
}

// commit records a batch in one transaction, and returns the gaps that are new.
func (s *survey) commit(ctx context.Context, units []*unit, orphans []orphan, gaps []*Gap) (recorded []*Gap, err error) {
	err = s.write(ctx, func(tx *ledger.Tx, v shelf) error {
		// Another process may have placed the same work meanwhile.
		if size, err := tx.Size(); err != nil {
			return err
		} else if size != s.logSize {
			if s.book, err = readBook(v, s.latest().Token.String()); err != nil {
				return err
			}
		}
		_, last := s.holes(s.Author.Public())
		for _, u := range units {
			switch {
			case s.settled(u.Unit()):
			case u.gap != nil:
				gaps = append(gaps, u.gap)
			default:
				last++
				if err := s.attest(tx, u, last, orphans); err != nil {
					return err
				}
			}
			u.diff, u.files = nil, nil
		}
		for _, g := range gaps {
			if g = s.unrecorded(g); g != nil {
				if err := s.record(tx, s.book, g); err != nil {
					return err
				}
				recorded = append(recorded, g)
			}
		}
		if err := tx.Flush(); err != nil {
			return err
		}
		s.logSize, err = tx.Size()
		return err
	})
	return recorded, err
}

func (s *survey) attest(tx *ledger.Tx, u *unit, sequence int, orphans []orphan) error {
	p := &u.Placement
	p.Scope, p.Sequence, p.New = s.identity(), sequence, true
	diff, err := s.seal(tx, s.name(), u.diff)
	if err != nil {
		return err
	}
	r := &record.Record{Kind: PlacementKind, Value: record.Text(string(p.Verdict)), Inputs: slices.Insert(diff, 0, u.version.Token.ID)}
	if p.Run != "" {
		r.Refs = []record.ID{u.run}
	} else if len(orphans) > 0 {
		p.Replaces = s.replacedBy(orphans, editsOf(u.files))
		for _, earlier := range p.Replaces {
			r.Refs = append(r.Refs, earlier.ID)
		}
	}
	entry, err := s.add(tx, s.name(), r, p)
	if err == nil {
		p.settle(entry)
		s.enter(p)
	}
	return err
}

// lanes loads each version's anchors once.
type lanes struct {
	of   func(*Declaration) (*sensor.Lane, error)
	wait func()
}

// loadLanes starts on the latest version at once, while git is being asked what
// there is to place.
func (s *survey) loadLanes(ctx context.Context) *lanes {
	var mu sync.Mutex
	loaded := map[record.Token]*sensor.Lane{}
	of := func(version *Declaration) (lane *sensor.Lane, err error) {
		mu.Lock()
		defer mu.Unlock()
		if lane = loaded[version.Token]; lane == nil {
			lane, err = s.lane(ctx, version)
			loaded[version.Token] = lane
		}
		return lane, err
	}
	var ahead sync.WaitGroup
	latest := s.latest()
	ahead.Go(func() { _, _ = of(latest) }) // an error comes up again when the lane is needed
	return &lanes{of, ahead.Wait}
}

func (d *Desk) lane(ctx context.Context, version *Declaration) (lane *sensor.Lane, err error) {
	err = d.Session.Read(ctx, func(v *ledger.View) error {
		anchors, err := readSealed(v, version.inputs)
		if err == nil {
			lane, err = version.lane(anchors)
		}
		return err
	})
	return lane, err
}
