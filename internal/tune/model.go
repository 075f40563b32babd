package tune

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// A model is a Gaussian process over the unit cube, with a Matérn 5/2 kernel and one length scale
// for each parameter, so that it learns which ones matter and how noisy the metric is.
type model struct {
	at          [][]float64
	loss        []float64
	categorical []bool

	relevance []float64 // 1/length²
	signal    float64   // variances
	noise     float64

	factor  blas64.Triangular // Cholesky factor of the covariance
	weights []float64         // covariance⁻¹ · loss
	best    float64
}

// minNoise keeps the covariance positive definite when points nearly coincide.
const minNoise = 1e-6

// fit models trials, which spread over about reach. It reports false if they teach nothing.
func fit(trials []observation, pending [][]float64, categorical []bool, reach float64) (*model, bool) {
	m := &model{categorical: categorical, relevance: make([]float64, len(categorical))}
	for _, o := range trials {
		m.at, m.loss = append(m.at, o.at), append(m.loss, o.loss)
	}
	if reach <= 0 || !standardise(m.loss) || !m.learn(reach) {
		return nil, false
	}
	// With noise the lowest loss is partly luck; the model's own estimate is the one to beat.
	m.best = math.Inf(1)
	for _, u := range m.at {
		mean, _ := m.predict(u)
		m.best = min(m.best, mean)
	}
	if len(pending) == 0 {
		return m, true
	}
	// Pretend that pending points came out a little worse than expected, so that the next one goes elsewhere.
	var guesses []float64
	pending = pending[:min(len(pending), maxModelled)]
	for _, u := range pending {
		mean, deviation := m.predict(u)
		guesses = append(guesses, max(mean, m.best)+deviation)
	}
	m.at, m.loss = append(m.at, pending...), append(m.loss, guesses...)
	return m, m.solve()
}

// standardise rescales losses in place, and reports false if they are all alike. A logarithm keeps
// one terrible trial from flattening the rest; a failure counts as a little worse than the worst.
// The result is centred above its mean, since an unexplored region is more often bad than good.
func standardise(loss []float64) bool {
	finite := slices.DeleteFunc(slices.Sorted(slices.Values(loss)), func(x float64) bool { return math.IsInf(x, 1) })
	finite = slices.Compact(finite)
	if len(finite) == 0 {
		return false
	}
	low, scale := finite[0], finite[len(finite)/2]-finite[0]
	if scale == 0 {
		scale = 1
	}
	failure := math.Log1p((finite[len(finite)-1]-low)/scale) + 0.25
	for i, x := range loss {
		loss[i] = min(math.Log1p((x-low)/scale), failure)
	}
	n := float64(len(loss))
	floats.AddConst(-floats.Sum(loss)/n, loss)
	deviation := floats.Norm(loss, 2) / math.Sqrt(n)
	if math.IsNaN(deviation) || deviation < 1e-9 {
		return false
	}
	floats.Scale(1/deviation, loss)
	floats.AddConst(-1, loss)
	return true
}

// learn finds the most probable length scales and variances under log-normal priors. It follows
// the sign of the gradient with a step that adapts (Rprop), which needs few evaluations and no line search.
func (m *model) learn(reach float64) bool {
	dims := len(m.relevance)
	length := 0.3 * math.Sqrt(float64(dims))
	if reach < wholeSpace {
		length = 2 * reach
	}
	// Logarithms of the length scales, the signal and the noise.
	prior := append(slices.Repeat([]float64{math.Log(length)}, dims), 0.5, -6)
	variance := append(slices.Repeat([]float64{0.5}, dims), 1, 9)
	theta := slices.Clone(prior)
	step, last := slices.Repeat([]float64{0.3}, len(theta)), make([]float64, len(theta))
	for round := 0; ; round++ {
		for i := range m.relevance {
			m.relevance[i] = math.Exp(-2 * theta[i])
		}
		m.signal, m.noise = math.Exp(theta[dims]), math.Exp(theta[dims+1])+minNoise
		if ok := m.solve(); !ok || round == 15 {
			return ok
		}
		for i, slope := range m.gradient() {
			slope -= (theta[i] - prior[i]) / variance[i]
			if slope*last[i] < 0 {
				step[i] /= 2
			} else {
				step[i] *= 1.2
			}
			theta[i] += math.Copysign(step[i], slope)
			last[i] = slope
		}
	}
}

func (m *model) solve() bool {
	n := len(m.at)
	covariance := blas64.Symmetric{Uplo: blas.Lower, N: n, Stride: n, Data: make([]float64, n*n)}
	for i, a := range m.at {
		for j, b := range m.at[:i] {
			covariance.Data[i*n+j], _ = m.kernel(a, b)
		}
		covariance.Data[i*n+i] = m.signal + m.noise
	}
	var ok bool
	m.factor, ok = lapack64.Potrf(covariance)
	if !ok {
		return false
	}
	m.weights = slices.Clone(m.loss)
	blas64.Trsv(blas.NoTrans, m.factor, vector(m.weights))
	blas64.Trsv(blas.Trans, m.factor, vector(m.weights))
	return true
}

// gradient is that of the log marginal likelihood, in the terms of learn.
func (m *model) gradient() []float64 {
	n, dims := len(m.at), len(m.relevance)
	slope := make([]float64, dims+2)
	factor := m.factor
	factor.Data = slices.Clone(factor.Data)
	inverse, ok := lapack64.Potri(factor)
	if !ok {
		return slope
	}
	for i, a := range m.at {
		for j, b := range m.at[:i] {
			w := m.weights[i]*m.weights[j] - inverse.Data[i*n+j]
			k, decay := m.kernel(a, b)
			slope[dims] += w * k
			for d := range dims {
				slope[d] += w * decay * m.relevance[d] * squaredGap(a[d], b[d], m.categorical[d])
			}
		}
		w := (m.weights[i]*m.weights[i] - inverse.Data[i*n+i]) / 2
		slope[dims] += w * m.signal
		slope[dims+1] += w * (m.noise - minNoise)
	}
	return slope
}

// kernel returns the covariance of two points, and how fast it decays: -2 times its derivative by the squared distance.
func (m *model) kernel(a, b []float64) (k, decay float64) {
	squared := 0.0
	for d, relevance := range m.relevance {
		squared += relevance * squaredGap(a[d], b[d], m.categorical[d])
	}
	r := math.Sqrt(5 * squared)
	e := m.signal * math.Exp(-r)
	return (1 + r + r*r/3) * e, 5.0 / 3 * (1 + r) * e
}

// squaredGap is the squared distance along one axis. Choices have no order: any two are half the range apart.
func squaredGap(a, b float64, categorical bool) float64 {
	if categorical && a != b {
		return 0.25
	}
	return (a - b) * (a - b)
}

func (m *model) predict(u []float64) (mean, deviation float64) {
	k := make([]float64, len(m.at))
	for i, a := range m.at {
		k[i], _ = m.kernel(a, u)
	}
	mean = floats.Dot(k, m.weights)
	blas64.Trsv(blas.NoTrans, m.factor, vector(k))
	return mean, math.Sqrt(max(m.signal-floats.Dot(k, k), 1e-12))
}

// expectedImprovement is how far below the best loss a trial at u would land, on average.
func (m *model) expectedImprovement(u []float64) float64 {
	mean, deviation := m.predict(u)
	z := (m.best - mean) / deviation
	return deviation * (z*math.Erfc(-z/math.Sqrt2)/2 + math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
}

func vector(x []float64) blas64.Vector { return blas64.Vector{N: len(x), Inc: 1, Data: x} }
