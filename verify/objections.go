package verify

// heed adds to an answer what a server holds against the record. The server is
// taken at its word, so it can make a verdict worse and never better.
func (a *Answer) heed(q *Question, theirs *Result) {
	const says = "the server says: "
	if theirs == nil {
		return
	}
	if a.Hash.Status == Skipped && theirs.Rung(Hash).Status == Skipped {
		a.Hash.Detail = says + theirs.Rung(Hash).Detail // it may know that the record is erased
	}
	if a.Signature.Status != Pass {
		return
	}
	rungs := map[Rung]*Finding{Signature: &a.Signature, Log: &a.Log, Recompute: &a.Recompute}
	if !q.KnownAt.IsZero() {
		rungs[Binding] = &a.Binding // it may know that another record was the answer then
	}
	for rung, own := range rungs {
		if f := theirs.Rung(rung); f.Status == Fail && own.Status != Fail {
			*own = Failed("%s", says+f.Detail)
		}
	}
	if a.news.Outcome == "" && theirs.Outcome != "" {
		a.news = BadNews{Outcome: theirs.Outcome, Shows: theirs.Shows + ", as the server says", Asked: q.Fields[OutcomeField] != ""}
	}
	switch current := theirs.Rung(Current); {
	case a.Current.Stale():
	case theirs.Current.Stale():
		a.Current = theirs.Current
		a.Current.Detail = says + a.Current.Detail
	case current.Required || theirs.Rung(Hash).Status != Pass:
		a.Current = Currency{Status: Unknown, Detail: says + theirs.Reason, Required: true}
	}
}
