package keys

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Apply returns a trust as a ledger's key changes leave it, and the lines that they add.
// text is what the trust was read from. The work is in proportion to the number of changes.
//
// A revocation counts if an admin signed it, even one who is revoked too, or else one stolen
// key could restore another. For one that the key itself signed, see [applier.inForce].
//
// A rotation counts unless the old key signed it after its revocation's cutoff. It
// gives the next key the trust lines of the old one.
func Apply(v *ledger.View, trust *verify.Trust, text string) (_ *verify.Trust, added string, _ error) {
	all, err := All(v)
	if len(all) == 0 {
		return trust, "", err
	}
	a, err := newApplier(v, trust, text, all)
	if err != nil {
		return nil, "", err
	}
	revocations, upheld := a.inForce()
	if len(a.extensions) > 0 {
		a.extend(revocations, a.with(linesOf(revocations)+upheld))
	}
	added = linesOf(revocations) + upheld
	added += a.successors(a.extended(trust, added))
	trust = a.extended(trust, added)
	return trust, added, a.err
}

// An applier works out what a ledger's key changes do to one trust.
type applier struct {
	view  *ledger.View
	trust *verify.Trust
	roles map[record.Key][]role // the trust's

	// These hold the changes that their authors really signed.
	rotations               map[record.Key][]Logged
	revocations, extensions []Logged

	evidence map[*verify.Trust]*ledger.Evidence
	err      error // set if a change could not be read, which must not be taken for an invalid one
}

func newApplier(v *ledger.View, trust *verify.Trust, text string, all []Logged) (*applier, error) {
	var signers strings.Builder
	for _, c := range all {
		signers.WriteString("author " + c.Author.String() + "\n")
	}
	a := &applier{
		view: v, trust: trust, roles: rolesIn(text),
		rotations: map[record.Key][]Logged{}, evidence: map[*verify.Trust]*ledger.Evidence{},
	}
	unrevoked := a.extended(new(verify.Trust), signers.String())
	for _, c := range all {
		switch {
		case !a.signed(c, unrevoked):
		case c.Rotates():
			a.rotations[c.Key] = append(a.rotations[c.Key], c)
		case c.Revokes():
			a.revocations = append(a.revocations, c)
		default:
			a.extensions = append(a.extensions, c)
		}
	}
	return a, a.err
}

// inForce returns the revocations that count, and the lines that they uphold.
//
// A thief can make a stolen key revoke itself, at any cutoff. So a revocation is firm
// if more than that key stands behind it: a trusted log, or an admin who is not revoked. Once
// a key has a firm revocation, another of its own counts only if it was logged under the cutoff.
func (a *applier) inForce() (counted []Logged, upheld string) {
	if len(a.revocations) == 0 {
		return nil, ""
	}
	ever := a.extended(a.trust, a.successors(new(verify.Trust)))
	entitled := slices.DeleteFunc(slices.Clone(a.revocations), func(c Logged) bool {
		_, known := ever.Author(c.Author)
		return !known || c.Author != c.Key && !ever.Has("admin", c.Author)
	})
	strictest := a.with(linesOf(entitled))
	isFirm := map[record.ID]bool{}
	var firm []Logged
	for _, c := range entitled {
		if c.Author == c.Key && a.trust.LogSigned(c.sealed) || c.Author != c.Key && a.signed(c, strictest) {
			isFirm[c.ID] = true
			firm = append(firm, c)
		}
	}
	underFirm := a.extended(new(verify.Trust), linesOf(firm))

	own := map[record.Key]int{}
	for _, c := range entitled {
		if c.Author == c.Key {
			if own[c.Key] > maxCutoffs || !isFirm[c.ID] && !a.underCutoffs(c, underFirm) {
				continue
			}
			own[c.Key]++
			if own[c.Key] > maxCutoffs {
				c.Cutoff, c.Also = &verify.Checkpoint{Origin: c.Cutoff.Origin, Root: sha256.Sum256(nil)}, nil
			}
		}
		counted = append(counted, c)
		if isFirm[c.ID] && ever.Has("admin", c.Key) {
			for _, line := range c.Upheld {
				upheld += line.String() + "\n"
			}
		}
	}
	return counted, upheld
}

