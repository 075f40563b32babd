package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/config"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

const (
	settingsFile = "hone.yaml"
	// originTrailer names, in a draft's commit, the commit before any draft.
	originTrailer = "Hone-Plan-Origin"
)

// Draft is a committed yardstick, with the run that it would start.
type Draft struct {
	Branch string
	Commit sha.Commit
	// Origin is the commit before any draft, and Patch all that differs from it.
	Origin   sha.Commit
	Patch    string
	Contract contract.Contract
	Findings host.Findings
	// Stored means that it was found on the branch, not written by the agent just now.
	Stored bool
	// Remarks is the agent's final message.
	Remarks string

	flags Flags
}

// findOrigin returns the commit before any draft. For a stored draft, to which the
// user may have added commits, the newest commit of hone's names it.
func (p *Planner) findOrigin(ctx context.Context) (sha.Commit, error) {
	if p.request.Branch == "" {
		return p.terms.Start, nil
	}
	repo, branch := p.Site.Repo, strings.TrimPrefix(p.request.Branch, "refs/heads/")
	tip, _ := repo.Resolve(ctx, "refs/heads/"+branch) // what is not a branch fails below
	trailer, err := repo.Git(ctx, "rev-list", "--max-count=1", "--first-parent", "--grep=^"+originTrailer+": ",
		"--no-commit-header", "--format=%(trailers:key="+originTrailer+",valueonly)", string(p.terms.Start), "--")
	if err != nil {
		return "", err
	}
	origin := strings.TrimSpace(trailer)
	if origin == "" || tip != p.terms.Start || !strings.HasPrefix(branch, "hone/plan-") {
		return "", fmt.Errorf("--draft %s is not a branch that `hone plan` made; `git branch --list 'hone/plan-*'` shows them", p.request.Branch)
	}
	return repo.Resolve(ctx, origin)
}

// record commits what is in the workspace on top of head, if it is a sound draft.
// Its hone.yaml is made to say what the run's flags will, so that the yardstick is
// frozen also after a merge.
func (p *Planner) record(ctx context.Context, head sha.Commit) (sha.Commit, error) {
	commit, err := p.snapshot(ctx, head)
	if err != nil {
		return "", err
	}
	drafted, settled, err := p.settle(ctx, commit)
	if err != nil {
		return "", err
	}
	if settings := settled.only(draftable...); !maps.EqualFunc(drafted, settings, slices.Equal) {
		if err := p.writeSettings(settings); err != nil {
			return "", err
		}
		commit, err = p.snapshot(ctx, head)
		if err != nil {
			return "", err
		}
	}
	if commit == p.origin {
		return "", fmt.Errorf("the agent found nothing to add to the repository's own %s; try that with `hone run --dry-run`", settingsFile)
	}
	_, err = p.read(ctx, commit)
	return commit, err
}

// read returns the draft in a commit, or its flaw. All of it follows from the commit
// and the request, so the journal need hold no command.
func (p *Planner) read(ctx context.Context, commit sha.Commit) (*Draft, error) {
	if p.draft != nil && p.draft.Commit == commit {
		return p.draft, nil
	}
	_, flags, err := p.settle(ctx, commit)
	if err != nil {
		return nil, err
	}
	patch, err := p.Site.Repo.Diff(ctx, p.origin, commit, false)
	if err != nil {
		return nil, err
	}
	if p.Site.Masker.Mask(patch) != patch {
		return nil, flawf("the draft holds the value of a secret environment variable; read the variable at run time instead")
	}
	flags["from"] = []string{string(commit)}
	if p.terms.Agent.Command == "" {
		flags["agent"] = []string{p.terms.Agent.Name} // the run uses the agent that was found for the plan
	}
	d := &Draft{Commit: commit, Origin: p.origin, Patch: patch, flags: flags}
	settings, err := flags.settings()
	if err == nil {
		d.Contract, err = settings.Contract()
	}
	if err == nil {
		d.Findings, err = loopdrive.Preflight(ctx, p.Site, &d.Contract, loopdrive.Checks{NoAgent: true})
	}
	if err != nil {
		return nil, flawf("%v", err)
	}
	p.draft = d
	return d, nil
}

