package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view/report"
)

const ghTimeout = 2 * time.Minute

func (l *Landing) gh(ctx context.Context, stdin string, args ...string) (stdout string, _ proc.Result, _ error) {
	var out strings.Builder
	result, err := proc.Run(ctx, proc.Spec{
		Argv: append([]string{"gh"}, args...), Dir: l.repo.Root, Stdin: strings.NewReader(stdin), Stdout: &out, Timeout: ghTimeout,
		Env: append(proc.Environ(l.site.Environ).Without("GH_REPO"), "GH_PROMPT_DISABLED=1", "GH_NO_UPDATE_NOTIFIER=1"),
	})
	return strings.TrimSpace(out.String()), result, err
}

// findRemote checks that a pull request would hold the landed commits and no
// others, on the very commit that the gate tests against.
func (l *Landing) findRemote(ctx context.Context) (err error) {
	if !l.PR {
		return nil
	}
	if _, _, err := l.gh(ctx, "", "--version"); err != nil {
		return fmt.Errorf("--pr needs the GitHub CLI; install gh and run `gh auth login`, or leave --pr out and push the branch yourself (%w)", err)
	}
	t := &l.target
	t.remote, t.base, err = l.repo.Upstream(ctx, t.ref)
	if err != nil {
		return err
	}
	if t.remote == "" {
		return fmt.Errorf("--pr needs a target that is a branch on a remote, and %s is not; add a remote, or use --onto REMOTE/BRANCH", t.name)
	}
	head, err := l.user.RemoteHead(ctx, t.remote, t.base)
	switch theirs := t.remote + "/" + t.base; {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return fmt.Errorf("cannot reach %s: %s", t.remote, l.trees.Excerpt(err.Error()))
	case head == "":
		return fmt.Errorf("%s has no branch %s for the pull request to go to; push it first, or choose another with --onto", t.remote, t.base)
	case head != string(t.commit):
		return fmt.Errorf("%s is at %.12s on the remote, so a pull request would not be what was tested on %s; pull or push first, or run `git fetch %s` and use `--onto %s`",
			t.base, head, t, text.ShellQuote(t.remote), text.ShellQuote(theirs))
	}
	return l.findRepository(ctx)
}

// findRepository makes sure that the request is opened where the branch is pushed.
// Left to itself, gh prefers a remote named upstream.
func (l *Landing) findRepository(ctx context.Context) error {
	const byHand = "land without --pr, and push the branch yourself"
	t := &l.target
	address, err := l.repo.Address(ctx, t.remote)
	switch {
	case err != nil:
		return err
	case ownerAndName(address.Fetch) != ownerAndName(address.Push):
		return fmt.Errorf("%s fetches from %s and pushes to %s, so the branch would not be where the pull request is; %s", t.remote, address.Fetch, address.Push, byHand)
	case address.Only:
		return nil // unnamed, gh also sees through an alias in ssh's config
	}
	t.repository = address.Fetch
	_, result, err := l.gh(ctx, "", "repo", "view", "--json=url", "--", t.repository)
	if err == nil && (result.Exit != 0 || result.TimedOut) {
		return fmt.Errorf("the pull request would go to %s, and gh cannot reach that at %s:\n%s\nMend that, choose another remote with --onto REMOTE/BRANCH, or %s",
			t.remote, t.repository, l.trees.Excerpt(result.Tail), byHand)
	}
	return err
}

// ownerAndName returns what the URLs of one repository share, whether by ssh or https.
func ownerAndName(url string) string {
	parts := strings.FieldsFunc(strings.ToLower(url), func(r rune) bool { return r == '/' || r == ':' })
	return strings.TrimSuffix(strings.Join(parts[max(0, len(parts)-2):], "/"), ".git")
}

// propose pushes the branch and opens a pull request.
func (l *Landing) propose(ctx context.Context) error {
	t := l.target
	l.notef("Pushing %s to %s.", l.Branch, t.remote)
	err := l.user.Push(ctx, t.remote, l.Branch)
	if refusal, refused := errors.AsType[*git.Refusal](err); refused {
		return fail(PushFailed, "the push to "+t.remote+" failed", l.trees.Excerpt(refusal.Output),
			fmt.Sprintf("Try it yourself: git push %s %s", text.ShellQuote(t.remote), text.ShellQuote(l.Branch)))
	} else if err != nil {
		return err
	}
	create := []string{"pr", "create", "--base=" + t.base, "--head=" + l.Branch}
	if t.repository != "" {
		create = append(create, "--repo="+t.repository)
	}
	out, result, err := l.gh(ctx, l.site.Masker.Mask(l.description()),
		append(slices.Clip(create), "--title="+l.site.Masker.Mask(l.work.title()), "--body-file=-")...)
	if err != nil {
		return err
	}
	if result.Exit != 0 || result.TimedOut {
		for i, word := range create {
			create[i] = text.ShellQuote(word)
		}
		return fail(PRFailed, "the branch is pushed, but gh did not open the pull request", l.trees.Excerpt(result.Tail),
			"Try it yourself: gh "+strings.Join(create, " ")+" --fill")
	}
	l.result.Status, l.result.URL = Proposed, text.Line(out[strings.LastIndexByte(out, '\n')+1:], 500)
	return nil
}

// description is the run's report, with the gate's figures in place of the run's
// and only the keeps that were landed.
func (l *Landing) description() string {
	s, rows, r := l.summary, l.view.Rows(), l.result
	s.Warnings = r.Warnings
	if l.named != l.run {
		// The rows are the last task's alone, and the request lists the commits itself.
		rows = nil
		s.Reason, s.Outcome = text.Count(len(r.Commits), "commit")+" from hone refine", "it ended with "+narrate.Words(s.Reason)
	}
	notes := []string{fmt.Sprintf("Rebased on %.12s.", r.OntoCommit)}
	if r.Gain != nil {
		s.Headline, s.Baseline, s.Best = r.Gain, &r.Gain.Start, &r.Gain.Final
		rows = slices.DeleteFunc(slices.Clone(rows), func(row run.Row) bool {
			return row.Status == run.Keep && !slices.ContainsFunc(r.Commits, func(c Commit) bool { return slices.Contains(c.Iterations, row.Iteration) })
		})
		notes = append(notes, "The figure at the top was measured there, and had to pass the gate. The table is from the run.")
	}
	if len(r.Passed) > 0 {
		notes = append(notes, "Passed: "+text.List(r.Passed)+".")
	}
	for _, g := range groups(rows) {
		notes = append(notes, proof(g)+" A member's own figure is an estimate that its selection flatters.")
	}
	for _, removal := range r.Pruning {
		if removal.Dropped {
			notes = append(notes, "Pruning: "+removal.String()+".")
		}
	}
	return report.Markdown(s, rows) + "\n### Landing\n\n- " + text.Head(strings.Join(notes, "\n- "), 10_000) + "\n"
}
