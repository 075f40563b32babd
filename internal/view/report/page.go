package report

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
)

// Style and Script are what every page of a run needs.
var (
	//go:embed assets/page.css
	Style string
	//go:embed assets/page.js
	Script string
)

//go:embed assets/*.html
var templateFiles embed.FS

// maxDiffLines bounds the kept diffs of one report, so that a browser opens it at once.
const maxDiffLines = 40_000

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"value": narrate.Value, "line": text.Line, "moment": moment, "sentence": narrate.Sentence, "count": text.Count, "quoted": quoted,
		"cases": casesOf,
		"odd":   func(i int) bool { return i%2 == 1 },
		"words": func(v any) string { return narrate.Words(fmt.Sprint(v)) },
	}).ParseFS(templateFiles, "assets/*.html"))
})

func render(name string, data any) (template.HTML, error) {
	var b strings.Builder
	err := templates().ExecuteTemplate(&b, name, data)
	return template.HTML(b.String()), err
}

// quoted splits s so that the odd parts are those between backticks.
func quoted(s string) []string {
	if parts := strings.Split(s, "`"); len(parts)%2 == 1 {
		return parts
	}
	return []string{s}
}

func moment(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format("2 Jan 2006, 15:04 MST")
}

// Frame renders the parts of a page that Script brings to life, all empty.
func Frame() (template.HTML, error) { return render("frame", page{}) }

// page is the whole of an HTML report.
type page struct {
	Summary                 run.Summary
	Result, Progress, Notes template.HTML
	Net                     *document
	Diffs                   []keptDiff
	// Omitted counts the keeps whose diffs did not fit.
	Omitted  int
	Attempts []attempt
	Data     any
	Style    template.CSS
	Script   template.JS
	Policy   string
}

type keptDiff struct {
	document
	Iteration int
}

// HTML writes the run as one page that loads nothing else. It holds the kept
// diffs, but no prompts or logs, because it is made to be passed on.
func (r *Run) HTML(ctx context.Context, w io.Writer) error {
	script := Script + "\nshowReport();\n"
	p := page{
		Summary: r.Summary, Net: r.netChange(ctx),
		Data:  map[string]any{"noun": r.Summary.Traits.RowNoun(), "entries": r.Entries()},
		Style: template.CSS(Style), Script: template.JS(script),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'; form-action 'none'", digest(Style), digest(script)),
	}
	var errs [3]error
	p.Result, errs[0] = r.Result()
	p.Progress, errs[1] = r.Progress()
	p.Notes, errs[2] = r.Notes()
	lines := 0
	for _, row := range r.log().verdicts {
		p.Attempts = append(p.Attempts, r.attempt(row.Iteration, false))
		if row.Status != run.Keep {
			continue
		}
		if lines > maxDiffLines {
			p.Omitted++
		} else if diff := r.change(ctx, row); diff != nil {
			diff.Title = fmt.Sprintf("%d · %s", row.Iteration, text.Line(title(row), 120))
			p.Diffs, lines = append(p.Diffs, keptDiff{*diff, row.Iteration}), lines+len(diff.Lines)
		}
	}
	if err := errors.Join(append(errs[:], ctx.Err())...); err != nil {
		return err
	}
	return templates().ExecuteTemplate(w, "report", p)
}

// digest names an inline script or style sheet in a content security policy.
func digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
