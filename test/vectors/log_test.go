package vectors

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// within returns a proof of a batch with the given paths, about its first record.
func within(b *verify.Batch, logs ...verify.Inclusion) *verify.Proof {
	return &verify.Proof{
		About:   []record.Token{prooftest.Token(b.Entries[0].Bytes)},
		Batches: []*verify.Batch{{Head: b.Head, Logs: logs, Entries: b.Entries}},
	}
}

func logVectors(s *suite) {
	b := alice.Sign(fact())
	for _, place := range [][2]int{{0, 1}, {0, 2}, {4, 5}, {5, 7}, {255, 257}, {256, 257}} {
		log := prooftest.NewLog(origin).Pad(place[0]).Append(b).Pad(place[1] - place[0] - 1)
		s.add(fmt.Sprintf("leaf %d of %d", place[0], place[1]), within(b, log.Inclusion(b))).accepted("p-pp", level)
	}

	log, other := newLog().Append(b).Pad(2), prooftest.NewLog("docket/other").Append(b)
	sound, text := log.Inclusion(b), log.Checkpoint().String()
	s.add("in no log", within(b)).refused("p-pF")
	s.add("only in an untrusted log", within(b, other.Inclusion(b))).refused("p-pF")
	s.add("in an untrusted log and a trusted one", within(b, other.Inclusion(b), sound)).accepted("p-pp", level)
	s.add("in the second of two trusted logs", within(b, other.Inclusion(b))).also(other.Trust()).accepted("p-pp", level)
	s.add("a second version, kept out of the log", within(alice.Sign(fact(value("2.76"))), sound)).refused("p-pF")

	impostor := newLog().Append(b)
	impostor.Key = prooftest.Key("impostor")
	s.add("the trusted origin under another key", within(b, impostor.Inclusion(b))).refused("p-pF")
	s.add("two trusted keys for one origin", within(b, impostor.Inclusion(b))).also(impostor.Trust()).accepted("p-pp", level)

	path := func(name string, index int64, path []byte) verify.Inclusion {
		in := verify.Inclusion{Checkpoint: sound.Checkpoint, Index: index, Path: path}
		s.add(name, within(b, in)).refused("p-pF")
		return in
	}
	broken := path("a changed path", sound.Index, flipped(sound.Path, 0))
	path("a path cut short", sound.Index, sound.Path[:64])
	path("a path with a hash too many", sound.Index, slices.Concat(sound.Path, sound.Path[:32]))
	path("another index", sound.Index+1, sound.Path)
	path("an index past the size, with the same low bits", sound.Index+8, sound.Path)
	s.add("broken paths around a sound one", within(b, broken, sound, broken)).accepted("p-pp", level)

	note := func(name, signed string) draft {
		return s.add(name, within(b, verify.Inclusion{Checkpoint: []byte(signed), Index: sound.Index, Path: sound.Path}))
	}
	signed := func(text string) string { return text + "\n" + log.Signature(text) }
	stranger := prooftest.Witness("stranger.example").Signature(text)
	note("a path without a checkpoint", "").refused("p-pF")
	note("a checkpoint without a signature", text+"\n").refused("p-pF")
	note("the signature of another checkpoint", text+"\n"+log.Signature(newLog().Checkpoint().String())).refused("p-pF")
	note("signed only by another trusted log", text+"\n"+other.Signature(text)).also(other.Trust()).refused("p-pF")
	note("another origin, signed by the trusted log", signed(strings.Replace(text, origin, "docket/other", 1))).refused("p-pF")
	note("a stranger's signature comes first", text+"\n"+stranger+log.Signature(text)).accepted("p-pp", level)
	note("16 signatures", signed(text)+strings.Repeat(stranger, 15)).accepted("p-pp", level)
	note("a malformed signature line", signed(text)+"- stranger.example AAAAAAAA\n").refused("p-pF")
	note("no final line feed", strings.TrimSuffix(signed(text), "\n")).refused("p-pF")
	note("an extension line", signed(text+"extension\n")).accepted("p-pp", level)
	note("a control character", signed(text+"ext\tension\n")).refused("p-pF")
	note("a size with a leading zero", signed(strings.Replace(text, "\n5\n", "\n05\n", 1))).refused("p-pF")
	note("a size with a sign", signed(strings.Replace(text, "\n5\n", "\n+5\n", 1))).refused("p-pF")
	note("a root without its padding", signed(strings.Replace(text, "=\n", "\n", 1))).refused("p-pF")

	// The last leaf of a log of 2^53 + 2 has two siblings, whatever is under them.
	left, far := tlog.Hash{1}, tlog.Hash{2}
	huge := verify.Checkpoint{Origin: origin, Size: 1<<53 + 2, Root: tlog.NodeHash(far, tlog.NodeHash(left, tlog.RecordHash(b.Head)))}
	last := verify.Inclusion{Checkpoint: []byte(signed(huge.String())), Index: 1<<53 + 1, Path: slices.Concat(left[:], far[:])}
	s.add("an index that float64 cannot hold", within(b, last)).accepted("p-pp", level)
}

