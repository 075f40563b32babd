package plan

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
	"github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
)

const (
	settingsFile = "hone.yaml"
	// originTrailer names, in a draft's commit, the commit before any draft.
	originTrailer = "Hone-Plan-Origin"
)

// Draft is a committed yardstick, with the run that it would start.
type Draft struct {
	Branch, Commit string
	// Origin is the commit before any draft, and Patch all that differs from it.
	Origin, Patch string
	Contract      contract.Contract
	Findings      host.Findings
	// Stored means that it was found on the branch, not written by the agent just now.
	Stored bool
	// Remarks is the agent's final message.
	Remarks string

	flags Flags
}

// adopt takes up the draft on a branch, with any commits that the user has added.
func (p *Planner) adopt(ctx context.Context, branch string) error {
	repo := p.site.Repo
	p.branch = strings.TrimPrefix(branch, "refs/heads/")
	tip, _ := repo.Resolve(ctx, "refs/heads/"+p.branch) // what is not a branch fails below
	origin, err := repo.Git(ctx, "rev-list", "--max-count=1", "--first-parent", "--grep=^"+originTrailer+": ",
		"--no-commit-header", "--format=%(trailers:key="+originTrailer+",valueonly)", p.head, "--")
	if err != nil {
		return err
	}
	if origin = strings.TrimSpace(origin); origin == "" || tip != p.head || !strings.HasPrefix(p.branch, "hone/plan-") {
		return fmt.Errorf("--draft %s is not a branch that `hone plan` made; `git branch --list 'hone/plan-*'` shows them", branch)
	}
	p.result.Branch, p.result.Commit = p.branch, p.head
	p.origin, err = repo.Resolve(ctx, origin)
	return err
}

// record commits what is in the workspace on the branch, if it is a sound draft.
func (p *Planner) record(ctx context.Context) (*Draft, error) {
	commit, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	d := &Draft{Branch: p.branch, Origin: p.origin}
	if d.flags, commit, err = p.settle(ctx, commit); err != nil {
		return nil, err
	}
	if commit == p.origin {
		return nil, fmt.Errorf("the agent found nothing to add to the repository's own %s; try that with `hone run --dry-run`", settingsFile)
	}
	if d.Patch, err = p.site.Repo.Diff(ctx, p.origin, commit, false); err != nil {
		return nil, err
	}
	if p.site.Masker.Mask(d.Patch) != d.Patch {
		return nil, flawf("the draft holds the value of a secret environment variable; read the variable at run time instead")
	}
	d.Commit, d.flags["from"] = commit, []string{commit}
	if d.Contract, err = d.flags.contract(); err == nil {
		d.Findings, err = drive.Preflight(ctx, p.site, &d.Contract, drive.Checks{NoAgent: true})
	}
	if err != nil {
		return nil, flawf("%v", err)
	}
	return d, p.advance(ctx, d)
}

// snapshot returns a commit of the workspace, which is head if nothing changed.
func (p *Planner) snapshot(ctx context.Context) (string, error) {
	existing := slices.DeleteFunc(slices.Clone(p.existing), func(file string) bool { return file == settingsFile })
	subject := "Draft a benchmark and a guard"
	if p.head != p.origin {
		subject = "Revise the benchmark and the guard"
	}
	s, err := p.tree.Snapshot(ctx, git.SnapshotRequest{
		Base: p.head, Ref: p.folder.Refs() + "draft",
		Message: fmt.Sprintf("%s\n\nGoal: %s\n\n%s: %s\n", subject, text.Line(p.site.Masker.Mask(p.terms.Goal), 400), originTrailer, p.origin),
		Rules:   scope.Rules{Allow: []string{".", settingsFile}, Tests: scope.TestsAll, AllowSuppressions: true, Frozen: existing},
	})
	switch {
	case err != nil:
		return "", err
	case s.Violation == nil:
		return cmp.Or(s.Commit, p.head), nil
	case slices.Contains(existing, s.Violation.Path):
		changed := slices.DeleteFunc(s.Files, func(file string) bool { return !slices.Contains(existing, file) })
		return "", flawf("a draft may only add files, but this one changes %s; restore with `git checkout %.12s -- FILE`",
			text.Line(strings.Join(changed, ", "), 400), p.head)
	}
	return "", flawf("%s", s.Violation.Detail)
}

// settle returns the flags of the run that a commit describes, and a commit whose
// hone.yaml says the same, so that the yardstick is frozen also after a merge.
func (p *Planner) settle(ctx context.Context, commit string) (Flags, string, error) {
	source, err := p.site.Repo.ReadFile(ctx, commit, settingsFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", flawf("there is no %s at the repository's root, or git ignores it", settingsFile)
	} else if err != nil {
		return nil, "", err
	}
	drafted, err := parseDraft(source)
	if err != nil {
		return nil, "", flawf("%v", err)
	}
	files, err := p.site.Repo.Files(ctx, commit)
	if err != nil {
		return nil, "", err
	}
	f := drafted.under(p.request.Flags.Without("include-dirty"))
	for _, name := range []string{"metric", "direction", "verify", "guard", "scope"} {
		if strings.TrimSpace(strings.Join(f[name], "")) == "" {
			return nil, "", flawf("%s lacks %s", settingsFile, name)
		}
	}
	if forbidden := slices.Concat(drafted["forbid"], f["forbid"], additions(p.existing, files)); len(forbidden) > 0 {
		slices.Sort(forbidden)
		f["forbid"] = slices.Compact(forbidden)
	}
	if !maps.EqualFunc(drafted, f.only(draftable...), slices.Equal) {
		if err := p.writeSettings(f.only(draftable...)); err != nil {
			return nil, "", err
		}
		commit, err = p.snapshot(ctx)
	}
	return f.under(p.surroundings()), commit, err
}

func (p *Planner) writeSettings(f Flags) error {
	for name, values := range f {
		f[name] = nil
		for _, value := range values {
			f[name] = append(f[name], p.site.Masker.Mask(value))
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

// surroundings names the agent that was found, so that the run uses the same.
func (p *Planner) surroundings() Flags {
	if p.terms.Agent.Command != "" {
		return nil
	}
	return Flags{"agent": {p.terms.Agent.Name}}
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

// advance puts a draft on the branch, and makes it the base of the next.
func (p *Planner) advance(ctx context.Context, d *Draft) error {
	moved, err := p.site.Repo.MoveBranch(ctx, p.branch, d.Commit)
	if err == nil && !moved {
		// It is checked out, or the user has committed to it meanwhile.
		d.Branch = newFolder(p.site).Branch()
		p.Watcher.Note(fmt.Sprintf("%s is in your hands, so the draft goes on in %s.", p.branch, d.Branch))
		_, err = p.site.Repo.MoveBranch(ctx, d.Branch, d.Commit)
	}
	if err != nil {
		return err
	}
	p.branch, p.head = d.Branch, d.Commit
	p.result.Branch, p.result.Commit = d.Branch, d.Commit
	return p.tree.Checkout(ctx, d.Commit)
}

// startFlags returns what starts the run of a draft from the user's checkout.
func (p *Planner) startFlags(d *Draft) Flags {
	f := maps.Clone(d.flags)
	// The checkout's own settings were no part of the rehearsal.
	if s := config.New(); s.Load(p.site.Root(), "") != nil || s.File.Name != "" {
		f["config"] = []string{os.DevNull}
	}
	return f
}
