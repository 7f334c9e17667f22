package model_test

import (
	"slices"
	"strings"
	"testing"

	"softsensor/model"
)

func TestFoldsPartitionTheRowsEqually(t *testing.T) {
	for n := model.MinRows; n < 40; n++ {
		for _, folds := range [][]model.Fold{model.Blocks(n), model.RandomFolds(n, uint64(n))} {
			all, tested := model.Whole(n)[0].Train, []int(nil)
			for _, f := range folds {
				rows := slices.Sorted(slices.Values(slices.Concat(f.Train, f.Test)))
				if extra := len(f.Test) - n/model.FoldCount; extra < 0 || extra > 1 || !slices.Equal(rows, all) {
					t.Fatalf("%d rows: fold %v", n, f)
				}
				tested = append(tested, f.Test...)
			}
			if slices.Sort(tested); len(all) != n || !slices.Equal(tested, all) {
				t.Fatalf("%d rows: tested %v", n, tested)
			}
		}
	}
	if slices.Equal(model.RandomFolds(40, 1)[0].Test, model.RandomFolds(40, 2)[0].Test) {
		t.Error("the seed does not change the folds")
	}
}

func TestParallelReturnsPanicsAsErrors(t *testing.T) {
	_, err := model.Parallel(t.Context(), 100, func(int) (int, error) { panic("broken") })
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("the error is %v", err)
	}
}
