#include "textflag.h"

// Four lanes read at an offset of 4-r select the first r.
DATA lanes<>+0(SB)/8, $-1
DATA lanes<>+8(SB)/8, $-1
DATA lanes<>+16(SB)/8, $-1
DATA lanes<>+24(SB)/8, $-1
GLOBL lanes<>(SB), RODATA|NOPTR, $64

// TAIL_MASK selects in Y15 the last CX%4 elements, and rounds CX down past them.
#define TAIL_MASK \
	MOVQ CX, AX; ANDQ $3, AX; SUBQ AX, CX; NEGQ AX; \
	LEAQ lanes<>+32(SB), R13; VMOVDQU (R13)(AX*8), Y15

// SUM_LANES leaves the sum of Y0's four lanes in X0.
#define SUM_LANES VEXTRACTF128 $1, Y0, X1; VADDPD X1, X0, X0; VHADDPD X0, X0, X0

// WIDE_PART leaves in DX how many of the CX elements AVX-512 takes, and jumps to rest if that is none.
#define WIDE_PART(rest) CMPB ·hasAVX512(SB), $0; JEQ rest; MOVQ CX, DX; ANDQ $-32, DX; JZ rest

#define DOT4(offset, sum) VMOVUPD offset(SI)(AX*8), Y4; VFMADD231PD offset(DI)(AX*8), Y4, sum

TEXT ·dot(SB), NOSPLIT, $0-56
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	TAIL_MASK
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	XORQ AX, AX
	MOVQ CX, DX
	ANDQ $-16, DX
	JZ   fours

sixteens:
	DOT4(0, Y0); DOT4(32, Y1); DOT4(64, Y2); DOT4(96, Y3)
	ADDQ $16, AX
	CMPQ AX, DX
	JLT  sixteens

fours:
	CMPQ AX, CX
	JGE  tail
	DOT4(0, Y0)
	ADDQ $4, AX
	JMP  fours

tail:
	VTESTPD Y15, Y15
	JZ      sum
	VMASKMOVPD  (SI)(AX*8), Y15, Y4
	VMASKMOVPD  (DI)(AX*8), Y15, Y5
	VFMADD231PD Y4, Y5, Y1

sum:
	VADDPD Y1, Y0, Y0
	VADDPD Y3, Y2, Y2
	VADDPD Y2, Y0, Y0
	SUM_LANES
	VMOVSD X0, ret+48(FP)
	VZEROUPPER
	RET

#define AXPY8(at) VMOVUPD at(DI)(AX*8), Z1; VFMADD231PD at(SI)(AX*8), Z0, Z1; VMOVUPD Z1, at(DI)(AX*8)

TEXT ·axpy(SB), NOSPLIT, $0-56
	VBROADCASTSD alpha+0(FP), Y0
	MOVQ x_base+8(FP), SI
	MOVQ x_len+16(FP), CX
	MOVQ y_base+32(FP), DI
	XORQ AX, AX
	WIDE_PART(rest)
	VBROADCASTSD X0, Z0

thirtytwos:
	AXPY8(0); AXPY8(64); AXPY8(128); AXPY8(192)
	ADDQ $32, AX
	CMPQ AX, DX
	JLT  thirtytwos

rest:
	MOVQ CX, DX
	ANDQ $-4, DX
	CMPQ AX, DX
	JGE  ones
	PCALIGN $32

fours:
	VMOVUPD     (DI)(AX*8), Y1
	VFMADD231PD (SI)(AX*8), Y0, Y1
	VMOVUPD     Y1, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, DX
	JLT  fours

ones:
	CMPQ AX, CX
	JGE  done
	VMOVSD      (DI)(AX*8), X1
	VFMADD231SD (SI)(AX*8), X0, X1
	VMOVSD      X1, (DI)(AX*8)
	INCQ AX
	JMP  ones

done:
	VZEROUPPER
	RET

