package earthtest

import (
	"cmp"
	"time"

	"github.com/docket/docket/internal/testkit/geotifftest"
)

// Field is a place in every scene. It lies in column FieldCol and row FieldRow
// of the 10 m assets.
const (
	Field              = "32.57126,77.03448"
	FieldCol, FieldRow = 9098, 9443
)

// A Scene has the grid of Sentinel-2 tile 43SFS, and pixels only in the block
// around [Field].
type Scene struct {
	ID            string
	Time          time.Time
	Baseline      string
	OffsetApplied *bool // Earth Search's flag
	Block         int   // the side of a block; 16 if 0

	// Sample returns a pixel of nir, red, swir16, swir22 or scl. It lies east
	// and south of the field's by so many pixels.
	Sample func(asset string, east, south int) float64
}

var assets = []string{"nir", "red", "swir16", "swir22", "scl"}

func (s *Scene) path(asset string) string { return "scenes/" + s.ID + "/" + asset + ".tif" }

func (s *Scene) item(root string) object {
	properties := object{"datetime": s.Time, "s2:processing_baseline": s.Baseline, "s2:product_uri": s.ID + ".SAFE"}
	if s.OffsetApplied != nil {
		properties["earthsearch:boa_offset_applied"] = *s.OffsetApplied
	}
	hrefs := object{}
	for _, asset := range assets {
		hrefs[asset] = object{"href": root + "/" + s.path(asset)}
	}
	return object{
		"type": "Feature", "id": s.ID, "collection": "sentinel-2-l2a", "properties": properties, "assets": hrefs,
		"bbox": []float64{76.06, 32.42, 77.25, 33.43},
	}
}

func (s *Scene) image(asset string) geotifftest.Image {
	shrink, sampleType := 2, geotifftest.Uint16
	switch asset {
	case "nir", "red":
		shrink = 1
	case "scl":
		sampleType = geotifftest.Uint8
	}
	block := cmp.Or(s.Block, 16)
	col, row := FieldCol/shrink, FieldRow/shrink
	im := geotifftest.Image{
		EPSG: 32643, West: 600000, North: 3700020, PixelSize: float64(10 * shrink), Width: 10980 / shrink, Height: 10980 / shrink,
		Type: sampleType, NoData: "0", Tile: block, Leaders: true,
	}
	if s.Block == 0 {
		// A corner of the tile will do, and has a far smaller index.
		const margin = 24
		im.West, im.North = im.West+float64(col-margin)*im.PixelSize, im.North-float64(row-margin)*im.PixelSize
		im.Width, im.Height = 2*margin, 2*margin
		col, row = margin, margin
	}
	im.Pixel = func(c, r int) float64 { return s.Sample(asset, c-col, r-row) }
	im.Sparse = func(i int) bool { return i != row/block*((im.Width+block-1)/block)+col/block }
	return im
}
