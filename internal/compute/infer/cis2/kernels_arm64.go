//go:build !purego

package cis2

// Fastest returns the best kernels for this processor.
func Fastest() *Kernels { return simd("neon") }
