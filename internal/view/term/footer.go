package term

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

const (
	spinner = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
	bars    = "▁▂▃▄▅▆▇█"
	margin  = "  "
)

// footer opens with an empty line, which is all that a press of Enter then leaves behind.
func (p *progress) footer(now time.Time, width int) []line {
	frames := []rune(spinner)
	turn := frames[int(now.UnixMilli()/frameEvery.Milliseconds())%len(frames)]
	since := span{faint, "  " + clock(now.Sub(p.phaseSince))}
	phase := line{{cyan, string(turn) + " "}, {bold, narrate.Sentence(text.Line(cmp.Or(p.summary.Phase, "starting"), 300))}}
	lines := []line{nil, append(phase.cut(width-len(since.text)), since)}
	if doing := p.doing(); doing != "" && width-lines[1].width() >= minColumn {
		lines[1] = append(lines[1], span{plain, "  " + doing})
	} else if doing != "" {
		lines = append(lines, line{{plain, margin + doing}})
	}
	if result := p.result(width); result != nil {
		lines = append(lines, result)
	}
	return append(lines, p.totals(now, width)...)
}

// result gives the sparkline what room the words leave.
func (p *progress) result(width int) line {
	words := standing(p.summary, width-len(margin))
	if words == nil && len(p.points) >= 2 {
		words = line{{faint, "now "}, {plain, text.Line(narrate.Value(&p.points[len(p.points)-1].value, p.summary.Unit), 30)}}
	}
	room := width - len(margin) - words.width() - 2
	if !p.summary.HasMetric() { // an outcome is prose, and can be cut
		room = width / 4
	}
	l := line{{plain, margin}}
	room = min(room, len(p.points))
	if room >= 2 {
		l = append(append(l, sparkline(p.points[len(p.points)-room:])...), span{plain, "  "})
	} else if words == nil {
		return nil
	}
	return append(l, words...)
}

// standing sets the best result against the baseline, if the run has them.
func standing(s run.Summary, width int) line {
	if s.Baseline == nil || s.Best == nil {
		if s.Outcome == "" {
			return nil
		}
		return line{{faint, "so far "}, {plain, text.Line(s.Outcome, 300)}}
	}
	value := func(v *float64) string { return text.Line(narrate.Value(v, s.Unit), 30) }
	words := line{{faint, "baseline "}, {plain, value(s.Baseline)}}
	if s.Keeps > 0 {
		words = line{{faint, "best "}, {bold, value(s.Best)}, {faint, " from "}, {plain, value(s.Baseline)}}
	}
	extras := []span{gain(s)}
	if s.Target != nil {
		extras = append(extras, span{faint, "  target " + value(s.Target)})
	}
	for _, extra := range extras {
		if wider := append(slices.Clip(words), extra); wider.width() <= width {
			words = wider
		}
	}
	return words
}

// gain is empty unless a percentage means something.
func gain(s run.Summary) span {
	if s.Keeps == 0 || *s.Baseline <= 0 || *s.Best < 0 {
		return span{}
	}
	effect := s.Progress()
	switch {
	case effect.Gain <= 0:
		return span{plain, "  " + effect.String()}
	case s.Noise > 0 && s.Headline == nil: // the samples that won may flatter
		return span{plain, "  about " + effect.String()}
	}
	return span{green, "  " + effect.String()}
}

// sparkline draws each value, higher for larger. An attempt far beyond the
// others is clipped, so that one disaster does not flatten the rest.
func sparkline(points []point) line {
	low, high := extent(points, func(point) bool { return true })
	if keptLow, keptHigh := extent(points, func(p point) bool { return p.verdict == run.Keep || p.verdict == run.Baseline }); keptHigh > keptLow {
		slack := (keptHigh - keptLow) / 2
		low, high = max(low, keptLow-slack), min(high, keptHigh+slack)
	}
	glyphs := []rune(bars)
	var l line
	for _, p := range points {
		level := len(glyphs)/2 - 1
		if share := (p.value - low) / (high - low); !math.IsNaN(share) {
			level = int(math.Round(min(1, max(0, share)) * float64(len(glyphs)-1)))
		}
		l = append(l, span{verdictStyle(p.verdict), string(glyphs[level])})
	}
	return l
}

func extent(points []point, counts func(point) bool) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range points {
		if counts(p) {
			low, high = min(low, p.value), max(high, p.value)
		}
	}
	return low, high
}

// totals lists the counts, the spend and the time, on as many lines as they need.
func (p *progress) totals(now time.Time, width int) (lines []line) {
	s := p.summary
	facts := []string{fmt.Sprintf("%d done", s.Iterations)}
	if s.IterationCap > 0 {
		facts[0] = fmt.Sprintf("%d/%d done", s.Iterations, s.IterationCap)
	}
	if s.Baseline != nil {
		facts = append(facts, narrate.Kept(s))
	}
	if s.Tokens > 0 {
		facts = append(facts, count(s.Tokens)+" tokens")
	}
	switch {
	case s.CostAtLeast >= 0.005:
		facts = append(facts, fmt.Sprintf("at least $%.2f", s.CostAtLeast))
	case s.CostUSD != nil && *s.CostUSD >= 0.005:
		facts = append(facts, fmt.Sprintf("$%.2f", *s.CostUSD))
	case s.CostUSD != nil && *s.CostUSD > 0:
		facts = append(facts, "<$0.01")
	}
	facts = append(facts, clock(p.elapsed(now))+" in")
	switch left, estimate, known := p.left(now); {
	case estimate && !s.HasMetric(): // such a run seldom needs all its rounds
		facts = append(facts, "about "+roughly(left)+" to the cap")
	case estimate:
		facts = append(facts, "about "+roughly(left)+" left")
	case known:
		facts = append(facts, clock(left)+" left")
	}
	for _, fact := range facts {
		if last := len(lines) - 1; last >= 0 && lines[last].width()+3+len(fact) <= width {
			lines[last] = append(lines[last], span{faint, " · "}, span{plain, fact})
		} else {
			lines = append(lines, line{{plain, margin + fact}})
		}
	}
	return lines
}

func clock(d time.Duration) string { return text.Duration(max(0, d).Truncate(time.Second)) }

func roughly(d time.Duration) string {
	if d >= 2*time.Minute {
		d = d.Round(time.Minute)
	}
	return clock(d)
}

func count(n int64) string {
	switch {
	case n < 10_000:
		return fmt.Sprint(n)
	case n < 999_500:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprintf("%.1fM", float64(n)/1e6)
}
