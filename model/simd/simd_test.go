package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"softsensor/model/is"
)

func TestMain(m *testing.M) {
	AccelerateGonum()
	m.Run()
}

// features are the processor features that can be turned off, best first.
var features = []*bool{&accelerated}

// onEachKernel runs test on this processor's best kernels, then on each lesser set.
func onEachKernel(t *testing.T, test func(t *testing.T, rng *rand.Rand)) {
	t.Helper()
	run := func(name string) {
		t.Run(name, func(t *testing.T) { test(t, rand.New(rand.NewPCG(1, 2))) })
	}
	run("best")
	for i, feature := range features {
		if *feature {
			*feature = false
			t.Cleanup(func() { *feature = true })
			run(fmt.Sprint("lesser", i))
		}
	}
}

func random(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func mustMatch(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if bothNaN := math.IsNaN(got[i]) && math.IsNaN(want[i]); !bothNaN && !is.Near(got[i], want[i], tolerance*(1+math.Abs(want[i]))) {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestMatrixRoutinesMatchGonum(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		if !accelerated {
			return
		}
		for range 150 {
			size := func() int { return pick(rng, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 48, 61, 197, 270) }
			m, n, k := size(), size(), size()
			tA, tB := pick(rng, blas.NoTrans, blas.Trans), pick(rng, blas.NoTrans, blas.Trans)
			ul := pick(rng, blas.Lower, blas.Upper)
			alpha, beta := pick(rng, 1, -0.7), pick(rng, 0, 1, 0.3)
			ld := max(m, n, k) + rng.IntN(3)
			a, b, c := random(rng, ld*ld), random(rng, ld*ld), random(rng, ld*ld)
			for name, call := range map[string]func(impl blas.Float64, c []float64){
				"gemm": func(impl blas.Float64, c []float64) { impl.Dgemm(tA, tB, m, n, k, alpha, a, ld, b, ld, beta, c, ld) },
				"syrk": func(impl blas.Float64, c []float64) { impl.Dsyrk(ul, tA, n, k, alpha, a, ld, beta, c, ld) },
			} {
				got, want := slices.Clone(c), slices.Clone(c)
				call(tiledBLAS{}, got)
				call(gonum.Implementation{}, want)
				mustMatch(t, fmt.Sprintf("%s %d×%d×%d %c%c%c", name, m, n, k, tA, tB, ul), got, want, 1e-12)
			}
		}
	})
}

func TestMulLowerReadsOnlyTheLowerTriangle(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range []int{1, 7, 8, 9, 33, 197, 300} {
			cols := pick(rng, 1, 16, 39, 270)
			l, x := kernelMatrix(rng, n, 1), random(rng, n*cols)
			got, want := slices.Repeat([]float64{math.NaN()}, n*cols), make([]float64, n*cols)
			for i := range n {
				for k := range i + 1 {
					floats.AddScaled(want[i*cols:][:cols], l[i*n+k], x[k*cols:][:cols])
				}
			}
			MulLower(got, l, x, n, cols)
			mustMatch(t, fmt.Sprint(n, "×", cols), got, want, 1e-12)
		}
	})
}

func TestZeroBetaIgnoresTheOldResult(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		const n = 19
		c := slices.Repeat([]float64{math.NaN()}, n*n)
		blas64.Implementation().Dgemm(blas.NoTrans, blas.NoTrans, n, n, n, 1, random(rng, n*n), n, random(rng, n*n), n, 0, c, n)
		if floats.HasNaN(c) {
			t.Error("a NaN survived")
		}
	})
}

func TestShortMatrixPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("the product ran past the end of c")
		}
	}()
	a := make([]float64, 256)
	blas64.Implementation().Dgemm(blas.NoTrans, blas.NoTrans, 16, 16, 16, 1, a, 16, a, 16, 0, make([]float64, 255), 16)
}

// kernelMatrix returns a smooth kernel plus a ridge, with NaN above the diagonal.
func kernelMatrix(rng *rand.Rand, n int, ridge float64) []float64 {
	x, a := random(rng, n), slices.Repeat([]float64{math.NaN()}, n*n)
	for i := range n {
		for j := range i {
			a[i*n+j] = math.Exp(-(x[i] - x[j]) * (x[i] - x[j]))
		}
		a[i*n+i] = 1 + ridge
	}
	return a
}

func TestCholeskySolvesAndInverts(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		for _, n := range []int{1, 2, 15, 16, 17, 33, 100, 211, 300} {
			for _, ridge := range []float64{1, 1e-6} {
				a := kernelMatrix(rng, n, ridge)
				l := slices.Clone(a)
				if !Cholesky(l, n) {
					t.Fatalf("n=%d: not positive definite", n)
				}
				z := slices.Clone(l)
				InvertCholesky(z, n)
				for i, v := range InverseDiagonal(slices.Clone(l), n) {
					mustMatch(t, fmt.Sprint("diagonal ", n, ridge), []float64{v / z[i*n+i]}, []float64{1}, 1e-12)
				}
				for i := range a {
					if math.IsNaN(a[i]) != math.IsNaN(l[i]) {
						t.Fatalf("n=%d: element %d crossed the diagonal", n, i)
					}
				}
				want, b := random(rng, n), make([]float64, n)
				gonum.Implementation{}.Dsymv(blas.Lower, n, 1, a, n, want, 1, 0, b, 1)
				viaInverse := make([]float64, n)
				gonum.Implementation{}.Dsymv(blas.Lower, n, 1, z, n, b, 1, 0, viaInverse, 1)
				SolveCholesky(l, b)
				mustMatch(t, fmt.Sprint("solve ", n, ridge), b, want, 1e-12/ridge)
				mustMatch(t, fmt.Sprint("inverse ", n, ridge), viaInverse, want, 1e-11/ridge)
			}
		}
	})
}

