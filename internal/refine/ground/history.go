package ground

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/text"
)

const (
	specFolder        = "docs/specs"
	maxCommits        = 50
	maxFilesPerCommit = 20
)

// commit is an entry of git log: its header, and a line for each file.
type commit struct {
	header string
	files  []string
}

// log returns the commits that are younger than age, newest first.
func (g *Ground) log(ctx context.Context, age time.Duration, format string, options ...string) ([]commit, error) {
	if g.req.Commit == "" {
		return nil, nil
	}
	out, err := g.req.Repo.Git(ctx, slices.Concat([]string{
		"log", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-notes", "--no-follow", "--root",
		"--since=" + g.req.Now.Add(-age).Format(time.RFC3339), "--format=%x00%x00" + format, string(g.req.Commit),
	}, options)...)
	var commits []commit
	for entry := range strings.SplitSeq(out, "\x00\x00\x00") {
		if header, files, _ := strings.Cut(strings.Trim(entry, "\x00"), "\x00"); header != "" {
			commits = append(commits, commit{header, strings.FieldsFunc(strings.TrimPrefix(files, "\n"), func(r rune) bool { return r == 0 })})
		}
	}
	return commits, err
}

func (g *Ground) commits(ctx context.Context) error {
	commits, err := g.log(ctx, commitAge, "%h %s", "--numstat", "--max-count="+strconv.Itoa(maxCommits), "--")
	var b strings.Builder
	for _, c := range commits {
		fmt.Fprintln(&b, text.Line(c.header, 200))
		shown := 0
		for _, stat := range c.files {
			if fields := strings.SplitN(stat, "\t", 3); len(fields) == 3 && !forbidden.Name(fields[2]) {
				shown++
				if shown <= maxFilesPerCommit {
					fmt.Fprintf(&b, "  %s +%s -%s\n", text.Line(fields[2], 200), fields[0], fields[1])
				}
			}
		}
		if shown > maxFilesPerCommit {
			fmt.Fprintf(&b, "  and %d more files\n", shown-maxFilesPerCommit)
		}
	}
	g.Commits = b.String()
	return err
}

// specDates returns when each spec last changed. A clone gives every file a new
// time, so a committed spec is as old as the older of its file and its commit.
func (g *Ground) specDates(ctx context.Context) (map[string]time.Time, error) {
	dates := map[string]time.Time{}
	if forbidden.Check(g.root, filepath.Join(g.root, specFolder)) != nil {
		g.warn("%s was left out: %v.", specFolder, errForbidden)
		return dates, nil
	}
	_ = filepath.WalkDir(filepath.Join(g.root, specFolder)+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.EqualFold(filepath.Ext(path), ".md") {
			if info, err := entry.Info(); err == nil {
				dates[strings.TrimPrefix(path, g.root+"/")] = info.ModTime()
			}
		}
		return nil // an unreadable folder has no specs
	})
	if len(dates) == 0 || g.req.Commit == "" {
		return dates, nil
	}

	commits, err := g.log(ctx, specAge, "%ct", "--name-only", "--", specFolder)
	if err != nil {
		return nil, err
	}
	committed := map[string]time.Time{}
	for _, c := range slices.Backward(commits) {
		seconds, _ := strconv.ParseInt(c.header, 10, 64) // git wrote it
		for _, name := range c.files {
			committed[name] = time.Unix(seconds, 0)
		}
	}
	tracked, err := g.req.Repo.Files(ctx, g.req.Commit)
	if err != nil {
		return nil, err
	}
	var edited []string
	if !g.req.Fresh {
		edited, err = g.req.Repo.Dirty(ctx)
		if err != nil {
			return nil, err
		}
	}
	for _, name := range tracked {
		if modified, isSpec := dates[name]; isSpec && !slices.Contains(edited, name) && committed[name].Before(modified) {
			dates[name] = committed[name]
		}
	}
	return dates, nil
}
