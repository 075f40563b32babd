package report

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
)

// The plot's own coordinates. A page stretches them to its width; labels are
// placed in percent and dots are strokes, so neither is distorted.
const (
	plotWidth  = 800
	plotHeight = 260
	// floor is where attempts without a value sit, below the scale.
	floor = plotHeight + 8
	// bandWidth is the half-width of the noise band, in standard deviations of one sample.
	bandWidth = 2
	// maxAxisUnit is the longest unit that fits beside each value of the axis.
	maxAxisUnit = 3
)

// ErrNoChart means that a run has no values to draw.
var ErrNoChart = errors.New("there is nothing to draw")

// chart is the geometry of a run's progress. Its strings are SVG path data.
type chart struct {
	Title, Caption string
	Drift          string
	XTicks, YTicks []label
	// Longest is the text of YTicks that needs the most room.
	Longest    string
	Levels     []label
	Band, Best string
	// Lapses bridge the stretches of Best over which the branch's value is not known.
	Lapses string
	Series []series
	Legend []series
	// Dense shrinks the dots of a long run.
	Dense bool

	y      scale
	last   int
	steps  []step
	higher bool
	// beside has the height of each attempt that does not lead, by iteration.
	beside map[int]float64
}

// label is text at a place along an axis, in percent.
type label struct {
	At   float64
	Text string
}

// series is a set of marks that are drawn alike.
type series struct {
	Class, Name string
	// Colour serves where no style sheet does.
	Colour string
	Size   float64
	Path   string
}

// The series, in the order of drawing.
var (
	discarded = series{Class: "discard", Name: "Discarded", Colour: "#9aa0a6", Size: 6}
	rejected  = series{Class: "failed", Name: "Failed a check", Colour: "#c98412", Size: 6}
	undecided = series{Class: "held", Name: "Held", Colour: "#3b76c9", Size: 7}
	explored  = series{Class: "explored", Name: "Step on a line", Colour: "#8559c7", Size: 6}
	dropped   = series{Class: "dropped", Name: "Kept, then dropped", Colour: "#b8392f", Size: 7}
	outdated  = series{Class: "former", Name: "Measured before an amendment", Colour: "#9aa0a6", Size: 1.5}
	keptLater = series{Class: "late", Name: "Held, then kept", Colour: "#7cc4b0", Size: 7}
	kept      = series{Class: "keep", Name: "Kept", Colour: "#0b7d62", Size: 9}
	afresh    = series{Class: "fresh", Name: "Start to end, measured afresh", Colour: "#1d2125", Size: 1.25}
	beyond    = series{Class: "beyond", Name: "Off the scale", Colour: "#9aa0a6", Size: 1.5}
	valueless = series{Class: "valueless", Name: "No value", Colour: "#c98412", Size: 1.5}
	lapse     = series{Class: "lapse", Name: "Keeps measured again as a whole", Colour: "#0b7d62", Size: 2}
	noiseBand = series{Class: "band", Name: "Noise of one sample (±2σ)", Colour: "#cfe6df"}
)

// chartOf returns nil for a run without values.
func chartOf(s run.Summary, rows []run.Row) *chart {
	c := &chart{last: 1, Title: s.Metric, Drift: drift(s, rows), Dense: len(rows) > 300}
	c.steps, c.higher = withTip(steps(rows), s, rows), s.Direction == run.Higher
	c.lift(rows)
	must, may := c.extent(s, rows)
	if len(must) == 0 {
		return nil
	}
	for _, row := range rows {
		c.last = max(c.last, row.Iteration)
	}
	c.y = fit(must, may)
	c.Caption = s.Direction + " is better"
	if s.Direction == "" {
		c.Caption = strings.TrimSpace(s.Traits.Value + " by " + s.Traits.RowNoun())
	}
	if c.y.log {
		c.Caption += ", log scale"
	}
	if s.Imported {
		c.Caption += ", not measured by hone"
	}
	c.axes(s, rows)
	if s.Traits.Passed == "" { // the best of several failures is no progress to draw
		c.staircase(s)
	}
	c.marks(s, rows)
	return c
}

