package judge

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mathext"
)

// rounding is the relative difference that floating-point arithmetic alone may cause.
const rounding = 1e-12

func nearly(a, b float64) bool { return math.Abs(a-b) <= rounding*max(math.Abs(a), math.Abs(b)) }

// finite keeps a result of extreme samples fit for JSON.
func finite(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return clamp(x, -math.MaxFloat64, math.MaxFloat64)
}

func clamp[T int | float64](x, low, high T) T { return min(max(x, low), high) }

func constant(xs []float64) bool {
	return !slices.ContainsFunc(xs, func(x float64) bool { return x != xs[0] })
}

// mean returns a constant series' value unchanged, which summing and dividing would not.
func mean(xs []float64) float64 {
	var m float64
	for i, x := range xs {
		m += (x - m) / float64(i+1)
	}
	return finite(m)
}

// A spread is an estimated standard deviation and its degrees of freedom.
type spread struct {
	sd float64
	df int
}

func spreadOf(xs []float64) spread {
	var m moments
	for _, x := range xs {
		m.add(x)
	}
	return m.spread()
}

// moments is Welford's running mean and sum of squares.
type moments struct {
	n             int
	mean, squares float64
}

func (m *moments) add(x float64) {
	m.n++
	step := x - m.mean
	m.mean += step / float64(m.n)
	m.squares += step * (x - m.mean)
}

func (m *moments) spread() spread {
	if m.n < 2 {
		return spread{}
	}
	return spread{finite(math.Sqrt(m.squares / float64(m.n-1))), m.n - 1}
}

// with pools two estimates of the same noise.
func (s spread) with(o spread) spread {
	df := s.df + o.df
	if df == 0 {
		return spread{}
	}
	return spread{finite(math.Sqrt((s.sd*s.sd*float64(s.df) + o.sd*o.sd*float64(o.df)) / float64(df))), df}
}

// errorOfMean is the standard error of the mean of n samples.
func (s spread) errorOfMean(n int) float64 { return s.sd / math.Sqrt(float64(n)) }

// significant reports whether Student's t exceeds t with a chance of at most alpha.
func significant(t float64, df int, alpha float64) bool {
	if df < 1 || !(t > 0) {
		return false
	}
	return mathext.RegIncBeta(float64(df)/2, 0.5, float64(df)/(float64(df)+t*t))/2 <= alpha
}

// critical is the value that Student's t exceeds with chance alpha.
func critical(df int, alpha float64) float64 {
	x := mathext.InvRegIncBeta(float64(df)/2, 0.5, 2*alpha)
	return math.Sqrt(float64(df) * (1 - x) / x)
}

// t95 is the half-width of a 95% interval in standard errors. Every verdict needs one, hence the table.
func t95(df int) float64 { return t95Table()[clamp(df, 1, len(t95Table()))-1] }

var t95Table = sync.OnceValue(func() []float64 {
	table := make([]float64, 120)
	for i := range table {
		table[i] = critical(i+1, 0.025)
	}
	return table
})

// A pool holds the latest residuals, each scaled to the noise of one sample and
// worth one degree of freedom. Old ones drop out, so it follows a changing machine.
type pool struct {
	Ring [64]float64 `json:"ring,omitzero"`
	Seen int         `json:"seen,omitempty"`
}

func (p *pool) add(residual float64) {
	p.Ring[p.Seen%len(p.Ring)] = finite(math.Abs(residual))
	p.Seen++
}

// typical is the noise of an ordinary run, whatever spikes there have been.
func (p *pool) typical() float64 { return p.winsorised(2.2).sd }

// raw is the noise with every spike counted in full.
func (p *pool) raw() spread { return rootMeanSquare(p.Ring[:min(p.Seen, len(p.Ring))], math.Inf(1)) }

// spread is the noise that a short trial may rely on. It forgives only the wildest
// outliers, and believes the latest residuals at once if they are clearly larger.
func (p *pool) spread() spread {
	const latest, clearly = 8, 1.5
	all := p.winsorised(3.5)
	if p.Seen <= latest {
		return all
	}
	var residuals [latest]float64
	for i := range residuals {
		residuals[i] = p.Ring[(p.Seen-1-i)%len(p.Ring)]
	}
	if recent := winsorise(residuals[:], 3.5); recent.sd > clearly*all.sd {
		return recent
	}
	return all
}

func (p *pool) winsorised(deviations float64) spread {
	ring := p.Ring
	return winsorise(ring[:min(p.Seen, len(ring))], deviations)
}

// winsorise sorts residuals and returns their root mean square, with none
// counted as larger than so many standard deviations, as judged by the median.
func winsorise(residuals []float64, deviations float64) spread {
	const enoughForMedian = 8
	limit := math.Inf(1)
	if len(residuals) >= enoughForMedian {
		slices.Sort(residuals)
		limit = deviations * residuals[len(residuals)/2] / normalMedian
	}
	return rootMeanSquare(residuals, limit)
}

// rootMeanSquare counts no residual as larger than limit. Without any, it is the zero spread.
func rootMeanSquare(residuals []float64, limit float64) spread {
	var squares float64
	for _, r := range residuals {
		squares += min(r, limit) * min(r, limit)
	}
	return spread{finite(math.Sqrt(squares / float64(len(residuals)))), len(residuals)}
}

// helmert scales the distance between a sample and the mean of the n before it
// to the noise of one sample. Successive such residuals are independent.
func helmert(distance float64, n int) float64 {
	return distance * math.Sqrt(float64(n)/float64(n+1))
}

func square(x float64) float64 { return x * x }

func median(xs []float64) float64 {
	sorted := slices.Clone(xs)
	slices.Sort(sorted)
	return sorted[(len(xs)-1)/2]/2 + sorted[len(xs)/2]/2
}

// normalMedian is the median distance from the centre of a standard normal distribution.
const normalMedian = 0.6745

// scatterOf is the standard deviation of the ordinary values among xs, whatever the others are.
func scatterOf(xs []float64) float64 {
	centre, distances := median(xs), make([]float64, len(xs))
	for i, x := range xs {
		distances[i] = math.Abs(x - centre)
	}
	return finite(median(distances) / normalMedian)
}

func correlation(xs, ys []float64) float64 {
	meanX, meanY, products := mean(xs), mean(ys), 0.0
	for i := range xs {
		products += (xs[i] - meanX) * (ys[i] - meanY)
	}
	return finite(products / float64(len(xs)-1) / spreadOf(xs).sd / spreadOf(ys).sd)
}

// normal, cauchy and student are probability densities.
func normal(x, centre, scale float64) float64 {
	return math.Exp(-square((x-centre)/scale)/2) / (scale * math.Sqrt2 * math.SqrtPi)
}

func cauchy(x, scale float64) float64 { return 1 / (math.Pi * scale * (1 + square(x/scale))) }

func student(x, scale float64, df int) float64 {
	n := float64(df)
	return math.Pow(1+square(x/scale)/n, -(n+1)/2) / (scale * math.Sqrt(n) * mathext.Beta(n/2, 0.5))
}
