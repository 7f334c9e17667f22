package drift

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"

	"softsensor/model/is"
)

var (
	someFreedom = &Freedom{Input: 1, Scale: 1, Feature: 1}
	variants    = map[string]Variant{
		"both":      {Power: 1, Curved: someFreedom, Rough: true, Linear: someFreedom},
		"curved":    {Power: 0.5, Curved: someFreedom},
		"contrasts": {Curved: &Freedom{}, Linear: someFreedom, Contrasts: true},
	}
)

// drifting makes rows whose target follows the first two features and a random walk.
func drifting(n int, seed uint64) *Rows {
	random := rand.New(rand.NewPCG(seed, 0))
	rows := &Rows{Columns: []Column{{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 0}, {2, 1}}}
	walk := 0.0
	for i := range n {
		x := make([]float64, len(rows.Columns))
		for j := range x {
			x[j] = random.NormFloat64()
		}
		walk += 0.1 * random.NormFloat64()
		rows.Append(x, float64(i)+random.Float64()*1.5, 10+x[0]+math.Sin(2*x[1])+walk+0.1*random.NormFloat64())
	}
	rows.X, rows.added = rows.added, nil
	return rows
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	rows := drifting(blockRows+20, 1)
	for name, v := range variants {
		e := newEvidence(v, Basis{}, rows, newWarp(rows.Y, v.Power).forwardAll(rows.Y))
		random := rand.New(rand.NewPCG(2, 0))
		theta, got := make([]float64, e.size()), make([]float64, e.size())
		for i := range theta {
			theta[i] = random.NormFloat64() / 2
		}
		want := fd.Gradient(nil, func(x []float64) float64 { return e.evaluate(x, got) }, theta, &fd.Settings{Formula: fd.Central})
		e.evaluate(theta, got)
		for i := range want {
			if !is.Near(got[i], want[i], 1e-5*(1+math.Abs(want[i]))) {
				t.Errorf("%s: gradient %d is %g, want %g", name, i, got[i], want[i])
			}
		}
	}
}

// textbook is the posterior mean at (x, at) from the first n rows, straight from the definition.
func textbook(t *testing.T, c *Kernel, rows *Rows, n int, x []float64, at float64) float64 {
	t.Helper()
	covariance := func(a, b []float64, dt float64) float64 {
		a, b = slices.Clone(a), slices.Clone(b)
		for j := range len(c.Basis.Own) - 1 {
			a[j], b[j] = c.Basis.Own[j]*a[j]-c.Basis.Next[j]*a[j+1], c.Basis.Own[j]*b[j]-c.Basis.Next[j]*b[j+1]
		}
		k := level + c.Fast*math.Exp(-math.Abs(dt)/c.FastTime) + c.Slow*math.Exp(-math.Abs(dt)/slowTime)
		for j, w := range c.Slope {
			k += w * a[j] * b[j]
		}
		squares := c.Ageing*dt*dt + nugget
		for j, w := range c.Distance {
			squares += w * (a[j] - b[j]) * (a[j] - b[j])
		}
		if c.Rough {
			return k + c.Curved*math.Exp(-math.Sqrt(squares))
		}
		return k + c.Curved*(1+math.Sqrt(squares))*math.Exp(-math.Sqrt(squares))
	}
	k, cross := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i := range n {
		for j := range n {
			k.Set(i, j, covariance(rows.Row(i), rows.Row(j), rows.T[i]-rows.T[j]))
		}
		k.Set(i, i, k.At(i, i)+c.Noise)
		cross.SetVec(i, covariance(rows.Row(i), x, rows.T[i]-at))
	}
	var alpha mat.VecDense
	if err := alpha.SolveVec(k, mat.NewVecDense(n, c.Warp.forwardAll(rows.Y[:n]))); err != nil {
		t.Fatal(err)
	}
	return c.Warp.back(mat.Dot(cross, &alpha), c.Warp.Ceiling)
}

func TestAbsorbingMatchesTheDefinition(t *testing.T) {
	all := drifting(61, 3)
	for name, v := range variants {
		rows := drifting(40, 3)
		c, err := v.Tune(t.Context(), rows, nil)
		if err != nil {
			t.Fatal(err)
		}
		p, err := c.Condition(rows)
		if err != nil {
			t.Fatal(err)
		}
		for i := 40; i < 60; i++ {
			rows.Append(all.Row(i), all.T[i], all.Y[i])
			p.Absorb()
		}
		x := all.Row(60)
		for what, pair := range map[string][2]float64{
			"ahead":    {p.Predict(x, 70), textbook(t, c, rows, 60, x, 70)},
			"amid":     {p.Predict(x, 30), textbook(t, c, rows, 60, x, 30)},
			"forecast": {p.Forecast(55, 50), textbook(t, c, rows, 50, rows.Row(55), rows.T[55])},
		} {
			if !is.Near(pair[0], pair[1], 1e-4) {
				t.Errorf("%s, %s: got %g, want %g", name, what, pair[0], pair[1])
			}
		}
		if allocations := testing.AllocsPerRun(10, func() { p.Predict(x, 70) }); allocations > 0 {
			t.Errorf("%s: Predict allocates %g times", name, allocations)
		}
	}
}

