//go:build (!amd64 && !arm64) || purego

package cis2

// Fastest returns the best kernels for this processor.
func Fastest() *Kernels { return Portable() }
