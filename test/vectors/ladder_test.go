package vectors

import (
	"bytes"
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

func hashVectors(s *suite) {
	s.add("untouched", usual()).accepted("p-pp", level)
	long := record.Text(strings.Repeat("0123456789", 520))
	s.add("a record of several BLAKE3 chunks", prove(fact(value(long)))).accepted("p-pp", string(long))
	s.add("every optional field but inputs", prove(fact(func(r *record.Record) {
		r.Agent, r.Method = "reader", "json@1"
		r.Refs, r.Supersedes, r.Sources = []record.ID{{1}}, []record.ID{{2}, {3}}, []record.Digest{{4}}
	}))).accepted("p-pp", level)
	s.add("with source bytes", edited(func(p *verify.Proof, _ *verify.Batch, _ *verify.Entry) {
		p.Sources = []verify.Retained{{Digest: record.DigestOf([]byte("{}")), Bytes: []byte("{}")}}
	})).accepted("p-pp", level)

	replaced := func(name string, data []byte) {
		s.add(name, edited(func(_ *verify.Proof, _ *verify.Batch, e *verify.Entry) { e.Bytes = data })).
			ask(question{Subject: "weir-7"}).refused("F")
	}
	replaced("another value under the same id", fact(value("2.76")))
	replaced("a byte added", append(fact(), 0))
	replaced("no bytes", nil)

	miscopied := prooftest.Token(fact())
	miscopied.ID[5] ^= 1
	s.add("a miscopied token", usual()).ask(question{Token: miscopied.String()}).reports(miscopied).undecided("-")
	s.add("a miscopied id in the proof too", edited(func(p *verify.Proof, _ *verify.Batch, e *verify.Entry) {
		p.About[0], e.ID = miscopied, miscopied.ID
	})).refused("F")
	s.add("about a record that it lacks", edited(func(_ *verify.Proof, b *verify.Batch, _ *verify.Entry) { b.Entries = nil })).undecided("-")
}

func signatureVectors(s *suite) {
	forged := fact(value("0.45"))
	s.add("another value, hashed again", edited(func(p *verify.Proof, _ *verify.Batch, e *verify.Entry) {
		p.About[0], e.ID, e.Bytes = prooftest.Token(forged), record.IDOf(forged), forged
	})).ask(question{Subject: "weir-7"}).refused("ppFp")
	s.add("an untrusted author", newLog().Prove(mallory.Sign(fact(by(mallory))))).refused("p-Fp")
	s.add("an untrusted key signs in a trusted author's name", newLog().Prove(mallory.Sign(fact()))).refused("p-Fp")
	s.add("one trusted author signs in another's name", newLog().Prove(bob.Sign(fact()))).also(bob.Trust()).refused("p-Fp")
	s.add("an admin is an author", usual()).trust(fmt.Sprintf("admin %s\n", alice.Public())+newLog().Trust()).accepted("p-pp", level)
	s.add("an emem key is no author", usual()).trust(fmt.Sprintf("emem %s\n", alice.Public()) + newLog().Trust()).refused("p-Fp")
	s.add("nobody is trusted", usual()).trust("").refused("p-FF")

	entry := func(name string, edit func(*verify.Entry)) {
		s.add(name, edited(func(_ *verify.Proof, _ *verify.Batch, e *verify.Entry) { edit(e) })).refused("p-Fp")
	}
	entry("a changed path", func(e *verify.Entry) { e.Path = flipped(e.Path, 40) })
	entry("a path cut short", func(e *verify.Entry) { e.Path = e.Path[:32] })
	entry("a path with a hash too many", func(e *verify.Entry) { e.Path = append(e.Path, e.Path[:32]...) })
	entry("a path with a byte too many", func(e *verify.Entry) { e.Path = append(e.Path, 0) })
	entry("another index", func(e *verify.Entry) { e.Index = 1 })
	entry("an index past the count, with the same low bits", func(e *verify.Entry) { e.Index = 4 })
	entry("an index of 2^32", func(e *verify.Entry) { e.Index = 1 << 32 })

	// The log takes these heads as they are, so that only the signature fails.
	head := func(name string, edit func(head []byte) []byte) {
		b := alice.Sign(fact())
		b.Head = edit(b.Head)
		s.add(name, newLog().Prove(b)).refused("p-Fp")
	}
	const signed = 69 // bytes before the signature
	resign := func(domain string, head []byte) []byte {
		return append(head[:signed], ed25519.Sign(prooftest.Key(string(alice)), append([]byte(domain), head[:signed]...))...)
	}
	head("a changed signature", func(h []byte) []byte { return flipped(h, signed+3) })
	head("a signature without its domain", func(h []byte) []byte { return resign("", h) })
	head("a head of another version", func(h []byte) []byte { h[0] = 2; return resign("docket batch\n", h) })
	head("a count of zero", func(h []byte) []byte { binary.BigEndian.PutUint32(h[33:], 0); return resign("docket batch\n", h) })
	head("a head cut short", func(h []byte) []byte { return h[:len(h)-1] })
	head("a head with a byte too many", func(h []byte) []byte { return append(h, 0) })
	head("a signature whose S is not reduced", func(h []byte) []byte {
		order, _ := new(big.Int).SetString("7237005577332262213973186563042994240857116359379907606001950938285454250989", 10)
		scalar := h[signed+32:]
		slices.Reverse(scalar)
		order.Add(order, new(big.Int).SetBytes(scalar)).FillBytes(scalar)
		slices.Reverse(scalar)
		return h
	})

	for _, place := range [][2]int{{0, 1}, {1, 2}, {4, 5}, {5, 7}, {6, 7}, {1023, 1024}} {
		records := make([][]byte, place[1])
		for i := range records {
			records[i] = fact(subject(fmt.Sprint("weir-", i)))
		}
		b := alice.Sign(records...)
		b.Entries = b.Entries[place[0]:][:1]
		s.add(fmt.Sprintf("record %d of a batch of %d", place[0], place[1]), newLog().Prove(b)).accepted("p-pp", level)
	}
}

func unknownVectors(s *suite) {
	novel := fact(kind("no-such-kind"))
	s.add("an unknown kind", prove(novel)).undecided("p-pp")
	s.add("an unknown kind answers no question", prove(novel)).ask(question{Subject: "weir-8", MaxAge: 1}).undecided("p-pp")
	s.add("a kind that JavaScript objects inherit", prove(fact(kind("constructor")))).undecided("p-pp")
	s.add("an unknown kind from an untrusted author", prove(novel)).trust(newLog().Trust()).refused("p-Fp")
	asFact := record.Token{Kind: "fact", ID: record.IDOf(novel)}
	s.add("an unknown kind passed off as a fact", prove(novel)).ask(question{Token: asFact.String()}).reports(asFact).refused("pFpp")

	later := func(edits fields) []byte {
		return encode(fields{"v": 2, "kind": "fact", "author": alice.Public(), "signed": 1, "subject": []int{7}, "novel": true}.with(edits))
	}
	s.add("a later version", prove(later(nil))).ask(question{Subject: "weir-7"}).undecided("p-pp")
	s.add("a later version with the fields of this one", prove(raw(fields{"v": 2}))).undecided("p-pp")
	s.add("a later version by another author", prove(later(fields{"author": bob.Public()}))).refused("p-Fp")
	s.add("a later version without a signing time", prove(later(fields{"signed": nil}))).refused("F")
	s.add("a later version signed after the year 9999", prove(later(fields{"signed": 1 << 62}))).refused("F")
	s.add("a later version with a float", prove(later(fields{"novel": 1.5}))).refused("F")
	s.add("a body field that no fact has", prove(fact(body(map[string]any{"novel": []int{1}})))).accepted("p-pp", level)
	s.addBytes("a later version of the proof", bytes.Replace(prooftest.Must(usual().Encode()), []byte("/1\n"), []byte("/2\n"), 1)).malformed("proof")
}

func verdictVectors(s *suite) {
	for _, rung := range []verify.Rung{"binding", "witness", "recompute", "source", "independent", "current"} {
		s.add(string(rung)+" is required, and cannot run", usual()).require(rung).undecided("p-pp")
	}
	s.add("required rungs that pass", usual()).require("hash", "signature", "log").accepted("p-pp", level)
	s.add("a failure outranks a rung that cannot run", usual()).require("source").ask(question{Subject: "weir-8"}).refused("pFpp")
	s.add("a rung that cannot run outranks staleness", usual()).require("source").ask(question{MaxAge: 1}).undecided("p-pp---F")
	s.add("a derivation that is not recomputed", prove(fact(kind("derivation"), body(map[string]any{"expr": "2.75"})))).
		ask(field("expr", "2.75")).undecided("pppp")
	s.add("a fact whose input is missing", prove(fact(inputs(fact(subject("weir-8")))))).undecided("p-pp")
	s.add("about nothing", edited(func(p *verify.Proof, _ *verify.Batch, _ *verify.Entry) { p.About = nil })).Expect =
		outcome{Verdict: verify.Undecided, Results: []result{}}

	first, second, absent := fact(), fact(subject("weir-8"), value("3")), fact(subject("weir-9"))
	about := func(records ...[]byte) *verify.Proof {
		p := prove(first, second)
		p.About = nil
		for _, data := range records {
			p.About = append(p.About, prooftest.Token(data))
		}
		return p
	}
	s.add("about two records", about(first, second)).ask(question{Property: "level"}).accepted("pppp", level).accepted("pppp", "3")
	s.add("the question must match each", about(second, first)).ask(question{Subject: "weir-7"}).
		refused("pFpp").accepted("pppp", level).overall(verify.Refused)
	s.add("undecided outranks accepted", about(absent, first)).undecided("-").accepted("p-pp", level).overall(verify.Undecided)
	s.add("refused outranks undecided", about(second, absent)).ask(question{Subject: "weir-7"}).
		refused("pFpp").undecided("-").overall(verify.Refused)
	s.add("a token picks a record that the proof is not about", about(first)).
		ask(question{Token: prooftest.Token(second).String()}).reports(prooftest.Token(second)).accepted("p-pp", "3")
}

func inputs(records ...[]byte) func(*record.Record) {
	return func(r *record.Record) {
		for _, data := range records {
			r.Inputs = append(r.Inputs, record.IDOf(data))
		}
	}
}

func inputVectors(s *suite) {
	base, foreign := fact(subject("weir-8")), fact(by(mallory))
	middle := fact(subject("weir-9"), inputs(base))
	s.add("a fact whose inputs stand", prove(fact(inputs(middle, base)), middle, base)).accepted("p-pp-p", level)
	s.add("an input's input is missing", prove(fact(inputs(middle)), middle)).undecided("p-pp")
	s.add("an input by an untrusted author", newLog().Prove(alice.Sign(fact(inputs(foreign))), mallory.Sign(foreign))).refused("p-pp-F")
	s.add("a refused input outranks a missing one", newLog().Prove(alice.Sign(fact(inputs(base, foreign))), mallory.Sign(foreign))).refused("p-pp-F")

	altered := prove(fact(inputs(middle)), middle, base)
	altered.Batches[0].Entries[2].Bytes = fact(subject("weir-8"), value("9"))
	s.add("an input's input is altered", altered).refused("p-pp-F")

	unlogged := prove(fact(inputs(base)))
	unlogged.Batches = append(unlogged.Batches, alice.Sign(base))
	s.add("an input is in no log", unlogged).refused("p-pp-F")

	derived, novel := fact(kind("derivation"), inputs(base)), fact(kind("no-such-kind"))
	s.add("a derivation needs more than its inputs", prove(derived, base)).undecided("p-pp")
	s.add("an input that is not recomputed", prove(fact(inputs(derived)), derived, base)).undecided("p-pp")
	s.add("an input of an unknown kind", prove(fact(inputs(novel)), novel)).undecided("p-pp")
}
