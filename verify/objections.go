package verify

// An objection is another ledger's result for a question. It can make a verdict worse, and never better.
type objection struct {
	*Result
	says string // such as "the server says"
}

// objections returns what the server and the receiver's own ledger have found. Either may have no Result.
func (v *verification) objections(q *Question) (server, own objection) {
	server.says, own.says = "the server says", "your ledger says"
	if v.Objections != nil {
		server.Result = v.Objections(q)
	}
	if v.OwnLedger != nil {
		own.Result = v.OwnLedger(q)
	}
	return server, own
}

// news returns the outcome that the other ledger knows of.
func (o objection) news() BadNews {
	if o.Result == nil || o.Outcome == "" {
		return BadNews{}
	}
	return BadNews{Outcome: o.Outcome, Shows: o.Shows + ", as " + o.says}
}

// heedServer adds to an answer all that a server holds against the record.
func (a *Answer) heedServer(q *Question, o objection) {
	if o.Result == nil {
		return
	}
	if a.Hash.Status == Skipped && o.Rung(Hash).Status == Skipped {
		a.Hash.Detail = o.says + ": " + o.Rung(Hash).Detail // it may know that the record is erased
	}
	if a.Signature.Status != Pass {
		return
	}
	o.overrule(&a.Signature, Signature)
	o.overrule(&a.Log, Log)
	a.heed(q, o, o.Current.Stale())
	if !a.Current.Stale() && (o.Rung(Current).Required || o.Rung(Hash).Status != Pass) {
		a.Current = Currency{Status: Unknown, Detail: o.says + ": " + o.Reason, Required: true}
	}
}

// heedLedger adds to an answer what the receiver's own ledger holds against a record that came in
// a proof. The answer has the ledger's revocations and forks already, and has read the sources itself.
func (a *Answer) heedLedger(q *Question, o objection) {
	if o.Result != nil && a.Signature.Status == Pass {
		replaced := o.Current.Status == Superseded || o.Current.Status == Expired
		a.heed(q, o, replaced && !q.aboutThePast())
	}
}

// heed takes over what any ledger can know better than a proof. stale says whether to take its current rung.
func (a *Answer) heed(q *Question, o objection, stale bool) {
	o.overrule(&a.Recompute, Recompute)
	if !q.At.IsZero() || !q.KnownAt.IsZero() {
		o.overrule(&a.Binding, Binding) // another record may be the answer for that time
	}
	if stale && !a.Current.Stale() {
		a.Current = o.Current
		a.Current.Detail = o.says + ": " + o.Current.Detail
	}
}

// overrule fails a rung if the other ledger has failed it.
func (o objection) overrule(own *Finding, rung Rung) {
	if f := o.Rung(rung); f.Status == Fail && own.Status != Fail {
		*own = Failed("%s: %s", o.says, f.Detail)
	}
}
