//go:build !race

package modeltest

const poolsLeak = false
