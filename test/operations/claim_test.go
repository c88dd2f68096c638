package operations

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/part/claim/merge"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func (r replica) ok(_ any, err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r replica) beliefs(key docket.ClaimKey, p docket.Viewpoint) *docket.ClaimView {
	r.t.Helper()
	view, err := r.ViewClaims(r.t.Context(), docket.ViewClaimsRequest{ClaimKey: key, Viewpoint: p})
	r.ok(view, err)
	return view
}

// A believer acts at random on what its replica knows.
type believer struct {
	replica
	random *rand.Rand
	own    []record.Token // that it has not erased
	acted  map[string]int // shared between believers
}

func anyOf[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func aprilDay(n int) *record.Time {
	return new(record.TimeOf(time.Date(2020, 4, n, 0, 0, 0, 0, time.UTC)))
}

var contracts = []string{
	"default",
	`{"predicates": {"state": {"normalize": "fold"}}}`,
	`{"detectors": [{"id": "lonely", "predicates": ["state", "owner"],
		"find": "size(claims) > 3 ? [{'candidates': claims.map(c, c.id)}] : []"}]}`,
}

func (b *believer) act() {
	ctx, random := b.t.Context(), b.random
	key := docket.ClaimKey{Namespace: "town", Subject: anyOf(random, "shop", "bank"), Predicate: anyOf(random, "state", "owner")}
	value := record.Text(anyOf(random, "open", "Open", "shut"))
	match := docket.ClaimMatch{ClaimKey: key, Value: value}
	day := 1 + random.IntN(3)
	valid := anyOf(random, docket.Validity{}, docket.Validity{ValidFrom: aprilDay(day), ValidUntil: aprilDay(day + 1)})
	action := anyOf(random, "add", "add", "add", "add", "add", "replace", "retract", "match", "ban", "resolve", "resolve", "evict")
	var token record.Token
	var err error
	switch {
	case action == "add" || action == "replace":
		var added *docket.AddedClaim
		if added, err = b.AddClaim(ctx, docket.AddClaimRequest{ClaimKey: key, Value: value, Validity: valid, Replace: action == "replace"}); err == nil {
			token = added.Token
		}
	case action == "match" || action == "ban":
		var correction *docket.Correction
		if action == "ban" {
			correction, err = b.Ban(ctx, docket.BanRequest{ClaimMatch: match})
		} else {
			correction, err = b.Retract(ctx, docket.RetractRequest{Matching: &match, Validity: valid})
		}
		if err == nil {
			token = correction.Token
		}
	case action == "resolve":
		token, err = b.resolve()
	case len(b.own) == 0:
		return
	case action == "evict":
		i := random.IntN(len(b.own))
		_, err = b.Evict(ctx, docket.EvictRequest{Tokens: b.own[i : i+1]})
		b.own = slices.Delete(b.own, i, i+1)
	default:
		target := anyOf(random, b.own...)
		if target.Kind == merge.KindRetraction {
			return
		}
		_, err = b.Retract(ctx, docket.RetractRequest{Tokens: []record.Token{target}})
	}
	switch {
	case errors.Is(err, verify.ErrNotFound) || errors.Is(err, docket.ErrNoContract):
	case err != nil:
		b.t.Fatalf("%s: %v", action, err)
	default:
		if b.acted[action]++; token != (record.Token{}) {
			b.own = append(b.own, token)
		}
	}
}

func (b *believer) resolve() (record.Token, error) {
	p := docket.Viewpoint{AnyTime: true, Scope: anyOf(b.random, "", "", "team")}
	found, err := b.Conflicts(b.t.Context(), docket.ConflictsRequest{Viewpoint: p})
	if err != nil {
		return record.Token{}, err
	}
	if len(found.Conflicts) == 0 {
		return record.Token{}, verify.ErrNotFound
	}
	c := anyOf(b.random, found.Conflicts...)
	req := docket.ResolveRequest{Conflict: c.ID, Viewpoint: p, Outcome: anyOf(b.random, "select", "select", "merge", "preserve", "abstain", "reopened")}
	if req.Outcome == "merge" && c.Detector == "direct" {
		req.Value = `"ajar"`
	} else if req.Outcome == "merge" || req.Outcome == "select" {
		req.Outcome, req.Select = "select", []record.Token{anyOf(b.random, c.Candidates...).Token}
	}
	result, err := b.Resolve(b.t.Context(), req)
	if err != nil {
		return record.Token{}, err
	}
	return result.Token, nil
}

// mergeTree syncs the replicas up a random tree and down again, each edge either
// directly or through a pack file.
func mergeTree(t *testing.T, random *rand.Rand, group []replica) {
	group = slices.Clone(group)
	random.Shuffle(len(group), func(i, j int) { group[i], group[j] = group[j], group[i] })
	var edges []func()
	for i := 1; i < len(group); i++ {
		child, parent, pack := group[i], group[random.IntN(i)], filepath.Join(t.TempDir(), "edge.pack")
		edges = append(edges, anyOf(random,
			func() { child.sync(parent.ledger) },
			func() { child.sync(pack); parent.sync(pack); child.sync(pack) }))
	}
	for _, edge := range slices.Backward(edges) {
		edge()
	}
	for _, edge := range edges {
		edge()
	}
}

// agree fails unless the replicas give the same views, and returns the digest of one.
func agree(t *testing.T, group []replica) (digest record.Digest) {
	t.Helper()
	for _, p := range []docket.Viewpoint{{}, {At: record.Instant(*aprilDay(2))}, {Scope: "team", Resolver: "heuristic"}, {AnyTime: true}} {
		for _, key := range []docket.ClaimKey{{Namespace: "town", Subject: "shop", Predicate: "state"}, {Namespace: "town"}, {}} {
			first := group[0].beliefs(key, p)
			for _, r := range group[1:] {
				if view := r.beliefs(key, p); view.Digest != first.Digest || !reflect.DeepEqual(view, first) {
					t.Fatalf("replicas differ on %+v from %+v:\n%+v\n%+v", key, p, view, first)
				}
			}
			digest = first.Digest
		}
	}
	return digest
}

func TestClaimsConvergeOverPartitionsAndMergeTrees(t *testing.T) {
	acted := map[string]int{}
	for seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 5))
			all := replicas(t, slices.Repeat([]string{t.TempDir()}, 3+random.IntN(3))...)
			var believers []*believer
			for _, r := range all {
				believers = append(believers, &believer{replica: r, random: random, acted: acted})
			}
			// settle merges a group, in which someone then chooses if the contracts differ.
			settle := func(group []replica) record.Digest {
				mergeTree(t, random, group)
				if _, err := group[0].ViewClaims(t.Context(), docket.ViewClaimsRequest{}); errors.Is(err, docket.ErrNoContract) {
					acted["choose"]++
					group[0].ok(anyOf(random, group...).SetContract(t.Context(), docket.ContractRequest{Contract: anyOf(random, contracts...)}))
					mergeTree(t, random, group)
				}
				return agree(t, group)
			}
			for range 3 {
				order := random.Perm(len(all))
				cut := 1 + random.IntN(len(all)-1)
				var digests []record.Digest
				for _, side := range [][]int{order[:cut], order[cut:]} {
					var group []replica
					for _, i := range side {
						group = append(group, all[i])
					}
					if random.IntN(2) == 0 {
						group[0].ok(group[0].SetContract(t.Context(), docket.ContractRequest{Contract: anyOf(random, contracts...)}))
					}
					for range 14 {
						believers[anyOf(random, side...)].act()
					}
					digests = append(digests, settle(group))
				}
				if digests[0] == digests[1] {
					t.Fatal("the two sides of a partition have one digest")
				}
			}
			final := settle(all)
			if settle(all) != final {
				t.Error("syncing again changed the view")
			}
			// What one replica cites, another recomputes and finds current.
			view, err := all[0].CiteView(t.Context(), docket.ViewClaimsRequest{Viewpoint: docket.Viewpoint{AnyTime: true}})
			all[0].ok(view, err)
			all[1].sync(all[0].ledger)
			report, err := all[1].Check(t.Context(), docket.CheckRequest{
				Question:     verify.Question{Token: view.Token, Value: record.Text(final.String())},
				CheckOptions: docket.CheckOptions{Require: []verify.Rung{verify.Current}},
			})
			if all[1].ok(report, err); report.Verdict != verify.Accepted {
				t.Errorf("the cited view is %s: %s", report.Verdict, report.Results[0].Reason)
			}
		})
	}
	if len(acted) != 8 {
		t.Errorf("some kind of step never happened: %v", acted)
	}
}

