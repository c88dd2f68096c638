package geotiff

import (
	"fmt"
	"math"
)

// The WGS84 ellipsoid.
const (
	equatorialRadius = 6378137.0
	flattening       = 1 / 298.257223563
)

const (
	radians   = math.Pi / 180
	reproject = "reproject it with gdalwarp -t_srs EPSG:4326"
)

// A Projection maps a WGS84 point to the coordinates of some system.
type Projection func(lat, lng float64) (x, y float64)

// ProjectionTo returns the projection to EPSG:4326, EPSG:3857 or a WGS84 UTM
// zone. Other systems are refused, since most need a datum shift.
func ProjectionTo(epsg int) (Projection, error) {
	const utmNorth, utmSouth = 326, 327
	family, zone := epsg/100, epsg%100
	switch {
	case epsg == 4326:
		return func(lat, lng float64) (x, y float64) { return lng, lat }, nil
	case epsg == 3857:
		return webMercator, nil
	case family == utmNorth && 1 <= zone && zone <= 60:
		return utm(zone, 0), nil
	case family == utmSouth && 1 <= zone && zone <= 60:
		return utm(zone, 10_000_000), nil
	}
	return nil, fmt.Errorf("EPSG:%d is not supported, only 4326, 3857 and WGS84 UTM zones: %s", epsg, reproject)
}

func webMercator(lat, lng float64) (x, y float64) {
	return equatorialRadius * (lng * radians), equatorialRadius * math.Asinh(math.Tan(lat*radians))
}

// utm uses Krüger's series to the sixth order, as in C. F. F. Karney,
// "Transverse Mercator with an accuracy of a few nanometers" (2011).
func utm(zone int, falseNorthing float64) Projection {
	const (
		n                  = flattening / (2 - flattening)
		n2, n3, n4, n5, n6 = n * n, n * n * n, n * n * n * n, n * n * n * n * n, n * n * n * n * n * n
		scale              = 0.9996 * equatorialRadius / (1 + n) * (1 + n2/4 + n4/64 + n6/256)
		falseEasting       = 500_000
		maxEta             = 1.5 // about 9,500 km from the meridian; the series diverges further out
	)
	alpha := [...]float64{
		n/2 - 2*n2/3 + 5*n3/16 + 41*n4/180 - 127*n5/288 + 7891*n6/37800,
		13*n2/48 - 3*n3/5 + 557*n4/1440 + 281*n5/630 - 1983433*n6/1935360,
		61*n3/240 - 103*n4/140 + 15061*n5/26880 + 167603*n6/181440,
		49561*n4/161280 - 179*n5/168 + 6601661*n6/7257600,
		34729*n5/80640 - 3418889*n6/1995840,
		212378941 * n6 / 319334400,
	}
	eccentricity := math.Sqrt(flattening * (2 - flattening))
	meridian := float64(6*zone - 183)

	return func(lat, lng float64) (x, y float64) {
		sinLng, cosLng := math.Sincos(math.Remainder(lng-meridian, 360) * radians)
		isometricLat := math.Asinh(math.Tan(lat*radians)) - eccentricity*math.Atanh(eccentricity*math.Sin(lat*radians))
		tanConformal := math.Sinh(isometricLat)
		xi := math.Atan2(tanConformal, cosLng)
		eta := math.Asinh(sinLng / math.Hypot(tanConformal, cosLng))
		if math.Abs(eta) > maxEta {
			return math.NaN(), math.NaN()
		}
		x, y = eta, xi
		for j, a := range alpha {
			k := float64(2 * (j + 1))
			sin, cos := math.Sincos(k * xi)
			x += a * cos * math.Sinh(k*eta)
			y += a * sin * math.Cosh(k*eta)
		}
		return falseEasting + scale*x, falseNorthing + scale*y
	}
}
