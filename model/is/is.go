// Package is compares numbers for tests. Every comparison is false on NaN, so a
// test that fails unless one holds cannot pass on a missing number, as "if x > limit" does.
package is

import "math"

// AtMost reports whether x ≤ limit.
func AtMost(x, limit float64) bool { return x <= limit }

// AtLeast reports whether x ≥ limit.
func AtLeast(x, limit float64) bool { return x >= limit }

// Below reports whether x < limit.
func Below(x, limit float64) bool { return x < limit }

// Above reports whether x > limit.
func Above(x, limit float64) bool { return x > limit }

// Near reports whether got is within the tolerance of want.
func Near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }
