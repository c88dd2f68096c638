package vectors

import (
	"slices"
	"time"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

const (
	alice   prooftest.Author = "alice"
	bob     prooftest.Author = "bob"
	mallory prooftest.Author = "mallory"

	origin = "docket/vectors"
	level  = "2.75" // the usual record's value
)

func at(text string) record.Time { return prooftest.Must(record.ParseWhen(text)).First() }

// fact returns the bytes of the usual record, after some edits.
func fact(edits ...func(*record.Record)) []byte {
	r := &record.Record{
		Version: 1, Kind: "fact", Author: alice.Public(), Subject: "weir-7", Property: "level", Value: level,
		Time: at("2026-03-01T06:00:00Z"), Signed: at("2026-03-02T09:30:00Z"), Salt: [16]byte([]byte("salt of 16 bytes")),
	}
	body(map[string]any{"unit": "m", "source": "gauges.json", "select": "json:$.weir7"})(r)
	for _, edit := range edits {
		edit(r)
	}
	return prooftest.Must(r.Encode())
}

func body(fields map[string]any) func(*record.Record) {
	return func(r *record.Record) { prooftest.Must(0, r.SetBody(fields)) }
}

func value(v record.Value) func(*record.Record) { return func(r *record.Record) { r.Value = v } }
func subject(s string) func(*record.Record)     { return func(r *record.Record) { r.Subject = s } }
func kind(k record.Kind) func(*record.Record)   { return func(r *record.Record) { r.Kind = k } }

func by(a prooftest.Author) func(*record.Record) {
	return func(r *record.Record) { r.Author = a.Public() }
}

// newLog returns the trusted log, with some batches in it already.
func newLog() *prooftest.Log { return prooftest.NewLog(origin).Pad(2) }

// prove returns alice's honest proof of some records, about the first.
func prove(records ...[]byte) *verify.Proof { return newLog().Prove(alice.Sign(records...)) }

// usual returns the proof of the usual record, in a batch of three.
func usual() *verify.Proof {
	p := prove(fact(), fact(subject("weir-8")), fact(subject("weir-9")))
	p.Batches[0].Entries = p.Batches[0].Entries[:1]
	return p
}

// edited returns the usual proof after an edit to it or its parts.
func edited(edit func(*verify.Proof, *verify.Batch, *verify.Entry)) *verify.Proof {
	p := usual()
	edit(p, p.Batches[0], p.Batches[0].Entries[0])
	return p
}

// flipped returns data with one bit of byte i changed.
func flipped(data []byte, i int) []byte {
	data = slices.Clone(data)
	data[i] ^= 1
	return data
}

func usualTrust() string { return alice.Trust() + newLog().Trust() }

// A suite is the vectors of one file.
type suite []*vector

// A draft is a vector that still lacks its expectation.
type draft struct {
	*vector
	about []record.Token
}

// add starts a vector under the usual trust, with no question.
func (s *suite) add(name string, p *verify.Proof) draft {
	d := s.addBytes(name, prooftest.Must(p.Encode()))
	d.about = p.About
	return d
}

func (s *suite) addBytes(name string, proof []byte) draft {
	v := &vector{Name: name, Proof: proof, Trust: usualTrust(), Now: at("2026-03-02T09:30:00Z") + record.Time(time.Hour.Microseconds())}
	*s = append(*s, v)
	return draft{vector: v}
}

func (d draft) trust(text string) draft { d.Trust = text; return d }
func (d draft) also(lines string) draft { d.Trust += lines; return d }
func (d draft) now(text string) draft   { d.Now = at(text); return d }
func (d draft) ask(q question) draft    { d.Question = q; return d }

func (d draft) require(rungs ...verify.Rung) draft { d.Require = rungs; return d }

// reports sets the token that the result names, if not the one the proof is about.
func (d draft) reports(token record.Token) draft { d.about = []record.Token{token}; return d }

var ladder = []verify.Rung{
	verify.Hash, verify.Binding, verify.Signature, verify.Log, verify.Witness, verify.Recompute, verify.Source, verify.Current,
}

// result expects the next result. Its rungs are a letter each, in the ladder's
// order: p for pass, F for fail, and - for skipped, as are those left out.
func (d draft) result(verdict verify.Verdict, rungs, value string) draft {
	r := result{d.about[len(d.Expect.Results)].String(), verdict, value, map[verify.Rung]verify.Status{}, ""}
	for i, rung := range ladder {
		r.Rungs[rung] = map[byte]verify.Status{'p': verify.Pass, 'F': verify.Fail, '-': verify.Skipped}[(rungs + "--------")[i]]
	}
	d.Expect.Verdict, d.Expect.Results = verdict, append(d.Expect.Results, r)
	return d
}

func (d draft) accepted(rungs, value string) draft { return d.result(verify.Accepted, rungs, value) }
func (d draft) stale(rungs, value string) draft    { return d.result(verify.Stale, rungs, value) }
func (d draft) refused(rungs string) draft         { return d.result(verify.Refused, rungs, "") }
func (d draft) undecided(rungs string) draft       { return d.result(verify.Undecided, rungs, "") }

// shows expects the last result to have an outcome.
func (d draft) shows(o verify.Outcome) { d.Expect.Results[len(d.Expect.Results)-1].Outcome = o }

// overall expects a verdict other than the last result's.
func (d draft) overall(verdict verify.Verdict) { d.Expect.Verdict = verdict }

// malformed expects the proof or the trust to be turned away before any check.
func (d draft) malformed(what string) { d.Expect = outcome{Error: what} }
