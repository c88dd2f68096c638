package emem

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// The kinds of Docket record that an import writes.
const (
	// Kind restates one of emem's records, and holds its bytes. Its signing time
	// is emem's, so that a question about what was known when gets emem's answer.
	Kind record.Kind = "emem"
	// fileKind holds a file that vouches for such records. It is their input.
	fileKind record.Kind = "emem-file"

	method = "emem@1"
)

// importBody is the body of both kinds. A file has only Bytes.
type importBody struct {
	Bytes  []byte `cbor:"bytes"`
	Token  string `cbor:"emem,omitempty"`
	Unit   string `cbor:"unit,omitempty"`
	Source string `cbor:"source,omitempty"`
	// Reason is an absence's. emem's record holds only the hash of the text.
	Reason string `cbor:"reason,omitempty"`
}

// Records returns every record that the files hold, in the order of signing.
func (d *fileSet) Records() []*Record {
	return slices.SortedFunc(maps.Values(d.records), func(a, b *Record) int {
		return cmp.Or(cmp.Compare(a.signed, b.signed), bytes.Compare(a.cid[:], b.cid[:]))
	})
}

// Original returns emem's record inside an imported one.
func Original(imported *record.Record) (*Record, error) {
	var body importBody
	if err := imported.DecodeBody(&body); err != nil {
		return nil, err
	}
	return parseRecord(body.Bytes)
}

// AddImported adds the bytes that a record of [Kind] or [fileKind] holds.
func (d *fileSet) AddImported(imported *record.Record) error {
	var body importBody
	if err := imported.DecodeBody(&body); err != nil {
		return err
	}
	_, err := d.Add(body.Bytes)
	return err
}

// Restate returns r as a Docket record, with both its times and no inputs yet.
func (r *Record) Restate() (*record.Record, error) {
	restated := &record.Record{
		Kind: Kind, Method: method, Subject: r.Cell, Property: r.Band, Value: r.value, Time: r.validTime(), Signed: r.signed,
	}
	body := importBody{Bytes: r.bytes, Token: r.Token().String(), Unit: r.Unit}
	if len(r.Sources) > 0 {
		body.Source = r.Sources[0].ID
	}
	if r.Kind == absence {
		body.Reason = r.reason()
	}
	return restated, restated.SetBody(body)
}

// fileRecord returns the Docket record that holds a file.
func fileRecord(data []byte) (*record.Record, error) {
	r := &record.Record{Kind: fileKind, Method: method, Subject: hash(data).String()}
	return r, r.SetBody(importBody{Bytes: data})
}

// supportingFiles returns, for each record by its token's id, the files that bear on it
// or on its parents, other than its own bytes.
func (d *fileSet) supportingFiles() map[string][][]byte {
	direct, placing := map[digest][]*file{}, map[digest][]*file{}
	var general []*file // tree heads and consistency proofs
	for _, f := range d.files {
		for _, cid := range f.mentions {
			direct[cid] = append(direct[cid], f)
		}
		for _, entry := range f.entries {
			placing[entry] = append(placing[entry], f)
		}
		if len(f.mentions)+len(f.entries)+len(f.offers) == 0 {
			general = append(general, f)
		}
	}
	evidence := map[string][][]byte{}
	for cid, r := range d.records {
		files, seen := slices.Clone(general), map[digest]bool{}
		for queue := []digest{cid}; len(queue) > 0; queue = queue[1:] {
			if next := d.records[queue[0]]; next != nil && !seen[next.cid] {
				seen[next.cid] = true
				queue = append(queue, next.Parents...)
				files = append(files, direct[next.cid]...)
				for _, a := range d.attestations[next.cid] {
					files = append(files, placing[a.entry]...)
				}
			}
		}
		kept := map[*file]bool{}
		for _, f := range files {
			if !kept[f] && !bytes.Equal(f.data, r.bytes) {
				kept[f] = true
				evidence[cid.String()] = append(evidence[cid.String()], f.data)
			}
		}
	}
	return evidence
}

// importChecker returns the checker of imported records. The importer's signature shows
// only who copied the bytes, so recompute checks emem's own evidence, under the
// receiver's trust, and passes only if that is accepted.
func importChecker(options checkOptions) verify.Checker {
	sources := map[record.ID]verify.Finding{}
	ask := func(c *verify.Case, answer func(*Record) verify.Finding) verify.Finding {
		r, err := Original(c.Record)
		if err != nil {
			return verify.Failed("%v", err)
		}
		return answer(r)
	}
	return verify.Checker{
		Names: func(c *verify.Case, field, asked string) verify.Finding {
			if field == "subject" && Cell(asked) == c.Record.Subject {
				return verify.Passed("place")
			}
			return verify.Finding{}
		},
		At: func(c *verify.Case, q *verify.Question) verify.Finding {
			return ask(c, func(r *Record) verify.Finding { return r.bindTime(q.At) })
		},
		Bind: func(c *verify.Case, q *verify.Question, field string) verify.Finding {
			return ask(c, func(r *Record) verify.Finding { return r.bindField(field, q.Fields[field]) })
		},
		Recompute: func(c *verify.Case) verify.Finding {
			found, err := examineImported(c, options)
			if err != nil {
				return verify.Failed("%v", err)
			}
			sources[c.ID] = found.Source
			found.Source = verify.Finding{} // the import reports it on its own source rung
			switch verdict, why := found.Judge(); verdict {
			case verify.Accepted:
				return verify.Passed("it restates emem's record, which is %s and in emem's log", found.Signature.Detail)
			case verify.Refused:
				return verify.Failed("emem's evidence is refused at %s", why)
			default:
				return verify.NotRun("emem's evidence is undecided at %s", why)
			}
		},
		Source: func(c *verify.Case) verify.Finding {
			return cmp.Or(sources[c.ID], verify.NotRun("emem's record was not examined"))
		},
	}
}

func examineImported(c *verify.Case, options checkOptions) (*findings, error) {
	var d fileSet
	for _, held := range append([]*verify.Case{c}, c.Inputs...) {
		if err := d.AddImported(held.Record); err != nil {
			return nil, err
		}
	}
	r, err := Original(c.Record)
	if err != nil {
		return nil, err
	}
	have := c.Record
	want, err := r.Restate()
	if err != nil || want.Subject != have.Subject || want.Property != have.Property || want.Value != have.Value ||
		want.Time != have.Time || want.Signed != have.Signed || !bytes.Equal(want.Body, have.Body) {
		return nil, errors.New("it does not say what emem's bytes say")
	}
	return d.newVerification(options).examineToken(r.Token()), nil
}
