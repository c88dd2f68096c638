//go:build !purego

#include "textflag.h"

// The contracts are those of the fields of Kernels; the layout is in matrix.go.

// Go's assembler lacks the unfused vector instructions, so they are encoded
// here. Operands are numbers of V registers, read as four floats; d is the result.
#define FMUL4(n, m, d)  WORD $(0x6E20DC00 | (m)<<16 | (n)<<5 | (d))
#define FADD4(n, m, d)  WORD $(0x4E20D400 | (m)<<16 | (n)<<5 | (d))
#define FSUB4(n, m, d)  WORD $(0x4EA0D400 | (m)<<16 | (n)<<5 | (d))
#define FMAX4(n, m, d)  WORD $(0x4E20F400 | (m)<<16 | (n)<<5 | (d))
#define FCMGT4(n, m, d) WORD $(0x6EA0E400 | (m)<<16 | (n)<<5 | (d))
#define FRINTM4(n, d)   WORD $(0x4E219800 | (n)<<5 | (d))
#define FCVTZS4(n, d)   WORD $(0x4EA1B800 | (n)<<5 | (d))

// ENTER turns on flush-to-zero, and LEAVE puts back the mode that Go expects.
#define ENTER \
	MRS FPCR, R15;          \
	ORR $(1<<24), R15, R14; \
	MSR R14, FPCR

#define LEAVE MSR R15, FPCR

#define CLEAR4(a, b, c, d) \
	VMOVI $0, a.B16; \
	VMOVI $0, b.B16; \
	VMOVI $0, c.B16; \
	VMOVI $0, d.B16

#define CLEAR_SUMS \
	CLEAR4(V0, V1, V2, V3);   \
	CLEAR4(V4, V5, V6, V7);   \
	CLEAR4(V8, V9, V10, V11); \
	CLEAR4(V12, V13, V14, V15)

// STORE_SUMS writes the sums in four groups of 16, step bytes apart.
#define STORE_SUMS(to, step) \
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (to)(step);   \
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], (to)(step);   \
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (to)(step); \
	VST1   [V12.S4, V13.S4, V14.S4, V15.S4], (to)

// HIGH_HALVES puts FFFF0000 in every lane of V31.
#define HIGH_HALVES \
	MOVW $0xFFFF0000, R14; \
	VDUP R14, V31.S4

// WIDEN loads the next column of a strip into V16-V19.
#define WIDEN(strip) \
	VLD1.P 32(strip), [V18.S4, V19.S4]; \
	VSHL   $16, V18.S4, V16.S4;         \
	VSHL   $16, V19.S4, V17.S4;         \
	VAND   V31.B16, V18.B16, V18.B16;   \
	VAND   V31.B16, V19.B16, V19.B16

#define LOAD16(from) VLD1.P 64(from), [V16.S4, V17.S4, V18.S4, V19.S4]

// FACTOR loads the next element of a vector into every lane of V20.
#define FACTOR(x) VLD1R.P 4(x), [V20.S4]

// TERMS adds V16-V19 times V20 to the four registers from sum on, rounding twice.
#define TERMS(sum) \
	FMUL4(16, 20, 24);       \
	FMUL4(17, 20, 25);       \
	FMUL4(18, 20, 26);       \
	FMUL4(19, 20, 27);       \
	FADD4(sum, 24, sum);     \
	FADD4(sum+1, 25, sum+1); \
	FADD4(sum+2, 26, sum+2); \
	FADD4(sum+3, 27, sum+3)

// func panelSIMD(out []float32, panel []uint32, x []float32)
TEXT ·panelSIMD(SB), NOSPLIT, $0-72
	ENTER
	MOVD panel_base+24(FP), R4
	MOVD x_base+48(FP), R1
	MOVD x_len+56(FP), R2
	ADD  R2<<5, R4, R5         // the other three strips
	ADD  R2<<5, R5, R6
	ADD  R2<<5, R6, R7
	HIGH_HALVES
	CLEAR_SUMS

column:
	FACTOR(R1)
	WIDEN(R4)
	TERMS(0)
	WIDEN(R5)
	TERMS(4)
	WIDEN(R6)
	TERMS(8)
	WIDEN(R7)
	TERMS(12)
	SUBS $1, R2
	BNE  column

	MOVD out_base+0(FP), R0
	MOVD $64, R3
	STORE_SUMS(R0, R3)
	LEAVE
	RET

