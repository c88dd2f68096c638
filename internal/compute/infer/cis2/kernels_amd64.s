//go:build !purego

#include "textflag.h"

// The contracts are those of the fields of Kernels; the layout is in matrix.go.

// ENTER turns on flush-to-zero and denormals-are-zero, and LEAVE puts back the
// mode that Go expects. Both need an 8-byte frame.
#define ENTER \
	STMXCSR 0(SP);       \
	MOVL    0(SP), AX;   \
	ORL     $0x8040, AX; \
	MOVL    AX, 4(SP);   \
	LDMXCSR 4(SP)

#define LEAVE \
	LDMXCSR 0(SP); \
	VZEROUPPER

#define CLEAR_SUMS \
	VXORPS Y0, Y0, Y0; \
	VXORPS Y1, Y1, Y1; \
	VXORPS Y2, Y2, Y2; \
	VXORPS Y3, Y3, Y3; \
	VXORPS Y4, Y4, Y4; \
	VXORPS Y5, Y5, Y5; \
	VXORPS Y6, Y6, Y6; \
	VXORPS Y7, Y7, Y7

#define STORE_SUMS(to) \
	VMOVUPS Y0, 0(to);   \
	VMOVUPS Y1, 32(to);  \
	VMOVUPS Y2, 64(to);  \
	VMOVUPS Y3, 96(to);  \
	VMOVUPS Y4, 128(to); \
	VMOVUPS Y5, 160(to); \
	VMOVUPS Y6, 192(to); \
	VMOVUPS Y7, 224(to)

// HIGH_HALVES puts FFFF0000 in every lane of Y13.
#define HIGH_HALVES \
	VPCMPEQD Y13, Y13, Y13; \
	VPSLLD   $16, Y13, Y13

// WIDEN loads one column of a strip: rows 0-7 into Y8, rows 8-15 into Y9.
#define WIDEN(column) \
	VMOVDQU column, Y9;  \
	VPSLLD  $16, Y9, Y8; \
	VPAND   Y13, Y9, Y9

// TERM adds a*Y10 to sum, rounding twice.
#define TERM(a, sum) \
	VMULPS a, Y10, Y11; \
	VADDPS Y11, sum, sum

// func panelSIMD(out []float32, panel []uint32, x []float32)
TEXT ·panelSIMD(SB), NOSPLIT, $8-72
	ENTER
	MOVQ out_base+0(FP), DI
	MOVQ panel_base+24(FP), SI
	MOVQ x_base+48(FP), DX
	MOVQ x_len+56(FP), CX
	MOVQ CX, R8
	SHLQ $5, R8             // bytes in a strip
	LEAQ (R8)(R8*2), R9     // in three
	LEAQ (SI)(R8*4), R10    // the next panel
	HIGH_HALVES
	CLEAR_SUMS

column:
	// Decoding waits on memory, so fetch the next panel at the pace of this one.
	PREFETCHT1   (R10)
	PREFETCHT1   64(R10)
	VBROADCASTSS (DX), Y10
	WIDEN((SI))
	TERM(Y8, Y0)
	TERM(Y9, Y1)
	WIDEN((SI)(R8*1))
	TERM(Y8, Y2)
	TERM(Y9, Y3)
	WIDEN((SI)(R8*2))
	TERM(Y8, Y4)
	TERM(Y9, Y5)
	WIDEN((SI)(R9*1))
	TERM(Y8, Y6)
	TERM(Y9, Y7)
	ADDQ $32, SI
	ADDQ $128, R10
	ADDQ $4, DX
	DECQ CX
	JNZ  column

	STORE_SUMS(DI)
	LEAVE
	RET

// func tileSIMD(out []float32, outStride int, strip []uint32, x []float32, xStride int)
TEXT ·tileSIMD(SB), NOSPLIT, $8-88
	ENTER
	MOVQ strip_base+32(FP), SI
	MOVQ strip_len+40(FP), CX
	MOVQ x_base+56(FP), DX
	MOVQ xStride+80(FP), R8
	SHLQ $2, R8             // bytes between vectors
	LEAQ (R8)(R8*2), R9
	LEAQ (CX*4), R10        // bytes in a strip
	SHRQ $3, CX             // columns
	HIGH_HALVES
	CLEAR_SUMS

