// Package geotiff reads single pixels of a GeoTIFF at WGS84 points, and picks
// the pixel that GDAL picks. It reads only the bytes that a point needs, and
// hands them back as evidence from which [Replay] repeats the reading without
// the file.
//
// It reads classic TIFF and BigTIFF in either byte order; tiles or strips,
// interleaved or planar; no compression, DEFLATE, LZW, ZSTD or PackBits, with
// any predictor; integers of 8 to 64 bits and floats of 32 and 64; and grids in
// EPSG:4326, EPSG:3857 or a WGS84 UTM zone. Anything else is refused by name.
// Overviews, masks and scale factors are ignored: a value is the stored sample.
package geotiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/docket/docket/record"
)

// MaxBlock is the most bytes that a tile or strip may have, stored or decoded.
const MaxBlock = 64 << 20

// A Query asks for one band, counted from 1, at a WGS84 point.
type Query struct {
	Lat, Lng float64
	Band     int
}

// A Status says whether a point has a value, or why not.
type Status string

// The statuses of a reading.
const (
	OK      Status = "ok"
	NoData  Status = "nodata"  // the sample is the file's nodata value, or is not finite
	Outside Status = "outside" // the point is not on the image
)

// A Reading is the answer to a [Query], with the digests of its evidence.
type Reading struct {
	Status   Status
	Grid     string       // the EPSG code and GDAL's six geotransform terms, with spaces between
	Col, Row int          // from 0; for a point outside, where it would be
	Value    record.Value // the sample, even if it means nodata; empty if outside or not finite

	// Header covers every byte outside the block that the reading depended on.
	// Block is the tile or strip as stored; it is zero if none was read.
	Header, Block record.Digest
}

// Options are what [Image.Read] takes beyond its queries. All are optional.
type Options struct {
	// Keep is given the bytes behind each digest in the readings, perhaps more
	// than once and from several goroutines. It must not change them.
	Keep func(record.Digest, []byte) error
	// Cache saves decoding a block again.
	Cache *Cache
}

// An Image is the first image of a GeoTIFF. It is safe for concurrent use.
type Image struct {
	file   *excerpt
	layout layout
	grid   grid
}

// Open reads the header of a GeoTIFF. Each call of r.ReadAt may be a network
// request, so it makes few: with the block, three for a pixel.
func Open(r io.ReaderAt) (*Image, error) { return open(&excerpt{file: r}) }

func open(file *excerpt) (*Image, error) {
	dir, err := readDirectory(file)
	if err != nil {
		return nil, err
	}
	im := &Image{file: file}
	if im.layout, err = readLayout(dir); err != nil {
		return nil, err
	}
	if im.grid, err = readGrid(dir); err != nil {
		return nil, err
	}
	return im, nil
}

// Read answers the queries, in their order. It fetches and decodes each block
// once however the queries are ordered, several blocks at a time.
func (im *Image) Read(ctx context.Context, queries []Query, options Options) ([]Reading, error) {
	const noBlock = -1
	readings := make([]Reading, len(queries))
	byBlock := map[int64][]int{}
	for i, q := range queries {
		if q.Band < 1 || q.Band > im.layout.bands {
			return nil, fmt.Errorf("there is no band %d: the image has %d, counted from 1", q.Band, im.layout.bands)
		}
		col, row := im.grid.locate(q.Lat, q.Lng)
		readings[i] = Reading{Status: Outside, Grid: im.grid.text, Col: col, Row: row}
		block := int64(noBlock)
		if 0 <= col && col < im.layout.width && 0 <= row && row < im.layout.height {
			block = im.layout.blockAt(col, row, q.Band)
		}
		byBlock[block] = append(byBlock[block], i)
	}

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(im.layout.parallelBlocks())
	for _, index := range slices.Sorted(maps.Keys(byBlock)) {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			b := block{layout: &im.layout, index: index, file: im.file.fork()}
			if index != noBlock {
				if err := b.load(options.Cache); err != nil {
					return fmt.Errorf("block %d: %w", index, err)
				}
			}
			header := b.file.header()
			headerDigest := record.DigestOf(header)
			for _, i := range byBlock[index] {
				r := &readings[i]
				r.Header = headerDigest
				r.Block = b.digest
				if index != noBlock {
					r.Value, r.Status = b.sample(r.Col, r.Row, queries[i].Band)
				}
			}
			if options.Keep == nil {
				return nil
			}
			err := options.Keep(headerDigest, header)
			if len(b.stored) > 0 {
				err = cmp.Or(err, options.Keep(b.digest, b.stored))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return readings, nil
}

// ErrNotInEvidence means that a reading needs other bytes than the ones that
// were kept for it: the point lies in another block.
var ErrNotInEvidence = errors.New("the retained bytes do not cover that pixel")

// Replay answers a query from the evidence of an earlier reading alone. The
// block is empty if that reading had none. The cache may be nil.
func Replay(header, block []byte, q Query, cache *Cache) (Reading, error) {
	file, err := parseEvidence(header, block)
	if err != nil {
		return Reading{}, err
	}
	im, err := open(file)
	if err != nil {
		return Reading{}, err
	}
	readings, err := im.Read(context.Background(), []Query{q}, Options{Cache: cache})
	if err != nil {
		return Reading{}, err
	}
	return readings[0], nil
}
