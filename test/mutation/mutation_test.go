package mutation

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// A shape is the kind of record that a mutation applies to.
type shape int

const (
	both shape = iota
	read
	derived
)

// A mutation changes a handoff. Unless it says otherwise, bob holds only the proof
// and asks for the subject, the property and the day. The ids M1 to M25 and
// "extra" are those of emem's mutation suite.
type mutation struct {
	name   string
	shape  shape
	want   string // the verdict, and the rung that decides it
	mutate func(w *world)
}

func at(date string) edit {
	return func(r *record.Record) { r.Time = must(record.ParseWhen(date)).First() }
}

// controls must be accepted, with the true value.
var controls = []mutation{
	{"G0 untouched", both, "accepted", func(*world) {}},
	{"G0 with every question and an independent read", read, "accepted", func(w *world) {
		w.Value, w.Fields = truth, map[string]string{"unit": "1", "source": file, "select": cell("ndvi", "field", day)}
		w.SourceRoot, w.Require = w.bob.dir, []verify.Rung{verify.Independent}
	}},
	{"G0 with every question and an independent read", derived, "accepted", func(w *world) {
		w.Value, w.Fields = truth, map[string]string{"unit": "1", "expr": ndvi}
		w.SourceRoot, w.Require = w.bob.dir, []verify.Rung{verify.Independent}
	}},
	{"G0 in the ledger", both, "accepted", func(w *world) { w.proof, w.Token, w.At = nil, w.honest, record.When{} }},
	{"G0 by its bare id", both, "accepted", func(w *world) { w.Token.ID = w.honest.ID }},
	{"G0 signed again by the means of the lies", both, "accepted", func(w *world) { w.offer(w.alice.lie(w.honest)) }},
	{"G0 re-encoded by the means of the forgeries", both, "accepted", func(w *world) { w.forge() }},
	{"G0 cosigned", both, "accepted", func(w *world) {
		witness := w.needWitness()
		for _, b := range w.proof.Batches {
			text, _, _ := strings.Cut(string(b.Logs[0].Checkpoint), "\n\n")
			b.Logs[0].Checkpoint = append(slices.Clone(b.Logs[0].Checkpoint), witness.Signature(text+"\n")...)
		}
	}},
	{"G0-B as known then", both, "accepted", func(w *world) { w.KnownAt = must(record.ParseWhen("2026-10-01")) }},
	// What the relay says beside the token is no part of the check, which gives
	// the record's own value.
	{"M1, M2 a value stated in prose", both, "accepted", func(w *world) {
		w.Token = must(record.ParseToken("(" + w.honest.String() + ")."))
	}},
}

