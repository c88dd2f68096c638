package merge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/docket/docket/record"
)

// ContractSubject is the subject of every contract record.
const ContractSubject = "claims"

// An Adoption is a contract record: someone's choice of a contract, in place of
// those that they had seen.
type Adoption struct {
	Header
	Replaces []record.ID
	Engine   *Engine // nil if Err is set
	Err      error   // why it cannot be used: it is erased, or for a later engine
}

// ReadAdoption returns the adoption that a contract record holds. Its contract
// is compiled only if it differs from all those in compiled, to which it is added.
func ReadAdoption(id record.ID, r *record.Record, compiled map[record.Value]*Engine) *Adoption {
	a := &Adoption{Header: headerOf(id, r), Replaces: r.Supersedes, Engine: compiled[r.Value]}
	switch {
	case r.Method != method:
		a.Engine, a.Err = nil, errMethod(r)
	case a.Engine == nil:
		a.Engine, a.Err = ParseContract([]byte(r.Value))
		compiled[r.Value] = a.Engine
	}
	return a
}

// Adopt returns the record that puts e's contract in the place of others.
func (e *Engine) Adopt(replaced []*Adoption) *record.Record {
	r := &record.Record{Kind: KindContract, Method: method, Subject: ContractSubject, Value: e.Text}
	for _, a := range replaced {
		r.Supersedes = append(r.Supersedes, a.Record)
	}
	return r
}

// MayBeReplacedBy reports whether by may replace the adoption.
func (a *Adoption) MayBeReplacedBy(by record.Key) bool {
	return a.Engine == nil || a.Engine.Contract.May.MayAmend(by)
}

// Standing returns the adoptions that nothing has replaced, oldest first. One
// that claims to replace a contract which does not let its author do so is void,
// and so is any that builds on it.
func Standing(all []*Adoption) []*Adoption {
	byID := make(map[record.ID]*Adoption, len(all))
	for _, a := range all {
		byID[a.Record] = a
	}
	void := map[*Adoption]bool{}
	var isVoid func(*Adoption) bool
	isVoid = func(a *Adoption) bool {
		if _, known := void[a]; !known {
			void[a] = false // a tombstone's links are not hashed, so they could form a cycle
			void[a] = slices.ContainsFunc(a.Replaces, func(id record.ID) bool {
				earlier := byID[id]
				return earlier != nil && (!earlier.MayBeReplacedBy(a.Author) || isVoid(earlier))
			})
		}
		return void[a]
	}
	standing := slices.SortedFunc(slices.Values(all), func(a, b *Adoption) int { return byTime(&a.Header, &b.Header) })
	standing = slices.DeleteFunc(standing, isVoid)
	replaced := map[record.ID]bool{}
	for _, a := range standing {
		for _, id := range a.Replaces {
			replaced[id] = true
		}
	}
	return slices.DeleteFunc(standing, func(a *Adoption) bool { return replaced[a.Record] })
}

// ErrNoContract is what every [NoContractError] wraps.
var ErrNoContract = errors.New("no one contract is in force")

// A NoContractError means that no one contract is in force, so there is no view.
type NoContractError struct{ Standing []*Adoption }

func (e *NoContractError) Unwrap() error { return ErrNoContract }

func (e *NoContractError) Error() string {
	var each []string
	for _, a := range e.Standing {
		if a.Err != nil {
			each = append(each, fmt.Sprintf("%s cannot be used: %v", a.Token(), a.Err))
		} else {
			each = append(each, fmt.Sprintf("%s by %.8s", a.Token(), a.Author))
		}
	}
	problem := "the contract " + each[0]
	if len(each) > 1 {
		problem = "replicas have set different contracts (" + strings.Join(each, "; ") + ")"
	}
	return problem + ", so there is no view: choose one with `docket contract set`, or name one with --contract"
}

// InForce returns the one contract that the standing adoptions agree on, which
// is the default if there are none. The error is a [NoContractError].
func InForce(standing []*Adoption) (*Engine, error) {
	var engine *Engine
	for _, a := range standing {
		engine = cmp.Or(engine, a.Engine)
		if a.Engine == nil || a.Engine.ID != engine.ID {
			return nil, &NoContractError{standing}
		}
	}
	if engine == nil {
		engine, _ = Builtin(ProfileDefault)
	}
	return engine, nil
}
