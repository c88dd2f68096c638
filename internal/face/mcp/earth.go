package mcp

import (
	"context"

	"github.com/docket/docket"
	"github.com/docket/docket/record"
)

func earthTool() tool {
	type args struct {
		Points   []string    `json:"points" doc:"LAT,LNG"`
		Products []string    `json:"products" doc:"ndvi, nbr, ndmi, B04, dem, worldcover, hansen.lossyear, jrc.forest2020, biomass"`
		From     record.When `json:"from,omitzero"`
		To       record.When `json:"to,omitzero"`
		Catalog  string      `json:"catalog,omitempty" doc:"STAC URL"`
		Offset   int         `json:"offset,omitempty"`
	}
	return newTool("earth", "earth/survey", "Record satellite data: every scene of the days from..to, else the latest clear one. "+
		"Cite the bundle's token.",
		func(ctx context.Context, d *docket.Docket, a args) (any, error) {
			found, err := d.Survey(ctx, docket.SurveyRequest{
				Places: docket.Places{Points: a.Points}, Products: a.Products, From: a.From, To: a.To, Catalog: a.Catalog})
			if err != nil {
				return nil, err
			}
			rows, next := page(found.Rows, a.Offset)
			return struct {
				Token    record.Token       `json:"token"`
				Query    string             `json:"query"`
				RowCount int                `json:"row_count"`
				Rows     []docket.SurveyRow `json:"rows"`
				Next     int                `json:"next,omitempty"`
				Notes    []string           `json:"notes,omitempty"`
			}{found.Token, found.Query, len(found.Rows), rows, next, found.Notes}, nil
		})
}