// extent returns the values that the chart must show, and those that it may.
func (c *chart) extent(s run.Summary, rows []run.Row) (must, may []float64) {
	for _, step := range c.steps {
		low, high := band(step.value, s.Noise)
		must, may = append(must, step.value), append(may, low, high)
	}
	for _, row := range rows {
		switch {
		case row.Value == nil:
		case !s.HasMetric(): // a grade or a length is never an outlier
			must = append(must, *row.Value)
		case !leads(row) || row.Late != nil:
			may = append(may, c.height(row))
		}
	}
	if s.Headline != nil {
		must = append(must, s.Headline.Start, s.Headline.Final)
	}
	if s.Target != nil {
		may = append(may, *s.Target)
	}
	return must, may
}

// leads reports whether the row became the one to beat.
func leads(row run.Row) bool { return row.Status == run.Keep || row.Status == run.Baseline }

func band(v, noise float64) (low, high float64) {
	half := bandWidth * noise * math.Abs(v)
	return v - half, v + half
}

func (c *chart) xOf(iteration int) float64 {
	const inset = 12
	return inset + (plotWidth-3*inset)*float64(max(iteration, 0))/float64(c.last)
}

func (c *chart) yOf(v float64) float64 { return plotHeight * (1 - c.y.at(v)) }

// place returns where a row is drawn.
func (c *chart) place(row run.Row) (x, y float64) {
	if row.Value == nil {
		return c.xOf(row.Iteration), floor
	}
	return c.xOf(row.Iteration), c.yOf(c.height(row))
}

// height returns the value at which a row that has one is drawn.
func (c *chart) height(row run.Row) float64 {
	if height, found := c.beside[row.Iteration]; found {
		return height
	}
	return *row.Value
}

// lift puts each dot that is not on the line off its opponent by its effect. Its own value may
// count in later keeps, or one that was dropped, and would pass for a gain where it is drawn.
func (c *chart) lift(rows []run.Row) {
	c.beside = map[int]float64{}
	for _, row := range rows {
		opponent := row.Iteration - 1
		if row.Reason == run.Explored && row.Step != nil {
			opponent = row.Step.From
		}
		after, _ := slices.BinarySearchFunc(c.steps, opponent+1, func(s step, iteration int) int { return s.iteration - iteration })
		if row.Value == nil || row.Effect == nil || after == 0 || (leads(row) && row.Late == nil) {
			continue
		}
		level, change := c.steps[after-1].value, -row.Effect.Gain
		if parent, offLine := c.beside[opponent]; offLine && row.Reason == run.Explored {
			level = parent
		}
		if c.higher {
			change = row.Effect.Gain
		}
		if row.Effect.Relative {
			change *= math.Abs(level)
		}
		c.beside[row.Iteration] = level + change
	}
}

func share(part, whole float64) float64 { return math.Round(1e4*part/whole) / 100 }

func (c *chart) axes(s run.Summary, rows []run.Row) {
	for _, at := range (scale{high: float64(c.last)}).ticks(min(c.last, 7)) {
		c.XTicks = append(c.XTicks, label{share(c.xOf(int(at)), plotWidth), strconv.Itoa(int(at))})
	}
	level := func(v float64, text string) label { return label{share(c.yOf(v), plotHeight), text} }
	unit := s.Unit
	if len(unit) > maxAxisUnit {
		unit, c.Caption = "", s.Unit+", "+c.Caption
	}
	for _, at := range c.y.ticks(7) {
		c.YTicks = append(c.YTicks, level(at, metric.Format(at, unit)))
	}
	c.YTicks = slices.CompactFunc(c.YTicks, func(a, b label) bool { return a.Text == b.Text })
	for _, tick := range c.YTicks {
		if utf8.RuneCountInString(tick.Text) > utf8.RuneCountInString(c.Longest) {
			c.Longest = tick.Text
		}
	}
	if first := firstBaseline(rows); first != nil && s.Keeps > 0 {
		c.Levels = append(c.Levels, level(*first, "baseline"))
	}
	if s.Target != nil && c.y.holds(*s.Target) {
		c.Levels = append(c.Levels, level(*s.Target, "target"))
	}
}

