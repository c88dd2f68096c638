package exchange

import "github.com/docket/docket/verify"

// lateClearances are the paths to cutoffs that a sync has read after it turned batches away.
// In a pack or a git remote they follow their batches, which a ledger that knows of the
// revocation already cannot admit without them. They are by the batch's head, then by path.
type lateClearances map[string]map[string]verify.Inclusion

// collect keeps a parcel's clearances, and reports whether any was new.
func (late lateClearances) collect(p *Parcel) (added bool) {
	for _, c := range p.Clearances {
		head, path := string(c.Head), string(c.Path)
		if late[head] == nil {
			late[head] = map[string]verify.Inclusion{}
		}
		if _, known := late[head][path]; !known {
			late[head][path] = verify.Inclusion{Index: c.Index, Path: c.Path}
			added = true
		}
	}
	return added
}

// addTo gives a parcel's batches the paths that were collected for them.
func (late lateClearances) addTo(p *Parcel) {
	for _, b := range p.Batches {
		for _, in := range late[string(b.Head)] {
			b.Logs = append(b.Logs, in)
		}
	}
}
