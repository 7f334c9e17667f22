package permit

import (
	"math"
	"slices"
)

// A day's value is the sum of four parts, each of which keeps its own share of
// yesterday's: the plant's level, a season, an upset of days, and the day's own noise.
const parts = 4

const (
	// tails is the degrees of freedom of the misses, which have heavy tails.
	tails = 5
	// A lone miss moves the course by at most spikeReach standard deviations, and counts in the variance as at most spikeSize.
	spikeReach, spikeSize = 2, 3
	// missFade is how much of the earlier misses each day with a lab leaves in the variance.
	missFade = 0.97
)

// course is a Kalman filter over the days. Its last state adds up the days still
// to be reported, so that its variance allows for their errors being correlated.
// Covariances are in units of the variance, which is learnt beside them.
type course struct {
	// share divides the variance between the parts, and persistence is what each keeps of yesterday.
	share, persistence [parts]float64
	state              [parts + 1]float64
	covariance         [parts + 1][parts + 1]float64
	// squares and count are the fading sum and count of the squared misses, which start from a prior.
	squares, count, prior float64
	// surprise is the last miss, if that was beyond spikeReach.
	surprise float64
	// evidence is the log-likelihood of the days so far.
	evidence float64
}

// newCourses returns filters for plants that range from noisy to seasonal, to be run side by side.
func newCourses(level, variance float64) (courses []course) {
	for _, season := range []float64{0.01, 0.15, 0.45, 0.75} {
		for _, upset := range []struct{ share, persistence float64 }{{0.1, 0.7}, {0.5, 0.7}, {0.9, 0.7}, {0.95, 0.85}} {
			k := course{
				share:       [parts]float64{1, season, (1 - season) * upset.share, (1 - season) * (1 - upset.share)},
				persistence: [parts]float64{1, 0.985, upset.persistence, 0}, prior: variance,
			}
			k.state[0] = level
			for i, share := range k.share {
				k.covariance[i][i] = share
			}
			courses = append(courses, k)
		}
	}
	return courses
}

// advance moves on by a day.
func (k *course) advance() {
	for i, keep := range k.persistence {
		row := &k.covariance[i]
		for j, other := range k.persistence {
			row[j] *= keep * other
		}
		row[i] += k.share[i] * (1 - keep*keep)
		row[parts] *= keep
		k.state[i], k.covariance[parts][i] = k.state[i]*keep, row[parts]
	}
}

// expect returns the day's expected value, its variance, and its covariance with each state.
func (k *course) expect() (value, variance float64, with [parts + 1]float64) {
	for i := range parts {
		value += k.state[i]
		for j := range with {
			with[j] += k.covariance[j][i]
		}
	}
	return value, with[0] + with[1] + with[2] + with[3], with
}

// believe moves the day's value and its variance a share of the way to those given.
// An estimate already knows the past labs, so it replaces the expectation and is not averaged with it.
func (k *course) believe(value, remaining, share float64) {
	expected, variance, with := k.expect()
	move, shrink := share*(value-expected)/variance, share*(variance-remaining/k.unit())/(variance*variance)
	for i := range k.state {
		k.state[i] += with[i] * move
		for j := range k.state {
			k.covariance[i][j] -= with[i] * with[j] * shrink
		}
	}
}

// observe takes a day's value from the labs.
func (k *course) observe(value float64) {
	expected, variance, _ := k.expect()
	miss, usual := value-expected, math.Sqrt(k.unit()*variance)
	k.evidence -= math.Log(usual) + (tails+1)/2.0*math.Log1p(miss*miss/(usual*usual*tails))
	moved, size := min(max(miss, -spikeReach*usual), spikeReach*usual), min(math.Abs(miss), spikeSize*usual)
	previous := k.surprise
	if k.surprise = 0; moved != miss {
		k.surprise = miss
	}
	// One spike says little about the days after it. As far as the next lab bears it out, the plant has
	// become less steady, which widens the interval at once and lets the course follow within days.
	if k.surprise*previous > 0 {
		size = min(math.Abs(miss), math.Abs(previous))
	}
	k.believe(expected+moved, 0, 1)
	k.squares, k.count = missFade*k.squares+size*size/variance, missFade*k.count+1
}

// unit is the variance in the values' own unit. The prior counts as one day.
func (k *course) unit() float64 { return (k.squares + k.prior) / (k.count + 1) }

// add puts a share of the day's value into the sum, and a share of each day after it.
func (k *course) add(weight float64, later []float64) {
	// gain is how much of each of today's parts ends up in the sum.
	var gain [parts]float64
	variance := 0.0
	for i, keep := range k.persistence {
		g, squares := 0.0, 0.0
		for _, w := range slices.Backward(later) {
			g, squares = keep*(w+g), squares+(w+g)*(w+g)
		}
		gain[i], variance = weight+g, variance+squares*k.share[i]*(1-keep*keep)
	}
	for i, g := range gain {
		with := 0.0
		for j, other := range gain {
			with += k.covariance[i][j] * other
		}
		k.state[parts], variance = k.state[parts]+g*k.state[i], variance+g*(2*k.covariance[i][parts]+with)
		k.covariance[i][parts] += with
		k.covariance[parts][i] += with
	}
	k.covariance[parts][parts] += variance
}

// blendSums weighs the courses by their evidence, and returns the mean and variance of their sums.
// Unsampled is the variance of the number of days in the sum.
func blendSums(courses []course, unsampled float64) (mean, variance float64) {
	best := math.Inf(-1)
	for _, k := range courses {
		best = max(best, k.evidence)
	}
	var total, squares float64
	for _, k := range courses {
		// The root keeps several in play, since none describes a plant exactly.
		weight, sum := math.Exp((k.evidence-best)/2), k.state[parts]
		total += weight
		step := sum - mean
		mean += step * weight / total
		squares += weight * (step*(sum-mean) + k.unit()*(k.covariance[parts][parts]+unsampled))
	}
	return mean, squares / total
}
