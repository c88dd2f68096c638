package docket

import (
	"context"

	"github.com/docket/docket/internal/app"
	"github.com/docket/docket/internal/part/earth"
)

// ImportEmem keeps emem's records byte for byte, with their cell as the subject,
// their band as the property and emem's signing time. That vouches for nothing: a
// check of one examines emem's evidence again. Files that contradict themselves or
// each other are an error, and nothing is stored.
func (d *Docket) ImportEmem(ctx context.Context, req ImportEmemRequest) (*ImportEmemResult, error) {
	return app.ImportEmem(ctx, d.session, req)
}

// CheckTable binds each row of a table to the record that it cites, and lists
// the rows that the table lacks.
func (d *Docket) CheckTable(ctx context.Context, req CheckTableRequest) (*TableReport, error) {
	return app.CheckTable(ctx, d.session, req)
}

// CheckEmem climbs the ladder on emem's own evidence. It believes only the keys
// on the trust's "emem" lines.
func (d *Docket) CheckEmem(ctx context.Context, req CheckEmemRequest) (*EmemReport, error) {
	return app.CheckEmem(ctx, d.session, req)
}

// Survey reads products at places, and stores a fact or an absence for each, with
// one bundle of them all. It stores everything or nothing. What the author has
// recorded before keeps its token.
func (d *Docket) Survey(ctx context.Context, req SurveyRequest) (*SurveyResult, error) {
	return app.Survey(ctx, d.session, req)
}

// Products lists what [Docket.Survey] can read.
func (d *Docket) Products(ctx context.Context, req ProductsRequest) (*ProductsResult, error) {
	return app.Products(ctx, d.session, req)
}

// Locate returns the cell64 cell of LAT,LNG, or the centre of a cell.
func Locate(place string) (*Location, error) { return earth.Locate(place) }
