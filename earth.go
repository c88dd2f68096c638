package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/docket/docket/internal/compute/cell64"
	"github.com/docket/docket/internal/part/earth/sensing"
	"github.com/docket/docket/internal/read/source"
	"github.com/docket/docket/internal/store/ledger"
	"github.com/docket/docket/record"
)

// A Location is a place and its cell, which is the subject of the place's facts.
type Location struct {
	Cell string  `json:"cell"`
	Lat  float64 `json:"lat"`
	Lng  float64 `json:"lng"`
	// The cell's centre and edges, in degrees.
	CentreLat float64 `json:"centre_lat"`
	CentreLng float64 `json:"centre_lng"`
	South     float64 `json:"south"`
	West      float64 `json:"west"`
	North     float64 `json:"north"`
	East      float64 `json:"east"`
}

// Locate returns the cell64 cell of LAT,LNG, or the centre of a cell.
func Locate(place string) (*Location, error) {
	p, err := sensing.ParsePoint(place)
	if err != nil {
		return nil, err
	}
	cell := cell64.At(p.Lat, p.Lng)
	l := &Location{Cell: cell.String(), Lat: p.Lat, Lng: p.Lng}
	l.CentreLat, l.CentreLng = cell.Centre()
	l.South, l.West, l.North, l.East = cell.Bounds()
	return l, nil
}

// A Product is something that [Docket.Survey] can read at a place. Its name is
// the property of its facts.
type Product struct {
	Name       string `json:"name"`
	Alias      string `json:"alias,omitempty"`
	Provider   string `json:"provider"`
	Definition string `json:"definition"`
	Period     string `json:"period"`
	Resolution string `json:"resolution"`
	Unit       string `json:"unit,omitempty"`
	Formula    string `json:"formula,omitempty"`
	// Tiles is where its files are. It is empty for the scenes of a catalogue.
	Tiles string `json:"tiles,omitempty"`
}

func productOf(p *sensing.Product) Product {
	product := Product{
		Name: p.Name, Alias: p.Alias, Provider: p.Provider, Definition: p.Definition,
		Period: p.Period, Resolution: p.Resolution, Unit: p.Unit, Formula: p.Formula,
	}
	if p.Tiles != nil {
		product.Tiles = p.Tiles.Base
	}
	return product
}

// A ProductsRequest asks which products there are.
type ProductsRequest struct {
	// Definitions is a file of more products, as docs/earth-products.md describes.
	// Those in the home's products.yaml are always known.
	Definitions string `json:"definitions,omitempty"`
}

// A ProductsResult lists products, the built-in ones first.
type ProductsResult struct {
	Products []Product `json:"products"`
}

// Products lists what [Docket.Survey] can read.
func (d *Docket) Products(ctx context.Context, req ProductsRequest) (*ProductsResult, error) {
	library, err := d.library(ctx, req.Definitions)
	if err != nil {
		return nil, err
	}
	result := new(ProductsResult)
	for _, p := range library.Products {
		result.Products = append(result.Products, productOf(p))
	}
	return result, nil
}

// library returns the built-in products, the user's own, and those of a file if
// one is named.
func (d *Docket) library(ctx context.Context, file string) (*sensing.Library, error) {
	library := sensing.BuiltIn()
	own := filepath.Join(string(d.home), "products.yaml")
	data, err := os.ReadFile(own)
	if err == nil {
		library, err = library.With(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", own, err)
	}
	if file == "" {
		return library, nil
	}
	if data, _, err = d.readAll(ctx, file, nil); err != nil {
		return nil, err
	}
	if library, err = library.With(data); err != nil {
		return nil, fmt.Errorf("%.200s: %w", file, err)
	}
	return library, nil
}

// known returns the names that the ledger knows a place and a product by: the
// cell for LAT,LNG, and the name for an alias. Names under which the ledger has
// records stay as they are.
func (x *examination) known(subject, property string) (string, string, error) {
	if !sensing.IsPlace(subject) {
		return subject, property, nil
	}
	has := func(subject string) (bool, error) {
		properties, err := x.properties(subject)
		return slices.Contains(properties, property) || property == "" && len(properties) > 0, err
	}
	if found, err := has(subject); found || err != nil {
		return subject, property, err
	}
	subject = cmp.Or(sensing.CellOf(subject), subject)
	found, err := has(subject)
	if x.earth.load(); !found {
		if p := x.earth.library.Find(property); p != nil {
			property = p.Name
		}
	}
	return subject, property, err
}

// rasterReader returns a reader of the rasters and catalogues that a request
// names. What it reads is noted in read.
func (d *Docket) rasterReader(library *sensing.Library, read *sensing.Evidence) *sensing.Reader {
	r := &sensing.Reader{Library: library, Keep: read.Keep}
	if r.Remote.HTTP = source.UserClient(); d.within != nil {
		r.Remote.HTTP = d.within.Client()
	}
	r.Open = func(ctx context.Context, name string) (source.Parts, string, error) {
		file, origin, err := source.OpenParts(ctx, d.dir, name, d.access())
		read.NoteDir(origin.Name, d.dirNote(origin))
		return file, origin.Name, err
	}
	return r
}

// retainEvidence stores the bytes that an observation was read from, and reports
// whether an eviction has dropped some of them.
func retainEvidence(tx *ledger.Tx, read *sensing.Evidence, r *record.Record) (dropped bool, err error) {
	for _, digest := range r.Sources {
		data := read.Take(digest)
		if data == nil {
			continue
		}
		gone, err := tx.Dropped(digest)
		if !gone && err == nil {
			err = tx.RetainFrom(digest, data)
		}
		if err != nil {
			return false, err
		}
		dropped = dropped || gone
	}
	return dropped, nil
}
