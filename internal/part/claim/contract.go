package claim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	result := new(api.ContractResult)
	err := session.Examine(ctx, api.CheckOptions{}, func(examination *core.Examination) error {
		x := In(examination)
		standing, err := x.checker.Store.Standing()
		if err != nil {
			return err
		}
		engine, err := x.contract(req.Contract)
		if errors.Is(err, merge.ErrNoContract) {
			for _, a := range standing {
				result.Rivals = append(result.Rivals, contractOf(a))
			}
			result.Notes = append(result.Notes, err.Error())
			return nil
		}
		if err != nil {
			return err
		}
		result.ID, result.Rules = engine.ID, engine.Text
		if i := slices.IndexFunc(standing, func(a *merge.Adoption) bool { return a.Engine != nil && a.Engine.ID == engine.ID }); i >= 0 {
			result.Contract = contractOf(standing[i])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// SetContract puts a contract in the place of all that the ledger has seen.
func SetContract(ctx context.Context, session *core.Session, req api.ContractRequest) (*api.ContractResult, error) {
	if req.Contract == "" {
		return nil, errEmptyContract
	}
	return write(ctx, session, api.Viewpoint{Contract: req.Contract}, func(w *writer) (*api.ContractResult, error) {
		standing, err := w.Standing()
		if err != nil {
			return nil, err
		}
		if engine, err := merge.InForce(standing); err == nil && len(standing) > 0 && engine.ID == w.Engine.ID {
			return &api.ContractResult{Contract: contractOf(standing[0]), Notes: []string{"that contract is in force already"}}, nil
		}
		me := w.me.Public()
		if i := slices.IndexFunc(standing, func(a *merge.Adoption) bool { return !a.Yields(me) }); i >= 0 {
			return nil, w.forbidden("replace " + standing[i].Token().String())
		}
		s, err := w.tx.Add(w.me, w.Engine.Adopt(standing), record.When{})
		if err != nil {
			return nil, err
		}
		result := &api.ContractResult{Contract: api.Contract{ID: w.Engine.ID, Rules: w.Engine.Text, Token: s.Token(), Author: me}}
		if !w.rights().MayAmend(me) {
			result.Notes = append(result.Notes, "this contract does not let you replace it")
		}
		return result, nil
	})
}

var errEmptyContract = errors.New("the contract is empty; {} is the default one")

// contract returns the contract that is written or named, or else the one in force.
func (x *Examiner) contract(named string) (*merge.Engine, error) {
	if named == "" {
		standing, err := x.checker.Store.Standing()
		if err != nil {
			return nil, err
		}
		return merge.InForce(standing)
	}
	if named = strings.TrimSpace(named); named == "" {
		return nil, errEmptyContract
	}
	if builtin, ok := merge.Builtin(named); ok {
		return builtin, nil
	}
	if strings.ContainsAny(named, "{[\n") {
		engine, err := merge.ParseContract([]byte(named))
		if err != nil {
			return nil, fmt.Errorf("the contract: %w", err)
		}
		return engine, nil
	}
	token, err := record.ParseToken(named)
	if err != nil {
		return nil, fmt.Errorf("%.80q is not a contract: give a JSON object, %s, %s, or the token or id of one that was set", named, merge.ProfileDefault, merge.ProfileStateFuse)
	}
	return x.checker.Store.Contract(token)
}

// DiffContract previews a contract.
func DiffContract(ctx context.Context, session *core.Session, req api.DiffContractRequest) (*api.ContractDiff, error) {
	if req.To == "" {
		return nil, errEmptyContract
	}
	return read(ctx, session, req.Viewpoint, func(old *reader) (*api.ContractDiff, error) {
		req.Contract = req.To
		next, err := old.x.reader(req.Viewpoint)
		if err != nil {
			return nil, err
		}
		before, beforeErr := old.View(merge.Key(req.ClaimKey))
		after, afterErr := next.View(merge.Key(req.ClaimKey))
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		}
		diff, changes := &api.ContractDiff{From: old.Engine.ID, To: next.Engine.ID, Rules: []api.RuleChange{}}, merge.Compare(before, after)
		for _, change := range merge.Amendments(old.Engine, next.Engine) {
			diff.Rules = append(diff.Rules, api.RuleChange(change))
		}
		var errs [5]error
		diff.Lost, errs[0] = old.lines(changes.Lost)
		diff.Gained, errs[1] = next.lines(changes.Gained)
		diff.Closed, errs[2] = old.conflicts(changes.Closed)
		diff.Opened, errs[3] = next.conflicts(changes.Opened)
		diff.Altered, errs[4] = next.conflicts(changes.Altered)
		return diff, errors.Join(errs[:]...)
	})
}