// firstBaseline returns the start's value as the run first measured it.
func firstBaseline(rows []run.Row) *float64 {
	if len(rows) == 0 || rows[0].Status != run.Baseline {
		return nil
	}
	return rows[0].Value
}

// drift explains a chart whose baseline is not the headline's, or returns "".
func drift(s run.Summary, rows []run.Row) string {
	first := firstBaseline(rows)
	if first == nil || s.Headline == nil {
		return ""
	}
	if low, high := band(*first, max(s.Noise, 0.05)); s.Headline.Start >= low && s.Headline.Start <= high {
		return ""
	}
	return fmt.Sprintf("The same starting commit measured %s at first and %s at the end, so values from different times do not compare. Effects do: they come from samples taken side by side.",
		metric.Format(*first, s.Unit), metric.Format(s.Headline.Start, s.Unit))
}

// step is where the value to beat changed.
type step struct {
	iteration int
	value     float64
	late      bool
	// lapses is the first keep after it whose value an amendment has put out of date, or 0.
	lapses int
}

// steps takes rows in the order of deciding. A late keep steps at the newest
// attempt of its time, and a group steps once, by the value of all its members.
func steps(rows []run.Row) []step {
	var all []step
	reached, newest := 0, 0
	for _, row := range rows {
		newest = max(newest, row.Iteration)
		value, _ := row.Judged()
		former := value == nil && row.Former != nil
		if !leads(row) || !former && (value == nil || row.Group != nil && !row.Completes()) {
			continue
		}
		// Parallel attempts are decided out of order, and the line must not turn back.
		reached = max(reached, row.Iteration)
		if row.Group != nil { // its other members may come later in the rows
			newest = max(newest, slices.Max(row.Group.Iterations))
		}
		if row.Late != nil {
			reached = newest
		}
		if !former {
			all = append(all, step{iteration: reached, value: *value, late: row.Late != nil})
		} else if last := len(all) - 1; last >= 0 {
			all[last].lapses = cmp.Or(all[last].lapses, reached)
		}
	}
	return all
}

// withTip ends the steps at the branch's value if no row has that, because the tip is
// a person's commit, or what is left of a group.
func withTip(all []step, s run.Summary, rows []run.Row) []step {
	if len(all) == 0 || s.Best == nil || s.Head == s.Start || s.Imported {
		return all
	}
	at := max(all[len(all)-1].iteration, all[len(all)-1].lapses)
	for _, row := range rows {
		if value, _ := row.Judged(); value != nil && leads(row) && row.Commit == s.Head {
			return all
		}
		if row.Base != s.Head && row.Step == nil {
			at = max(at, row.Iteration)
		}
	}
	return append(all, step{iteration: at, value: *s.Best})
}

// staircase draws the best value so far, and the noise around it.
func (c *chart) staircase(s run.Summary) {
	steps := c.steps
	var best, lapses, around strings.Builder
	for i, step := range steps {
		from, to := c.xOf(step.iteration), c.xOf(c.last)
		switch {
		case i+1 == len(steps):
		case step.lapses > 0: // a level line would give the next step the gains of all the keeps between
			to = c.xOf(step.lapses)
			fmt.Fprintf(&lapses, "M%.1f %.1fL%.1f %.1f", to, c.yOf(step.value), c.xOf(steps[i+1].iteration), c.yOf(steps[i+1].value))
		default:
			to = c.xOf(steps[i+1].iteration)
		}
		if i == 0 || steps[i-1].lapses > 0 {
			fmt.Fprintf(&best, "M%.1f %.1fH%.1f", from, c.yOf(step.value), to)
		} else {
			fmt.Fprintf(&best, "V%.1fH%.1f", c.yOf(step.value), to)
		}
		if low, high := band(step.value, s.Noise); low < high {
			fmt.Fprintf(&around, "M%.1f %.1fH%.1fV%.1fH%.1fz", from, c.yOf(low), to, c.yOf(high), from)
		}
	}
	c.Best, c.Lapses, c.Band = best.String(), lapses.String(), around.String()
}

