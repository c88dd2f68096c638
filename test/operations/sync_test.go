package operations

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A replica is one user's ledger, among users who all trust each other.
type replica struct {
	*docket.Docket
	t      *testing.T
	ledger string
}

func replicas(t *testing.T, dirs ...string) []replica {
	var all []replica
	var trust string
	for _, dir := range dirs {
		r := replica{t: t, ledger: t.TempDir()}
		var err error
		if r.Docket, err = docket.Open(docket.Options{Home: t.TempDir(), Ledger: r.ledger, Dir: dir}); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { r.Close() })
		id, err := r.Whoami(t.Context(), docket.WhoamiRequest{})
		if err != nil {
			t.Fatal(err)
		}
		all, trust = append(all, r), trust+id.Trust
	}
	for _, r := range all {
		if _, err := r.AddTrust(t.Context(), docket.AddTrustRequest{Text: trust}); err != nil {
			t.Fatal(err)
		}
	}
	return all
}

func (r replica) sync(peer string) *docket.SyncResult {
	r.t.Helper()
	result, err := r.Sync(r.t.Context(), docket.SyncRequest{Peer: peer, Include: []string{"sources"}})
	if err != nil {
		r.t.Fatal(err)
	}
	if len(result.Received.Refused)+len(result.Sent.Refused) > 0 {
		r.t.Fatalf("batches were turned away: %+v", result)
	}
	return result
}

// observe stores a text, with itself as its source.
func (r replica) observe(text string) record.Token {
	r.t.Helper()
	written, err := r.Observe(r.t.Context(), docket.ObserveRequest{
		Reading:   docket.Reading{Source: "-", Input: strings.NewReader(text)},
		Statement: docket.Statement{Subject: "s", Property: "p"},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	return written.Token
}

func (r replica) verdict(token record.Token) verify.Verdict {
	r.t.Helper()
	report, err := r.Check(r.t.Context(), docket.CheckRequest{
		Tokens: []record.Token{token}, CheckOptions: docket.CheckOptions{Require: []verify.Rung{verify.Source}},
	})
	if err != nil {
		r.t.Fatal(err)
	}
	if report.Verdict == verify.Stale {
		return verify.Accepted // a later record has the same subject and property
	}
	return report.Verdict
}

// seeds is how many random histories a test plays.
func seeds() uint64 {
	if testing.Short() {
		return 2
	}
	return 6
}

func TestSyncConvergesInAnyOrder(t *testing.T) {
	for seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
			all := replicas(t, dir, dir, dir)
			packs := []string{filepath.Join(dir, "a.pack"), filepath.Join(dir, "b.pack")}
			own, erased, texts := map[int][]record.Token{}, map[record.Token]bool{}, map[record.Token]string{}
			var saved []byte
			for step := range 40 {
				i := random.IntN(len(all))
				switch r, action := all[i], random.IntN(10); {
				case action < 3 || len(own[i]) == 0:
					text := fmt.Sprintf("secret-%d-%d.", seed, step)
					token := r.observe(text)
					own[i], texts[token] = append(own[i], token), text
				case action < 4:
					token := own[i][random.IntN(len(own[i]))]
					if _, err := r.Evict(t.Context(), docket.EvictRequest{Tokens: []record.Token{token}}); err != nil {
						t.Fatal(err)
					}
					erased[token] = true
				case action < 6:
					r.sync(all[(i+1+random.IntN(2))%3].ledger)
				case action < 9:
					r.sync(packs[random.IntN(2)])
				case saved == nil:
					saved, _ = os.ReadFile(packs[0])
				default: // an old copy comes back
					if err := os.WriteFile(packs[0], saved, 0o600); err != nil {
						t.Fatal(err)
					}
				}
			}
			for range 2 {
				for _, r := range all {
					r.sync(packs[0])
				}
			}
			for _, r := range all {
				if again := r.sync(packs[0]); again.Received.Batches+again.Sent.Batches > 0 {
					t.Errorf("a further sync moved %+v", again)
				}
				if audit, err := r.Audit(t.Context()); err != nil || !audit.OK {
					t.Errorf("audit: %+v, %v", audit, err)
				}
				database, _ := os.ReadFile(filepath.Join(r.ledger, "ledger.db"))
				wal, _ := os.ReadFile(filepath.Join(r.ledger, "ledger.db-wal"))
				for token, text := range texts {
					want := map[bool]verify.Verdict{false: verify.Accepted, true: verify.Undecided}[erased[token]]
					if got := r.verdict(token); got != want {
						t.Errorf("%s is %s, want %s", text, got, want)
					}
					if stored := bytes.Contains(append(database, wal...), []byte(text)); stored == erased[token] && !ledger.Redirected {
						t.Errorf("%s: erased %t, but in the files %t", text, erased[token], stored)
					}
				}
			}
		})
	}
}