func forkVectors(s *suite) {
	one, two := alice.Sign(fact()), alice.Sign(fact(value("2.76")))
	both := func(first, second verify.Inclusion) *verify.Proof {
		p, q := within(one, first), within(two, second)
		return &verify.Proof{About: append(p.About, q.About...), Batches: append(p.Batches, q.Batches...)}
	}
	early := newLog().Append(one).Inclusion(one)
	s.add("two checkpoints of one history", both(early, newLog().Append(one, two).Pad(3).Inclusion(two))).
		accepted("p-pp", level).accepted("p-pp", "2.76")
	s.add("two roots for one size", both(early, newLog().Append(two).Inclusion(two))).refused("p-pF").refused("p-pF")
	s.add("two leaves at one index", both(early, newLog().Append(two).Pad(4).Inclusion(two))).refused("p-pF").refused("p-pF")
	s.add("a later path contradicts an earlier root", both(newLog().Append(one).Pad(1).Inclusion(one), newLog().Pad(2).Append(two).Inclusion(two))).
		refused("p-pF").refused("p-pF")

	other := prooftest.NewLog("docket/other").Append(one, two)
	elsewhere := prooftest.NewLog(origin).Append(one).Pad(2).Inclusion(one)
	s.add("a fork outweighs another trusted log", within(one, other.Inclusion(one), early, elsewhere)).also(other.Trust()).refused("p-pF")
	s.add("a fork of an untrusted log", within(one, other.Inclusion(one), early, elsewhere)).trust(alice.Trust()+other.Trust()).accepted("p-pp", level)
	s.add("two logs differ without a fork", both(early, other.Inclusion(two))).also(other.Trust()).accepted("p-pp", level).accepted("p-pp", "2.76")
}

func witnessLine(w prooftest.Notary) string {
	return "witness " + strings.TrimSuffix(w.Name, ".example") + " " + w.VerifierKey() + "\n"
}

func witnessVectors(s *suite) {
	a, b, c := prooftest.Witness("a.example"), prooftest.Witness("b.example"), prooftest.Witness("c.example")
	defined := witnessLine(a) + witnessLine(b) + witnessLine(c)
	batch := alice.Sign(fact())
	log := newLog().Append(batch)
	under := func(name, policy string, witnesses ...prooftest.Notary) draft {
		return s.add(name, within(batch, log.Inclusion(batch, witnesses...))).also(defined + policy)
	}
	const single, twoOfThree, nested = "quorum a\n", "group g 2 a b c\nquorum g\n", "group near any a b\ngroup g all near c\nquorum g\n"
	under("one witness", single, a).accepted("p-ppp", level)
	under("no cosignature", single).refused("p-ppF")
	under("a witness outside the quorum", single, b).refused("p-ppF")
	under("two of three", twoOfThree, c, a).accepted("p-ppp", level)
	under("one of three, where two are needed", twoOfThree, b).refused("p-ppF")
	under("one witness twice", twoOfThree, b, b).refused("p-ppF")
	under("nested groups", nested, b, c).accepted("p-ppp", level)
	under("nested groups, with one of them missing", nested, a, b).refused("p-ppF")
	under("quorum none", "quorum none\n", a).accepted("p-pp", level)
	under("witnesses, and no quorum line", "", a).accepted("p-pp", level)
	under("an untrusted log, cosigned", "", a).trust(alice.Trust() + defined + single).refused("p-pF")

	impostor := a
	impostor.Key = prooftest.Key("impostor")
	under("the witness's name under another key", single, impostor).refused("p-ppF")
	plain := prooftest.NewLog(a.Name).Notary // the same key, with type 1
	under("a plain signature is no cosignature", single, plain).refused("p-ppF")
	under("a witness key of type 1", "", a).trust(usualTrust()+witnessLine(plain)+single).accepted("p-ppp", level)

	appended := func(name, policy, line string, witnesses ...prooftest.Notary) draft {
		in := log.Inclusion(batch, witnesses...)
		in.Checkpoint = append(in.Checkpoint, line...)
		return s.add(name, within(batch, in)).also(defined + policy)
	}
	stale := a.Signature(newLog().Checkpoint().String())
	appended("the cosignature of another checkpoint", single, stale).refused("p-ppF")
	appended("a bad cosignature beside a quorum", twoOfThree, stale, b, c).accepted("p-ppp", level)
	words := strings.Fields(a.Signature(log.Checkpoint().String()))
	redated := flipped(prooftest.Must(base64.StdEncoding.DecodeString(words[2])), 4+7)
	appended("a cosignature with another time", single, "— a.example "+base64.StdEncoding.EncodeToString(redated)+"\n").refused("p-ppF")

	first, cosigned := log.Inclusion(batch, a), log.Pad(1).Inclusion(batch, b, c)
	s.add("the quorum cosigned the second checkpoint", within(batch, first, cosigned)).also(defined+twoOfThree).accepted("p-ppp", level)
	s.add("a quorum spread over two checkpoints", within(batch, first, log.Inclusion(batch, b))).also(defined + twoOfThree).refused("p-ppF")
	cosigned.Path = bytes.Repeat([]byte{1}, len(cosigned.Path))
	s.add("the cosigned checkpoint does not hold the batch", within(batch, first, cosigned)).also(defined + twoOfThree).refused("p-ppF")
}

