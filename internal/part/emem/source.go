package emem

import (
	"strconv"
	"strings"

	"github.com/docket/docket/record"
	"github.com/docket/docket/verify"
)

// readerFixed is 2026-09-28T04:09:26Z. Until then emem rounded a pixel's position
// where it should have taken the floor, and so mostly read a neighbour.
const readerFixed record.Time = 1_790_568_566e6

// source runs that rung for the records that name a pixel. emem retains no
// source bytes, so a pass is always independent.
func (c *verification) source(r *Record) verify.Finding {
	x, _ := r.index() // an error has failed the recompute rung
	switch stated, _ := number(r.Value); {
	case x != nil:
		names := x.againstFiles()
		if names.Status == verify.Fail {
			return names
		}
		pixels := c.reread(r, x.catalog, x.samples[:])
		if pixels.Status == verify.Pass && names.Status != verify.Pass {
			return names
		}
		if pixels.Status == verify.Skipped && r.signed < readerFixed {
			pixels.Detail += "; it was signed while emem's reader often took a neighbouring pixel"
		}
		if pixels.Status != verify.Fail {
			pixels.Detail += "; " + names.Detail
		}
		return pixels
	case r.Derivation.Function != "copernicus_dem_30m_aws_pixel@1" || r.Kind != primary:
		return verify.NotRun("a source that emem read with %.100q cannot be read again here", r.Derivation.Function)
	case r.Unit != "m" || !strings.HasPrefix(r.Band, "copdem30m.") || !r.value.IsNumber() || len(r.files()) != 1:
		return verify.Failed("the Copernicus DEM gives one elevation in metres, from one file")
	default:
		return c.reread(r, "", []float64{stated})
	}
}

// reread compares each of a record's files, at its cell's centre, with a sample.
func (c *verification) reread(r *Record, catalog string, samples []float64) verify.Finding {
	if c.Pixel == nil {
		return verify.NotRun("its pixels were not read again, as no host is allowed")
	}
	finding := verify.Finding{Status: verify.Pass, Independent: true, Detail: "independent: its files hold the samples that it records"}
	lat, lng := r.node()
	for i, file := range r.files() {
		value, err := c.Pixel(catalog, file, lat, lng)
		if err != nil {
			finding = verify.NotRun("its pixels were not read again: %v", err)
		} else if sample, err := strconv.ParseFloat(string(value), 64); err != nil || sample != samples[i] {
			return verify.Failed("the pixel that holds its cell's centre does not have the sample that it records")
		}
	}
	return finding
}
