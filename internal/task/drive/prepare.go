package drive

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/contract"
	loopdrive "github.com/hone/hone/internal/loop/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/files"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
)

// Prepare checks a spec against the repository and this machine, and fills in
// its type, its start, its agent and its paths. It runs none of its commands.
func Prepare(ctx context.Context, s *host.Site, spec *task.Spec) (f loopdrive.Findings, err error) {
	if err := locate(s, spec); err != nil {
		return f, err
	}
	spec.Task = strings.TrimSpace(s.Masker.Mask(text.Plain(spec.Task)))
	if spec.Type == "" && spec.Criteria.DetectType {
		spec.Type = task.DetectType(spec.Task)
	}
	spec.Type = cmp.Or(strings.ToLower(spec.Type), task.General)
	if err := spec.Validate(); err != nil {
		return f, err
	}
	if !spec.InPlace {
		if err := findStart(ctx, s.Repo, spec, &f); err != nil {
			return f, err
		}
	}
	if err := findAgent(ctx, s, spec, &f); err != nil {
		return f, err
	}
	if len(spec.Checks) == 0 && !spec.Review {
		f.Notes = append(f.Notes, "The agent grades its own work. --check CMD and --review add verdicts that are not its own.")
	}
	if spec.Type == "research" && !spec.Web {
		f.Notes = append(f.Notes, "The agent's web tools are off; --web turns them on.")
	}
	if spec.Sandbox {
		err = proc.CheckSandbox(ctx)
	}
	return f, err
}

func locate(s *host.Site, spec *task.Spec) (err error) {
	spec.Dir, spec.InPlace = s.Dir, spec.InPlace || s.Repo == nil
	if s.Repo != nil { // whose root has no links in it
		if spec.Dir, err = filepath.EvalSymlinks(s.Dir); err != nil {
			return err
		}
	}
	out := &spec.Output
	if strings.TrimSpace(out.Dir) == "" {
		return errors.New("--output-dir is empty; name a folder")
	}
	if rest, inHome := strings.CutPrefix(out.Dir, "~/"); inHome { // a shell leaves --output-dir=~/x alone
		out.Dir = filepath.Join(s.Getenv("HOME"), rest)
	}
	if out.Dir = filepath.Clean(out.Dir); !filepath.IsAbs(out.Dir) {
		out.Dir = filepath.Join(spec.Dir, out.Dir)
	}
	_, err = files.FolderName(*out, time.Now())
	return cmp.Or(err, files.Check(s, out.Dir))
}

func findStart(ctx context.Context, repo *git.Repo, spec *task.Spec, f *loopdrive.Findings) (err error) {
	w := spec.Workspace
	if spec.Start, err = repo.Resolve(ctx, cmp.Or(w.From, "HEAD")); errors.Is(err, git.ErrNoCommits) {
		return fmt.Errorf("%w, or add --in-place", err)
	} else if err != nil {
		return err
	}
	if w.IncludeDirty {
		spec.Start, err = repo.SnapshotDirty(ctx)
	} else {
		err = noteUncommitted(ctx, repo, *spec, f)
	}
	if err != nil {
		return err
	}
	notes, err := repo.Support(ctx, spec.Start)
	if err != nil {
		return err
	}
	f.Notes = append(f.Notes, notes...)
	if len(spec.Checks) > 0 && spec.Dir != repo.Root {
		f.Notes = append(f.Notes, "The checks run at the repository's root.")
	}
	if slices.ContainsFunc(spec.Checks, func(check string) bool {
		return strings.Contains(check, repo.Root+"/") || strings.Contains(check+" ", repo.Root+" ")
	}) {
		f.Warnings = append(f.Warnings, "A check names your checkout by its absolute path, where the agent's edits are not. Use relative paths for what is to be checked.")
	}
	return repo.CheckExtras(w.Copy, w.Link, w.Cache)
}

func noteUncommitted(ctx context.Context, repo *git.Repo, spec task.Spec, f *loopdrive.Findings) error {
	dirty, err := repo.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(file string) bool {
		path := filepath.Join(repo.Root, file)
		return host.Within(spec.Output.Dir, path) && spec.Output.Dir != spec.Dir || path == spec.ConfigFile
	})
	if err != nil || len(dirty) == 0 {
		return err
	}
	named := scope.Yardstick(spec.Checks, dirty, nil)
	for _, file := range dirty {
		if strings.Contains(spec.Task, filepath.Base(file)) && strings.Contains(file, ".") && !slices.Contains(named, file) {
			named = append(named, file)
		}
	}
	if len(named) > 0 {
		f.Warnings = append(f.Warnings, fmt.Sprintf("The task or a check names %s, and will not see your uncommitted version. Commit it, or add --include-dirty.",
			text.Line(strings.Join(named, ", "), 200)))
	} else {
		f.Notes = append(f.Notes, "Your uncommitted work is left alone, and is not included; --include-dirty includes it.")
	}
	return nil
}

func findAgent(ctx context.Context, s *host.Site, spec *task.Spec, f *loopdrive.Findings) error {
	c := contract.Contract{Agent: spec.Agent, Caps: spec.Caps}
	if err := option.ResolveAgent(&c.Agent); err != nil {
		return err
	}
	found, err := loopdrive.CheckAgent(ctx, s, &c)
	if err != nil {
		return err
	}
	f.Notes, spec.Agent = append(f.Notes, found.Notes...), c.Agent
	// Only one agent knows that name. For the others the strong tier is their default.
	if model := &spec.Agent.Strong; model.Name == task.StrongModel && spec.Agent.Name != "claude" {
		model.Name = ""
	}
	program, err := agent.Open(spec.Agent, s.Environ)
	if err != nil {
		return err
	}
	traits := program.Traits()
	if spec.MaxTurns > 0 && !traits.TurnLimit {
		f.Warnings = append(f.Warnings, fmt.Sprintf("This agent has no turn limit, so max_turns (%d) may not hold; the round's timeout does.", spec.MaxTurns))
	}
	if spec.Review && spec.InPlace && !traits.ReadOnly {
		f.Warnings = append(f.Warnings, "This agent cannot be made read-only, so the reviewer could change your files.")
	}
	return nil
}

// Unfinished returns the newest run of the same task with the same settings, if
// that was cut short and can go on. Otherwise it returns nil.
func Unfinished(s *host.Site, spec task.Spec) *store.Run {
	essence := func(spec task.Spec) string {
		spec.Start, spec.Output.Folder = "", ""
		encoded, _ := json.Marshal(spec) // plain data
		return string(encoded)
	}
	ids, _ := s.Runs().List() // with no runs to read there is none to resume
	for _, id := range ids {
		stored, err := s.Runs().Open(id)
		if err != nil {
			continue
		}
		if other, err := ReadSpec(stored); err != nil || essence(other) != essence(spec) {
			continue
		}
		summary, err := view.Summary(stored)
		if err != nil || finished(summary.Status) || summary.Status == run.Running || approved(s, stored) != nil {
			return nil
		}
		return stored
	}
	return nil
}
