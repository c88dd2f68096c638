package operations

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/internal/testkit/scopetest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const year = 365 * 24 * time.Hour

var skews = []time.Duration{0, 0, 3 * time.Minute, -3 * time.Minute, year, -year}

// A skewed is a replica whose clock can be set wrong.
type skewed struct {
	replica
	skew *time.Duration
}

func skewedReplicas(t *testing.T, dirs ...string) (all []skewed) {
	var trust string
	for _, dir := range dirs {
		r := skewed{replica{t: t, ledger: t.TempDir()}, new(time.Duration)}
		now := func() time.Time { return time.Now().Add(*r.skew) }
		r.Docket = prooftest.Must(docket.Open(docket.Options{Home: t.TempDir(), Ledger: r.ledger, Dir: dir, Now: now}))
		t.Cleanup(func() { r.Close() })
		trust += prooftest.Must(r.Whoami(t.Context(), docket.WhoamiRequest{})).Trust
		all = append(all, r)
	}
	for _, r := range all {
		r.ok(r.AddTrust(t.Context(), docket.AddTrustRequest{Text: trust}))
	}
	return all
}

func (r replica) price(value int, when record.When) docket.Fact {
	r.t.Helper()
	written, err := r.Record(r.t.Context(), docket.RecordRequest{
		Statement: docket.Statement{Subject: "tea", Property: "price", At: when}, Value: record.Value(fmt.Sprint(value)),
	})
	r.ok(written, err)
	return written.Fact
}

func (r replica) asked(token record.Token, q verify.Question) verify.Verdict {
	r.t.Helper()
	report, err := r.Check(r.t.Context(), docket.CheckRequest{Tokens: []record.Token{token}, Question: q})
	r.ok(report, err)
	return report.Verdict
}

func TestTheLastWriteIsTheAnswerWhateverTheClocksSay(t *testing.T) {
	for seed, when := range []record.When{{}, {}, at("2020-02-02")} {
		random := rand.New(rand.NewPCG(uint64(seed), 13))
		team := skewedReplicas(t, t.TempDir(), t.TempDir())
		var written []record.Token
		for step := range 16 {
			writer := anyOf(random, team...)
			*writer.skew = anyOf(random, skews...)
			fact := writer.price(step, when)
			if off := fact.SignedAt.UTC().Sub(time.Now().Add(*writer.skew)); off.Abs() > time.Minute {
				t.Fatalf("seed %d, step %d: an earlier clock has misdated the record by %s", seed, step, off)
			}
			erased := random.IntN(5) == 0
			if erased {
				writer.ok(writer.Evict(t.Context(), docket.EvictRequest{Tokens: []record.Token{fact.Token}}))
			}
			team[0].sync(team[1].ledger)
			for _, r := range team {
				got := prooftest.Must(r.Recall(t.Context(), docket.RecallRequest{Subject: "tea", Property: "price"}))
				switch {
				case erased && (len(got.Erased) != 1 || got.Erased[0].Token != fact.Token):
					t.Fatalf("seed %d, step %d: an older value is back: %+v", seed, step, got)
				case !erased && (len(got.Facts) != 1 || got.Facts[0].Token != fact.Token || r.asked(fact.Token, verify.Question{}) != verify.Accepted):
					t.Fatalf("seed %d, step %d: the last write is not the answer: %+v", seed, step, got)
				case step > 0 && r.asked(anyOf(random, written...), verify.Question{}) == verify.Accepted:
					t.Fatalf("seed %d, step %d: an earlier value is accepted", seed, step)
				}
			}
			written = append(written, fact.Token)
		}
		history := prooftest.Must(team[1].Recall(t.Context(), docket.RecallRequest{Subject: "tea", Property: "price", History: true}))
		for i, f := range history.Facts[1:] {
			if a, b := history.Facts[i].Value, f.Value; len(a) > len(b) || len(a) == len(b) && a > b {
				t.Errorf("seed %d: the history has %s before %s", seed, a, b)
			}
		}
		if n := len(history.Facts) + len(history.Erased); n != len(written) {
			t.Errorf("seed %d: the history has %d of %d records", seed, n, len(written))
		}
	}
}

func TestAPlannedValueTakesOverWhenItsTimeComes(t *testing.T) {
	r := skewedReplicas(t, t.TempDir())[0]
	start := record.Instant(record.TimeOf(time.Now().Add(year / 2)))
	planned, present := r.price(99, start).Token, r.price(10, record.When{}).Token
	verdicts := func() string {
		return fmt.Sprint(r.asked(planned, verify.Question{}), " ", r.asked(present, verify.Question{}), " ", r.asked(planned, verify.Question{At: start}))
	}
	if got := verdicts(); got != "stale accepted accepted" {
		t.Errorf("before its time: %s", got)
	}
	*r.skew = year
	if got := verdicts(); got != "accepted stale accepted" {
		t.Errorf("after its time: %s", got)
	}
}

func TestADayHasOneAnswer(t *testing.T) {
	r := skewedReplicas(t, t.TempDir())[0]
	dawn, noon, dusk := at("2024-06-01T05:00"), at("2024-06-01T12:00"), at("2024-06-01T20:00")
	tokens := []record.Token{r.price(3, dawn).Token, r.price(21, noon).Token, r.price(21, dusk).Token}
	for i, want := range []verify.Verdict{verify.Refused, verify.Accepted, verify.Accepted} {
		if got := r.asked(tokens[i], verify.Question{At: at("2024-06-01")}); got != want {
			t.Errorf("value %d of the day is %s", i, got)
		}
	}
	if got := r.asked(tokens[0], verify.Question{At: dawn}); got != verify.Accepted {
		t.Errorf("for its own time, the first value is %s", got)
	}
}

