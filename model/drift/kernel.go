// Package drift is a drift-aware LSSVM: the mean of a Gaussian process whose
// kernel adds a curved (Matérn) part and a linear part on the features to two
// exponential parts on sample time. The time parts are a bias update whose gain
// comes from the data. Settings are tuned by marginal likelihood (Rasmussen and
// Williams, Gaussian Processes for Machine Learning, chapter 5), and a fitted
// process absorbs one row at a time.
package drift

// Variant chooses the form of the kernel.
type Variant struct {
	// Power is the power of the target that is modelled; zero means its logarithm.
	Power float64
	// Curved and Linear give the freedom of each part's relevances. A nil Linear turns that part off.
	Curved, Linear *Freedom
	// Rough takes the Matérn 1/2 kernel for the curved part, in place of the Matérn 3/2.
	Rough bool
	// Contrasts works on the differences of neighbouring filters.
	Contrasts bool
}

// Freedom holds the prior standard deviations of the log relevance that the
// features of one input share, that those of one time scale share, and that
// each feature has alone. With all zero, every feature counts the same.
type Freedom struct {
	Input, Scale, Feature float64
}

// Kernel is a tuned covariance function. It is plain data and never changes.
type Kernel struct {
	Warp Warp
	// Theta holds the tuned parameters, as the next tuning starts from them.
	Theta []float64
	// Rows counts those that it was tuned on.
	Rows int
	// Distance and Slope weigh each feature in the curved and the linear part; Slope may be nil.
	Distance, Slope []float64
	Basis           Basis
	Rough           bool
	// Ageing weighs sample time in the curved part's distance, which lets it change shape as the plant ages.
	Ageing float64
	// Variances of the curved part, the two time parts and the noise.
	Curved, Fast, Slow, Noise float64
	// FastTime is the memory of the fast time part.
	FastTime float64
}

const (
	slowTime = 60.0
	// level is the variance of a constant offset: the LSSVM's bias term.
	level = 1.0
)
