#include "textflag.h"

#define ZERO(p, q, r, s) \
	VEOR p.B16, p.B16, p.B16; VEOR q.B16, q.B16, q.B16; VEOR r.B16, r.B16, r.B16; VEOR s.B16, s.B16, s.B16

// SCALED adds x times (V16..V19) to (p, q, r, s).
#define SCALED(x, p, q, r, s) \
	VFMLA x.D2, V16.D2, p.D2; VFMLA x.D2, V17.D2, q.D2; VFMLA x.D2, V18.D2, r.D2; VFMLA x.D2, V19.D2, s.D2

// STORE writes alpha·(p, q, r, s) + beta·c to the next row of c.
#define STORE(p, q, r, s) \
	ZERO(V20, V21, V22, V23); \
	CBZ  R11, 6(PC); \
	VLD1 (R6), [V16.D2, V17.D2, V18.D2, V19.D2]; \
	SCALED(V25, V20, V21, V22, V23); \
	VFMLA V24.D2, p.D2, V20.D2; VFMLA V24.D2, q.D2, V21.D2; VFMLA V24.D2, r.D2, V22.D2; VFMLA V24.D2, s.D2, V23.D2; \
	VST1 [V20.D2, V21.D2, V22.D2, V23.D2], (R6); \
	ADD  R7<<3, R6

// tile4x8 sets c = alpha·a·b + beta·c. k is at least 1. With beta zero, c is not read.
TEXT ·tile4x8(SB), NOSPLIT, $0-80
	MOVD k+0(FP), R0
	MOVD a+16(FP), R1
	MOVD aDown+24(FP), R2
	MOVD aAcross+32(FP), R3
	MOVD b+40(FP), R4
	MOVD bDown+48(FP), R5
	MOVD c+64(FP), R6
	MOVD cDown+72(FP), R7
	LSL  $3, R3
	LSL  $3, R5
	ADD  R2<<3, R1, R8
	ADD  R2<<3, R8, R9
	ADD  R2<<3, R9, R10
	ZERO(V0, V1, V2, V3)
	ZERO(V4, V5, V6, V7)
	ZERO(V8, V9, V10, V11)
	ZERO(V12, V13, V14, V15)

step:
	VLD1.P  (R4)(R5), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1R.P (R1)(R3), [V20.D2]
	VLD1R.P (R8)(R3), [V21.D2]
	VLD1R.P (R9)(R3), [V22.D2]
	VLD1R.P (R10)(R3), [V23.D2]
	SCALED(V20, V0, V1, V2, V3)
	SCALED(V21, V4, V5, V6, V7)
	SCALED(V22, V8, V9, V10, V11)
	SCALED(V23, V12, V13, V14, V15)
	SUBS $1, R0
	BNE  step

	MOVD alpha+8(FP), R11
	VDUP R11, V24.D2
	MOVD beta+56(FP), R11
	VDUP R11, V25.D2
	LSL  $1, R11 // drops the sign
	STORE(V0, V1, V2, V3)
	STORE(V4, V5, V6, V7)
	STORE(V8, V9, V10, V11)
	STORE(V12, V13, V14, V15)
	RET

#define ADD_LANES(v) VMOV v.D[0], R3; FMOVD R3, F4; FADDD F4, F5; VMOV v.D[1], R3; FMOVD R3, F4; FADDD F4, F5

TEXT ·dot(SB), NOSPLIT, $0-56
	MOVD a_base+0(FP), R1
	MOVD a_len+8(FP), R0
	MOVD b_base+24(FP), R2
	ZERO(V0, V1, V2, V3)
	FMOVD ZR, F5

eights:
	CMP    $8, R0
	BLT    ones
	VLD1.P 64(R1), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1.P 64(R2), [V20.D2, V21.D2, V22.D2, V23.D2]
	VFMLA  V16.D2, V20.D2, V0.D2
	VFMLA  V17.D2, V21.D2, V1.D2
	VFMLA  V18.D2, V22.D2, V2.D2
	VFMLA  V19.D2, V23.D2, V3.D2
	SUB    $8, R0
	B      eights

ones:
	CBZ     R0, sum
	FMOVD.P 8(R1), F6
	FMOVD.P 8(R2), F7
	FMADDD  F6, F5, F7, F5
	SUB     $1, R0
	B       ones

sum:
	FMOVD $1.0, F6
	VDUP  V6.D[0], V6.D2
	VFMLA V6.D2, V1.D2, V0.D2 // the assembler has no vector addition of floats
	VFMLA V6.D2, V3.D2, V2.D2
	VFMLA V6.D2, V2.D2, V0.D2
	ADD_LANES(V0)
	FMOVD F5, ret+48(FP)
	RET

TEXT ·axpy(SB), NOSPLIT, $0-56
	FMOVD alpha+0(FP), F4
	MOVD  x_base+8(FP), R1
	MOVD  x_len+16(FP), R0
	MOVD  y_base+32(FP), R2
	VDUP  V4.D[0], V4.D2

eights:
	CMP    $8, R0
	BLT    ones
	VLD1.P 64(R1), [V16.D2, V17.D2, V18.D2, V19.D2]
	VLD1   (R2), [V0.D2, V1.D2, V2.D2, V3.D2]
	SCALED(V4, V0, V1, V2, V3)
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R2)
	SUB    $8, R0
	B      eights

ones:
	CBZ     R0, done
	FMOVD.P 8(R1), F6
	FMOVD   (R2), F7
	FMADDD  F6, F7, F4, F7
	FMOVD.P F7, 8(R2)
	SUB     $1, R0
	B       ones

done:
	RET