#define TAIL_ROW(src, sum) VMASKMOVPD src, Y15, Y5; VFMADD231PD Y5, Y14, sum

// STORE_SUMS stores the sum of each register's lanes.
#define STORE_SUMS(p, q, r, s, dst) \
	VHADDPD q, p, p; VHADDPD s, r, r; VPERM2F128 $0x21, r, p, q; VBLENDPD $0x0c, r, p, p; VADDPD q, p, p; VMOVUPD p, dst

// mulVec4 takes four rows at a time, which share each load of x.
TEXT ·mulVec4(SB), NOSPLIT, $0-72
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ a_base+24(FP), R10
	MOVQ x_base+48(FP), BX
	MOVQ x_len+56(FP), CX
	SHRQ $2, DX
	JZ   done
	LEAQ (CX*8), R8
	LEAQ (R8)(R8*2), R9
	TAIL_MASK
	VMASKMOVPD (BX)(CX*8), Y15, Y14

rows:
	MOVQ   R10, SI
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3
	XORQ   AX, AX
	TESTQ  CX, CX
	JZ     tail

columns:
	VMOVUPD     (BX)(AX*8), Y4
	VFMADD231PD (SI), Y4, Y0
	VFMADD231PD (SI)(R8*1), Y4, Y1
	VFMADD231PD (SI)(R8*2), Y4, Y2
	VFMADD231PD (SI)(R9*1), Y4, Y3
	ADDQ $32, SI
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  columns

tail:
	VTESTPD Y15, Y15
	JZ      sum
	TAIL_ROW((SI), Y0)
	TAIL_ROW((SI)(R8*1), Y1)
	TAIL_ROW((SI)(R8*2), Y2)
	TAIL_ROW((SI)(R9*1), Y3)

sum:
	STORE_SUMS(Y0, Y1, Y2, Y3, (DI))
	ADDQ $32, DI
	LEAQ (R10)(R8*4), R10
	DECQ DX
	JNZ  rows

done:
	VZEROUPPER
	RET

#define ZERO4(p, q, r, s) VXORPD p, p, p; VXORPD q, q, q; VXORPD r, r, r; VXORPD s, s, s
#define ROW3(src, row, x, y, z, p, q, r) VMOVUPD src, row; VFMADD231PD row, x, p; VFMADD231PD row, y, q; VFMADD231PD row, z, r
#define FOUR(src, p, q, r) ROW3(src, Y15, Y12, Y13, Y14, p, q, r)
#define EIGHT(src, p, q, r) ROW3(src, Z15, Z12, Z13, Z14, p, q, r)
#define ROWS3 FOUR((SI), Y0, Y4, Y8); FOUR((SI)(R8*1), Y1, Y5, Y9); FOUR((SI)(R8*2), Y2, Y6, Y10); FOUR((SI)(R9*1), Y3, Y7, Y11)
#define FOLD(wide, half) VEXTRACTF64X4 $1, wide, Y15; VADDPD Y15, half, half

// mulVec4x3 takes four rows at a time against three vectors of at least four elements.
TEXT ·mulVec4x3(SB), NOSPLIT, $0-176
	MOVQ p_len+8(FP), DX
	MOVQ a_base+72(FP), R10
	MOVQ x_base+96(FP), BX
	MOVQ x_len+104(FP), CX
	MOVQ y_base+120(FP), R11
	MOVQ z_base+144(FP), R12
	ANDQ $-4, DX
	JZ   done
	LEAQ (CX*8), R8
	LEAQ (R8)(R8*2), R9
	ANDQ $-4, CX
	XORQ DI, DI
	XORQ R13, R13 // how many columns AVX-512 takes
	CMPB ·hasAVX512(SB), $0
	JEQ  rows
	MOVQ CX, R13
	ANDQ $-8, R13

rows:
	MOVQ R10, SI
	XORQ AX, AX
	ZERO4(Y0, Y1, Y2, Y3); ZERO4(Y4, Y5, Y6, Y7); ZERO4(Y8, Y9, Y10, Y11)
	TESTQ R13, R13
	JZ    columns

