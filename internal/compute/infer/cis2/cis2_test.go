package cis2

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/docket/docket/internal/testkit/needs"
)

func TestTableDigest(t *testing.T) {
	const published = "23c7bfaf5cef0095fd021af2eb1808abb4928bae4219756d86bdac670a06b35d"
	if got := fmt.Sprintf("%x", TableDigest()); got != published {
		t.Errorf("table digest is %s, want %s", got, published)
	}
}

func TestPublishedOperations(t *testing.T) {
	text, err := os.ReadFile(needs.Shared(t, "data/cis2/ops.txt"))
	if err != nil {
		t.Fatal(err)
	}
	cases := 0
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		cases++
		call, want, _ := strings.Cut(line, "=")
		operation, arguments, _ := strings.Cut(call, " ")
		for _, kernels := range []*Kernels{Portable(), Fastest()} {
			var inputs [][]float32
			for vector := range strings.SplitSeq(arguments, "|") {
				inputs = append(inputs, parseBits(t, vector))
			}
			requireSameBits(t, kernels.Name+" "+call, apply(t, kernels, operation, inputs), parseBits(t, want))
		}
	}
	if cases == 0 {
		t.Fatal("ops.txt has no cases")
	}
}

func apply(t *testing.T, k *Kernels, operation string, in [][]float32) []float32 {
	x := in[0]
	out := make([]float32, len(x))
	// A whole register of copies reaches the SIMD exponential.
	lanes := slices.Repeat([]float32{flush(x[0])}, expLanes)
	switch operation {
	case "exp":
		k.expAll(lanes)
		return lanes[:1]
	case "silu":
		out = make([]float32, expLanes)
		k.Gate(out, lanes, slices.Repeat([]float32{1}, expLanes))
		return out[:1]
	case "ln":
		return []float32{ln(x[0])}
	case "rsqrt":
		return []float32{rsqrt(x[0])}
	case "sincos":
		sin, cos := sincos(x[0])
		return []float32{sin, cos}
	case "ftzmul":
		return []float32{mul(flush(x[0]), flush(x[1]))}
	case "ftzadd":
		return []float32{add(flush(x[0]), flush(x[1]))}
	case "dot":
		return []float32{dot(x, in[1])}
	case "argmax":
		return []float32{float32(Argmax(x))}
	case "rmsnorm":
		Norm(out, x, in[1], in[2][0])
		return out
	case "softmax":
		k.softmax(x)
		return x
	case "invfreq":
		return InverseFrequencies(x[0], int(x[1]))
	case "rope":
		out = make([]float32, int(x[1]))
		Angles(out, InverseFrequencies(x[0], int(x[1])), int(x[2]))
		return out
	case "attend":
		var cache Cache
		count := len(in[1]) / len(x)
		for i := range count {
			cache.Set(i, in[1][i*len(x):][:len(x)], in[2][i*len(x):][:len(x)])
		}
		k.Attend(out, x, &cache, count, make([]float32, AttendScratch(count)))
		return out
	}
	t.Fatalf("unknown operation %q", operation)
	return nil
}

func parseBits(t *testing.T, text string) []float32 {
	var values []float32
	for _, field := range strings.Fields(text) {
		bits, err := strconv.ParseUint(field, 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, math.Float32frombits(uint32(bits)))
	}
	return values
}

// requireSameBits compares bit patterns, except that any NaN equals any other.
func requireSameBits(t *testing.T, what string, got, want []float32) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		bothNaN := math.IsNaN(float64(got[i])) && math.IsNaN(float64(want[i]))
		if g, w := math.Float32bits(got[i]), math.Float32bits(want[i]); g != w && !bothNaN {
			t.Fatalf("%s: value %d is %08X, want %08X", what, i, g, w)
		}
	}
}

func randomVector(random *rand.Rand, length int, scale float64) []float32 {
	x := make([]float32, length)
	for i := range x {
		x[i] = narrow(random.NormFloat64() * scale)
	}
	return x
}

