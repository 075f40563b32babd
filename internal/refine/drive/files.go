package drive

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/refine"
	refinefiles "github.com/hone/hone/internal/refine/files"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/text/textfile"
)

// locate returns the path of a file that hone may use. Inside the project no
// part of it may be a link, which whoever wrote the project could aim anywhere.
func locate(s *host.Site, name string) (string, error) {
	file := s.Path(name)
	// Not the file's own name: that of an artifact comes from a prompt, which may be about secrets.
	if err := forbidden.Check(s.Root(), filepath.Dir(file)); err != nil {
		return "", err
	}
	return file, host.CheckWay(s.Root(), file)
}

// reserve finds a second for which the iteration's artifact does not exist yet,
// and makes the file, so that two runs never share one.
func (r *Refiner) reserve(spec refine.Spec, a refine.Action) (stamp string, err error) {
	if r.Site.Repo != nil && spec.Artifacts == refine.DefaultArtifacts {
		if err := host.Exclude(r.Site, refine.DefaultArtifacts, refinefiles.LatestSummary); err != nil {
			return "", err
		}
	}
	for at := time.Now().UTC(); ; at = at.Add(time.Second) {
		stamp = at.Format(refinefiles.StampLayout)
		name, err := locate(r.Site, refinefiles.Stem(spec, a.Iteration, a.Prompt, stamp)+".json")
		if err != nil {
			return "", err
		}
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return "", err
		}
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if err == nil {
			return stamp, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
}

// writeFiles brings the artifacts up to date. The first call of a session also
// restores those of earlier iterations.
func (r *Refiner) writeFiles() error {
	m := r.Machine
	contents := map[string]string{}
	for _, it := range m.Iterations {
		stem := refinefiles.StemOf(m, it)
		if _, written := r.written[stem+".json"]; written && it != m.Current() {
			continue
		}
		record := refinefiles.NewRefinement(m, it, r.Run.ID)
		contents[stem+".json"], contents[stem+".md"] = refinefiles.JSON(record), record.Markdown()
		if m.Spec.Continue {
			contents[path.Dir(stem)+"/refine.log"] = record.Summary()
		}
		if m.Spec.Output != "" && m.Refined(it) {
			contents[m.Spec.Output] = it.Final() + "\n"
		}
	}
	if m.Spec.Continue {
		loop, stem := refinefiles.NewLoop(m, r.Run.ID), refinefiles.LoopStem(m.Spec)
		contents[stem+".json"], contents[stem+"-summary.md"] = refinefiles.JSON(loop), loop.Markdown()
		if m.Spec.Artifacts == refine.DefaultArtifacts {
			contents[refinefiles.LatestSummary] = loop.Markdown()
		}
	}
	for name, content := range contents {
		if r.written[name] == content {
			continue
		}
		file, err := locate(r.Site, name)
		if err == nil {
			err = textfile.Write(file, []byte(content))
		}
		if err != nil {
			return err
		}
		r.written[name] = content
	}
	return nil
}