column:
	PREFETCHT1 (SI)(R10*1)
	WIDEN((SI))
	VBROADCASTSS (DX), Y10
	TERM(Y8, Y0)
	TERM(Y9, Y1)
	VBROADCASTSS (DX)(R8*1), Y10
	TERM(Y8, Y2)
	TERM(Y9, Y3)
	VBROADCASTSS (DX)(R8*2), Y10
	TERM(Y8, Y4)
	TERM(Y9, Y5)
	VBROADCASTSS (DX)(R9*1), Y10
	TERM(Y8, Y6)
	TERM(Y9, Y7)
	ADDQ $32, SI
	ADDQ $4, DX
	DECQ CX
	JNZ  column

	MOVQ    out_base+0(FP), DI
	MOVQ    outStride+24(FP), R8
	SHLQ    $2, R8
	LEAQ    (R8)(R8*2), R9
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, 32(DI)
	VMOVUPS Y2, (DI)(R8*1)
	VMOVUPS Y3, 32(DI)(R8*1)
	VMOVUPS Y4, (DI)(R8*2)
	VMOVUPS Y5, 32(DI)(R8*2)
	VMOVUPS Y6, (DI)(R9*1)
	VMOVUPS Y7, 32(DI)(R9*1)
	LEAVE
	RET

// func accumulateSIMD(sums, rows, x []float32)
TEXT ·accumulateSIMD(SB), NOSPLIT, $8-72
	ENTER
	MOVQ    sums_base+0(FP), DI
	MOVQ    rows_base+24(FP), SI
	MOVQ    x_base+48(FP), DX
	MOVQ    x_len+56(FP), CX
	VMOVUPS 0(DI), Y0
	VMOVUPS 32(DI), Y1
	VMOVUPS 64(DI), Y2
	VMOVUPS 96(DI), Y3
	VMOVUPS 128(DI), Y4
	VMOVUPS 160(DI), Y5
	VMOVUPS 192(DI), Y6
	VMOVUPS 224(DI), Y7

row:
	VBROADCASTSS (DX), Y10
	TERM(0(SI), Y0)
	TERM(32(SI), Y1)
	TERM(64(SI), Y2)
	TERM(96(SI), Y3)
	TERM(128(SI), Y4)
	TERM(160(SI), Y5)
	TERM(192(SI), Y6)
	TERM(224(SI), Y7)
	ADDQ $256, SI
	ADDQ $4, DX
	DECQ CX
	JNZ  row

	STORE_SUMS(DI)
	LEAVE
	RET

// HORNER replaces Y3 by Y3*Y2 + the coefficient at an offset in expPoly.
#define HORNER(offset) \
	VBROADCASTSS ·expPoly+offset(SB), Y4; \
	VMULPS       Y2, Y3, Y3;              \
	VADDPS       Y4, Y3, Y3

// func expSIMD(x []float32)
TEXT ·expSIMD(SB), NOSPLIT, $8-24
	ENTER
	MOVQ         x_base+0(FP), DI
	MOVQ         x_len+8(FP), CX
	VBROADCASTSS ·expConstants+0(SB), Y6   // log2e
	VBROADCASTSS ·expConstants+4(SB), Y7   // 0.5
	VBROADCASTSS ·expConstants+8(SB), Y8   // ln2High
	VBROADCASTSS ·expConstants+12(SB), Y9  // ln2Low
	VBROADCASTSS ·expConstants+16(SB), Y10 // 1
	VBROADCASTSS ·expConstants+20(SB), Y11 // exponentBias
	VBROADCASTSS ·expConstants+24(SB), Y12 // -expLimit
	VBROADCASTSS ·expConstants+28(SB), Y13 // expLimit
	VPCMPEQD     Y5, Y5, Y5
	VPSRLD       $24, Y5, Y5
	VPSLLD       $23, Y5, Y5               // +Inf

lanes:
	VMAXPS       (DI), Y12, Y0      // x; exp(-expLimit) is 0, and this order keeps a NaN
	VMULPS       Y6, Y0, Y1
	VADDPS       Y7, Y1, Y1
	VROUNDPS     $9, Y1, Y1         // k, rounded down
	VMULPS       Y8, Y1, Y2
	VSUBPS       Y2, Y0, Y2
	VMULPS       Y9, Y1, Y3
	VSUBPS       Y3, Y2, Y2         // r
	VBROADCASTSS ·expPoly+0(SB), Y3
	HORNER(4)
	HORNER(8)
	HORNER(12)
	HORNER(16)
	HORNER(20)
	VMULPS       Y2, Y2, Y4
	VMULPS       Y4, Y3, Y3
	VADDPS       Y2, Y3, Y3
	VADDPS       Y10, Y3, Y3        // y
	VADDPS       Y11, Y1, Y1
	VCVTTPS2DQ   Y1, Y1
	VPSLLD       $23, Y1, Y1        // 2^k
	VMULPS       Y1, Y3, Y3
	VCMPPS       $0x1E, Y13, Y0, Y4 // x > expLimit
	VBLENDVPS    Y4, Y5, Y3, Y3
	VMOVUPS      Y3, (DI)
	ADDQ         $32, DI
	SUBQ         $8, CX
	JNZ          lanes

	LEAVE
	RET
