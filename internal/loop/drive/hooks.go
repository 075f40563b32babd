package drive

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/run"
)

const hookTimeout = time.Minute

func (r *Runner) endHooks(ctx context.Context, s run.Summary) {
	hooks := r.Machine.Contract.Hooks
	if s.Status == run.Blocker {
		r.hook(ctx, "blocker", hooks.Blocker, s, nil)
	}
	if s.Status != run.Waiting && s.Status != run.Interrupted {
		r.hook(ctx, "end", hooks.End, s, nil)
	}
}

// hook runs a notification in the user's checkout, where no agent's code is.
// Facts reach it as variables, never as part of its text. A failure only warns.
func (r *Runner) hook(ctx context.Context, name, command string, s run.Summary, row *run.Row) {
	if command == "" {
		return
	}
	iteration, value, commit, description := s.Iterations, s.Best, s.Head, s.Reason
	if row != nil {
		iteration, commit, description = row.Iteration, row.Commit, row.Description
		value, _ = row.Judged()
	}
	_, fault, err := r.Site.Shell(r.Run).Run(ctx, host.Command{
		Role: "on-" + name, Text: command, Dir: r.Site.Root(), Log: fmt.Sprintf("%d.hook", iteration), Timeout: hookTimeout,
		Env: []string{
			"HONE_EVENT=" + name, "HONE_RUN_ID=" + s.RunID, "HONE_BRANCH=" + s.Branch, "HONE_STATUS=" + string(s.Status),
			"HONE_GOAL=" + s.Goal, "HONE_METRIC=" + s.Metric, "HONE_BASELINE=" + optional(s.Baseline), "HONE_VALUE=" + optional(value),
			"HONE_ITERATION=" + strconv.Itoa(iteration), "HONE_COMMIT=" + string(commit), "HONE_DESCRIPTION=" + description,
		},
	})
	switch {
	case err != nil && ctx.Err() == nil:
		r.Watcher.Warn(err.Error())
	case fault != nil:
		r.Watcher.Warn(fault.Detail + "\n" + fault.Output)
	}
}

func optional(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'g', -1, 64)
}