func TestRetractionByValueSparesWhatItsAuthorHadNotSeen(t *testing.T) {
	all := replicas(t, t.TempDir(), t.TempDir())
	alice, bob := all[0], all[1]
	open := docket.AddClaimRequest{ClaimKey: docket.ClaimKey{Namespace: "town", Subject: "shop", Predicate: "state"}, Value: `"open"`}
	alice.ok(alice.AddClaim(t.Context(), open))
	bob.sync(alice.ledger)
	tuesday, err := alice.AddClaim(t.Context(), open)
	alice.ok(tuesday, err)
	bob.ok(bob.Retract(t.Context(), docket.RetractRequest{Matching: &docket.ClaimMatch{ClaimKey: open.ClaimKey, Value: open.Value}}))
	bob.sync(alice.ledger)
	if got := bob.beliefs(open.ClaimKey, docket.Viewpoint{}).Selected; len(got) != 1 || got[0].Token != tuesday.Token || got[0].Count != 1 {
		t.Errorf("the beliefs are %+v, want only %s", got, tuesday.Token)
	}
}

// A trusted key can sign anything, so a view's digest and a claim's body must be checked.
func TestMisstatedRecordsAreRefused(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	r := replica{t: t, ledger: t.TempDir()}
	var err error
	r.Docket, err = docket.Open(docket.Options{Home: t.TempDir(), Ledger: r.ledger, Key: key})
	r.ok(nil, err)
	defer r.Close()
	var added *docket.AddedClaim
	for _, value := range []record.Value{"1", "2"} {
		added, err = r.AddClaim(t.Context(), docket.AddClaimRequest{ClaimKey: docket.ClaimKey{Namespace: "n", Subject: "s", Predicate: "p"}, Value: value})
		r.ok(added, err)
	}
	view, err := r.CiteView(t.Context(), docket.ViewClaimsRequest{})
	r.ok(view, err)
	l, err := ledger.Open(t.Context(), r.ledger, false, merge.Terms)
	r.ok(l, err)
	defer l.Close()

	for name, c := range map[string]struct {
		of   record.Token
		edit func(*record.Record)
		want verify.Verdict
	}{
		"an unchanged view":        {view.Token, func(*record.Record) {}, verify.Accepted},
		"a view less an operation": {view.Token, func(r *record.Record) { r.Inputs = r.Inputs[1:] }, verify.Refused},
		"a view of another key":    {view.Token, func(r *record.Record) { r.Subject = "other" }, verify.Refused},
		"another digest":           {view.Token, func(r *record.Record) { r.Value = record.Text(strings.Repeat("a", 52)) }, verify.Refused},
		"a claim without a value":  {added.Token, func(r *record.Record) { r.Value = "" }, verify.Refused},
	} {
		var token record.Token
		r.ok(nil, l.Write(t.Context(), func(tx *ledger.Tx) error {
			s, err := tx.Get(c.of.ID)
			if err != nil {
				return err
			}
			c.edit(s.Record)
			if s, err = tx.Add(&ledger.Author{Key: key, Now: time.Now}, s.Record, record.When{}); err == nil {
				token = s.Token()
			}
			return err
		}))
		report, err := r.Check(t.Context(), docket.CheckRequest{Tokens: []record.Token{token}})
		if r.ok(report, err); report.Verdict != c.want {
			t.Errorf("%s is %s, want %s: %s", name, report.Verdict, c.want, report.Results[0].Reason)
		}
	}
	if after := r.beliefs(docket.ClaimKey{}, docket.Viewpoint{}); len(after.Ignored) != 1 || len(after.Conflicts) != 1 {
		t.Errorf("a bad claim is not set aside: %+v", after)
	}
}
