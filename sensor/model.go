package sensor

// Model is a fitted ensemble with its recipe. It never changes once made.
type Model struct {
	Record FitRecord
}