func (c *chart) marks(s run.Summary, rows []run.Row) {
	paths := map[series][]byte{}
	for _, row := range rows {
		x, y := c.place(row)
		kind, shape := discarded, "h.01"
		switch {
		case row.Value == nil && row.Former != nil:
			kind, shape = outdated, "m0-3v6"
		case row.Value == nil:
			kind, shape = valueless, "m0-3v6"
		case c.height(row) > c.y.high:
			kind, shape = beyond, "m-4 4l4-4 4 4"
		case c.height(row) < c.y.low:
			kind, shape = beyond, "m-4-4l4 4 4-4"
		case s.Traits.FallsShort(row):
			kind = rejected
		case row.Held:
			kind = undecided
		case row.Reason == run.Explored:
			kind = explored
		case row.Reason == run.Dropped:
			kind = dropped
		case row.Late != nil:
			kind = keptLater
		case leads(row):
			kind = kept
		case failed(row):
			kind = rejected
		}
		paths[kind] = fmt.Appendf(paths[kind], "M%.1f %.1f%s", x, y, shape)
	}
	for _, step := range c.steps {
		if step.late {
			paths[kept] = fmt.Appendf(paths[kept], "M%.1f %.1fh.01", c.xOf(step.iteration), c.yOf(step.value))
		}
	}
	if h := s.Headline; h != nil {
		from, to := c.yOf(h.Start), c.yOf(h.Final)
		barb := math.Copysign(5, to-from)
		paths[afresh] = fmt.Appendf(nil, "M%d %.1fh-10m5 0V%.1fm-4 %gl4 %g 4 %[4]g", plotWidth, from, to, -barb, barb)
	}
	for _, kind := range []series{outdated, valueless, beyond, discarded, explored, dropped, rejected, undecided, keptLater, kept, afresh} {
		kind.Path = string(paths[kind])
		if passed := narrate.Words(s.Traits.Passed); passed != "" {
			kind.Name = cmp.Or(map[string]string{kept.Class: narrate.Sentence(passed), rejected.Class: "Not " + passed}[kind.Class], kind.Name)
		}
		if kind.Path != "" {
			if c.Dense && kind.Size > 2 {
				kind.Size -= 3
			}
			c.Series = append(c.Series, kind)
		}
	}
	c.Legend = slices.Clone(c.Series)
	slices.Reverse(c.Legend)
	if c.Lapses != "" {
		c.Legend = append(c.Legend, lapse)
	}
	if c.Band != "" {
		c.Legend = append(c.Legend, noiseBand)
	}
}

// failed reports whether something other than its value sank the attempt.
func failed(row run.Row) bool {
	switch row.Reason {
	case run.GuardFailed, run.HoldoutFailed, run.ConstraintFailed, run.Vetoed, run.OutOfScope,
		run.Suppression, run.Crash, run.Timeout, run.NoMetric:
		return true
	default:
		return row.Status == run.Blocked
	}
}

// SVG writes the chart as a file of its own.
func (r *Run) SVG(w io.Writer) error {
	c := chartOf(r.Summary, r.log().verdicts)
	if c == nil {
		return fmt.Errorf("%w: run %s has no measured values; try --format html", ErrNoChart, r.Summary.RunID)
	}
	// Without a browser to lay the legend out, its widths are estimated.
	var places []image.Point
	var at image.Point
	for _, entry := range c.Legend {
		width := 34 + 6*len([]rune(entry.Name))
		if at.X+width > plotWidth {
			at = image.Pt(0, at.Y+18)
		}
		places = append(places, at)
		at.X += width
	}
	// The plot ends where it always does, and gives way to long labels on its left.
	const margin, digitWidth = 92, 8
	left := max(margin, 20+digitWidth*utf8.RuneCountInString(c.Longest))
	return templates().ExecuteTemplate(w, "chart.svg", struct {
		*chart
		Summary     run.Summary
		Headline    headline
		Places      []image.Point
		Left, Width int
	}{c, r.Summary, headlineOf(r.Summary), places, left, margin + plotWidth - left})
}
