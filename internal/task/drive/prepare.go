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

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/engine"
	"github.com/hone/hone/internal/run/store"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/files"
	"github.com/hone/hone/internal/text"
)

// Prepare checks a spec against the repository and this machine, and fills in
// its type, its start, its agent and its paths. It runs none of its commands.
func Prepare(ctx context.Context, s *host.Site, spec *task.Spec) (host.Findings, error) {
	p := &preflight{Preflight: host.Preflight{Site: s}, spec: spec}
	err := p.check(ctx)
	return p.Findings, err
}

type preflight struct {
	host.Preflight
	spec *task.Spec
}

func (p *preflight) check(ctx context.Context) error {
	spec := p.spec
	if err := locate(p.Site, spec); err != nil {
		return err
	}
	spec.Task = strings.TrimSpace(p.Site.Masker.Mask(text.Plain(spec.Task)))
	if spec.Type == "" && spec.Criteria.DetectType {
		spec.Type = task.DetectType(spec.Task)
	}
	spec.Type = cmp.Or(strings.ToLower(spec.Type), task.General)
	if err := spec.Validate(); err != nil {
		return err
	}
	if !spec.InPlace {
		if err := p.start(ctx); err != nil {
			return err
		}
	}
	if err := p.agent(); err != nil {
		return err
	}
	if len(spec.Checks) == 0 && !spec.Review {
		p.Note("The agent grades its own work. --check CMD and --review add verdicts that are not its own.")
	}
	if spec.Type == "research" && !spec.Web {
		p.Note("The agent's web tools are off; --web turns them on.")
	}
	return p.Sandbox(ctx, spec.Sandbox)
}

func locate(s *host.Site, spec *task.Spec) (err error) {
	spec.Dir, spec.InPlace = s.Dir, spec.InPlace || s.Repo == nil
	if s.Repo != nil { // whose root has no links in it
		spec.Dir, err = filepath.EvalSymlinks(s.Dir)
		if err != nil {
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
	out.Dir = filepath.Clean(out.Dir)
	if !filepath.IsAbs(out.Dir) {
		out.Dir = filepath.Join(spec.Dir, out.Dir)
	}
	_, err = files.FolderName(*out, time.Now())
	return cmp.Or(err, files.Check(s, out.Dir))
}

func (p *preflight) start(ctx context.Context) (err error) {
	spec, repo, w := p.spec, p.Site.Repo, p.spec.Workspace
	spec.Start, err = p.Start(ctx, w)
	if errors.Is(err, git.ErrNoCommits) {
		return fmt.Errorf("%w, or add --in-place", err)
	}
	if err == nil && !w.IncludeDirty {
		err = p.uncommitted(ctx)
	}
	if err != nil {
		return err
	}
	if len(spec.Checks) > 0 && spec.Dir != repo.Root {
		p.Note("The checks run at the repository's root.")
	}
	p.Commands(spec.Checks)
	return repo.CheckExtras(w.Copy, w.Link, w.Cache)
}

func (p *preflight) uncommitted(ctx context.Context) error {
	spec := p.spec
	dirty, err := p.Site.Repo.Dirty(ctx)
	dirty = slices.DeleteFunc(dirty, func(file string) bool {
		path := p.Site.Path(file)
		return host.Within(spec.Output.Dir, path) && spec.Output.Dir != spec.Dir || path == spec.ConfigFile
	})
	named := scope.Yardstick(spec.Checks, dirty, nil)
	for _, file := range dirty {
		if strings.Contains(spec.Task, filepath.Base(file)) && strings.Contains(file, ".") && !slices.Contains(named, file) {
			named = append(named, file)
		}
	}
	p.LeftOut(dirty, named)
	return err
}

func (p *preflight) agent() error {
	spec := p.spec
	traits, err := p.Agent(&spec.Agent, spec.Caps)
	if err != nil {
		return err
	}
	// Only one agent knows that name. For the others the strong tier is their default.
	if model := &spec.Agent.Strong; model.Name == task.StrongModel && spec.Agent.Name != "claude" {
		model.Name = ""
		if spec.ModelTyped {
			p.Warn("--model %s means the agent's own default model unless the agent is Claude. Give the model's full name to have it passed on.", task.StrongModel)
		}
	}
	if spec.MaxTurns > 0 && !traits.TurnLimit {
		p.Warn("This agent has no turn limit, so max_turns (%d) may not hold; the round's timeout does.", spec.MaxTurns)
	}
	if spec.Review && spec.InPlace && !traits.ReadOnly {
		p.Warn("This agent cannot be made read-only, so the reviewer could change your files.")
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
	for stored := range s.Runs().OfKind(task.RunKind) {
		other, err := ReadSpec(stored)
		if err != nil || essence(other) != essence(spec) {
			continue
		}
		_, summary, err := engine.Replay(stored, task.New)
		if err != nil || summary.Status.RanItsCourse() || summary.Status == run.Running || approved(s, stored) != nil {
			return nil
		}
		return stored
	}
	return nil
}
