package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/autospec"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/harvest"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

const (
	// autospecTimeout bounds a dispatch when the run has no time cap.
	autospecTimeout = 6 * time.Hour
	maxReportBytes  = 1 << 20
	// exitNotFound is the shell's code for a missing program.
	exitNotFound = 127
)

func findAutospec(s *host.Site, preferred string) (autospec.Install, error) {
	return autospec.Find(s.Getenv, preferred, func(name string) bool {
		_, err := agent.Open(run.Agent{Name: name}, s.Environ)
		return err == nil
	})
}

// unavailable returns the outcome of a handoff for which autospec was not found.
func unavailable(why error) refine.Outcome {
	return refine.Outcome{
		Halt:    &run.Ending{Status: run.Blocker, Reason: refine.NoDispatcher, Detail: why.Error() + "."},
		Handoff: &refine.Handoff{Error: "autospec is not available", Exit: exitNotFound},
	}
}

func (r *Refiner) handOff(a refine.Action) job {
	spec, counted := r.Machine.Spec, r.Machine.PartSpent
	if notes := r.Machine.Steering; spec.Target == refine.Autospec && len(notes) > 0 {
		a.Prompt += "\n\nThe user has added:\n- " + strings.Join(notes, "\n- ")
	}
	return func(ctx context.Context) (refine.Outcome, error) {
		if spec.Target == refine.Task {
			return r.runTask(ctx, spec, a, counted)
		}
		return r.dispatch(ctx, spec, a)
	}
}

// dispatch runs autospec in the user's checkout, where it finds its remote.
func (r *Refiner) dispatch(ctx context.Context, spec refine.Spec, a refine.Action) (refine.Outcome, error) {
	install, err := findAutospec(r.Site, spec.Agent.Name)
	if err != nil {
		return unavailable(err), nil
	}
	config := spec.Agent
	if config.Name != install.Harness { // one agent's models and arguments mean nothing to another
		config = run.Agent{Name: install.Harness}
	}
	if spec.Mode == refine.Interactive && r.Terminal {
		program, err := agent.Open(config, r.Site.Environ)
		if err != nil {
			return refine.Outcome{}, err
		}
		return r.converse(ctx, slices.Concat([]string{program.Program()}, config.Args, install.Arguments(a.Prompt)))
	}
	var old fs.FileInfo
	if spec.Continue {
		old, err = r.setReportAside(a.Iteration)
		if err != nil {
			return refine.Outcome{}, err
		}
	}
	message, err := install.Message(a.Prompt, spec.Mode == refine.Autonomous)
	if err != nil {
		return refine.Outcome{}, err
	}
	began := time.Now()
	reply, err := r.Site.Shell(r.Run).Call(ctx, host.Call{
		Agent: config, Name: a.ID, Iteration: a.Iteration, Phase: "task", Verbatim: true,
		Request: agent.Request{
			Prompt: message, Dir: r.Site.Root(), Timeout: max(autospecTimeout, a.Left.Duration+time.Minute), Left: a.Left,
			Sandbox: r.Site.Sandbox(spec.Sandbox, proc.Sandbox{}), Activity: r.Watcher.Activity,
		},
	})
	outcome := refine.Outcome{Spend: reply.Spend, Handoff: &refine.Handoff{}}
	switch h := outcome.Handoff; {
	case err != nil:
		return outcome, err
	// A dispatch that has begun its work may have filed issues, so only the user repeats it.
	case reply.Failure != nil && reply.Failure.Outage && reply.Spend.Tokens == 0:
		return refine.Outcome{Spend: reply.Spend, Failure: reply.Failure}, nil
	case reply.Failure != nil:
		h.Error, h.Exit = fmt.Sprintf("autospec failed in %s: %s", install.Harness, reply.Failure.Explain()), cmp.Or(reply.Exit, 1)
	case spec.Continue:
		err = r.harvestAutospec(ctx, h, old, began)
	default:
		r.Watcher.Note(text.Head(reply.Text, 8<<10))
	}
	// A call that the budget cut short has not failed, and has not finished either.
	if err != nil || reply.OverBudget && outcome.Handoff.Harvest == nil {
		outcome.Handoff = nil
	}
	return outcome, err
}

