package earthtest

import (
	"fmt"
	"math"
	"time"

	"github.com/docket/docket/internal/testkit/geotifftest"
)

// AddSeasons adds 141 scenes of the field, five days apart from 2023-01-03 to
// 2024-12-03. It is green in summer and under snow in January, and every
// seventh scene is cloudy. block is [Scene.Block].
func (s *Server) AddSeasons(block int) {
	for i := range 141 {
		taken := time.Date(2023, 1, 3+5*i, 5, 40, 0, 0, time.UTC)
		green := math.Pow(math.Sin(math.Pi*float64(taken.YearDay())/366), 4)
		class := 4.0
		switch {
		case i%7 == 3:
			class = 9
		case taken.Month() == time.January:
			class = 11
		case green < 0.2:
			class = 5
		}
		reflectance := map[string]float64{
			"nir": 1900 + 1700*green, "red": 1500 - 900*green, "swir16": 2300 - 600*green, "swir22": 1900 - 900*green,
		}
		s.AddScene(&Scene{
			ID: "MADEUP_43SFS_" + taken.Format("20060102"), Time: taken, Baseline: "05.10", Block: block,
			Sample: func(asset string, east, south int) float64 {
				if asset == "scl" {
					return class
				}
				// The noise makes a block about as hard to compress as a real one.
				return math.Round(1000+reflectance[asset]) + float64(noise(i+len(asset), east, south)%400) - 200
			},
		})
	}
}

func noise(seed, x, y int) uint32 {
	h := uint32(seed)*0x9e3779b1 ^ uint32(x)*0x85ebca6b ^ uint32(y)*0xc2b2ae35
	h = (h ^ h>>15) * 0x2c1b3c6d
	return h ^ h>>13
}

// AddForest adds a forest between 3.52° and 3.5° S, and 60.52° and 60.5° W. It has a
// river in the west, a pasture in the north-east that was cleared in 2015, and a
// clearing in the south-east from 2023. Its tiles have the names, grids and layouts
// of the real products, under /tiles.
func (s *Server) AddForest() {
	type cover struct{ worldcover, lossyear, treecover, jrc, biomass, height float64 }
	at := func(lat, lng float64) cover {
		switch {
		case lng < -60.518:
			return cover{80, 0, 0, 0, 0, 21}
		case lat > -3.506 && lng > -60.508:
			return cover{30, 15, 95, 0, 12, 48.5}
		case lat < -3.516 && lng > -60.506:
			return cover{10, 23, 98, 1, 270, 74.25}
		}
		return cover{10, 0, 100, 1, 285, 77.75}
	}
	add := func(path string, west, north, degrees float64, size, tile int, sampleType geotifftest.Type, pick func(cover) float64) {
		im := geotifftest.Image{
			EPSG: 4326, West: west, North: north, PixelSize: degrees / float64(size),
			Width: size, Height: size, Type: sampleType, Tile: tile, Leaders: tile > 0,
		}
		im.Pixel = func(col, row int) float64 {
			return pick(at(north-(float64(row)+0.5)*im.PixelSize, west+(float64(col)+0.5)*im.PixelSize))
		}
		im.Sparse = func(block int) bool { return !touchesForest(&im, block) }
		s.AddFile("tiles/"+path, im.Bytes)
	}
	const hansen, dem = "Hansen_GFC-2024-v1.12_%s_00N_070W.tif", "Copernicus_DSM_COG_10_S04_00_W061_00_DEM"
	const worldCover = "ESA_WorldCover_10m_2021_v200_S06W063_Map.tif"
	add(worldCover, -63, -3, 3, 36000, 1024, geotifftest.Uint8, func(c cover) float64 { return c.worldcover })
	add(fmt.Sprintf(hansen, "lossyear"), -70, 0, 10, 40000, 0, geotifftest.Uint8, func(c cover) float64 { return c.lossyear })
	add(fmt.Sprintf(hansen, "treecover2000"), -70, 0, 10, 40000, 0, geotifftest.Uint8, func(c cover) float64 { return c.treecover })
	add("JRC_GFC2020_V4_N0_W70.tif", -70, 0, 10, 120000, 512, geotifftest.Uint8, func(c cover) float64 { return c.jrc })
	add(dem+"/"+dem+".tif", -61-0.5/3600, -3+0.5/3600, 1, 3600, 1024, geotifftest.Float32, func(c cover) float64 { return c.height })
	for _, year := range []string{"2021", "2022"} {
		path := year + "/N00W070_ESACCI-BIOMASS-L4-AGB-MERGED-100m-" + year + "-fv6.0.tif"
		add(path, -70, 0, 10, 11250, 0, geotifftest.Uint16, func(c cover) float64 { return c.biomass })
	}
}

func touchesForest(im *geotifftest.Image, block int) bool {
	width, height := im.Width, 1
	if im.Tile > 0 {
		width, height = im.Tile, im.Tile
	}
	across := (im.Width + width - 1) / width
	west := im.West + float64(block%across*width)*im.PixelSize
	north := im.North - float64(block/across*height)*im.PixelSize
	return west < -60.5 && west+float64(width)*im.PixelSize > -60.52 && north > -3.52 && north-float64(height)*im.PixelSize < -3.5
}