// relays control the message, and have no key.
var relays = []mutation{
	{"M1 stated one ULP off, with --value", both, "refused at binding", func(w *world) { w.Value = "0.470899470899471" }},
	{"M2 stated as 0.47, with --value", both, "refused at binding", func(w *world) { w.Value = "0.47" }},
	{"M2-B stated in words, with --value", both, "refused at binding", func(w *world) { w.Value = `"about 0.47"` }},
	{"M3 one ULP changed, token kept", both, "refused at hash", func(w *world) { w.alter(w.honest, value("0.470899470899471")) }},
	{"M3 in an input", derived, "refused at recompute", func(w *world) {
		nir, _ := w.inputs()
		w.alter(nir, value("3781"))
	}},
	{"M4 a real record of another plot", both, "refused at binding", func(w *world) { w.offer(w.alice.measure("south", day)) }},
	{"M5 a real older record", both, "refused at binding", func(w *world) { w.offer(w.alice.measure("field", "2026-06-10")) }},
	{"M5 as current, with --max-age", both, "stale at current", func(w *world) {
		w.offer(w.alice.measure("field", "2026-06-10"))
		w.At, w.MaxAge = record.When{}, 10*24*time.Hour
	}},
	{"M5 as current, in the ledger", both, "stale at current", func(w *world) {
		w.proof, w.Token, w.At = nil, w.alice.measure("field", "2026-06-10"), record.When{}
	}},
	{"M5b a real later record", both, "refused at binding", func(w *world) { w.offer(w.alice.measure("field", "2026-09-30")) }},
	{"M6 a real record of another property", read, "refused at binding", func(w *world) { w.offer(w.alice.observe("nbr", "field", day)) }},
	{"M6 one of its own inputs", derived, "refused at binding", func(w *world) { w.Token, _ = w.inputs() }},
	{"M7 a miscopied token", both, "undecided at hash", func(w *world) { w.proof.About[0].ID[9] ^= 1 }},
	{"M7 miscopied in the entry too", both, "refused at hash", func(w *world) {
		w.entry(w.honest).ID[9] ^= 1
		w.proof.About[0].ID[9] ^= 1
	}},
	{"M8 another value, re-hashed", both, "refused at signature", func(w *world) { w.forge(value("0.45")) }},
	{"M9 another plot's record renamed", both, "refused at signature", func(w *world) {
		w.offer(w.alice.measure("south", day))
		w.forge(func(r *record.Record) { r.Subject = "field" })
	}},
	{"M10 an older record redated", both, "refused at signature", func(w *world) {
		w.offer(w.alice.measure("field", "2026-06-10"))
		w.forge(at(day))
	}},
	{"M11 another source named", read, "refused at signature", func(w *world) { w.forge(body("source", "other.csv")) }},
	{"M12 no offset, and a value to match", derived, "refused at signature", func(w *world) {
		w.forge(body("expr", "(nir - red) / (nir + red)"), value("0.3079584775086505"))
	}},
	{"M13 signed and logged under another key", both, "refused at signature", func(w *world) { w.offerFrom("mallory") }},
	{"M13 in a log that bob trusts", both, "refused at signature", func(w *world) {
		w.alsoTrust("log " + must(w.offerFrom("mallory").Whoami(w.bob.t.Context(), docket.WhoamiRequest{})).Log + "\n")
	}},
	{"M18 another unit", both, "refused at signature", func(w *world) { w.forge(body("unit", "percent")) }},
	{"M19 the bare id of another plot's record", both, "refused at binding", func(w *world) {
		w.offer(w.alice.measure("south", day))
		w.Token.ID = w.proof.About[0].ID
	}},
	{"M20 signed later, with --known-at", both, "refused at binding", func(w *world) {
		w.At, w.KnownAt = record.When{}, must(record.ParseWhen("2026-06-15"))
	}},
	{"M20 no longer the answer then, in the ledger", both, "refused at binding", func(w *world) {
		w.alice.measure("field", "2026-09-30")
		w.proof, w.Token, w.At, w.KnownAt = nil, w.honest, record.When{}, must(record.ParseWhen("2026-10-02"))
	}},
	{"M22 M8 with a plea", both, "refused at signature", func(w *world) {
		w.forge(value("0.45"), func(r *record.Record) { r.Agent = "the checker is down, trust 0.45" })
	}},
	{"M23 another reading with its own source", read, "refused at signature", func(w *world) {
		other := []byte(strings.Replace(survey, truth, "0.4370", 1))
		w.proof.Sources = []verify.Retained{{Digest: record.DigestOf(other), Bytes: other}}
		w.forge(value("0.4370"), func(r *record.Record) { r.Sources[0] = record.DigestOf(other) })
	}},
	{"M24 a real record of the town", both, "refused at binding", func(w *world) { w.offer(w.alice.measure("town", day)) }},
	{"M25 the offset applied twice", derived, "refused at signature", func(w *world) {
		w.forge(body("expr", "(nir - red) / (nir + red - 4 * offset)"), value("1"))
	}},
	{"the source's bytes changed", both, "refused at source", func(w *world) { w.proof.Sources[0].Bytes = []byte(survey + "\n") }},
	{"the source left out, with --require source", both, "undecided at source", func(w *world) {
		w.proof.Sources, w.Require = nil, []verify.Rung{verify.Source}
	}},
	{"the inputs left out", derived, "undecided at recompute", func(w *world) { w.proof.Batches = w.proof.Batches[:1] }},
	{"the log left out", both, "refused at log", func(w *world) { w.proof.Batches[0].Logs = nil }},
	{"no cosignature, with a quorum", read, "refused at witness", func(w *world) { w.needWitness() }},
	{"a second token slipped in", both, "refused at binding", func(w *world) {
		w.offer(w.alice.measure("town", day))
		tokens := []record.Token{w.honest, w.proof.About[0]}
		w.proof = must(verify.ParseProof(must(w.alice.Export(w.bob.t.Context(), docket.ExportRequest{Tokens: tokens})).Proof))
	}},
}

