package claim

import (
	"context"
	"errors"
	"slices"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/core"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

func contractOf(a *merge.Adoption) api.Contract {
	c := api.Contract{Token: a.Token(), Author: a.Author}
	if a.Err != nil {
		c.Unusable = a.Err.Error()
	} else {
		c.ID, c.Rules = a.Engine.ID, a.Engine.Text
	}
	return c
}

// ShowContract returns the contract that is named, or else the one in force.
func ShowContract(ctx context.Context, session *core.Session, req api.ContractRequest) (*api.ContractResult, error) {
	return core.Examine(ctx, session, api.CheckOptions{}, func(x *examiner) (*api.ContractResult, error) {
		standing, err := x.store.standingContracts()
		if err != nil {
			return nil, err
		}
		engine, err := x.store.contract(req.Contract)
		if errors.Is(err, merge.ErrNoContract) {
			result := &api.ContractResult{Notes: []string{err.Error()}}
			for _, a := range standing {
				result.Rivals = append(result.Rivals, contractOf(a))
			}
			return result, nil
		}
		if err != nil {
			return nil, err
		}
		for _, a := range standing {
			if a.Engine != nil && a.Engine.ID == engine.ID {
				return &api.ContractResult{Contract: contractOf(a)}, nil
			}
		}
		return &api.ContractResult{Contract: api.Contract{ID: engine.ID, Rules: engine.Text}}, nil
	})
}

// SetContract puts a contract in the place of all that the ledger has seen.
func SetContract(ctx context.Context, session *core.Session, req api.ContractRequest) (*api.ContractResult, error) {
	if req.Contract == "" {
		return nil, errEmptyContract
	}
	return write(ctx, session, api.Viewpoint{Contract: req.Contract}, func(w *writer) (*api.ContractResult, error) {
		standing, err := w.standingContracts()
		if err != nil {
			return nil, err
		}
		if engine, err := merge.InForce(standing); err == nil && len(standing) > 0 && engine.ID == w.engine.ID {
			return &api.ContractResult{Contract: contractOf(standing[0]), Notes: []string{"that contract is in force already"}}, nil
		}
		me := w.me.Public()
		if i := slices.IndexFunc(standing, func(a *merge.Adoption) bool { return !a.MayBeReplacedBy(me) }); i >= 0 {
			return nil, w.forbidden("replace " + standing[i].Token().String())
		}
		s, err := w.tx.Add(w.me, w.engine.Adopt(standing), record.When{})
		if err != nil {
			return nil, err
		}
		result := &api.ContractResult{Contract: api.Contract{ID: w.engine.ID, Rules: w.engine.Text, Token: s.Token(), Author: me}}
		if !w.rights().MayAmend(me) {
			result.Notes = append(result.Notes, "this contract does not let you replace it")
		}
		return result, nil
	})
}

// DiffContract previews a contract.
func DiffContract(ctx context.Context, session *core.Session, req api.DiffContractRequest) (*api.ContractDiff, error) {
	if req.To == "" {
		return nil, errEmptyContract
	}
	return read(ctx, session, req.Viewpoint, func(old *reader) (*api.ContractDiff, error) {
		req.Contract = req.To
		next, err := old.x.readerAt(req.Viewpoint)
		if err != nil {
			return nil, err
		}
		before, beforeErr := old.view(merge.Key(req.ClaimKey))
		after, afterErr := next.view(merge.Key(req.ClaimKey))
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		}
		diff := &api.ContractDiff{From: old.engine.ID, To: next.engine.ID, Rules: merge.RuleChanges(old.engine, next.engine)}
		changes := merge.Compare(before, after)
		var errs [5]error
		diff.Lost, errs[0] = old.claimResults(changes.Lost)
		diff.Gained, errs[1] = next.claimResults(changes.Gained)
		diff.Closed, errs[2] = old.conflictResults(changes.Closed)
		diff.Opened, errs[3] = next.conflictResults(changes.Opened)
		diff.Altered, errs[4] = next.conflictResults(changes.Altered)
		return diff, errors.Join(errs[:]...)
	})
}
