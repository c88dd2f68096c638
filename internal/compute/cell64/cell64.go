// Package cell64 names places on a grid of cells about 9.55 m square at the
// equator. The names are emem's, so that both systems speak of the same place:
//
//	32.57126,77.03448 is defi.zb572.xoso.zb1ec
//
// A cell is a 64-bit word: a 20-bit prefix, a zero bit, 21 bits of latitude and
// 22 of longitude. Its text is the word's four 16-bit groups, joined by dots.
package cell64

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	prefix = 0x115AB
	maxY   = 1<<21 - 1
	maxX   = 1<<22 - 1

	consonants = "bcdfghjklmnpqrstvwxyz"
	vowels     = "aeiouAEIOU"
	// Groups below this are spelled as two syllables, the rest in hexadecimal.
	spelledGroups = 21 * 10 * 21 * 10
)

// A Cell is one cell of the grid.
type Cell uint64

// At returns the cell that holds a WGS84 point. Latitude is clamped to ±90 and
// longitude wraps. Both must be finite.
func At(lat, lng float64) Cell {
	lat = max(-90, min(90, lat))
	if lng < -180 || lng >= 180 {
		lng = math.Mod(math.Mod(lng+180, 360)+360, 360) - 180
	}
	y := uint64(math.Round((lat + 90) / 180 * maxY))
	x := uint64(math.Round((lng + 180) / 360 * maxX))
	// The antimeridian and each pole are one place, so they get one name.
	if x == maxX || y == 0 || y == maxY {
		x = 0
	}
	return Cell(prefix<<44 | y<<22 | x)
}

// Centre returns the point at the middle of the cell, which emem calls its node.
func (c Cell) Centre() (lat, lng float64) {
	y, x := float64(c>>22&maxY), float64(c&maxX)
	// The conversions keep the compiler from fusing a product with the subtraction.
	return float64(y/maxY*180) - 90, float64(x/maxX*360) - 180
}

// Bounds returns the cell's edges, in degrees.
func (c Cell) Bounds() (south, west, north, east float64) {
	const halfLat, halfLng = 90.0 / maxY, 180.0 / maxX
	lat, lng := c.Centre()
	return max(-90, lat-halfLat), lng - halfLng, min(90, lat+halfLat), lng + halfLng
}

// String returns the cell's name. Letter case matters in it.
func (c Cell) String() string {
	var groups [4]string
	for i := range groups {
		groups[i] = spell(uint16(c >> (48 - 16*i)))
	}
	return strings.Join(groups[:], ".")
}

// Parse reads a name in the one spelling that String gives.
func Parse(name string) (Cell, error) {
	var c Cell
	for group := range strings.SplitSeq(name, ".") {
		c = c<<16 | Cell(unspell(group))
	}
	if c>>43 != prefix<<1 || c.String() != name {
		return 0, fmt.Errorf("%q is not a cell64 name such as defi.zb572.xoso.zb1ec", name)
	}
	return c, nil
}

// ParsePoint reads "LAT,LNG" in decimal degrees.
func ParsePoint(text string) (lat, lng float64, err error) {
	latText, lngText, _ := strings.Cut(text, ",")
	lat, latErr := strconv.ParseFloat(strings.TrimSpace(latText), 64)
	lng, lngErr := strconv.ParseFloat(strings.TrimSpace(lngText), 64)
	if latErr != nil || lngErr != nil {
		return 0, 0, fmt.Errorf("%q is not LAT,LNG in decimal degrees, such as 32.57126,77.03448", text)
	}
	return lat, lng, CheckPoint(lat, lng)
}

// CheckPoint reports whether a point is on the globe. NaN is not.
func CheckPoint(lat, lng float64) error {
	if !(math.Abs(lat) <= 90) {
		return fmt.Errorf("latitude %v is not between -90 and 90 (are latitude and longitude swapped?)", lat)
	}
	if !(math.Abs(lng) <= 180) {
		return fmt.Errorf("longitude %v is not between -180 and 180", lng)
	}
	return nil
}

func spell(group uint16) string {
	if group >= spelledGroups {
		return fmt.Sprintf("z%04x", group)
	}
	return string([]byte{consonants[group/2100], vowels[group/210%10], consonants[group/10%21], vowels[group%10]})
}

// unspell inverts spell. Other text gives some number, which Parse then finds
// is not spelled that way.
func unspell(text string) uint16 {
	if len(text) != 4 {
		group, _ := strconv.ParseUint(strings.TrimPrefix(text, "z"), 16, 16)
		return uint16(group)
	}
	syllable := func(s string) int {
		return strings.IndexByte(consonants, s[0])*10 + strings.IndexByte(vowels, s[1])
	}
	return uint16(syllable(text[:2])*210 + syllable(text[2:]))
}