// An import is one batch, so erasing one of its facts leaves a gap that only a
// later batch explains.
func TestSyncAdmitsABatchWithAnErasedRecord(t *testing.T) {
	dir := t.TempDir()
	all := replicas(t, dir, dir)
	imported, err := all[0].Import(t.Context(), docket.ImportRequest{
		Reading: docket.Reading{Source: "-", Input: strings.NewReader("id,n\na,1\nb,2\n")}, SubjectColumn: "id",
	})
	if err != nil {
		t.Fatal(err)
	}
	all[0].sync("team.pack")
	if _, err := all[0].Evict(t.Context(), docket.EvictRequest{Tokens: imported.Tokens[:1], KeepSource: true}); err != nil {
		t.Fatal(err)
	}
	all[0].sync("team.pack")
	if got := all[1].sync("team.pack").Received; got.Records != 2 || got.Sources != 1 {
		t.Errorf("received %+v, want a fact, the eviction and the source", got)
	}
	if a, b := all[1].verdict(imported.Tokens[0]), all[1].verdict(imported.Tokens[1]); a != verify.Undecided || b != verify.Accepted {
		t.Errorf("the facts are %s and %s", a, b)
	}
}

func TestSyncSurvivesAPackThatIsCutOrDamaged(t *testing.T) {
	dir := t.TempDir()
	all, pack := replicas(t, dir, dir, dir), filepath.Join(dir, "team.pack")
	first := all[0].observe("first")
	all[0].sync(pack)
	second := all[0].observe("second")
	all[0].sync(pack)
	whole, _ := os.ReadFile(pack)

	for size := 0; size < len(whole); size += 37 {
		if err := os.WriteFile(pack, whole[:size], 0o600); err != nil {
			t.Fatal(err)
		}
		all[1].sync(pack)
	}
	all[0].sync(pack)
	all[1].sync(pack)
	if a, b := all[1].verdict(first), all[1].verdict(second); a != verify.Accepted || b != verify.Accepted {
		t.Errorf("after the pack was cut, the records are %s and %s", a, b)
	}

	for at := 0; at < len(whole); at += 7 {
		spoilt := bytes.Clone(whole)
		spoilt[at] ^= 0x10
		if err := os.WriteFile(pack, spoilt, 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := all[2].Sync(t.Context(), docket.SyncRequest{Peer: pack})
		if after, _ := os.ReadFile(pack); err == nil || !bytes.Equal(after, spoilt) {
			t.Fatalf("with byte %d changed: error %v, and the file was changed: %t", at, err, !bytes.Equal(after, spoilt))
		}
	}
}

func TestSyncSendsASourceOnce(t *testing.T) {
	dir := t.TempDir()
	r := replicas(t, dir)[0]
	for i, want := range []int{1, 0} {
		_, err := r.Observe(t.Context(), docket.ObserveRequest{
			Reading:   docket.Reading{Source: "-", Input: strings.NewReader("shared")},
			Statement: docket.Statement{Subject: fmt.Sprint(i), Property: "p"},
		})
		if err != nil {
			t.Fatal(err)
		}
		if sent := r.sync("team.pack").Sent; sent.Records != 1 || sent.Sources != want {
			t.Errorf("sync %d sent %+v", i, sent)
		}
	}
}

func TestSyncsThatRaceLoseNothing(t *testing.T) {
	top := t.TempDir()
	var clones []string
	for _, name := range []string{"remote", "a", "b", "c"} {
		clones = append(clones, filepath.Join(top, name))
		if out, err := exec.Command("git", "init", "-q", filepath.Join(top, name)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	for _, peer := range []string{"git:" + clones[0], filepath.Join(top, "team.pack")} {
		all := replicas(t, clones[1:]...)
		var tokens []record.Token
		for i, r := range all {
			tokens = append(tokens, r.observe(fmt.Sprint(i)))
		}
		var racers sync.WaitGroup
		for _, r := range all {
			racers.Go(func() {
				if _, err := r.Sync(t.Context(), docket.SyncRequest{Peer: peer, Include: []string{"sources"}}); err != nil {
					t.Error(err)
				}
			})
		}
		racers.Wait()
		for _, r := range all {
			r.sync(peer)
			for _, token := range tokens {
				if got := r.verdict(token); got != verify.Accepted {
					t.Errorf("through %s, a record is %s", peer, got)
				}
			}
		}
	}
}
