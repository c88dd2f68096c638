package api

import (
	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// An AuditResult says whether a whole ledger is sound.
type AuditResult struct {
	OK      bool  `json:"ok"`
	LogSize int64 `json:"log_size"`
	Records int   `json:"records"`
	Erased  int   `json:"erased"`
	// Withheld counts the records that are held only in outline. Lacking counts those that
	// came erased, with no eviction that this ledger accepts.
	Withheld int `json:"withheld,omitempty"`
	Lacking  int `json:"lacking,omitempty"`
	// Undecided counts intact records that the ledger alone cannot decide, such as
	// those of an unknown kind, or of a run with no end.
	Undecided int `json:"undecided"`
	// Problems lists the first hundred of ProblemCount.
	Problems     []string `json:"problems"`
	ProblemCount int      `json:"problem_count"`
	// Untrusted are authors whose records are intact, but whom a check would refuse.
	Untrusted []record.Key `json:"untrusted_authors,omitempty"`
}

// A ReindexResult counts the records that were indexed.
type ReindexResult struct {
	Records int64 `json:"records"`
}

// An AuditLiveRequest asks how many facts their sources contradict.
type AuditLiveRequest struct {
	// Sample is how many facts to draw at random. The default is all.
	Sample int `json:"sample,omitempty"`
	// Seed repeats a draw from the same facts. The default is a random one.
	Seed uint32 `json:"seed,omitempty"`
	// Reader limits the audit to what one version of a reader made, such as "csv@1".
	Reader string `json:"reader,omitempty"`
	// Supersede writes the right value in place of each wrong fact that was drawn.
	Supersede bool `json:"supersede,omitempty"`
	Reach
}

// An AuditLiveResult says how many of a sample of facts are wrong.
type AuditLiveResult struct {
	// Verdict is refused if a fact was misread, else undecided if one was not read
	// or none was drawn, else stale if one has changed. Mended facts do not count.
	Verdict verify.Verdict `json:"verdict"`
	// Population counts the facts that could have been drawn.
	Population int    `json:"population"`
	Sampled    int    `json:"sampled"`
	Seed       uint32 `json:"seed"`
	// Wrong is Misread and Changed together. Unread facts are neither right nor wrong.
	Right   int `json:"right"`
	Wrong   int `json:"wrong"`
	Misread int `json:"misread"`
	Changed int `json:"changed"`
	Unread  int `json:"unread"`
	// Interval is the 95% Wilson interval for the wrong share of the facts that can be read.
	Interval [2]float64 `json:"interval"`
	// Findings are the drawn facts that were not found right.
	Findings []AuditFinding `json:"findings"`
}

// An AuditFinding is a fact that is wrong, or whose source was not read.
type AuditFinding struct {
	Token    record.Token `json:"token"`
	Subject  string       `json:"subject"`
	Property string       `json:"property"`
	Reader   string       `json:"reader"`
	// Outcome is "misread" if the bytes that it names give something else, "changed"
	// if its source has moved on, or "unread".
	Outcome string       `json:"outcome"`
	Detail  string       `json:"detail"`
	Then    record.Value `json:"then,omitempty"`
	Now     record.Value `json:"now,omitempty"`
	// With Supersede, a wrong fact has one of these.
	SupersededBy *record.Token `json:"superseded_by,omitempty"`
	NotMended    string        `json:"not_mended,omitempty"`
}
