package model

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds a fit's memory on a machine with many cores.
const maxWorkers = 4

type oneCore struct{}

// OnOneCore returns a context under which fits use one core, and so the least memory.
func OnOneCore(ctx context.Context) context.Context { return context.WithValue(ctx, oneCore{}, true) }

// Parallel returns task(0) to task(n-1), computed on several cores. The results
// do not depend on how many. A task's panic comes back as an error.
func Parallel[T any](ctx context.Context, n int, task func(i int) (T, error)) ([]T, error) {
	results, errs := make([]T, n), make([]error, n)
	run := func(i int) {
		defer func() {
			if cause := recover(); cause != nil {
				errs[i] = fmt.Errorf("internal error in a fit: %v", cause)
			}
		}()
		if errs[i] = ctx.Err(); errs[i] == nil {
			results[i], errs[i] = task(i)
		}
	}
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			run(i)
		}
	}
	var workers sync.WaitGroup
	cores := min(n, runtime.GOMAXPROCS(0), runtime.NumCPU(), maxWorkers)
	if ctx.Value(oneCore{}) != nil {
		cores = 1
	}
	for range cores - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	return results, nil
}
