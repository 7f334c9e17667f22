#include "textflag.h"

// Both kernels set c = alpha·a·b + beta·c for one tile, which stays in
// registers. k is at least 1. With beta zero, c is not read.

#define TO_BYTES \
	SHLQ $3, R8; SHLQ $3, R9; SHLQ $3, R10; SHLQ $3, R11; \
	LEAQ (R8)(R8*2), R12

#define ZERO(p, q) VXORPD p, p, p; VXORPD q, q, q

#define ROW(src, tmp, b0, b1, p, q) \
	VBROADCASTSD src, tmp; VFMADD231PD b0, tmp, p; VFMADD231PD b1, tmp, q

#define SET(alpha, half, p, q) \
	VMULPD alpha, p, p; VMULPD alpha, q, q; \
	VMOVUPD p, (DI); VMOVUPD q, half(DI); ADDQ R11, DI

#define UPDATE(alpha, beta, half, p, q) \
	VMULPD alpha, p, p; VMULPD alpha, q, q; \
	VFMADD231PD (DI), beta, p; VFMADD231PD half(DI), beta, q; \
	VMOVUPD p, (DI); VMOVUPD q, half(DI); ADDQ R11, DI

#define FETCH_C PREFETCHT0 (AX); PREFETCHT0 64(AX); PREFETCHT0 120(AX); ADDQ R11, AX

TEXT ·tile8x16(SB), NOSPLIT, $0-80
	MOVQ k+0(FP), CX
	MOVQ a+16(FP), SI
	MOVQ aDown+24(FP), R8
	MOVQ aAcross+32(FP), R9
	MOVQ b+40(FP), BX
	MOVQ bDown+48(FP), R10
	MOVQ c+64(FP), DI
	MOVQ cDown+72(FP), R11
	TO_BYTES
	LEAQ (SI)(R8*4), DX
	MOVQ DI, AX
	FETCH_C; FETCH_C; FETCH_C; FETCH_C; FETCH_C; FETCH_C; FETCH_C; FETCH_C
	ZERO(Y0, Y1); ZERO(Y2, Y3); ZERO(Y4, Y5); ZERO(Y6, Y7)
	ZERO(Y8, Y9); ZERO(Y10, Y11); ZERO(Y12, Y13); ZERO(Y14, Y15)
	PCALIGN $32

step:
	VMOVUPD (BX), Z16
	VMOVUPD 64(BX), Z17
	PREFETCHT0 128(SI) // for a transposed a, this is what the next tiles read
	ROW((SI), Z18, Z16, Z17, Z0, Z1)
	ROW((SI)(R8*1), Z19, Z16, Z17, Z2, Z3)
	ROW((SI)(R8*2), Z18, Z16, Z17, Z4, Z5)
	ROW((SI)(R12*1), Z19, Z16, Z17, Z6, Z7)
	ROW((DX), Z18, Z16, Z17, Z8, Z9)
	ROW((DX)(R8*1), Z19, Z16, Z17, Z10, Z11)
	ROW((DX)(R8*2), Z18, Z16, Z17, Z12, Z13)
	ROW((DX)(R12*1), Z19, Z16, Z17, Z14, Z15)
	ADDQ R9, SI
	ADDQ R9, DX
	ADDQ R10, BX
	DECQ CX
	JNZ  step

	VBROADCASTSD alpha+8(FP), Z16
	VBROADCASTSD beta+56(FP), Z17
	MOVQ beta+56(FP), AX
	SHLQ $1, AX // drops the sign
	JNZ  update
	SET(Z16, 64, Z0, Z1); SET(Z16, 64, Z2, Z3); SET(Z16, 64, Z4, Z5); SET(Z16, 64, Z6, Z7)
	SET(Z16, 64, Z8, Z9); SET(Z16, 64, Z10, Z11); SET(Z16, 64, Z12, Z13); SET(Z16, 64, Z14, Z15)
	VZEROUPPER
	RET

update:
	UPDATE(Z16, Z17, 64, Z0, Z1); UPDATE(Z16, Z17, 64, Z2, Z3)
	UPDATE(Z16, Z17, 64, Z4, Z5); UPDATE(Z16, Z17, 64, Z6, Z7)
	UPDATE(Z16, Z17, 64, Z8, Z9); UPDATE(Z16, Z17, 64, Z10, Z11)
	UPDATE(Z16, Z17, 64, Z12, Z13); UPDATE(Z16, Z17, 64, Z14, Z15)
	VZEROUPPER
	RET

TEXT ·tile4x8(SB), NOSPLIT, $0-80
	MOVQ k+0(FP), CX
	MOVQ a+16(FP), SI
	MOVQ aDown+24(FP), R8
	MOVQ aAcross+32(FP), R9
	MOVQ b+40(FP), BX
	MOVQ bDown+48(FP), R10
	MOVQ c+64(FP), DI
	MOVQ cDown+72(FP), R11
	TO_BYTES
	ZERO(Y0, Y1); ZERO(Y2, Y3); ZERO(Y4, Y5); ZERO(Y6, Y7)
	PCALIGN $32

step:
	VMOVUPD (BX), Y8
	VMOVUPD 32(BX), Y9
	ROW((SI), Y10, Y8, Y9, Y0, Y1)
	ROW((SI)(R8*1), Y11, Y8, Y9, Y2, Y3)
	ROW((SI)(R8*2), Y10, Y8, Y9, Y4, Y5)
	ROW((SI)(R12*1), Y11, Y8, Y9, Y6, Y7)
	ADDQ R9, SI
	ADDQ R10, BX
	DECQ CX
	JNZ  step

	VBROADCASTSD alpha+8(FP), Y8
	VBROADCASTSD beta+56(FP), Y9
	MOVQ beta+56(FP), AX
	SHLQ $1, AX
	JNZ  update
	SET(Y8, 32, Y0, Y1); SET(Y8, 32, Y2, Y3); SET(Y8, 32, Y4, Y5); SET(Y8, 32, Y6, Y7)
	VZEROUPPER
	RET

update:
	UPDATE(Y8, Y9, 32, Y0, Y1); UPDATE(Y8, Y9, 32, Y2, Y3)
	UPDATE(Y8, Y9, 32, Y4, Y5); UPDATE(Y8, Y9, 32, Y6, Y7)
	VZEROUPPER
	RET