// func tileSIMD(out []float32, outStride int, strip []uint32, x []float32, xStride int)
TEXT ·tileSIMD(SB), NOSPLIT, $0-88
	ENTER
	MOVD strip_base+32(FP), R1
	MOVD strip_len+40(FP), R2
	MOVD x_base+56(FP), R4
	MOVD xStride+80(FP), R3
	ADD  R3<<2, R4, R5         // the other three vectors
	ADD  R3<<2, R5, R6
	ADD  R3<<2, R6, R7
	HIGH_HALVES
	CLEAR_SUMS

column:
	WIDEN(R1)
	FACTOR(R4)
	TERMS(0)
	FACTOR(R5)
	TERMS(4)
	FACTOR(R6)
	TERMS(8)
	FACTOR(R7)
	TERMS(12)
	SUBS $8, R2
	BNE  column

	MOVD out_base+0(FP), R0
	MOVD outStride+24(FP), R3
	LSL  $2, R3
	STORE_SUMS(R0, R3)
	LEAVE
	RET

// func accumulateSIMD(sums, rows, x []float32)
TEXT ·accumulateSIMD(SB), NOSPLIT, $0-72
	ENTER
	MOVD   sums_base+0(FP), R0
	MOVD   rows_base+24(FP), R4
	MOVD   x_base+48(FP), R1
	MOVD   x_len+56(FP), R2
	MOVD   R0, R3
	VLD1.P 64(R3), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1.P 64(R3), [V4.S4, V5.S4, V6.S4, V7.S4]
	VLD1.P 64(R3), [V8.S4, V9.S4, V10.S4, V11.S4]
	VLD1   (R3), [V12.S4, V13.S4, V14.S4, V15.S4]

row:
	FACTOR(R1)
	LOAD16(R4)
	TERMS(0)
	LOAD16(R4)
	TERMS(4)
	LOAD16(R4)
	TERMS(8)
	LOAD16(R4)
	TERMS(12)
	SUBS $1, R2
	BNE  row

	MOVD $64, R3
	STORE_SUMS(R0, R3)
	LEAVE
	RET

// HORNER sets V3 to p*V2 + coefficient.
#define HORNER(p, coefficient) \
	FMUL4(p, 2, 3); \
	FADD4(3, coefficient, 3)

// func expSIMD(x []float32)
TEXT ·expSIMD(SB), NOSPLIT, $0-24
	ENTER
	MOVD    x_base+0(FP), R0
	MOVD    x_len+8(FP), R2
	MOVD    $·expConstants(SB), R1
	VLD4R.P 16(R1), [V16.S4, V17.S4, V18.S4, V19.S4] // log2e, 0.5, ln2High, ln2Low
	VLD4R   (R1), [V20.S4, V21.S4, V22.S4, V23.S4]   // 1, exponentBias, -expLimit, expLimit
	MOVD    $·expPoly(SB), R1
	VLD4R.P 16(R1), [V24.S4, V25.S4, V26.S4, V27.S4]
	VLD2R   (R1), [V28.S4, V29.S4]
	MOVW    $0x7F800000, R1
	VDUP    R1, V30.S4                               // +Inf

lanes:
	VLD1 (R0), [V0.S4]
	FMAX4(0, 22, 0)     // x; exp(-expLimit) is 0
	FMUL4(0, 16, 1)
	FADD4(1, 17, 1)
	FRINTM4(1, 1)       // k, rounded down
	FMUL4(1, 18, 2)
	FSUB4(0, 2, 2)
	FMUL4(1, 19, 3)
	FSUB4(2, 3, 2)      // r
	HORNER(24, 25)
	HORNER(3, 26)
	HORNER(3, 27)
	HORNER(3, 28)
	HORNER(3, 29)
	FMUL4(2, 2, 4)
	FMUL4(3, 4, 3)
	FADD4(3, 2, 3)
	FADD4(3, 20, 3)     // y
	FADD4(1, 21, 1)
	FCVTZS4(1, 1)
	VSHL $23, V1.S4, V1.S4 // 2^k
	FMUL4(3, 1, 3)
	FCMGT4(0, 23, 4)    // x > expLimit
	VBIT   V4.B16, V30.B16, V3.B16
	VST1.P [V3.S4], 16(R0)
	SUBS   $4, R2
	BNE    lanes

	LEAVE
	RET
