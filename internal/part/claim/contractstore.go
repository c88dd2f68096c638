package claim

import (
	"errors"
	"fmt"
	"strings"

	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

var errEmptyContract = errors.New("the contract is empty; {} is the default one")

// contract returns the contract that is written or named, or else the one in force.
func (s *store) contract(named string) (*merge.Engine, error) {
	if named == "" {
		standing, err := s.standingContracts()
		if err != nil {
			return nil, err
		}
		return merge.InForce(standing)
	}
	named = strings.TrimSpace(named)
	if named == "" {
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
		return nil, fmt.Errorf("%.80q is not a contract: give a JSON object, %s, %s, or the token or id of one that was set",
			named, merge.ProfileDefault, merge.ProfileStateFuse)
	}
	return s.contractByToken(token)
}

// standingContracts returns the contract records that nothing has replaced.
func (s *store) standingContracts() ([]*merge.Adoption, error) {
	all, err := s.adoptions()
	return merge.Standing(all), err
}

// contractByToken returns the contract that has been set with this token, or has its id.
func (s *store) contractByToken(token record.Token) (*merge.Engine, error) {
	all, err := s.adoptions()
	if err != nil {
		return nil, err
	}
	id := token.ID.String()
	for _, a := range all {
		if a.Record == token.ID && a.Err != nil {
			return nil, fmt.Errorf("%s cannot be used: %w", a.Token(), a.Err)
		}
		if a.Err == nil && (a.Record == token.ID || a.Engine.ID == id) {
			return a.Engine, nil
		}
	}
	for _, profile := range [...]string{merge.ProfileDefault, merge.ProfileStateFuse} {
		if builtin, _ := merge.Builtin(profile); builtin.ID == id {
			return builtin, nil
		}
	}
	return nil, fmt.Errorf("the contract %s was %w among those that trusted authors have set", token, verify.ErrNotFound)
}

// adoptions returns every contract record, erased ones too.
func (s *store) adoptions() (all []*merge.Adoption, err error) {
	if s.ledger == nil {
		return nil, nil
	}
	compiled := map[record.Value]*merge.Engine{}
	query := ledger.Query{Kinds: []record.Kind{merge.KindContract}, Subject: merge.ContractSubject, Erased: true}
	for r, err := range s.ledger.History(query) {
		if err != nil {
			return nil, err
		}
		if !s.trusted(r) {
			continue
		}
		a := merge.ReadAdoption(r.ID, r.Record, compiled)
		if r.Erased() {
			a.Err = errors.New("it is erased")
		}
		all = append(all, a)
	}
	return all, nil
}
