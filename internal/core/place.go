package core

import (
	"errors"
	"fmt"
	"os"

	"github.com/docket/docket/api"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// A Place is what a receiver allows to be read on the word of a record.
type Place struct {
	source.Access
	// Expected says that the record's files belong under Root, so that a missing
	// one is gone. Otherwise Root may be an unrelated repository.
	Expected bool
}

// place returns what may be read for a record that this ledger did not observe.
func (session *Session) place(reach api.Reach) (Place, error) {
	if session.Confined() {
		if reach.SourceRoot != "" || len(reach.AllowHosts) > 0 {
			return Place{}, errors.New("the source root and the allowed hosts are set by whoever started Docket, not by a request")
		}
		return Place{Access: session.Access}, nil
	}
	place := Place{Access: source.Access{Root: session.Repo.Root, Hosts: reach.AllowHosts, Private: session.Private()}}
	if reach.SourceRoot != "" {
		place.Root, place.Expected = session.Path(reach.SourceRoot), true
		if info, err := os.Stat(place.Root); err != nil || !info.IsDir() {
			return place, fmt.Errorf("the source root %.200q is not a folder", reach.SourceRoot)
		}
	}
	return place, nil
}

// Locate returns where the source that a record names may be read. The ledger notes
// the folder that a record was observed in, and that note is followed only for the
// user's own records.
func (x *Examination) Locate(id record.ID, r *record.Record) Place {
	place, session := x.Place, x.Session
	if x.View == nil || place.Expected || x.Auditing {
		return place
	}
	switch dir, err := x.View.DirOf(id); {
	case err != nil || dir == "" || r.Author != x.me:
		place.Expected = dir == "" && session.InOwnRepo() && place.Root == session.Repo.Root
	case !session.Access.Covers(dir):
		place.Root = ""
	default:
		place.Root, place.Expected = dir, true
	}
	return place
}