func TestADerivationGoesStaleThoughItsClockWasAhead(t *testing.T) {
	r := skewedReplicas(t, t.TempDir())[0]
	march := r.price(10, at("2024-03-01")).Token
	*r.skew = year
	gross := prooftest.Must(r.Derive(t.Context(), docket.DeriveRequest{
		Statement: docket.Statement{Subject: "tea", Property: "gross"}, Expr: "p + 2", Inputs: map[string]record.Token{"p": march},
	}))
	*r.skew = 0
	r.price(11, at("2024-04-01"))
	if got := r.asked(gross.Token, verify.Question{}); got != verify.Stale {
		t.Errorf("after a later visit it is %s", got)
	}
}

func TestChainsAndCorrectionsSurviveAClockThatIsSetBack(t *testing.T) {
	ctx, r := t.Context(), skewedReplicas(t, t.TempDir())[0]
	key := docket.ClaimKey{Namespace: "n", Subject: "ada", Predicate: "city"}
	say := func(city string, replace bool) record.Token {
		return prooftest.Must(r.AddClaim(ctx, docket.AddClaimRequest{ClaimKey: key, Value: record.Text(city), Replace: replace})).Token
	}
	believes := func(city string) {
		t.Helper()
		if view := r.beliefs(key, docket.Viewpoint{}); len(view.Selected) != 1 || view.Selected[0].Value != record.Text(city) {
			t.Errorf("want %s, got %+v", city, view.Selected)
		}
	}
	*r.skew = 2 * year
	lima, quito := say("Lima", false), say("Quito", false)
	r.ok(r.Resolve(ctx, docket.ResolveRequest{Select: []record.Token{lima}}))
	run := prooftest.Must(r.StartRun(ctx, docket.StartRunRequest{Item: "task"})).Token
	r.ok(r.SaveState(ctx, docket.SaveStateRequest{Name: "work", Tokens: []record.Token{r.price(1, record.When{}).Token}}))

	var state *docket.State
	var decisions []record.Token
	for _, skew := range []time.Duration{year, 0} {
		*r.skew = skew
		decisions = append(decisions, prooftest.Must(r.Decide(ctx, docket.DecideRequest{Scope: "move", Value: "true"})).Token)
		next := prooftest.Must(r.SaveState(ctx, docket.SaveStateRequest{Name: "work"}))
		if state != nil && *next.Previous != state.Token.ID || r.asked(next.Token, verify.Question{}) != verify.Accepted {
			t.Errorf("the chain of states is broken at %+v", next)
		}
		state = next
	}
	if got := r.beliefs(docket.ClaimKey{}, docket.Viewpoint{}).Decisions; got[0].Token != decisions[0] || got[1].Token != decisions[1] {
		t.Errorf("the decisions are out of order: %+v", got)
	}
	if end := prooftest.Must(r.EndRun(ctx, docket.EndRunRequest{Run: run})).Token; r.asked(end, verify.Question{}) != verify.Accepted {
		t.Error("the run is not accepted")
	}
	r.ok(r.Resolve(ctx, docket.ResolveRequest{Select: []record.Token{quito}}))
	believes("Quito")
	*r.skew = -year
	r.ok(r.Retract(ctx, docket.RetractRequest{Tokens: []record.Token{quito}}))
	*r.skew = -2 * year
	say("Cusco", true)
	believes("Cusco")
}

func TestWorkPredatesAnAmendmentOnlyIfItsAuthorHadSeenIt(t *testing.T) {
	ctx, ownerDir, workerDir := t.Context(), repository(t), t.TempDir()
	git := func(args string) {
		cmd := exec.Command("git", strings.Fields("-c user.name=test -c user.email=test@example.invalid "+args)...)
		cmd.Dir, cmd.Env = workerDir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	git("clone " + ownerDir + " .")
	team := skewedReplicas(t, ownerDir, workerDir)
	owner, worker := team[0], team[1]
	work := func(name string, skew time.Duration) record.Token {
		*worker.skew = skew
		worker.ok(nil, os.WriteFile(filepath.Join(workerDir, "api", name), []byte(scopetest.Text("api", 9, 12)), 0o600))
		git("add -A")
		git("commit -m work")
		placed := prooftest.Must(worker.Place(ctx, docket.PlaceRequest{Name: "api"})).Placements
		return placed[len(placed)-1].Token
	}
	owner.ok(owner.DeclareScope(ctx, apiScope()))
	owner.sync(worker.ledger)
	early := work("early.txt", year)
	owner.sync(worker.ledger)
	owner.ok(owner.AmendScope(ctx, docket.AmendScopeRequest{Name: "api", Reason: "fresh anchors"}))
	late := work("late.txt", -year)
	owner.sync(worker.ledger)
	inScope := verify.Question{Fields: map[string]string{"scope": "api"}}
	for _, r := range team {
		if a, b := r.asked(early, inScope), r.asked(late, inScope); a != verify.Accepted || b != verify.Undecided {
			t.Errorf("the early work is %s, and the late work %s", a, b)
		}
	}
}