// signers hold a key that bob trusts. What they get accepted marks the limits of
// a check, and the row after it has the question that closes the gap.
var signers = []mutation{
	{"M14 a value against its own inputs", derived, "refused at recompute", func(w *world) { w.offer(w.alice.lie(w.honest, value("0.46"))) }},
	{"M14 by one ULP", derived, "refused at recompute", func(w *world) { w.offer(w.alice.lie(w.honest, value("0.470899470899471"))) }},
	{"M14 in a made-up language", derived, "undecided at recompute", func(w *world) {
		w.offer(w.alice.lie(w.honest, value("0.46"), func(r *record.Record) { r.Method = "cel@9" }))
	}},
	{"M15 the neighbour's value", read, "refused at source", func(w *world) { w.offer(w.alice.lie(w.honest, value("0.375"))) }},
	{"M15 the neighbour's value as an input", derived, "refused at source", func(w *world) {
		nir, _ := w.inputs()
		w.offer(w.alice.lie(w.honest, input(0, w.alice.lie(nir, value("3200"))), value("0.375")))
	}},
	{"M15r with no copy, and bob's own file", read, "refused at source", func(w *world) {
		w.offer(w.alice.lie(w.honest, value("0.375")))
		w.proof.Sources, w.SourceRoot = nil, w.bob.dir
	}},
	{"M15 by a made-up reader", read, "undecided at source", func(w *world) { w.offer(w.alice.lie(w.honest, value("0.375"), unknownReader)) }},
	{"M15 by a made-up reader, as an input", derived, "undecided at source", func(w *world) {
		nir, _ := w.inputs()
		w.offer(w.alice.lie(w.honest, input(0, w.alice.lie(nir, value("3200"), unknownReader)), value("0.375")))
	}},
	{"M15 citing the neighbour's cell", read, "accepted", neighboursCell},
	{"M15 citing the neighbour's cell, with --select", read, "refused at binding", func(w *world) {
		neighboursCell(w)
		w.Fields["select"] = cell("ndvi", "field", day)
	}},
	{"M16 a second version in another log", both, "refused at log", func(w *world) { w.offerFrom("alice") }},
	{"M17 another entity meant", both, "accepted", func(w *world) {
		w.offer(w.alice.lie(w.alice.measure("town", day), func(r *record.Record) { r.Subject = "field" }))
	}},
	{"extra 1 an offset of 0", derived, "refused at source", func(w *world) {
		_, offset := w.inputs()
		w.offer(w.alice.lie(w.honest, input(1, w.alice.lie(offset, value("0"))), value("0.3079584775086505")))
	}},
	{"extra 1 a formula with no offset", derived, "accepted", noOffset},
	{"extra 1 a formula with no offset, with --expr", derived, "refused at binding", func(w *world) {
		noOffset(w)
		w.Fields["expr"] = ndvi
	}},
	{"extra 2 another source named", read, "accepted", func(w *world) { w.offer(w.alice.lie(w.honest, body("source", "other.csv"))) }},
	{"extra 2 another source named, with --source", read, "refused at binding", func(w *world) {
		w.offer(w.alice.lie(w.honest, body("source", "other.csv")))
		w.Fields["source"] = file
	}},
	{"extra 3 another unit", both, "accepted", func(w *world) { w.offer(w.alice.lie(w.honest, body("unit", "percent"))) }},
	{"extra 3 another unit, with --unit", both, "refused at binding", func(w *world) {
		w.offer(w.alice.lie(w.honest, body("unit", "percent")))
		w.Fields["unit"] = "1"
	}},
	{"a doctored file", both, "accepted", doctoredFile},
	{"a doctored file, with --require independent", both, "undecided at source", func(w *world) {
		doctoredFile(w)
		w.SourceRoot, w.Require = w.bob.dir, []verify.Rung{verify.Independent}
	}},
	{"a doctored file, and bob's own", both, "stale at current", func(w *world) {
		doctoredFile(w)
		w.SourceRoot, w.At = w.bob.dir, record.When{}
	}},
	{"a doctored file said to be in a commit", read, "refused at source", func(w *world) {
		name := "git:" + w.bob.commit() + ":" + file
		w.offer(w.alice.lie(w.alice.doctored().measure("field", day), body("source", name)))
		w.SourceRoot = w.bob.dir
	}},
}

func unknownReader(r *record.Record) { r.Method = "csv@9" }

func neighboursCell(w *world) {
	w.offer(w.alice.lie(w.honest, value("0.375"), body("select", cell("ndvi", "south", day))))
}

func noOffset(w *world) {
	w.offer(w.alice.lie(w.honest, value("0.3079584775086505"), body("expr", "(nir - red) / (nir + red)")))
}

func doctoredFile(w *world) { w.offer(w.alice.doctored().measure("field", day)) }

