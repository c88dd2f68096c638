package vectors

import (
	"bytes"
	"fmt"
	"maps"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"github.com/docket/docket/internal/testkit/prooftest"
	"github.com/docket/docket/record"
)

// fields are a CBOR map that need not keep to the format.
type fields map[string]any

// with returns f with some fields replaced, or removed where an edit is nil.
func (f fields) with(edits fields) fields {
	f = maps.Clone(f)
	maps.Copy(f, edits)
	maps.DeleteFunc(f, func(_ string, v any) bool { return v == nil })
	return f
}

func encode(v any) []byte {
	return prooftest.Must(prooftest.Must(cbor.CoreDetEncOptions().EncMode()).Marshal(v))
}

// raw returns the usual record with edits that package record would refuse.
func raw(edits fields) []byte {
	var f fields
	prooftest.Must(0, cbor.Unmarshal(fact(), &f))
	return encode(f.with(edits))
}

// replace changes the one place where data holds old.
func replace(data []byte, old, with string) []byte {
	if bytes.Count(data, []byte(old)) != 1 {
		panic(fmt.Sprintf("%q is not there exactly once", old))
	}
	return bytes.Replace(data, []byte(old), []byte(with), 1)
}

func nested(depth int) (v any) {
	for v = 0; depth > 0; depth-- {
		v = []any{v}
	}
	return v
}