eights:
	VMOVUPD (BX)(AX*8), Z12
	VMOVUPD (R11)(AX*8), Z13
	VMOVUPD (R12)(AX*8), Z14
	EIGHT((SI), Z0, Z4, Z8); EIGHT((SI)(R8*1), Z1, Z5, Z9); EIGHT((SI)(R8*2), Z2, Z6, Z10); EIGHT((SI)(R9*1), Z3, Z7, Z11)
	ADDQ $64, SI
	ADDQ $8, AX
	CMPQ AX, R13
	JLT  eights
	FOLD(Z0, Y0); FOLD(Z1, Y1); FOLD(Z2, Y2); FOLD(Z3, Y3); FOLD(Z4, Y4); FOLD(Z5, Y5)
	FOLD(Z6, Y6); FOLD(Z7, Y7); FOLD(Z8, Y8); FOLD(Z9, Y9); FOLD(Z10, Y10); FOLD(Z11, Y11)
	CMPQ AX, CX
	JGE  tail

columns:
	VMOVUPD (BX)(AX*8), Y12
	VMOVUPD (R11)(AX*8), Y13
	VMOVUPD (R12)(AX*8), Y14
	ROWS3
	ADDQ $32, SI
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  columns

tail:
	MOVQ    tails+168(FP), AX
	LEAQ    -32(R10)(R8*1), SI
	VMOVUPD (AX), Y12
	VMOVUPD 32(AX), Y13
	VMOVUPD 64(AX), Y14
	ROWS3
	MOVQ p_base+0(FP), AX
	STORE_SUMS(Y0, Y1, Y2, Y3, (AX)(DI*8))
	MOVQ q_base+24(FP), AX
	STORE_SUMS(Y4, Y5, Y6, Y7, (AX)(DI*8))
	MOVQ r_base+48(FP), AX
	STORE_SUMS(Y8, Y9, Y10, Y11, (AX)(DI*8))
	LEAQ (R10)(R8*4), R10
	ADDQ $4, DI
	CMPQ DI, DX
	JLT  rows

done:
	VZEROUPPER
	RET

TEXT ·distances4(SB), NOSPLIT, $0-120
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ negated_base+24(FP), DI
	MOVQ norms_base+48(FP), BX
	MOVQ times_base+72(FP), DX
	ANDQ $-4, CX
	JZ   done
	VBROADCASTSD norm+96(FP), Y8
	VBROADCASTSD t+104(FP), Y9
	VBROADCASTSD weight+112(FP), Y10
	VXORPD Y11, Y11, Y11
	XORQ   AX, AX