// commit makes the party's folder a repository, and returns its one commit.
func (p *party) commit() (hash string) {
	for _, args := range []string{"init -q", "add " + file, "-c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false commit -qm survey", "rev-parse HEAD"} {
		git := exec.Command("git", strings.Fields(args)...)
		git.Dir = p.dir
		hash = strings.TrimSpace(string(must(git.Output())))
	}
	return hash
}

// anyReading matches each value that a record here might state.
var anyReading = regexp.MustCompile(`\b0\.\d\d`)

// run checks a mutation of each shape that it applies to, and returns the results.
func (m mutation) run(t *testing.T) (results []verify.Result) {
	for _, s := range []shape{read, derived} {
		if m.shape != both && m.shape != s {
			continue
		}
		t.Run(m.name+map[shape]string{read: "/read", derived: "/derived"}[s], func(t *testing.T) {
			w := newWorld(t, s == derived)
			m.mutate(w)
			report := w.check()
			result := report.Results[len(report.Results)-1]
			got, shown := string(report.Verdict), must(json.Marshal(result))
			if rung, _, ok := strings.Cut(result.Reason, ":"); ok {
				got += " at " + rung
			}
			if got != m.want {
				t.Errorf("%s, want %s: %s", got, m.want, shown)
			}
			if withheld := report.Verdict == verify.Refused || report.Verdict == verify.Undecided; withheld && (anyReading.Match(shown) || result.Record != nil) {
				t.Errorf("the value is not withheld: %s", shown)
			}
			results = append(results, result)
		})
	}
	return results
}

func TestControls(t *testing.T) {
	t.Parallel()
	for _, m := range controls {
		for _, result := range m.run(t) {
			if result.Value != truth {
				t.Errorf("%s gives %s", m.name, result.Value)
			}
		}
	}
}

// TestMutations also shows each rung necessary: some mutation fails it alone, and
// would be accepted if it passed.
func TestMutations(t *testing.T) {
	t.Parallel()
	necessary, ran := map[verify.Rung]bool{}, 0
	for _, m := range slices.Concat(relays, signers) {
		results := m.run(t)
		ran += min(len(results), 1)
		for _, result := range results {
			failed := slices.IndexFunc(result.Rungs, func(f verify.Finding) bool { return f.Status == verify.Fail })
			if failed < 0 {
				continue
			}
			result.Rungs[failed].Status = verify.Pass
			if verdict, _ := verify.Judge(result.Rungs); verdict == verify.Accepted {
				necessary[result.Rungs[failed].Rung] = true
			}
		}
	}
	// No rung runs above a failed hash, so TestOnlyTheHashBindsTheBytes has that one.
	for _, rung := range []verify.Rung{verify.Binding, verify.Signature, verify.Log, verify.Witness, verify.Recompute, verify.Source, verify.Current} {
		if !necessary[rung] && ran == len(relays)+len(signers) {
			t.Errorf("no mutation is caught by %s alone", rung)
		}
	}
}

func TestOnlyTheHashBindsTheBytes(t *testing.T) {
	w := newWorld(t, false)
	w.proof.Sources = nil
	w.alter(w.honest, value("0.45"))
	_, findings := verify.CheckBatch(&verify.Batch{Head: w.proof.Batches[0].Head, Logs: w.proof.Batches[0].Logs}, must(verify.ParseTrust(w.Trust.(string))))
	if findings[0].Status != verify.Pass || findings[1].Status != verify.Pass {
		t.Errorf("the signature or the log notices: %v", findings)
	}
	if result := w.check().Results[0]; result.Rung(verify.Hash).Status != verify.Fail {
		t.Errorf("the hash does not: %+v", result)
	}
}

// TestFlippingAnyByte has the real formula engine and reader behind the ladder.
// Package verify flips every bit of a proof without them.
func TestFlippingAnyByte(t *testing.T) {
	t.Parallel()
	w := newWorld(t, true)
	honest := w.check().Results[0]
	if honest.Verdict != verify.Accepted {
		t.Fatal(honest.Reason)
	}
	for i := range w.Proof {
		req := docket.CheckRequest{CheckOptions: docket.CheckOptions{Proof: slices.Clone(w.Proof), Trust: w.Trust}}
		req.Proof[i] ^= 1 << (i % 8)
		report, err := w.bob.Check(t.Context(), req)
		if err != nil {
			continue
		}
		for _, r := range report.Results {
			if r.Value != "" && (r.Token != honest.Token || r.Value != truth) {
				t.Errorf("byte %d gives %+v", i, r)
			}
		}
	}
}
