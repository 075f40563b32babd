package dashboard

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	loopfiles "github.com/hone/hone/internal/loop/files"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

// maxLessons is how much of the lessons file is shown. The newest come first.
const maxLessons = 256 << 10

// lesson is a stretch of the lessons file under one heading.
type lesson struct {
	Heading string
	Fields  []run.Clause
}

// lessons renders the file in which the repository's runs remember.
func (s *Server) lessons(v *view.View) (string, error) {
	name := cmp.Or(v.Notes().LessonsFile, run.DefaultLessons)
	file, err := s.readLessons(name)
	if err != nil {
		return "", err
	}
	var b strings.Builder
	err = templates().ExecuteTemplate(&b, "lessons.html", struct {
		Name    string
		Lessons []lesson
	}{s.clean(name), splitLessons(text.Head(s.clean(file), maxLessons))})
	return b.String(), err
}

// readLessons reads only a plain file within the repository. The name comes from
// a journal, which nobody has approved.
func (s *Server) readLessons(name string) (string, error) {
	root := s.site.Root()
	relative, err := filepath.Rel(root, s.site.Path(name))
	refused := refusal{fmt.Errorf("the dashboard shows only plain files inside the repository; open %s yourself", name)}
	if err != nil || !filepath.IsLocal(relative) {
		return "", refused
	}
	path := root
	for part := range strings.SplitSeq(relative, string(filepath.Separator)) {
		path = filepath.Join(path, part)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return "", refused
		}
	}
	return loopfiles.ReadLessons(s.site, path)
}

// splitLessons understands the Markdown that hone writes, and keeps any other line as it is.
func splitLessons(file string) []lesson {
	all := []lesson{{}}
	for line := range strings.Lines(file) {
		line = strings.TrimRight(line, " \n")
		last := &all[len(all)-1]
		label, rest, labelled := strings.Cut(line, ":** ")
		switch {
		case line == "", strings.HasPrefix(line, "# "), strings.HasPrefix(line, "<!-- hone "):
		case strings.HasPrefix(line, "##"):
			all = append(all, lesson{Heading: strings.TrimLeft(line, "# ")})
		case labelled && strings.HasPrefix(label, "- **"):
			last.Fields = append(last.Fields, run.Clause{Label: label[len("- **"):], Text: strings.ReplaceAll(rest, `\<`, "<")})
		default:
			last.Fields = append(last.Fields, run.Clause{Text: line})
		}
	}
	if len(all[0].Fields) == 0 {
		return all[1:]
	}
	return all
}