fours:
	VADDPD  (BX)(AX*8), Y8, Y0
	VMOVUPD (SI)(AX*8), Y1
	VADDPD  Y1, Y1, Y1
	VSUBPD  Y1, Y0, Y0
	VSUBPD  (DX)(AX*8), Y9, Y1
	VMULPD  Y1, Y10, Y2
	VMULPD  Y1, Y2, Y2
	VADDPD  Y2, Y0, Y0
	VSQRTPD Y0, Y0
	VMOVUPD Y0, (SI)(AX*8)
	VSUBPD  Y0, Y11, Y0
	VMOVUPD Y0, (DI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  fours

done:
	VZEROUPPER
	RET

TEXT ·taper4(SB), NOSPLIT, $0-72
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	MOVQ by_base+24(FP), DI
	ANDQ $-4, CX
	JZ   done
	VBROADCASTSD scale+48(FP), Y8
	VBROADCASTSD rise+56(FP), Y9
	VBROADCASTSD offset+64(FP), Y10
	XORQ AX, AX

fours:
	VMULPD  (SI)(AX*8), Y9, Y0
	VADDPD  over0<>(SB), Y0, Y0
	VMULPD  Y8, Y0, Y0
	VMULPD  (DI)(AX*8), Y0, Y0
	VADDPD  Y10, Y0, Y0
	VMOVUPD Y0, (SI)(AX*8)
	ADDQ $4, AX
	CMPQ AX, CX
	JLT  fours

done:
	VZEROUPPER
	RET

#define SPLAT(name, v) \
	DATA name+0(SB)/8, v; DATA name+8(SB)/8, v; DATA name+16(SB)/8, v; DATA name+24(SB)/8, v; \
	GLOBL name(SB), RODATA|NOPTR, $32

SPLAT(lowest<>, $-708.0)
SPLAT(highest<>, $710.0)
SPLAT(log2e<>, $1.4426950408889634)
SPLAT(rounder<>, $6755399441056767.0) // 1.5·2⁵² + 1023: adding it leaves a biased exponent in the low bits
SPLAT(ln2High<>, $0.6931471805599453)
SPLAT(ln2Low<>, $2.3190468138462996e-17)
SPLAT(over0<>, $1.0) // overN is 1/N!
SPLAT(over2<>, $0.5)
SPLAT(over3<>, $0.16666666666666666)
SPLAT(over4<>, $0.041666666666666664)
SPLAT(over5<>, $0.008333333333333333)
SPLAT(over6<>, $0.001388888888888889)
SPLAT(over7<>, $0.0001984126984126984)
SPLAT(over8<>, $2.48015873015873e-05)
SPLAT(over9<>, $2.7557319223985893e-06)
SPLAT(over10<>, $2.755731922398589e-07)
SPLAT(over11<>, $2.505210838544172e-08)
SPLAT(over12<>, $2.08767569878681e-09)

#define HORNER(c) VFMADD213PD c(SB), Y0, Y2
#define WIDE_HORNER(c) VFMADD213PD.BCST c(SB), Z0, Z2
#define SERIES(term) \
	term(over11<>); term(over10<>); term(over9<>); term(over8<>); \
	term(over7<>); term(over6<>); term(over5<>); term(over4<>); \
	term(over3<>); term(over2<>); term(over0<>); term(over0<>)

// exp4 writes x as n·ln 2 + r, and multiplies the Taylor series of r by 2ⁿ.
TEXT ·exp4(SB), NOSPLIT, $0-24
	MOVQ x_base+0(FP), SI
	MOVQ x_len+8(FP), CX
	WIDE_PART(rest)
	SUBQ DX, CX
	VBROADCASTSD lowest<>(SB), Z8
	VBROADCASTSD highest<>(SB), Z9
	VBROADCASTSD log2e<>(SB), Z10
	VBROADCASTSD rounder<>(SB), Z11

eights:
	VMOVUPD (SI), Z0
	VCMPPD  $5, Z8, Z0, K1 // lanes that do not underflow
	VMAXPD  Z0, Z8, Z0
	VMINPD  Z0, Z9, Z0
	VMOVAPD Z11, Z1
	VFMADD231PD       Z10, Z0, Z1
	VSUBPD            Z11, Z1, Z2
	VFNMADD231PD.BCST ln2High<>(SB), Z2, Z0
	VFNMADD231PD.BCST ln2Low<>(SB), Z2, Z0
	VPSLLQ       $52, Z1, Z1
	VBROADCASTSD over12<>(SB), Z2
	SERIES(WIDE_HORNER)
	VMULPD.Z Z1, Z2, K1, Z2
	VMOVUPD  Z2, (SI)
	ADDQ $64, SI
	SUBQ $8, DX
	JNZ  eights

rest:
	SHRQ $2, CX
	JZ   done
	VMOVUPD lowest<>(SB), Y8
	VMOVUPD highest<>(SB), Y9
	VMOVUPD log2e<>(SB), Y10
	VMOVUPD rounder<>(SB), Y11

fours:
	VMOVUPD (SI), Y0
	VCMPPD  $1, Y8, Y0, Y3 // lanes that underflow
	VMAXPD  Y0, Y8, Y0     // in this order a NaN passes through
	VMINPD  Y0, Y9, Y0
	VMOVAPD Y11, Y1
	VFMADD231PD  Y10, Y0, Y1
	VSUBPD       Y11, Y1, Y2 // n
	VFNMADD231PD ln2High<>(SB), Y2, Y0
	VFNMADD231PD ln2Low<>(SB), Y2, Y0
	VPSLLQ  $52, Y1, Y1 // 2ⁿ
	VMOVUPD over12<>(SB), Y2
	SERIES(HORNER)
	VMULPD  Y1, Y2, Y2
	VANDNPD Y2, Y3, Y2
	VMOVUPD Y2, (SI)
	ADDQ $32, SI
	DECQ CX
	JNZ  fours

done:
	VZEROUPPER
	RET

#define NARROW_DOT4(narrow, wide, sum) VCVTPS2PD narrow(SI)(AX*4), Y4; VFMADD231PD wide(DI)(AX*8), Y4, sum
#define NARROW_DOT8(narrow, wide, sum) VCVTPS2PD narrow(SI)(AX*4), Z4; VFMADD231PD wide(DI)(AX*8), Z4, sum
#define NARROW_AXPY8(narrow, wide) VCVTPS2PD narrow(SI)(AX*4), Z1; VFMADD213PD wide(DI)(AX*8), Z0, Z1; VMOVUPD Z1, wide(DI)(AX*8)

// A prefetch never faults, so next may be nil or short.
#define FETCH_NEXT(at) PREFETCHT0 at(BX)(AX*4)

TEXT ·dotNarrow8(SB), NOSPLIT, $0-80
	MOVQ next_base+48(FP), BX
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	XORQ AX, AX
	ANDQ $-8, CX
	WIDE_PART(eights)
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3

thirtytwos:
	FETCH_NEXT(0); FETCH_NEXT(64)
	NARROW_DOT8(0, 0, Z0); NARROW_DOT8(32, 64, Z1); NARROW_DOT8(64, 128, Z2); NARROW_DOT8(96, 192, Z3)
	ADDQ $32, AX
	CMPQ AX, DX
	JLT  thirtytwos
	VADDPD Z2, Z0, Z0
	VADDPD Z3, Z1, Z1
	VADDPD Z1, Z0, Z0
	VEXTRACTF64X4 $1, Z0, Y1

eights:
	CMPQ AX, CX
	JGE  sum
	FETCH_NEXT(0)
	NARROW_DOT4(0, 0, Y0); NARROW_DOT4(16, 32, Y1)
	ADDQ $8, AX
	JMP  eights

sum:
	VADDPD Y1, Y0, Y0
	SUM_LANES
	VMOVSD X0, ret+72(FP)
	VZEROUPPER
	RET

TEXT ·axpyNarrow4(SB), NOSPLIT, $0-80
	MOVQ next_base+56(FP), BX
	VBROADCASTSD alpha+0(FP), Y0
	MOVQ x_base+8(FP), SI
	MOVQ x_len+16(FP), CX
	MOVQ y_base+32(FP), DI
	XORQ AX, AX
	ANDQ $-4, CX
	WIDE_PART(fours)
	VBROADCASTSD X0, Z0

thirtytwos:
	FETCH_NEXT(0); FETCH_NEXT(64)
	NARROW_AXPY8(0, 0); NARROW_AXPY8(32, 64); NARROW_AXPY8(64, 128); NARROW_AXPY8(96, 192)
	ADDQ $32, AX
	CMPQ AX, DX
	JLT  thirtytwos

fours:
	CMPQ AX, CX
	JGE  done
	FETCH_NEXT(0)
	VCVTPS2PD   (SI)(AX*4), Y1
	VFMADD213PD (DI)(AX*8), Y0, Y1
	VMOVUPD     Y1, (DI)(AX*8)
	ADDQ $4, AX
	JMP  fours

done:
	VZEROUPPER
	RET
