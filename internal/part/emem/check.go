package emem

import (
	"cmp"
	"fmt"
	"time"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// Options are the receiver's side of a check.
type Options struct {
	// Trust names emem's keys on "emem" lines.
	Trust *verify.Trust
	// AnyKey takes every key at its word, to learn only whether evidence is intact.
	AnyKey  bool
	Require []verify.Rung
	Now     time.Time
	// Pixel, if set, reads a raster's sample at a point, from a copy that is not
	// the sender's. The value is empty where the raster has none. The catalogue is
	// the address of the one that listed it, if the record says.
	Pixel func(catalog, url string, lat, lng float64) (record.Value, error)
}

// A Result is the answer about one token. The embedded result has no token, since
// it has room only for Docket's.
type Result struct {
	Token Token
	verify.Result
}

// A climb is the state of one check.
type climb struct {
	*Dossier
	Options
	ladders   map[digest]*ladder
	histories map[digest]*history
}

// A ladder holds the findings that do not depend on the question.
type ladder struct {
	record                                           *Record // nil unless the hash passed, and for other tokens
	hash, signature, log, witness, recompute, source verify.Finding
	derived                                          bool // recompute must pass
}

func newLadder(why string) *ladder {
	skipped := verify.NotRun("%s", why)
	return &ladder{hash: skipped, signature: skipped, log: skipped, witness: skipped, recompute: skipped, source: skipped}
}

// judge returns the result, with nothing of what the record says.
func (l *ladder) judge(binding, current verify.Finding, required ...verify.Rung) verify.Result {
	findings := []verify.Finding{l.hash, binding, l.signature, l.log, l.witness, l.recompute, l.source, current}
	for i, rung := range []verify.Rung{
		verify.Hash, verify.Binding, verify.Signature, verify.Log, verify.Witness, verify.Recompute, verify.Source, verify.Current,
	} {
		findings[i].Rung = rung
	}
	if l.derived {
		required = append([]verify.Rung{verify.Recompute}, required...)
	}
	result := verify.Result{Rungs: findings}
	result.Verdict, result.Reason = verify.Judge(findings, required...)
	return result
}

func (d *Dossier) newClimb(options Options) *climb {
	options.Trust = cmp.Or(options.Trust, new(verify.Trust))
	return &climb{d, options, map[digest]*ladder{}, map[digest]*history{}}
}

// Check puts a question to each token. The question's own token is not used.
func (d *Dossier) Check(tokens []Token, q verify.Question, options Options) []Result {
	c := d.newClimb(options)
	results := make([]Result, len(tokens))
	for i, token := range tokens {
		results[i] = c.answer(token, &q)
	}
	return results
}

func (c *climb) answer(token Token, q *verify.Question) Result {
	l := c.ladderOf(token)
	r := l.record
	binding, now := c.bind(token, l, q), c.currency(r, q)
	current := verify.NotRun("%s", now.Detail)
	if now.Stale() {
		current = verify.Failed("%s: %s", now.Status, now.Detail)
	} else if now.Status == verify.Same {
		current = verify.Passed("%s", now.Detail)
	}
	required := append([]verify.Rung{}, c.Require...)
	if q.Asks() || token.spoken != "" {
		required = append(required, verify.Binding)
	}
	result := Result{token, l.judge(binding, current, required...)}
	result.Current = now
	if r != nil && token.String() == token.ID {
		result.Token = r.Token()
	}
	if r != nil && (result.Verdict == verify.Accepted || result.Verdict == verify.Stale) {
		result.Value, result.Unit, result.Subject, result.Property = r.value, r.Unit, r.Cell, r.Band
		if result.Time = new(r.validTime()); r.Kind == absence {
			result.Absent = cmp.Or(c.reasons[r.cid], r.reason())
		}
	}
	return result
}

func (c *climb) ladderOf(token Token) *ladder {
	switch {
	case c.misnamed[token.ID]:
		l := newLadder("the bytes are not known to be genuine")
		l.hash = verify.Failed("the bytes are not the ones that the token names")
		return l
	case token.Kind == bundleToken && c.bundles[token.ID] != nil:
		return c.examineBundle(c.bundles[token.ID])
	case token.Kind == stateToken && c.states[token.ID] != nil:
		return c.examineState(c.states[token.ID])
	case token.Kind == traceToken && c.traces[token.ID] != nil:
		return c.examineTrace(c.traces[token.ID])
	case token.Kind == factToken:
		cid, _ := parseCID(token.ID) // ParseToken has checked it
		return c.examine(cid)
	}
	return newLadder("the " + token.Kind + " was not supplied")
}

func (c *climb) examine(cid digest) *ladder {
	if l := c.ladders[cid]; l != nil {
		return l
	}
	l := newLadder("the record is not known to be genuine")
	c.ladders[cid] = l
	l.hash = verify.NotRun("the record's bytes were not supplied")
	if l.record = c.records[cid]; l.record != nil {
		l.hash = verify.Passed("the bytes match the token")
	}
	var attested []*attestation
	if attested, l.signature = c.signature(cid, l.record); l.signature.Status != verify.Fail {
		l.log, l.witness = c.logged(attested)
	}
	r := l.record
	if r == nil || l.signature.Status == verify.Fail {
		return l
	}
	if reason, given := c.reasons[cid]; given && reasonCID(reason) != r.ReasonCID {
		l.hash = verify.Failed("the reason that comes with the absence is not the one that it names")
	}
	// A record that nobody has vouched for can still contradict itself, or its
	// source. Only hosts and files that the receiver allows are read.
	l.recompute, l.derived = c.recompute(r)
	l.source = c.source(r)
	return l
}

// trusts returns why a key is not to be believed, or nil.
func (c *climb) trusts(key digest) error {
	switch {
	case c.AnyKey:
	case !c.Trust.Has("emem", record.Key(key)):
		return fmt.Errorf("signed by %s, which no emem line of the trust names", key)
	case len(c.Trust.Cutoffs(record.Key(key))) > 0:
		return fmt.Errorf("key %s is revoked", key)
	}
	return nil
}

// signature runs that rung, and returns the attestations that pass it. The record
// is nil if only its cid is known.
func (c *climb) signature(cid digest, r *Record) (attested []*attestation, finding verify.Finding) {
	finding = verify.NotRun("a record has no signature of its own, and no attestation or receipt came with it")
	for _, served := range c.receipts[cid] {
		if err := cmp.Or(served.err, c.trusts(served.Responder)); err != nil {
			return nil, verify.Failed("%v", err)
		}
		finding = verify.Passed("a receipt only: %.8s… signed that it served the record at %.30s", served.Responder, served.ServedAt)
	}
	if r == nil {
		return nil, finding
	}
	for _, a := range c.attestations[cid] {
		if err := cmp.Or(a.err, c.trusts(a.Attester)); err != nil {
			return nil, verify.Failed("%v", err)
		}
		if a.Attester != r.Signer {
			return nil, verify.Failed("the record names signer %s, but %s attested it", r.Signer, a.Attester)
		}
		attested, finding = append(attested, a), verify.Passed("attested by emem key %.8s…", a.Attester)
	}
	if err := c.trusts(r.Signer); err != nil {
		return nil, verify.Failed("it says that it was %v", err)
	}
	if finding.Status == verify.Skipped {
		finding = cmp.Or(c.emitted(r), finding)
	}
	return attested, finding
}

// logged runs the log and witness rungs.
func (c *climb) logged(attested []*attestation) (log, witness verify.Finding) {
	log = verify.NotRun("no attestation came with a proof that it is in emem's log")
	var witnesses []record.Key
	for _, a := range attested {
		for _, in := range c.inclusions[a.entry] {
			key := in.Head.Key
			if c.histories[key] == nil {
				c.histories[key] = historyOf(key, c.heads, c.consistencies)
			}
			if err := cmp.Or(in.err, c.trusts(key), c.histories[key].err); err != nil {
				return verify.Failed("%v", err), verify.NotRun("there is no sound tree head to cosign")
			}
			log = verify.Passed("leaf %d is under emem's signed head of size %d; %s", in.Index, in.Head.Size, c.histories[key].describe(in.Head.Size))
			if in.witnessErr != nil {
				return log, verify.Failed("%v", in.witnessErr)
			}
			if in.witness != nil {
				witnesses = append(witnesses, record.Key(in.witness.Key))
			}
		}
	}
	if log.Status != verify.Pass {
		return log, verify.NotRun("there is no tree head to cosign")
	}
	if witness = c.Trust.Witnessed(witnesses); witness.Status == verify.Skipped && len(witnesses) > 0 {
		witness.Detail += "; " + witnesses[0].String() + " cosigned, as any key may"
	}
	return log, witness
}

// currency runs the current rung, which has only the age to go by.
func (c *climb) currency(r *Record, q *verify.Question) verify.Currency {
	if q.MaxAge == 0 {
		return verify.Currency{Status: verify.Unknown, Detail: "emem was not asked for a newer record"}
	}
	if r == nil {
		return verify.Currency{Status: verify.Unknown, Detail: "there is no record whose age could be told"}
	}
	from := r.signed
	if !r.static() {
		from = min(from, r.validTime())
	}
	if age := c.Now.Sub(from.UTC()); age > q.MaxAge || age < 0 {
		return verify.Currency{Status: verify.Expired, Detail: fmt.Sprintf("it is %v old, and the limit is %v", age.Round(time.Second), q.MaxAge)}
	}
	return verify.Currency{Status: verify.Same, Detail: "it is no older than " + q.MaxAge.String() + "; nothing else was consulted"}
}
