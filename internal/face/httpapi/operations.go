package httpapi

import (
	"context"

	"github.com/docket/docket"
)

// operations lists what the REST API offers. A test holds it against Docket's
// methods, and names those that stay with the user.
func operations() []operation {
	type d = docket.Docket
	const read, write, admin = docket.RightRead, docket.RightWrite, docket.RightAdmin
	return []operation{
		op("observe", write, (*d).Observe, "Record a value read from a source"),
		op("record", write, (*d).Record, "Record a value on the author's word"),
		op("record/all", write, recordAll, "Record many values in one commit"),
		op("absent", write, (*d).Absent, "Record that something was looked for, and is not there"),
		op("import", write, (*d).Import, "Record a fact for each cell of a table"),
		op("import/emem", write, (*d).ImportEmem, "Keep emem's evidence, and make it recallable"),
		op("derive", write, (*d).Derive, "Compute a value from cited inputs"),
		op("derive/each", write, (*d).DeriveEach, "Apply a formula to each subject of a bundle"),
		op("recall", read, (*d).Recall, "Get a subject's latest values, with a signed receipt on request"),
		op("subjects", read, (*d).Subjects, "Find subjects to recall"),
		op("excerpt", read, (*d).Excerpt, "Show where in its source a fact's value stands"),

		op("check", read, (*d).Check, "Find out whether to act on tokens or a proof"),
		op("check/text", read, (*d).CheckText, "Check every citation in a text"),
		op("check/table", read, (*d).CheckTable, "Check every row of a table of Earth observations"),
		op("check/emem", read, (*d).CheckEmem, "Check emem's evidence"),
		op("export", read, (*d).Export, "Make a proof that is checked offline"),
		op("export/in-toto", write, (*d).Attest, "Sign an in-toto statement of records"),

		op("ensure", write, (*d).Ensure, "Reuse a fresh fact, or make it"),
		op("tempo/set", write, (*d).SetTempo, "Say how fast a property goes stale"),
		op("tempo/list", read, bare((*d).Tempos), "List the tempos"),
		op("diff", read, (*d).Diff, "Compare two visits"),
		op("competing", read, (*d).Competing, "Show disagreeing facts side by side"),
		op("drift", read, (*d).Drift, "Score a value against an anchor"),
		op("bundle", write, (*d).Bundle, "Make a citable set of records"),
		op("state/save", write, (*d).SaveState, "Checkpoint what an agent relies on"),
		op("state/list", read, (*d).States, "List an agent's states"),
		op("trace", read, (*d).Trace, "Follow what a record rests on, or what rests on it"),
		op("brief", read, bare((*d).Brief), "Say what an agent should know before it starts"),

		op("earth/survey", write, (*d).Survey, "Observe Earth products at places"),
		op("earth/products", read, (*d).Products, "List the Earth products"),

		op("claim/add", write, (*d).AddClaim, "Assert a claim"),
		op("claim/retract", write, (*d).Retract, "Withdraw claims, or lift a ban"),
		op("claim/ban", write, (*d).Ban, "Ban a value until the ban is lifted"),
		op("claim/resolve", write, (*d).Resolve, "Settle a conflict"),
		op("claim/decide", write, (*d).Decide, "Record a decision"),
		op("claim/evidence", write, (*d).AddEvidence, "Record a piece of evidence"),
		op("claim/import", write, (*d).ImportClaims, "Import another system's claims"),
		op("claim/view", read, (*d).ViewClaims, "Get the beliefs and the conflicts"),
		op("claim/cite", write, (*d).CiteView, "Record a view, for a receiver to recompute"),
		op("claim/conflicts", read, (*d).Conflicts, "List the conflicts"),
		op("claim/explain", read, (*d).Explain, "Say what has become of each claim on a key"),
		op("claim/search", read, (*d).SearchClaims, "Search the standing claims"),
		op("claim/hydrate", read, (*d).HydrateClaims, "Get the present state of claims that an index returned"),
		op("claim/namespaces", read, (*d).Namespaces, "List the namespaces"),
		op("contract/show", read, (*d).ShowContract, "Show a contract"),
		op("contract/diff", read, (*d).DiffContract, "Preview what a contract would change"),
		op("contract/set", write, (*d).SetContract, "Put a contract in force"),

		op("device/publish", write, (*d).PublishOutputs, "Sign a fact for each output of a run"),
		op("run/start", write, (*d).StartRun, "Start a run"),
		op("run/step", write, (*d).AddStep, "Add a step to a run"),
		op("run/end", write, (*d).EndRun, "End a run"),
		op("run/show", read, (*d).ShowRun, "Show a run and its steps"),
		op("run/list", read, (*d).Runs, "List runs"),

		op("eval/import", write, (*d).ImportEval, "Rescore an Inspect AI log against a plan"),
		op("eval/score", write, (*d).ScoreEval, "Check, replay and score a plan"),
		op("eval/compare", read, (*d).CompareEvals, "Compare two plans item by item"),

		op("scope/declare", write, (*d).DeclareScope, "Declare a scope"),
		op("scope/amend", write, (*d).AmendScope, "Amend a scope from now on"),
		op("scope/place", write, (*d).Place, "Place work in or out of a scope"),
		op("scope/review", write, (*d).ReviewDrift, "Record whether the work or the scope was wrong"),
		op("scope/open", read, (*d).OpenReviews, "List the drift that waits for review"),
		op("scope/report", read, (*d).ReportScope, "Report on a scope over a period"),
		op("scope/list", read, bare((*d).Scopes), "List the scopes"),

		op("show", read, (*d).Show, "Show a record as it is stored"),
		op("log", read, (*d).Log, "List records, the latest first"),
		op("log/state", read, bare((*d).LogState), "Get the log's key and checkpoints"),
		op("info", read, bare((*d).Info), "Say what the ledger holds"),
		op("whoami", read, (*d).Whoami, "Get the trust lines that a receiver needs"),
		op("trust", read, bare((*d).Trust), "Get the trust lines that the server's checks go by"),
		op("evict", write, (*d).Evict, "Erase records for good"),
		op("audit", admin, bare((*d).Audit), "Verify the whole ledger again"),
		op("audit/live", admin, (*d).AuditLive, "Read the sources of facts again"),
		op("audit/receipt", read, (*d).AuditReceipt, "Ask a receipt's question again"),
		op("reindex", admin, bare((*d).Reindex), "Rebuild the indexes"),
		op("key/list", read, bare((*d).Keys), "List the authors' keys"),
		op("key/revoke", write, (*d).RevokeKey, "Revoke the token's own key or, as an admin, any"),
		op("token/add", admin, (*d).AddBearer, "Make a bearer token"),
		op("token/list", admin, bare((*d).Bearers), "List the bearer tokens"),
		op("token/revoke", admin, (*d).RevokeBearer, "End a bearer token"),
	}
}

type recordAllRequest struct {
	Records []docket.RecordRequest `json:"records"`
}

type recordAllResult struct {
	Facts []*docket.Written `json:"facts"`
}

func recordAll(d *docket.Docket, ctx context.Context, req recordAllRequest) (recordAllResult, error) {
	written, err := d.RecordAll(ctx, req.Records)
	return recordAllResult{written}, err
}
