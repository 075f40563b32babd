package drive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/agent"
	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/refine"
	"github.com/hone/hone/internal/refine/forbidden"
	"github.com/hone/hone/internal/refine/ground"
	"github.com/hone/hone/internal/refine/lens"
	"github.com/hone/hone/internal/refine/prompt"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/text/sha"
)

const flagRaised = "A stop flag is set in ~/.autospec. `hone resume` clears it and goes on; `hone refine stop --resume` only clears it."

func (r *Refiner) survey(a refine.Action) job {
	spec := r.Machine.Spec
	return func(ctx context.Context) (refine.Outcome, error) {
		if spec.Continue && len(r.flags().Raised()) > 0 {
			return refine.Outcome{Halt: &run.Ending{Status: run.UserStop, Reason: refine.OperatorStop, Detail: flagRaised}}, nil
		}
		head, err := r.gather(ctx, spec, a.Base, a.Prompt)
		if err != nil {
			return refine.Outcome{}, err
		}
		stamp, err := r.reserve(spec, a)
		return refine.Outcome{Context: &refine.Context{Stamp: stamp, Head: head, Sparse: r.ground.Sparse(), Warnings: r.ground.Warnings}}, err
	}
}

// gather reads the user's checkout as it is, unless the work will start from
// another commit than theirs. It returns the commit that it went by.
func (r *Refiner) gather(ctx context.Context, spec refine.Spec, base sha.Commit, prompt string) (head sha.Commit, err error) {
	if err := host.RemoveWorkspaces(r.Site, r.Run); err != nil {
		return "", err
	}
	dir := r.Run.Workspaces(r.Site.Home)
	req := ground.Request{Dir: r.Site.Root(), Repo: r.Site.Repo, Home: r.Site.Getenv("HOME"), Prompt: prompt, Copy: r.copyDir(), Now: time.Now()}
	if req.Repo != nil {
		req.Commit, err = req.Repo.Resolve(ctx, "HEAD")
		if err != nil && !errors.Is(err, git.ErrNoCommits) {
			return "", err
		}
	}
	if req.Repo != nil && spec.Target == refine.Task && base != "" && base != req.Commit {
		tree, err := req.Repo.OpenTree(ctx, git.TreeSpec{Dir: filepath.Join(dir, "source")})
		if err != nil {
			return "", err
		}
		defer tree.Remove() //nolint:errcheck // the session's end removes what is left, and reports
		if err := tree.Checkout(ctx, base); err != nil {
			return "", err
		}
		req.Dir, req.Commit, req.Fresh = tree.Path(), base, true
	}
	r.ground, err = ground.Gather(ctx, req)
	return req.Commit, err
}

func (r *Refiner) copyDir() string { return filepath.Join(r.Run.Workspaces(r.Site.Home), "project") }

// signposts are variables that would tell a lens where the real checkout is.
var signposts = []string{"OLDPWD", "INIT_CWD", "DIRENV_DIR", "DIRENV_FILE", "GITHUB_WORKSPACE", "CLAUDE_PROJECT_DIR", "npm_config_local_prefix"}

func (r *Refiner) lens(a refine.Action) job {
	m, it := r.Machine, r.Machine.Current()
	spec := m.Spec
	told := prompt.Lens{Name: a.Lens, Prompt: it.Final(), Original: it.Prompt, Steering: slices.Clone(m.Steering)}
	if it.Number > 1 {
		told.Goal = spec.Prompt
	}
	if rejected := m.Rejected(); rejected != nil {
		told.Rejected, told.Problems = rejected.Prompt, rejected.Problems
	}
	return func(ctx context.Context) (refine.Outcome, error) {
		if err := forbidden.CheckMentions(r.Site.Root(), told.Prompt); err != nil {
			return refine.Outcome{}, err
		}
		if r.ground == nil {
			if _, err := r.gather(ctx, spec, a.Base, told.Original); err != nil {
				return refine.Outcome{}, err
			}
		}
		g := r.ground
		told.Notes, told.Specs, told.Memories, told.Commits = g.Notes, g.Specs, g.Memories, g.Commits
		prompt, err := told.Text()
		if err != nil {
			return refine.Outcome{}, err
		}
		reply, err := r.callLens(ctx, spec, a, prompt)
		outcome := refine.Outcome{Spend: reply.Spend}
		if err != nil {
			return outcome, err
		}
		refined := lens.FromReply(r.relative(reply.Text))
		outcome.Failure = cmp.Or(reply.Failure, unusable(refined, reply))
		if outcome.Failure != nil {
			return outcome, nil
		}
		if err := forbidden.CheckMentions(r.Site.Root(), refined); err != nil {
			return outcome, err
		}
		outcome.Reply = &refine.Reply{Prompt: refined, Sources: g.Names()}
		for _, name := range a.Checks {
			outcome.Reply.Problems = append(outcome.Reply.Problems, lens.Check(name, refined, g.Exists)...)
		}
		return outcome, nil
	}
}

// callLens ends the agent as soon as it is seen to open a forbidden path.
func (r *Refiner) callLens(ctx context.Context, spec refine.Spec, a refine.Action, prompt string) (agent.Reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	box := proc.Sandbox{ReadOnly: []string{r.copyDir()}, Hidden: []string{r.Site.Root()}}
	if repo := r.Site.Repo; repo != nil {
		box.Hidden = append(box.Hidden, repo.CommonDir)
	}
	reply, err := r.Site.Shell(r.Run).Call(ctx, host.Call{
		Agent: spec.Agent, Name: a.ID, Iteration: a.Round, Phase: "lens", Withheld: signposts,
		Request: agent.Request{
			Prompt: r.relative(prompt), Dir: r.copyDir(), ReadOnly: true, Timeout: spec.AgentTimeout, Left: a.Left, Sandbox: r.Site.Sandbox(spec.Sandbox, box),
			// Without a ceiling, git would find a repository above the copy, such as one of dotfiles.
			Env: []string{"HONE_LENS=" + string(a.Lens), "GIT_CEILING_DIRECTORIES=" + filepath.Dir(r.copyDir())},
			Activity: func(line string) {
				if path := forbidden.Attempt(r.relative(line)); path != "" {
					cancel(forbidden.Error{Path: path})
				}
				r.Watcher.Activity(line)
			},
		},
	})
	return reply, cmp.Or(context.Cause(ctx), err)
}

// relative makes paths in the checkout and in the copy count from the root, so
// that a lens is not led to the one, nor a task to the other.
func (r *Refiner) relative(s string) string {
	for _, root := range []string{r.copyDir(), r.Site.Root()} {
		// Not /app in /apple, nor in src/app.
		whole := regexp.MustCompile(`(^|[^\w./-])` + regexp.QuoteMeta(strings.ToValidUTF8(root, "")) + `(/|\.?(?:$|[^\w.-]))`)
		if root != "/" {
			s = whole.ReplaceAllString(s, "$1.$2")
		}
	}
	return s
}

// unusable says why the reply of a call that did not fail is no prompt.
func unusable(refined string, reply agent.Reply) *run.Failure {
	f := run.Failure{Kind: run.Transient, Output: reply.Stderr}
	switch {
	case reply.OverBudget:
		f.Message = "the budget ran out during the call"
	case refined == "":
		f.Message = "the agent's reply was empty"
	case len(refined) > lens.MaxBytes:
		f.Message = fmt.Sprintf("the agent's reply was over %d KB", lens.MaxBytes>>10)
	default:
		return nil
	}
	return &f
}