// snapshot returns a commit of the workspace, which is head if nothing changed.
func (p *Planner) snapshot(ctx context.Context, head sha.Commit) (sha.Commit, error) {
	existing := slices.DeleteFunc(slices.Clone(p.existing), func(file string) bool { return file == settingsFile })
	subject := "Draft a benchmark and a guard"
	if head != p.origin {
		subject = "Revise the benchmark and the guard"
	}
	s, err := p.tree.Snapshot(ctx, git.SnapshotRequest{
		Base: head, Ref: p.Run.Refs() + "draft",
		Message: fmt.Sprintf("%s\n\nGoal: %s\n\n%s: %s\n", subject, text.Line(p.Site.Masker.Mask(p.terms.Goal), 400), originTrailer, p.origin),
		Rules:   scope.Rules{Allow: []string{".", settingsFile}, Tests: scope.TestsAll, AllowSuppressions: true, Frozen: existing},
	})
	switch {
	case err != nil:
		return "", err
	case s.Violation == nil:
		return cmp.Or(s.Commit, head), nil
	case slices.Contains(existing, s.Violation.Path):
		changed := slices.DeleteFunc(s.Files, func(file string) bool { return !slices.Contains(existing, file) })
		return "", flawf("a draft may only add files, but this one changes %s; restore with `git checkout %.12s -- FILE`",
			text.Line(strings.Join(changed, ", "), 400), head)
	}
	return "", flawf("%s", s.Violation.Detail)
}

// settle returns the settings in a commit's hone.yaml, and the flags of its run:
// those settings under the user's, with every file that the draft adds forbidden.
func (p *Planner) settle(ctx context.Context, commit sha.Commit) (drafted, settled Flags, err error) {
	source, err := p.Site.Repo.ReadFile(ctx, commit, settingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil, flawf("there is no %s at the repository's root, or git ignores it", settingsFile)
	} else if err != nil {
		return nil, nil, err
	}
	drafted, err = parseDraft(source)
	if err != nil {
		return nil, nil, flawf("%v", err)
	}
	files, err := p.Site.Repo.Files(ctx, commit)
	if err != nil {
		return nil, nil, err
	}
	f := maps.Clone(drafted)
	maps.Copy(f, p.request.Flags.Without("include-dirty"))
	for _, name := range []string{"metric", "direction", "verify", "guard", "scope"} {
		if strings.TrimSpace(strings.Join(f[name], "")) == "" {
			return nil, nil, flawf("%s lacks %s", settingsFile, name)
		}
	}
	if forbidden := slices.Concat(drafted["forbid"], f["forbid"], additions(p.existing, files)); len(forbidden) > 0 {
		slices.Sort(forbidden)
		f["forbid"] = slices.Compact(forbidden)
	}
	if f["allow-tests"] == nil && holdsOnlyTests(scope.Rules{Allow: f["scope"], Forbid: f["forbid"]}, files) {
		f["allow-tests"] = []string{scope.TestsAll}
	}
	return drafted, f, nil
}

// holdsOnlyTests reports whether a scope can only be meant for work on the tests.
func holdsOnlyTests(rules scope.Rules, files []string) bool {
	if rules.Validate() != nil || len(rules.Editable(files)) > 0 {
		return false
	}
	rules.Tests = scope.TestsAll
	return len(rules.Editable(files)) > 0
}

func (p *Planner) writeSettings(f Flags) error {
	for name, values := range f {
		f[name] = nil
		for _, value := range values {
			f[name] = append(f[name], p.Site.Masker.Mask(value))
		}
	}
	content, err := f.yaml()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(p.tree.Path())
	if err != nil {
		return err
	}
	defer root.Close()
	return root.WriteFile(settingsFile, []byte(content), 0o644)
}

// additions returns the files that are new, less hone.yaml. A new folder stands
// for all that is in it, which also keeps a run from adding to it.
func additions(before, after []string) []string {
	old := map[string]bool{".": true, settingsFile: true}
	for _, file := range before {
		for ; !old[file]; file = path.Dir(file) {
			old[file] = true
		}
	}
	var added []string
	for _, file := range after {
		if old[file] {
			continue
		}
		for !old[path.Dir(file)] {
			file = path.Dir(file)
		}
		added = append(added, file)
	}
	slices.Sort(added)
	return slices.Compact(added)
}

// keep puts a draft on a branch, which it returns, and makes it the base of the next.
func (p *Planner) keep(ctx context.Context, branch string, commit sha.Commit) (string, error) {
	moved, err := p.Site.Repo.MoveBranch(ctx, branch, commit)
	if err != nil {
		return "", err
	}
	if !moved {
		// It is checked out, or the user has committed to it meanwhile.
		fresh := "hone/" + newID()
		p.Watcher.Note(fmt.Sprintf("%s is in your hands, so the draft goes on in %s.", branch, fresh))
		return p.keep(ctx, fresh, commit)
	}
	return branch, p.tree.Checkout(ctx, commit)
}

// startFlags returns what starts the run of a draft from the user's checkout.
func (p *Planner) startFlags(d *Draft) Flags {
	f := maps.Clone(d.flags)
	if p.Machine.Proof.ProfileFailed && p.request.Flags["profile"] == nil {
		delete(f, "profile") // it would fail again after every keep
	}
	// The checkout's own settings were no part of the rehearsal.
	if s := config.New(); s.Load(p.Site.Root(), "") != nil || s.File.Name != "" {
		f["config"] = []string{os.DevNull}
	}
	return f
}