func revocationVectors(s *suite) {
	before := alice.Sign(fact())
	backdated := alice.Sign(fact(func(r *record.Record) { r.Time, r.Signed = at("2020-01-01"), at("2020-01-01") }))
	log := newLog()
	tooEarly := log.Revoke(alice)
	old := log.Append(before).Inclusion(before)
	revoked, atCutoff := log.Pad(1).Revoke(alice), log.Inclusion(before)
	toCutoff := verify.Inclusion{Index: atCutoff.Index, Path: atCutoff.Path}
	log.Append(backdated).Pad(1)
	current, late := log.Inclusion(before), log.Inclusion(backdated)

	s.add("under the cutoff, with a path to it", within(before, current, toCutoff)).also(revoked).accepted("p-pp", level)
	s.add("proven under the cutoff's own checkpoint", within(before, atCutoff)).also(revoked).accepted("p-pp", level)
	s.add("under the cutoff, with no path to it", within(before, current)).also(revoked).refused("p-Fp")
	s.add("an earlier checkpoint is no path to the cutoff", within(before, old)).also(revoked).refused("p-Fp")
	s.add("a path to the cutoff is no checkpoint", within(before, toCutoff)).also(revoked).refused("p-pF")
	s.add("backdated, after the cutoff", within(backdated, late)).also(revoked).refused("p-Fp")
	s.add("after the cutoff, with another batch's path to it", within(backdated, late, toCutoff)).also(revoked).refused("p-Fp")
	s.add("the revocation comes before the author line", within(backdated, late)).trust(revoked + usualTrust()).refused("p-Fp")
	s.add("the receiver knows of no revocation", within(backdated, late)).accepted("p-pp", level)
	s.add("another key is revoked", within(backdated, late)).also(log.Revoke(bob)).accepted("p-pp", level)
	s.add("a revoked key is not thereby trusted", within(before, atCutoff)).trust(log.Trust() + revoked).refused("p-Fp")
	s.add("under both of two cutoffs", within(before, current, toCutoff)).also(revoked+log.Revoke(alice)).accepted("p-pp", level)
	s.add("under one of two cutoffs", within(before, current, toCutoff)).also(tooEarly + revoked).refused("p-Fp")
	elsewhere := prooftest.NewLog("other.example").Pad(2).Revoke(alice)
	either := strings.TrimSpace(elsewhere) + strings.TrimPrefix(revoked, "revoked "+alice.Public().String())
	s.add("under the second cutoff of one line", within(before, current, toCutoff)).also(either).accepted("p-pp", level)
	s.add("under neither cutoff of one line", within(backdated, late)).also(either).refused("p-Fp")
	s.add("under a cutoff of one line, and none of another", within(before, current, toCutoff)).also(either + elsewhere).refused("p-Fp")
	s.add("a cutoff of size 0", within(before, current)).also(prooftest.NewLog(origin).Revoke(alice)).refused("p-Fp")

	rewritten := newLog().Append(backdated).Pad(1)
	s.add("a log rewritten to put the batch before the cutoff", within(backdated, rewritten.Inclusion(backdated))).also(revoked).refused("p-Fp")
}