// The smaller scales put weights, products and sums among the subnormals.
func TestMultiplyIsADotPerRow(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, scale := range []float64{1, 0x1p-124, 0x1p-126} {
		for _, positions := range []int{1, 4, 7, 9} {
			rows, columns := 1+random.IntN(150), 1+random.IntN(90)
			raw := make([]byte, 2*Padded(rows)*columns)
			weights := make([]float32, rows*columns)
			for i := range weights {
				bits := uint16(math.Float32bits(float32(random.NormFloat64()*scale)) >> 16)
				binary.LittleEndian.PutUint16(raw[2*i:], bits)
				weights[i] = Widen(bits)
			}
			matrix := NewMatrix(rows, columns, make([]uint32, MatrixWords(rows, columns)))
			for panel := range matrix.Panels() {
				matrix.SetPanel(panel, raw[2*panel*PanelRows*columns:])
			}
			x, want := NewBatch(positions, columns), NewBatch(positions, rows)
			for i := range positions {
				copy(x.At(i), randomVector(random, columns, 1))
				for row := range rows {
					want.At(i)[row] = dot(weights[row*columns:][:columns], x.At(i))
				}
			}

			for _, kernels := range []*Kernels{Portable(), Fastest()} {
				got := NewBatch(positions, rows)
				for panel := range matrix.Panels() {
					kernels.Multiply(got, matrix, panel, x)
				}
				for i := range positions {
					requireSameBits(t, fmt.Sprintf("%s %dx%d", kernels.Name, rows, columns), got.At(i), want.At(i))
				}
			}
			lastRow := make([]float32, columns)
			matrix.Row(lastRow, rows-1)
			requireSameBits(t, "last row", lastRow, weights[(rows-1)*columns:])
		}
	}
}

// The large keys make softmax weights that are flushed.
func TestAttendAcrossBlocks(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for _, size := range []int{4, 64, 80, 128} {
		for _, count := range []int{1, 63, 64, 65, 200} {
			var cache Cache
			query := randomVector(random, size, 1)
			weights, values := make([]float32, count), make([][]float32, count)
			for i := range count {
				key := randomVector(random, size, 20)
				values[i] = randomVector(random, size, 1)
				weights[i] = mul(dot(query, key), rsqrt(float32(size)))
				cache.Set(i, key, values[i])
			}
			cache.Set(count, randomVector(random, size, 1), randomVector(random, size, 1))
			Portable().softmax(weights)
			want := make([]float32, size)
			for i, value := range values {
				for j := range want {
					want[j] = add(want[j], mul(weights[i], value[j]))
				}
			}

			for _, kernels := range []*Kernels{Portable(), Fastest()} {
				got := make([]float32, size)
				kernels.Attend(got, query, &cache, count, make([]float32, AttendScratch(count)))
				requireSameBits(t, fmt.Sprintf("%s, size %d, %d positions", kernels.Name, size, count), got, want)
			}
		}
	}
}

func TestExpKernelsAgree(t *testing.T) {
	var want []float32
	for bits := uint64(0); bits < 1<<32; bits += 40009 {
		want = append(want, flush(math.Float32frombits(uint32(bits))))
	}
	want = append(want, randomVector(rand.New(rand.NewPCG(3, 3)), 100_000, 60)...)
	got := slices.Clone(want)
	Portable().expAll(want)
	Fastest().expAll(got)
	requireSameBits(t, Fastest().Name, got, want)
}

func TestKernelsRestoreTheFloatingPointMode(t *testing.T) {
	x := slices.Repeat([]float32{0}, expLanes)
	Fastest().expAll(x)
	if subnormal := x[0] * 0x1p-126 * (x[1] / 2); subnormal == 0 {
		t.Error("the processor still flushes subnormals after a kernel has returned")
	}
}
