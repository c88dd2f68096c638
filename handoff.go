package docket

import (
	"context"

	"github.com/docket/docket/internal/app"
	"github.com/docket/docket/verify"
)

// Check says whether to act on records. An error means that the check could not
// be made; what is wrong with the evidence shows in the report's verdicts.
func (d *Docket) Check(ctx context.Context, req CheckRequest) (*verify.Report, error) {
	return app.Check(ctx, d.session, req)
}

// CheckText checks each token in a text, and what the text states about it.
func (d *Docket) CheckText(ctx context.Context, req CheckTextRequest) (*TextReport, error) {
	return app.CheckText(ctx, d.session, req)
}

// Export returns a proof that a receiver can check with no ledger and no network.
func (d *Docket) Export(ctx context.Context, req ExportRequest) (*ExportResult, error) {
	return app.Export(ctx, d.session, req)
}

// Attest checks some records, and signs an in-toto statement about them. A
// record that is refused or undecided is an error.
func (d *Docket) Attest(ctx context.Context, req ExportRequest) (*Attestation, error) {
	return app.Attest(ctx, d.session, req)
}

// Trace follows the links between records, breadth first, and checks each record
// that it finds. It shows what was superseded, and does not go on from there.
func (d *Docket) Trace(ctx context.Context, req TraceRequest) (*TraceResult, error) {
	return app.Trace(ctx, d.session, req)
}

// Brief returns a short briefing. It contacts no host. A part that fails says so
// in a line, and the others are still given.
func (d *Docket) Brief(ctx context.Context) (*Briefing, error) {
	return app.Brief(ctx, d.session, struct{}{})
}