func TestCholeskyRefusesBadMatrices(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		const n = 40
		for _, bad := range []float64{-5, math.NaN(), math.Inf(1)} {
			for _, at := range []int{0, 35*n + 3, n*n - 1} {
				a := kernelMatrix(rng, n, 1)
				a[at] = bad
				if Cholesky(a, n) {
					t.Errorf("accepted %v at %d", bad, at)
				}
			}
		}
	})
}

func TestVectorRoutines(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		for n := range 70 {
			x, y := random(rng, n), random(rng, n+1)
			mustMatch(t, "dot", []float64{Dot(x, y)}, []float64{floats.Dot(x, y[:n])}, 1e-13)

			want := slices.Clone(y)
			floats.AddScaled(want[:n], 0.3, x)
			Axpy(0.3, x, y)
			mustMatch(t, "axpy", y, want, 1e-15)

			narrow, widened := make([]float32, n), make([]float64, n)
			for i, v := range x {
				narrow[i], widened[i] = float32(v), float64(float32(v))
			}
			mustMatch(t, "narrow dot", []float64{DotNarrow(narrow, y, nil)}, []float64{floats.Dot(widened, y[:n])}, 1e-13)
			floats.AddScaled(want[:n], 0.3, widened)
			AxpyNarrow(0.3, narrow, y, nil)
			mustMatch(t, "narrow axpy", y, want, 1e-14)

			rows := rng.IntN(14)
			a, got := random(rng, rows*n), make([]float64, rows)
			want = make([]float64, rows)
			for i := range want {
				want[i] = floats.Dot(a[i*n:][:n], x)
			}
			MulVec(got, a, x)
			mustMatch(t, "mulvec", got, want, 1e-13)

			three, by := [3][]float64{random(rng, rows), random(rng, rows), random(rng, rows)}, [3][]float64{x, random(rng, n), random(rng, n)}
			MulVec3(&three, a, &by)
			for k := range three {
				MulVec(want, a, by[k])
				mustMatch(t, "mulvec3", three[k], want, 1e-13)
			}

			want = slices.Clone(y)
			for i := range n {
				want[i] = 3*(1+0.5*y[i])*x[i] + 7
			}
			Taper(y[:n], x, 3, 0.5, 7)
			mustMatch(t, "taper", y, want, 1e-13)

			// Between points of a plane, whose second axis is time.
			times, norms, products, negated := random(rng, n), make([]float64, n), make([]float64, n), make([]float64, n)
			for i := range n {
				norms[i], products[i], want[i] = x[i]*x[i], 9*x[i], math.Hypot(9-x[i], 2*(0.7-times[i]))
			}
			Distances(products, negated, norms, times, 81, 0.7, 4)
			mustMatch(t, "distances", products, want[:n], 1e-13)
			floats.Scale(-1, negated)
			mustMatch(t, "negated distances", negated, products, 0)
		}
	})
}

func TestExp(t *testing.T) {
	onEachKernel(t, func(t *testing.T, rng *rand.Rand) {
		x := random(rng, 10_001)
		for i := range x {
			x[i] = max(-708, min(709, x[i]*pick(rng, 1e-9, 1, 300)))
		}
		got := slices.Clone(x)
		Exp(got)
		for i, v := range x {
			if want := math.Exp(v); !(math.Abs(got[i]/want-1) < 1e-15) {
				t.Fatalf("exp(%v) = %v, want %v", v, got[i], want)
			}
		}
		inf := math.Inf(1)
		got = slices.Repeat([]float64{-inf, -1e300, -709, 0, 711, inf, math.NaN(), 1e300, -800}, 5) // enough for every width of vector
		Exp(got)
		if want := slices.Repeat([]float64{0, 0, 0, 1, inf, inf, math.NaN(), inf, 0}, 5); !floats.Same(got, want) {
			t.Errorf("extremes give %v, want %v", got, want)
		}
	})
}

// benchSizes reports the rate of a routine that does flops·n³ operations on a matrix that it may overwrite.
func benchSizes(b *testing.B, flops float64, run func(work, a []float64, n int)) {
	b.Helper()
	for _, n := range []int{100, 300, 900, 2000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			a := kernelMatrix(rand.New(rand.NewPCG(1, 2)), n, 1)
			for i := range n {
				for j := range i {
					a[j*n+i] = a[i*n+j]
				}
			}
			work := make([]float64, n*n)
			for b.Loop() {
				copy(work, a)
				run(work, a, n)
			}
			b.ReportMetric(flops*math.Pow(float64(n), 3)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}

func BenchmarkGemm(b *testing.B) {
	benchSizes(b, 2, func(work, a []float64, n int) {
		mat.NewDense(n, n, work).Mul(mat.NewDense(n, n, a), mat.NewDense(n, n, a))
	})
}

func BenchmarkCholesky(b *testing.B) {
	benchSizes(b, 1.0/3, func(work, _ []float64, n int) { Cholesky(work, n) })
}

func BenchmarkCholeskyAndInverse(b *testing.B) {
	benchSizes(b, 1, func(work, _ []float64, n int) {
		Cholesky(work, n)
		InvertCholesky(work, n)
	})
}

func BenchmarkKernelRow(b *testing.B) {
	rng := rand.New(rand.NewPCG(1, 2))
	a, x, row := random(rng, 900*60), random(rng, 60), make([]float64, 900)
	for b.Loop() {
		MulVec(row, a, x)
		Exp(row)
	}
}