// converse gives the terminal to the agent, whose own settings then apply.
func (r *Refiner) converse(ctx context.Context, argv []string) (refine.Outcome, error) {
	exit, err := proc.Attached(ctx, argv, r.Site.Root(), r.Site.Environ)
	outcome := refine.Outcome{Handoff: &refine.Handoff{Exit: exit}}
	outcome.Spend.Unpriced = true
	if exit != 0 {
		outcome.Handoff.Error = fmt.Sprintf("%s exited with status %d.", filepath.Base(argv[0]), exit)
	}
	return outcome, err
}

// setReportAside renames the report of an earlier run, and returns what it was.
func (r *Refiner) setReportAside(iteration int) (fs.FileInfo, error) {
	report, err := locate(r.Site, autospec.Report)
	if err != nil {
		return nil, err
	}
	old, err := os.Lstat(report)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if r.Site.Repo != nil {
		if err := host.Exclude(r.Site, autospec.Report+".prev-*"); err != nil {
			return nil, err
		}
	}
	for aside := fmt.Sprintf("%s.prev-iter%d", report, iteration); ; aside += "~" {
		if _, err := os.Lstat(aside); err != nil {
			return old, os.Rename(report, aside)
		}
	}
}

// harvestAutospec reads the report only if this dispatch wrote it.
func (r *Refiner) harvestAutospec(ctx context.Context, h *refine.Handoff, old fs.FileInfo, began time.Time) error {
	h.Report = autospec.Report
	if err := forbidden.Check(r.Site.Root(), r.Site.Path(h.Report)); err != nil {
		return err
	}
	var info fs.FileInfo
	path, err := locate(r.Site, h.Report)
	if err == nil {
		info, err = os.Lstat(path)
	}
	// File times can lag the clock, by two seconds on the coarsest file system.
	if err == nil && (info.ModTime().Before(began.Add(-2*time.Second)) || old != nil && !info.ModTime().After(old.ModTime()) || r.restored(ctx, path, began)) {
		err = errors.New("it is left over from an earlier run")
	}
	r.harvest(h, path, err)
	return nil
}

// restored reports whether git has brought back a report that was committed before.
func (r *Refiner) restored(ctx context.Context, path string, began time.Time) bool {
	repo := r.Site.Repo
	if repo == nil {
		return false
	}
	commit, err := repo.Git(ctx, "rev-list", "-1", "--before="+began.Add(-time.Second).Format(time.RFC3339), "HEAD", "--")
	if err != nil || commit == "" {
		return false
	}
	committed, err := repo.ReadFile(ctx, sha.Commit(commit), autospec.Report)
	before, _ := text.Decode(committed)
	now, _ := textfile.Read(path, maxReportBytes)
	return err == nil && text.Valid(before) == now
}

// harvest reads a report into h, or says there why it cannot be used. err is
// what is already known against it.
func (r *Refiner) harvest(h *refine.Handoff, path string, err error) {
	var report string
	if err == nil {
		report, err = textfile.Read(path, maxReportBytes)
	}
	// Editors leave no-break spaces, which would hide a heading from Markdown.
	report = r.Site.Masker.Mask(text.Plain(strings.ReplaceAll(report, "\u00a0", " ")))
	result := harvest.Read(report)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = errors.New("it was not written")
	case err != nil:
	case strings.TrimSpace(report) == "":
		err = errors.New("it is empty")
	case len(result.Text) > lens.MaxBytes:
		err = fmt.Errorf("its next steps are over %d KB", lens.MaxBytes>>10)
	default:
		h.Harvest, h.PullRequests = &result, autospec.PullRequests(report)
		return
	}
	h.Error = fmt.Sprintf("The report %s cannot be harvested: %v.\n`hone resume` hands the prompt off again.", h.Report, err)
}
