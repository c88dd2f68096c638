package sensing

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/docket/docket/internal/compute/formula"
	"github.com/docket/docket/internal/part/earth/stac"
	"github.com/docket/docket/internal/read/geotiff"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/record"
)

// A target is a product in one scene or tile, or a plain file.
type target struct {
	product *Product // nil for a plain file
	program *formula.Program
	scene   *Scene
	time    record.Time
	band    int
	files   map[string]string // the address of each asset
}

// A readFunc reads the file of an asset, and returns the name to record for it.
type readFunc func(ctx context.Context, asset, address string, queries []geotiff.Query) (string, []geotiff.Reading, error)

func fileTarget(address string, band int) target {
	return target{band: band, files: map[string]string{tileAsset: address}}
}

// sceneTarget takes from an item all that a product needs of it.
func sceneTarget(p *Product, program *formula.Program, root string, item *stac.Item, screen []int) (target, error) {
	scene := &Scene{Catalog: root, Collection: item.Collection, ID: item.ID, Item: record.DigestOf(item.Raw)}
	assets := p.assets()
	if p.isSentinel2() {
		scene.ProductURI, scene.Baseline = item.Properties.ProductURI, item.Properties.Baseline
		scene.OffsetApplied, scene.Screen = item.Properties.OffsetApplied, screen
		scene.Offset, _ = scene.offset()
		assets = append([]string{sclAsset}, assets...)
	}
	t := target{product: p, program: program, scene: scene, time: record.TimeOf(item.Time()), band: 1, files: map[string]string{}}
	for _, asset := range assets {
		href, err := item.Href(root, p.assetKeys(asset)...)
		if err == nil && href == "" {
			err = fmt.Errorf("it has no asset %q", asset)
		}
		if err != nil {
			return target{}, fmt.Errorf("scene %.100q: %w", item.ID, err)
		}
		t.files[asset] = href
	}
	return t, nil
}

// measure observes a target at points. A point that turns out to have no value
// is not read in the remaining assets, so a cloudy scene costs one small file.
func (t *target) measure(ctx context.Context, read readFunc, points []Point) ([]*Observation, error) {
	observations := make([]*Observation, len(points))
	for i, p := range points {
		observations[i] = t.observationAt(p)
	}
	open := slices.Clone(observations)
	for _, asset := range t.assets() {
		if len(open) == 0 {
			break
		}
		name, readings, err := read(ctx, asset, t.files[asset], t.queries(open))
		if err != nil {
			return nil, err
		}
		for i, o := range open {
			r := readings[i]
			o.Pixels = append(o.Pixels, Pixel{asset, name, r.Grid, r.Col, r.Row, r.Status, r.Value, r.Header, r.Block})
			o.Reason = t.objection(asset, r)
			if t.scene == nil {
				o.Source = name
			}
		}
		open = slices.DeleteFunc(open, func(o *Observation) bool { return o.Reason != "" })
	}
	for _, o := range open {
		o.Value = t.value(ctx, o)
		if o.Value == "" {
			o.Reason = Undefined
		}
	}
	// A formula that was interrupted has not shown that there is no value.
	return observations, ctx.Err()
}

func (t *target) observationAt(p Point) *Observation {
	o := &Observation{
		Point: p, Band: t.band, Time: t.time, Select: pixelPrefix + p.String(), Place: p.Name, Product: t.product, Scene: t.scene,
	}
	if t.band > 1 {
		o.Select += fmt.Sprintf(",%d", t.band)
	}
	if t.product != nil {
		o.Unit = t.product.Unit
	}
	if t.scene != nil {
		o.Source = stac.Address(t.scene.Catalog, t.scene.Collection, t.scene.ID)
	}
	return o
}

// assets returns the assets to read, in order.
func (t *target) assets() []string {
	switch {
	case t.product == nil:
		return []string{tileAsset}
	case t.product.isSentinel2():
		bands := slices.DeleteFunc(slices.Clone(t.product.assets()), func(asset string) bool { return asset == sclAsset })
		return append([]string{sclAsset}, bands...)
	}
	return t.product.assets()
}

func (t *target) queries(observations []*Observation) []geotiff.Query {
	queries := make([]geotiff.Query, len(observations))
	for i, o := range observations {
		p := o.Point
		if t.product != nil && t.product.Tiles != nil {
			p = t.product.Tiles.onTile(p)
		}
		queries[i] = geotiff.Query{Lat: p.Lat, Lng: p.Lng, Band: t.band}
	}
	return queries
}

// objection returns the reason why a reading leaves its point without a value, or "".
func (t *target) objection(asset string, r geotiff.Reading) string {
	isSentinel2 := t.product != nil && t.product.isSentinel2()
	zeroIsValue := t.product != nil && t.product.Tiles != nil && t.product.Tiles.ZeroIsValue
	switch {
	case r.Status == geotiff.Outside:
		return Outside
	case r.Value == "0" && zeroIsValue:
		return ""
	case r.Status != geotiff.OK, r.Value == "0" && isSentinel2:
		return NoData
	case !isSentinel2 || asset != sclAsset:
		return ""
	case screens(t.scene.Screen, r.Value):
		return Screened
	}
	if _, known := t.scene.offset(); !known {
		return UnknownOffset
	}
	return ""
}

// value applies the product to an observation's samples. It returns "" if they
// give no number within the product's range.
func (t *target) value(ctx context.Context, o *Observation) record.Value {
	if t.product == nil {
		return o.Pixels[0].Sample
	}
	samples := map[string]record.Value{}
	for _, p := range o.Pixels {
		samples[p.Asset] = p.Sample
		if t.product.isSentinel2() && p.Asset != sclAsset {
			samples[p.Asset] = geotiff.Number(number(p.Sample) + float64(t.scene.Offset))
		}
	}
	value := samples[t.product.assets()[0]]
	if t.program != nil {
		var err error
		if value, err = t.program.Eval(ctx, samples); err != nil {
			return ""
		}
	}
	if !t.product.inRange(value) {
		return ""
	}
	return value
}

// publicName returns an address as a record states it: without credentials.
func publicName(address string) string {
	parsed, err := url.Parse(address)
	switch {
	case !isURL(address):
		return address
	case err != nil:
		return "a malformed URL"
	}
	return source.PublicName(parsed)
}