func TestPredictingTogetherEqualsPredictingAlone(t *testing.T) {
	all, rows := drifting(61, 3), drifting(41, 3)
	var processes []*Process
	for _, v := range variants {
		c, err := v.Tune(t.Context(), rows, nil)
		if err != nil {
			t.Fatal(err)
		}
		p, err := c.Condition(rows)
		if err != nil {
			t.Fatal(err)
		}
		processes = append(processes, p)
	}
	processes, said := processes[:3], make([]float64, 3)
	for i := 41; i < 60; i++ {
		PredictEach(said, processes, all.Row(60), 70)
		for k, p := range processes {
			if alone := p.Predict(all.Row(60), 70); !is.Near(said[k], alone, 1e-9) {
				t.Fatalf("with %d rows, process %d says %g, and alone %g", i, k, said[k], alone)
			}
		}
		rows.Append(all.Row(i), all.T[i], all.Y[i])
		for _, p := range processes {
			p.Absorb()
		}
	}
}

func TestTuningFindsTheRelevantFeatures(t *testing.T) {
	c, err := variants["both"].Tune(t.Context(), drifting(200, 4), nil)
	if err != nil {
		t.Fatal(err)
	}
	for j := 2; j < len(c.Distance); j++ {
		if !is.AtMost(c.Distance[j], c.Distance[1]/10) || !is.AtMost(c.Slope[j], c.Slope[0]/3) {
			t.Errorf("feature %d drives nothing, yet distance weights are %.2g and slopes %.2g", j, c.Distance, c.Slope)
		}
	}
}

func TestDegenerateRows(t *testing.T) {
	spoil := map[string]struct {
		change func(*Rows)
		fails  bool
	}{
		"empty":           {func(r *Rows) { r.X, r.T, r.Y = nil, nil, nil }, true},
		"one row":         {func(r *Rows) { r.X, r.T, r.Y = r.Row(0), r.T[:1], r.Y[:1] }, true},
		"infinite":        {func(r *Rows) { r.X[3] = math.Inf(1) }, true},
		"NaN":             {func(r *Rows) { r.Y[3] = math.NaN() }, true},
		"zero target":     {func(r *Rows) { clear(r.Y) }, false},
		"identical rows":  {func(r *Rows) { clear(r.X); clear(r.T) }, false},
		"negative target": {func(r *Rows) { r.Y[0] = -40 }, false},
		"wide":            {func(r *Rows) { r.X, r.T, r.Y = r.X[:18], r.T[:3], r.Y[:3] }, false},
	}
	for name, s := range spoil {
		for _, v := range variants {
			rows := drifting(20, 5)
			s.change(rows)
			c, err := v.Tune(t.Context(), rows, nil)
			if (err != nil) != s.fails {
				t.Fatalf("%s: error %v", name, err)
			}
			if err != nil {
				continue
			}
			p, err := c.Condition(rows)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if y := p.Predict(rows.Row(1), 21); !(math.Abs(y) < 100) {
				t.Errorf("%s: predicts %g", name, y)
			}
		}
	}
}

func TestTuningStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := variants["both"].Tune(ctx, drifting(20, 6), nil); err == nil {
		t.Error("a cancelled tuning gave a kernel")
	}
}

func TestSheddingTheFactorChangesNoDigit(t *testing.T) {
	all := drifting(61, 3)
	for name, v := range variants {
		rows := drifting(40, 3)
		c, err := v.Tune(t.Context(), rows, nil)
		if err != nil {
			t.Fatal(err)
		}
		kept, _ := c.Condition(rows)
		shed, _ := c.Condition(rows)
		for i := 40; i < 60; i++ {
			rows.Append(all.Row(i), all.T[i], all.Y[i])
			kept.Absorb()
			shed.Absorb()
			if shed.Shed(); shed.Predict(all.Row(60), 70) != kept.Predict(all.Row(60), 70) || shed.FactorBytes() > 0 {
				t.Fatalf("%s: after row %d it predicts otherwise, or has kept its factor", name, i)
			}
			if i%2 == 0 && shed.Forecast(i, i-3) != kept.Forecast(i, i-3) {
				t.Fatalf("%s: row %d is forecast otherwise", name, i)
			}
		}
	}
}

func TestASettledKernelIsCarriedAndOneThatIsNotIsTuned(t *testing.T) {
	v := variants["both"]
	for n, carried := range map[int]bool{60: false, settledRows: true} {
		first, err := v.Tune(t.Context(), drifting(n, 3), nil)
		if err != nil {
			t.Fatal(err)
		}
		next, err := v.Carry(t.Context(), drifting(n, 4), first)
		if err != nil || slices.Equal(next.Theta, first.Theta) != carried || next.Warp == first.Warp {
			t.Errorf("on %d rows: %v, from %+v to %+v", n, err, first, next)
		}
	}
}
