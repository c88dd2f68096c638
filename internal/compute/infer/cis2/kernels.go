package cis2

// Kernels is one implementation of the inner loops. All give the same bits.
// The assembly ones check no bounds: their callers in this package do.
type Kernels struct {
	// Name is "portable", "avx2" or "neon".
	Name string

	// panel writes the PanelRows products of a panel with x to out.
	panel func(out []float32, panel []uint32, x []float32)
	// tile writes the products of a strip with tilePositions vectors to out.
	tile func(out []float32, outStride int, strip []uint32, x []float32, xStride int)
	// accumulate adds x[j] * rows[j*PanelRows+i] to sums[i], for rising j.
	accumulate func(sums, rows, x []float32)
	// exp replaces each element by its exponential. The length is a positive
	// multiple of expLanes.
	exp func(x []float32)
}

const expLanes = 8

// Portable returns the kernels written in Go, which run anywhere.
func Portable() *Kernels {
	return &Kernels{Name: "portable", panel: panelGo, tile: tileGo, accumulate: accumulateGo, exp: expGo}
}

// expAll replaces each element of x by its exponential.
func (k *Kernels) expAll(x []float32) {
	whole := len(x) / expLanes * expLanes
	if whole > 0 {
		k.exp(x[:whole])
	}
	expGo(x[whole:])
}

func panelGo(out []float32, panel []uint32, x []float32) {
	for row := 0; row < PanelRows; row += stripRows {
		stripGo(out[row:], panel[row/2*len(x):], x)
	}
}

func tileGo(out []float32, outStride int, strip []uint32, x []float32, xStride int) {
	columns := len(strip) / stripWords
	for i := range tilePositions {
		stripGo(out[i*outStride:], strip, x[i*xStride:][:columns])
	}
}

func stripGo(out []float32, strip []uint32, x []float32) {
	var sums [stripRows]float32
	for column, factor := range x {
		for i, word := range (*[stripWords]uint32)(strip[column*stripWords:]) {
			sums[i] = add(sums[i], mul(Widen(uint16(word)), factor))
			sums[i+stripWords] = add(sums[i+stripWords], mul(Widen(uint16(word>>16)), factor))
		}
	}
	copy(out, sums[:])
}

func accumulateGo(sums, rows, x []float32) {
	for j, factor := range x {
		for i, element := range rows[j*PanelRows:][:PanelRows] {
			sums[i] = add(sums[i], mul(element, factor))
		}
	}
}

func expGo(x []float32) {
	for i := range x {
		x[i] = exp(x[i])
	}
}
