package sheet

import (
	"bufio"
	"encoding/csv"
	"encoding/json"
	"io"
	"strings"

	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/read/geotiff"
	"github.com/docket/docket/record"
)

// A Row is one observation, as a table has it.
type Row struct {
	ID      string       `json:"id,omitempty"`
	Lat     float64      `json:"lat"`
	Lng     float64      `json:"lng"`
	Cell    string       `json:"cell"`
	Product string       `json:"product"`
	Time    record.Time  `json:"time"`
	Value   record.Value `json:"value,omitempty"`
	Unit    string       `json:"unit,omitempty"`
	Absent  string       `json:"absent,omitempty"` // the reason why there is no value
	Class   string       `json:"class,omitempty"`  // of a Sentinel-2 pixel
	Scene   string       `json:"scene,omitempty"`
	Token   record.Token `json:"token"`
}

// columns are a table's headings.
var columns = []string{"id", "lat", "lng", "cell", "product", "time", "value", "unit", "absent", "class", "scene", "token", "bundle"}

// RowOf returns the row for an observation of a product.
func RowOf(o *sensing.Observation, token record.Token) Row {
	row := Row{
		ID: o.Place, Lat: o.Point.Lat, Lng: o.Point.Lng, Cell: o.Point.Cell(), Product: o.Product.Name,
		Time: o.Time, Value: o.Value, Unit: o.Unit, Absent: o.Reason, Class: o.Class(), Token: token,
	}
	if o.Scene != nil {
		row.Scene = o.Scene.ID
	}
	return row
}

// WriteCSV writes the rows of a bundle.
func WriteCSV(w io.Writer, rows []Row, bundle record.Token) error {
	out, bundleText := csv.NewWriter(w), bundle.String()
	_ = out.Write(columns) // Error reports what went wrong
	for _, r := range rows {
		value := string(r.Value)
		if !r.Value.IsNumber() {
			value = inert(value)
		}
		_ = out.Write([]string{
			inert(r.ID), string(geotiff.Number(r.Lat)), string(geotiff.Number(r.Lng)), r.Cell, inert(r.Product), r.Time.String(),
			value, inert(r.Unit), r.Absent, r.Class, inert(r.Scene), r.Token.String(), bundleText,
		})
	}
	out.Flush()
	return out.Error()
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "=+-@\t\r") {
		return "'" + text
	}
	return text
}

// WriteGeoJSON writes the rows of a bundle as point features, one a line.
func WriteGeoJSON(w io.Writer, rows []Row, bundle record.Token) error {
	type geometry struct {
		Type        string     `json:"type"`
		Coordinates [2]float64 `json:"coordinates"`
	}
	type properties struct {
		Row
		Bundle record.Token `json:"bundle"`
	}
	out := bufio.NewWriter(w) // Flush reports what went wrong
	_, _ = out.WriteString(`{"type":"FeatureCollection","features":[`)
	for i, r := range rows {
		feature, err := json.Marshal(struct {
			Type       string     `json:"type"`
			Geometry   geometry   `json:"geometry"`
			Properties properties `json:"properties"`
		}{"Feature", geometry{"Point", [2]float64{r.Lng, r.Lat}}, properties{r, bundle}})
		if err != nil {
			return err
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString("\n" + string(feature))
	}
	_, _ = out.WriteString("\n]}\n")
	return out.Flush()
}
