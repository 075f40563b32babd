package cli

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/trust"
	taskconfig "github.com/hone/hone/internal/task/config"
	"github.com/hone/hone/internal/text"
)

// approveTaskConfig returns nil only if every command, agent and path that a
// file in the project contributes is approved. What the user typed, or keeps in
// a file elsewhere, needs no approval.
func (app *App) approveTaskConfig(ctx context.Context, s *host.Site, f *taskFlags) error {
	grants := f.FileGrants()
	if err := run.CheckReadable(grants); err != nil {
		return usage(err) // no approval could mend it
	}
	if len(grants) == 0 || (f.configFile != "" && !inProject(s, f.Path)) {
		return nil
	}
	gate, err := s.Trust().Gate(nil, configSubject(s, f.Path))
	if err != nil {
		return err
	}
	gaps := gate.Gaps(grants)
	if len(gaps) == 0 {
		return nil
	}
	name := filepath.Base(f.Path)
	if !app.Terminal || f.yes {
		command := "hone approve --task"
		if f.configFile != "" {
			command += " --config " + text.ShellQuote(f.configFile)
		}
		return refusef("%s holds settings that you have not approved, so nothing was run:\n%sRead them, then run `%s`.", name, trust.Explain(gaps), command)
	}
	app.sayf("These come from %s, and will take effect on this machine as you:\n%s", text.Plain(name), trust.Explain(gaps))
	if !app.confirm(ctx, "Approve them and start?") {
		return refusef("not approved; nothing was run")
	}
	return s.Trust().Save(trust.Approval{Subject: configSubject(s, f.Path), Grants: grants})
}

// taskApproval shows what a task's configuration file needs approved.
func (app *App) taskApproval(s *host.Site, file string) (trust.Approval, error) {
	c := taskconfig.New()
	if err := c.Load(app.absolute(file), s.Dir, s.Root()); err != nil {
		return trust.Approval{}, usage(err)
	}
	if c.Path == "" {
		return trust.Approval{}, usagef("there is no %s here; name the file with --config", taskconfig.FileName)
	}
	grants := c.FileGrants()
	app.sayf("%s\n%s", text.Plain(c.Path), trust.Explain(trust.Gate{}.Gaps(grants)))
	return trust.Approval{Subject: configSubject(s, c.Path), Grants: grants}, usage(run.CheckReadable(grants))
}

// onlyTaskIsConfigured reports whether a task's file is all that a bare
// `hone approve` can mean.
func onlyTaskIsConfigured(s *host.Site, f *contractFlags) bool {
	ofRun, ofTask := loopconfig.New(), taskconfig.New()
	if f.config != "" || f.Given("verify") || ofRun.Load(s.Root(), "") != nil || ofRun.File.Name != "" {
		return false
	}
	_ = ofTask.Load("", s.Dir, s.Root()) // taskApproval reports a fault in it
	return ofTask.Path != ""
}

// configSubject names the approval of a task's file. A link out of the project
// is not followed, or it would borrow what was approved for another.
func configSubject(s *host.Site, file string) string {
	if resolved := realPath(file); host.Within(realPath(s.Root()), resolved) {
		return resolved
	}
	return filepath.Clean(file)
}

// inProject reports whether a file, or a folder on the way to it, is the project's.
func inProject(s *host.Site, file string) bool {
	var stops []string
	for path := filepath.Clean(file); path != filepath.Dir(path); path = filepath.Dir(path) {
		stops = append(stops, realPath(path))
	}
	root := realPath(s.Root())
	return slices.ContainsFunc(stops, func(stop string) bool { return host.Within(root, stop) })
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