// extend adds to each revocation the cutoffs of the extensions that its heir or an admin
// signed. Either could sign any record anew, so this lets no forgery pass.
func (a *applier) extend(revocations []Logged, trust *verify.Trust) {
	byID := map[record.ID]*Logged{}
	for i := range revocations {
		byID[revocations[i].ID] = &revocations[i]
	}
	for _, e := range a.extensions {
		r := byID[e.Extends]
		if r != nil && r.Key == e.Key && (e.Author == r.Heir || trust.Has("admin", e.Author)) && a.signed(e, trust) {
			r.Also = append(slices.Clip(r.Also), *e.Cutoff)
		}
	}
}

// with returns the trust with more revoked lines, and the successors that those leave.
func (a *applier) with(revoked string) *verify.Trust {
	return a.extended(a.trust, revoked+a.successors(a.extended(a.trust, revoked)))
}

// A role is a line of a trust file that names a key, without that key. Roles that restrict
// a key are among them, so that rotating does not lift a restriction.
type role struct{ keyword, rest string }

func rolesIn(text string) map[record.Key][]role {
	roles := map[record.Key][]role{}
	for line := range strings.Lines(text) {
		var key record.Key
		words := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
		if len(words) > 1 && slices.Contains([]string{"author", "admin", "device"}, words[0]) && key.UnmarshalText([]byte(words[1])) == nil {
			roles[key] = append(roles[key], role{words[0], strings.Join(words[2:], " ")})
		}
	}
	return roles
}

// successors returns the lines that keys gain by the rotations that are under the cutoffs
// of a trust. The rotations may have reached the ledger in any order.
func (a *applier) successors(cutoffs *verify.Trust) string {
	type grant struct {
		key record.Key
		role
	}
	var queue []grant
	granted := map[grant]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(a.roles), compareKeys) {
		for _, role := range a.roles[key] {
			queue = append(queue, grant{key, role})
			granted[grant{key, role}] = true
		}
	}
	var lines strings.Builder
	for ; len(queue) > 0; queue = queue[1:] {
		for _, c := range a.rotations[queue[0].key] {
			next := grant{c.Next, queue[0].role}
			if granted[next] || !a.underCutoffs(c, cutoffs) {
				continue
			}
			granted[next] = true
			queue = append(queue, next)
			lines.WriteString(strings.TrimSpace(next.keyword+" "+next.key.String()+" "+next.rest) + "\n")
		}
	}
	return lines.String()
}

func compareKeys(a, b record.Key) int { return slices.Compare(a[:], b[:]) }

func linesOf(revocations []Logged) string {
	var lines strings.Builder
	for _, c := range revocations {
		lines.WriteString(c.Line() + "\n")
	}
	return lines.String()
}

func (a *applier) extended(trust *verify.Trust, lines string) *verify.Trust {
	more, err := trust.With(lines)
	if err != nil {
		a.err = err
		return trust
	}
	return more
}

// signed reports whether a change passes the signature rung.
func (a *applier) signed(c Logged, trust *verify.Trust) bool {
	entry, batch := a.entry(c, trust)
	if entry == nil {
		return false
	}
	_, findings := verify.CheckBatch(&verify.Batch{Head: batch.Head, Logs: batch.Logs, Entries: []*verify.Entry{entry}}, trust)
	return findings[0].Status == verify.Pass
}

// underCutoffs reports whether no revocation of a change's author voids it. Unlike the
// signature rung, it makes no exception for a key's own revocation.
func (a *applier) underCutoffs(c Logged, trust *verify.Trust) bool {
	for _, revocation := range trust.Revocations(c.Author) {
		if _, batch := a.entry(c, trust); batch == nil || !revocation.Spares(batch) {
			return false
		}
	}
	return true
}

// entry returns a change and its batch, with the paths to the cutoffs of a trust, or nil.
func (a *applier) entry(c Logged, trust *verify.Trust) (entry *verify.Entry, batch *verify.Batch) {
	if a.err == nil && a.evidence[trust] == nil {
		a.evidence[trust], a.err = a.view.Evidence(trust)
	}
	if a.err == nil {
		entry, batch, a.err = a.evidence[trust].Entry(c.ID)
	}
	return entry, batch
}
