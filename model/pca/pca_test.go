package pca_test

import (
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"softsensor/model/is"
	"softsensor/model/modeltest"
	"softsensor/model/pca"
)

func TestShareKeepsJustEnoughComponents(t *testing.T) {
	const cols = 18
	for _, share := range []float64{0.1, 0.95, 0.9999} {
		c, err := pca.Fit(t.Context(), modeltest.Plant(200, cols, 1).X, pca.Settings{Share: share})
		if err != nil {
			t.Fatal(err)
		}
		if kept := floats.Sum(c.Variances); !is.AtLeast(kept, share*cols) || !is.Below(kept-floats.Min(c.Variances), share*cols) {
			t.Errorf("share %g keeps %v", share, c.Variances)
		}
	}
}

func TestResidualNamesTheColumnThatBreaksRanks(t *testing.T) {
	x := modeltest.Plant(200, 18, 1).X
	c, err := pca.Fit(t.Context(), x, pca.Settings{})
	if err != nil {
		t.Fatal(err)
	}
	row, parts := slices.Clone(x.RawRowView(50)), make([]float64, 18)
	row[9] += 6 / c.Scaling.Gain[9]
	if _, residual := c.Distance(row, nil, parts); !is.AtLeast(residual, 10) || floats.MaxIdx(parts) != 9 {
		t.Errorf("the residual is %g, in parts %.2g", residual, parts)
	}
}
