package merge

// StateFuseHandle is the claim_ref that the oracle's cases list.
func (e *Engine) StateFuseHandle(c *Claim) string { return e.stateFuseHandle(c) }
