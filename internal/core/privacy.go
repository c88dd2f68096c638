package core

import (
	"github.com/docket/docket/internal/store/exchange"
	"github.com/docket/docket/record"
)

// Privacy says what of a record stays on this machine until the user names it.
type Privacy = exchange.Privacy

// A Discreet part has records with private content, or with sources that may travel.
// Any other record travels whole, and its sources stay behind.
type Discreet interface {
	// Privacy returns false for a record that is not the part's. It must depend on nothing
	// but the record. Only the kinds that [verify.OpenOutline] accepts can have an outline.
	Privacy(r *record.Record) (Privacy, bool)
}

// PrivacyOf returns what a record's part says of it.
func (session *Session) PrivacyOf(r *record.Record) Privacy {
	for part := range Parts[Discreet](session) {
		if privacy, own := part.Privacy(r); own {
			return privacy
		}
	}
	return Privacy{}
}

// SendPolicy returns what may leave the ledger when the user has named nothing.
func (session *Session) SendPolicy() (*exchange.Policy, error) {
	keys, err := session.OwnKeys()
	return &exchange.Policy{Privacy: session.PrivacyOf, Keys: keys, Root: session.Repo.Root}, err
}
