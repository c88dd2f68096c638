//go:build !purego

package cis2

import "golang.org/x/sys/cpu"

// Fastest returns the best kernels for this processor.
func Fastest() *Kernels {
	if cpu.X86.HasAVX2 {
		return simd("avx2")
	}
	return Portable()
}
