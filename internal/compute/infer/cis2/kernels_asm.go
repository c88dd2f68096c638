//go:build (amd64 || arm64) && !purego

package cis2

// expConstants is read by expSIMD, which knows the offsets. It reads expPoly too.
var expConstants = [...]float32{log2e, 0.5, ln2High, ln2Low, 1, exponentBias, -expLimit, expLimit} //nolint:unused // used from assembly

func simd(name string) *Kernels {
	return &Kernels{Name: name, panel: panelSIMD, tile: tileSIMD, accumulate: accumulateSIMD, exp: expSIMD}
}

//go:noescape
func panelSIMD(out []float32, panel []uint32, x []float32)

//go:noescape
func tileSIMD(out []float32, outStride int, strip []uint32, x []float32, xStride int)

//go:noescape
func accumulateSIMD(sums, rows, x []float32)

//go:noescape
func expSIMD(x []float32)
