package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/record"
)

// A ContractRequest names the rules that give claims their meaning.
type ContractRequest struct {
	// Contract is the JSON text of one, the name of a profile ("default" or
	// "statefuse-0.3"), or the token or id of one that has been set.
	Contract string `json:"contract,omitempty"`
}

// A Contract is a set of rules and, if it has been set, the record that did so.
type Contract struct {
	// ID is the digest of Rules, which have their defaults written out.
	ID    string       `json:"id,omitempty"`
	Rules record.Value `json:"rules,omitempty"`

	Token  record.Token `json:"token,omitzero"`
	Author record.Key   `json:"author,omitzero"`
	// Unusable says why there are no rules: it is erased, or for a later engine.
	Unusable string `json:"unusable,omitempty"`
}

// A ContractResult is a contract, or the reason why none is in force.
type ContractResult struct {
	Contract
	// Rivals are the contracts that replicas have set, if no one of them is in force.
	Rivals []Contract `json:"rivals,omitempty"`
	Notes  []string   `json:"notes,omitempty"`
}

func contractOf(a *merge.Adoption) Contract {
	c := Contract{Token: a.Token(), Author: a.Author}
	if a.Err != nil {
		c.Unusable = a.Err.Error()
	} else {
		c.ID, c.Rules = a.Engine.ID, a.Engine.Text
	}
	return c
}

// ShowContract returns the contract that is named, or else the one in force.
func (d *Docket) ShowContract(ctx context.Context, req ContractRequest) (*ContractResult, error) {
	result := new(ContractResult)
	err := d.examine(ctx, CheckOptions{}, func(x *examination) error {
		standing, err := x.claims.Store.Standing()
		if err != nil {
			return err
		}
		engine, err := x.contract(req.Contract)
		if errors.Is(err, ErrNoContract) {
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
func (d *Docket) SetContract(ctx context.Context, req ContractRequest) (*ContractResult, error) {
	if req.Contract == "" {
		return nil, errEmptyContract
	}
	return writeClaims(ctx, d, Viewpoint{Contract: req.Contract}, func(w *claimWriter) (*ContractResult, error) {
		standing, err := w.Standing()
		if err != nil {
			return nil, err
		}
		if engine, err := merge.InForce(standing); err == nil && len(standing) > 0 && engine.ID == w.Engine.ID {
			return &ContractResult{Contract: contractOf(standing[0]), Notes: []string{"that contract is in force already"}}, nil
		}
		me := w.me.Public()
		if i := slices.IndexFunc(standing, func(a *merge.Adoption) bool { return !a.Yields(me) }); i >= 0 {
			return nil, w.forbidden("replace " + standing[i].Token().String())
		}
		s, err := w.tx.Add(w.me, w.Engine.Adopt(standing), record.When{})
		if err != nil {
			return nil, err
		}
		result := &ContractResult{Contract: Contract{ID: w.Engine.ID, Rules: w.Engine.Text, Token: s.Token(), Author: me}}
		if !w.rights().MayAmend(me) {
			result.Notes = append(result.Notes, "this contract does not let you replace it")
		}
		return result, nil
	})
}

var errEmptyContract = errors.New("the contract is empty; {} is the default one")

// contract returns the contract that is written or named, or else the one in force.
func (x *examination) contract(named string) (*merge.Engine, error) {
	if named == "" {
		standing, err := x.claims.Store.Standing()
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
	return x.claims.Store.Contract(token)
}

// A DiffContractRequest asks what a contract would change about the selected keys.
type DiffContractRequest struct {
	// To is the new contract, written as in [ContractRequest]. The viewpoint's is the old one.
	To string `json:"to"`
	ClaimKey
	Viewpoint
}

// A ContractDiff is how two contracts read the same operations.
type ContractDiff struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Rules are the members of the contracts that differ.
	Rules []RuleChange `json:"rules"`
	// Lost would no longer be believed, and Gained would be.
	Lost   []Claim `json:"lost"`
	Gained []Claim `json:"gained"`
	// Closed conflicts would go, and Opened ones appear. Altered ones would have
	// another status or other candidates, and are shown as they would be.
	Closed  []Conflict `json:"closed"`
	Opened  []Conflict `json:"opened"`
	Altered []Conflict `json:"altered"`
}

// A RuleChange is a member of a contract, such as "predicates.state", before and after.
type RuleChange struct {
	Member string       `json:"member"`
	From   record.Value `json:"from,omitempty"`
	To     record.Value `json:"to,omitempty"`
}

// DiffContract previews a contract. It writes nothing.
func (d *Docket) DiffContract(ctx context.Context, req DiffContractRequest) (*ContractDiff, error) {
	if req.To == "" {
		return nil, errEmptyContract
	}
	return readClaims(ctx, d, req.Viewpoint, func(old *claimReader) (*ContractDiff, error) {
		req.Contract = req.To
		next, err := old.x.claimReader(req.Viewpoint)
		if err != nil {
			return nil, err
		}
		before, beforeErr := old.View(merge.Key(req.ClaimKey))
		after, afterErr := next.View(merge.Key(req.ClaimKey))
		if err := errors.Join(beforeErr, afterErr); err != nil {
			return nil, err
		}
		diff, changes := &ContractDiff{From: old.Engine.ID, To: next.Engine.ID, Rules: []RuleChange{}}, merge.Compare(before, after)
		for _, change := range merge.Amendments(old.Engine, next.Engine) {
			diff.Rules = append(diff.Rules, RuleChange(change))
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
