package cis2

// Add adds x to sum, element by element.
func Add(sum, x []float32) {
	for i, term := range x {
		sum[i] = add(sum[i], term)
	}
}

func dot(a, b []float32) float32 {
	var sum float32
	for i := range a {
		sum = add(sum, mul(a[i], b[i]))
	}
	return sum
}

// Norm writes the RMS normalisation of x, times gain, to out.
func Norm(out, x, gain []float32, epsilon float32) {
	scale := rsqrt(add(div(dot(x, x), float32(len(x))), flush(epsilon)))
	for i := range x {
		out[i] = mul(mul(x[i], scale), gain[i])
	}
}

// Argmax returns the lowest index that holds the maximum.
func Argmax(x []float32) int {
	best, greatest := 0, x[0]
	for i, value := range x {
		if value > greatest {
			best, greatest = i, value
		}
	}
	return best
}

// softmax replaces x by its softmax.
func (k *Kernels) softmax(x []float32) {
	greatest := x[Argmax(x)]
	for i := range x {
		x[i] = sub(x[i], greatest)
	}
	k.expAll(x)
	var sum float32
	for _, term := range x {
		sum = add(sum, term)
	}
	for i := range x {
		x[i] = div(x[i], sum)
	}
}

// Gate writes silu(gate[i]) * up[i] to out[i].
func (k *Kernels) Gate(out, gate, up []float32) {
	for i, x := range gate {
		out[i] = -x
	}
	k.expAll(out)
	for i, x := range gate {
		out[i] = mul(div(x, add(1, out[i])), up[i])
	}
}

// InverseFrequencies returns the rotary frequencies of a head of the given size.
func InverseFrequencies(theta float32, headSize int) []float32 {
	frequencies := make([]float32, headSize/2)
	for i := range frequencies {
		frequencies[i] = exp(-mul(div(float32(2*i), float32(headSize)), ln(theta)))
	}
	return frequencies
}

// Angles writes the rotation of a position to out: its cosines, then its sines.
func Angles(out, frequencies []float32, position int) {
	half := len(frequencies)
	for i, frequency := range frequencies {
		out[half+i], out[i] = sincos(mul(float32(position), frequency))
	}
}

// Rotate applies a rotation made by [Angles] to each head in heads.
func Rotate(heads, angles []float32) {
	half := len(angles) / 2
	for ; len(heads) > 0; heads = heads[len(angles):] {
		for i := range half {
			a, b := heads[i], heads[half+i]
			cos, sin := angles[i], angles[half+i]
			heads[i] = add(mul(a, cos), mul(-b, sin))
			heads[half+i] = add(mul(b, cos), mul(a, sin))
		}
	}
}
