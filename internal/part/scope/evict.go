package scope

import (
	"github.com/docket/docket/internal/part/run"
	"github.com/docket/docket/internal/store/ledger"
)

// Diffs returns the sealed diffs that must be erased with a record: a placement's own,
// and those in which the files of a run were placed, if the record is that run's end.
func Diffs(v *ledger.View, s *ledger.Stored) (diffs []*ledger.Stored, err error) {
	candidates := []*ledger.Stored{s}
	if s.Kind == run.EndKind {
		if candidates, err = ledger.Collect(v.Citing(s.ID, ledger.ByRefs)); err != nil {
			return nil, err
		}
	}
	for _, placement := range candidates {
		if placement.Kind != PlacementKind {
			continue
		}
		for _, id := range placement.Inputs {
			switch input, err := v.Get(id); {
			case ledger.Absent(err):
			case err != nil:
				return nil, err
			case input.Kind == SealedKind:
				diffs = append(diffs, input)
			}
		}
	}
	return diffs, nil
}