func brackets(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func integers(data []byte) (list []int) {
	for _, b := range data {
		list = append(list, int(b))
	}
	return list
}

// A trusted author signs and logs each of these, so that only their form is wrong.
func recordVectors(s *suite) {
	bad := func(name string, data []byte) { s.add(name, prove(data)).refused("F") }
	s.add("control: built as the others are", prove(raw(nil))).accepted("p-pp", level)
	s.add("control: CBOR 64 deep", prove(raw(fields{"body": fields{"x": nested(62)}}))).accepted("p-pp", level)
	s.add("control: a value 64 deep", prove(raw(fields{"value": brackets(64)}))).accepted("p-pp", brackets(64))

	for _, name := range []string{"v", "kind", "author", "signed", "time", "salt"} {
		bad("no "+name, raw(fields{name: nil}))
	}
	author := alice.Public()
	for _, c := range []struct {
		name  string
		edits fields
	}{
		{"an unknown field", fields{"novel": 1}},
		{"a field in other letter case", fields{"subject": nil, "Subject": "weir-7"}},
		{"version 0", fields{"v": 0}},
		{"true for the version", fields{"v": true}},
		{"a kind in capitals", fields{"kind": "Fact"}},
		{"a kind that ends in a line feed", fields{"kind": "fact\n"}},
		{"a kind of 33 characters", fields{"kind": strings.Repeat("k", 33)}},
		{"a short author", fields{"author": author[:31]}},
		{"an author as an array", fields{"author": integers(author[:])}},
		{"a long salt", fields{"salt": make([]byte, 17)}},
		{"a time as text", fields{"time": "2026-03-01T06:00:00Z"}},
		{"a time after the year 9999", fields{"time": at("9999-12-31T23:59:59.999999Z") + 1}},
		{"a signing time before the year 1", fields{"signed": at("0001-01-01") - 1}},
		{"an empty subject", fields{"subject": ""}},
		{"a subject as bytes", fields{"subject": []byte("weir-7")}},
		{"a subject of 1025 bytes", fields{"subject": strings.Repeat("\u00e9", 512) + "x"}},
		{"a subject that is not UTF-8", fields{"subject": "weir-\xff"}},
		{"a surrogate in a subject", fields{"subject": "\xed\xa0\x80"}},
		{"an empty list of inputs", fields{"inputs": []any{}}},
		{"a short id", fields{"refs": [][]byte{{1}}}},
		{"an empty body", fields{"body": fields{}}},
		{"a body that is no map", fields{"body": []int{1}}},
		{"a float", fields{"body": fields{"x": 1.5}}},
		{"null", fields{"body": fields{"x": nil}}},
		{"a tag", fields{"body": fields{"x": cbor.Tag{Number: 32, Content: "x"}}}},
		{"an integer of 2^63", fields{"body": fields{"x": uint64(1 << 63)}}},
		{"a key that is not text", fields{"body": map[int]int{1: 1}}},
		{"CBOR 65 deep", fields{"body": fields{"x": nested(63)}}},
		{"a value as an integer", fields{"value": 3}},
	} {
		bad(c.name, raw(c.edits))
	}
	for _, text := range []string{
		"", " 1", "[1, 2]", `{"b":1,"a":2}`, `{"a":1,"a":1}`, "{\"\ufb01\":2,\"\U0001f30a\":1}", `"\u0041"`, `"\/"`, `"\u001F"`, `"\u000a"`,
		`"\ud800"`, "NaN", "01", "1.", "1e1000000", "1 2", "text", brackets(65),
	} {
		bad("the value "+text, raw(fields{"value": text}))
	}

	bad("no bytes", []byte{})
	bad("not a map", encode([]int{1}))
	bad("cut short", fact()[:100])
	bad("a byte after the end", append(fact(), 0))
	bad("an integer not in its shortest form", replace(fact(), "\x61v\x01", "\x61v\x18\x01"))
	bad("a length not in its shortest form", replace(fact(), "\x66weir-7", "\x78\x06weir-7"))
	bad("an indefinite length", replace(fact(), "\x66weir-7", "\x7f\x66weir-7\xff"))
	two := raw(fields{"body": fields{"a": 1, "b": 2}})
	bad("keys out of order", replace(two, "\x61a\x01\x61b\x02", "\x61b\x02\x61a\x01"))
	bad("a repeated key", replace(two, "\x61b\x02", "\x61a\x02"))
}

func proofVectors(s *suite) {
	const magic = "docket-proof/1\n"
	p := usual()
	good, b, token := prooftest.Must(p.Encode()), p.Batches[0], p.About[0].String()
	entry := fields{"id": b.Entries[0].ID, "bytes": b.Entries[0].Bytes, "index": 0, "path": b.Entries[0].Path}
	inclusion := fields{"checkpoint": b.Logs[0].Checkpoint, "index": b.Logs[0].Index, "path": b.Logs[0].Path}
	batch := fields{"head": b.Head, "logs": []any{inclusion}, "records": []any{entry}}
	source := fields{"digest": record.DigestOf([]byte("{}")), "bytes": []byte("{}")}
	file := func(edits fields) []byte {
		whole := fields{"about": []string{token}, "batches": []any{batch}, "sources": []any{source}}
		return append([]byte(magic), encode(whole.with(edits))...)
	}
	withBatch := func(edits fields) []byte { return file(fields{"batches": []any{batch.with(edits)}}) }
	withEntry := func(edits fields) []byte { return withBatch(fields{"records": []any{entry.with(edits)}}) }
	withPath := func(edits fields) []byte { return withBatch(fields{"logs": []any{inclusion.with(edits)}}) }
	withSource := func(edits fields) []byte { return file(fields{"sources": []any{source.with(edits)}}) }

	s.addBytes("control: built as the others are", file(nil)).reports(p.About[0]).accepted("p-pp", level)
	s.addBytes("control: about a bare id", file(fields{"about": []string{p.About[0].ID.String()}})).reports(p.About[0]).accepted("p-pp", level)
	bad := func(name string, data []byte) { s.addBytes(name, data).malformed("proof") }
	bad("an empty file", []byte{})
	bad("only the first line", []byte(magic))
	bad("no first line", good[len(magic):])
	bad("a byte order mark", append([]byte("\ufeff"), good...))
	bad("line endings converted", bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n")))
	bad("cut short", good[:len(good)-1])
	bad("a line feed after the end", append(good[:len(good):len(good)], '\n'))
	bad("a length of 2^62", replace(good, "\x67sources\x80", "\x67sources\x9b\x40\x00\x00\x00\x00\x00\x00\x00"))
	bad("an indefinite length", replace(good, "\x67sources\x80", "\x67sources\x9f\xff"))
	bad("an index not in its shortest form", replace(good, "\x65index\x00", "\x65index\x18\x00"))
	bad("arrays 1000 deep", []byte(magic+strings.Repeat("\x81", 1000)+"\x00"))
	for _, part := range []struct {
		name     string
		build    func(fields) []byte
		required string
	}{
		{"the proof", file, "about batches sources"}, {"a batch", withBatch, "head logs records"},
		{"an entry", withEntry, "id bytes index path"}, {"an inclusion", withPath, "index path"}, {"a source", withSource, "digest bytes"},
	} {
		bad("an unknown field in "+part.name, part.build(fields{"novel": 1}))
		for name := range strings.FieldsSeq(part.required) {
			bad("no "+name+" in "+part.name, part.build(fields{name: nil}))
		}
	}
	bad("a token in capitals", file(fields{"about": []string{strings.ToUpper(token)}}))
	bad("a token without docket:", file(fields{"about": []string{strings.TrimPrefix(token, "docket:")}}))
	bad("a head as an array", withBatch(fields{"head": integers(b.Head)}))
	bad("a short id", withEntry(fields{"id": make([]byte, 31)}))
	bad("a negative index", withEntry(fields{"index": -1}))
	bad("false for an index", withEntry(fields{"index": false}))
	bad("a checkpoint as text", withPath(fields{"checkpoint": string(b.Logs[0].Checkpoint)}))
	bad("an empty checkpoint", withPath(fields{"checkpoint": []byte{}}))
	bad("a record twice in a batch", withBatch(fields{"records": []any{entry, entry}}))
	bad("a record in two batches", file(fields{"batches": []any{batch, batch}}))
	bad("a source twice", file(fields{"sources": []any{source, source}}))
}

func trustVectors(s *suite) {
	key, logKey := alice.Public().String(), newLog().VerifierKey()
	a, b := prooftest.Witness("a.example"), prooftest.Witness("b.example")
	witnesses, revoked := witnessLine(a)+witnessLine(b), newLog().Revoke(alice)
	good := func(name, text string) { s.add(name, usual()).trust(text).accepted("p-pp", level) }
	good("comments, blank lines, tabs and no final line feed", "# ours\n\n \t# indented\n\tauthor \t"+key+"  Alice at the weir \nlog "+logKey)
	good("a byte order mark and CRLF", "\ufeff"+strings.ReplaceAll(usualTrust(), "\n", "\r\n"))
	good("two files joined", "\ufeff"+usualTrust()+witnesses+"quorum none\n\ufeff"+usualTrust()+witnesses+"quorum  none\n")
	good("a key in capitals, and URLs", "author "+strings.ToUpper(key)+"\nlog "+logKey+" https://log.example\nwitness a "+a.VerifierKey()+" https://a.example\n")
	s.add("an author in a comment", usual()).trust("#" + usualTrust()).refused("p-Fp")

	bad := func(name, lines string) { s.add(name, usual()).also(lines).malformed("trust") }
	bad("an unknown keyword", "revoke "+key+"\n")
	bad("a keyword in capitals", "Author "+key+"\n")
	bad("a lone CR", "# the key was stolen\r"+revoked)
	bad("a line separator", "# the key was stolen\u2028"+revoked)
	bad("an escape in a name", "author "+key+" \x1b[2J\n")
	bad("a no-break space between words", "author\u00a0"+key+"\n")
	bad("an author without a key", "author\n")
	bad("a short key", "author "+key[1:]+"\n")
	bad("a key whose spare bits are set", "author "+key[:51]+"b\n")
	bad("a revocation without a cutoff", "revoked "+key+"\n")
	bad("half of a second cutoff", strings.TrimSpace(revoked)+" other.example 2\n")
	bad("a cutoff with a leading zero", strings.Replace(revoked, " 2 ", " 02 ", 1))
	bad("a cutoff with a short root", "revoked "+key+" "+origin+" 2 AAAA\n")
	bad("a log key under another name", "log x"+logKey+"\n")
	bad("a witness key as a log key", "log "+a.VerifierKey()+"\n")
	bad("a witness key under another name", "witness a x"+a.VerifierKey()+"\n")
	twin := a
	twin.Name = "twin.example"
	bad("one witness key under two names", witnesses+witnessLine(twin))
	bad("one name for two witnesses", witnessLine(a)+"witness a "+b.VerifierKey()+"\n")
	bad("a witness named none", "witness none "+a.VerifierKey()+"\n")
	bad("a member that is not defined", witnesses+"group g any a c\n")
	bad("a member twice", witnesses+"group g 2 a a\n")
	bad("a member of two groups", witnesses+"group g any a\ngroup h any a b\n")
	bad("a threshold of 0", witnesses+"group g 0 a b\n")
	bad("a threshold above the members", witnesses+"group g 3 a b\n")
	bad("a quorum before its definition", "quorum a\n"+witnesses)
	bad("two quorums", witnesses+"quorum a\nquorum none\n")
}
