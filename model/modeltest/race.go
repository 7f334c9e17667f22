//go:build race

package modeltest

// Under the race detector, sync.Pool drops items on purpose.
const poolsLeak = true
