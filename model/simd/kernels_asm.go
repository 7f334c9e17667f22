//go:build amd64 || arm64

package simd

// tileInQuarters is tile for processors whose registers hold a quarter of one.
func tileInQuarters(k int, alpha float64, a, b view, beta float64, c view) {
	for j := 0; j < tileCols; j += 8 {
		for i := 0; i < tileRows; i += 4 {
			tile4x8(k, alpha, &a.data[i*a.down], a.down, a.across, &b.data[j], b.down, beta, &c.data[i*c.down+j], c.down)
		}
	}
}

//go:noescape
func tile4x8(k int, alpha float64, a *float64, aDown, aAcross int, b *float64, bDown int, beta float64, c *float64, cDown int)

//go:noescape
func dot(a, b []float64) float64

//go:noescape
func axpy(alpha float64, x, y []float64)
