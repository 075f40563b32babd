package autoresearch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/loop/statefile"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/text"
)

// spec reads the flags of init, and returns all that is wrong with them.
func (c *call) spec(now time.Time) (statefile.Spec, []error) {
	v := c.values
	spec := statefile.Spec{
		RunID: cmp.Or(v["run-tag"], "run-"+strconv.FormatInt(now.UnixMilli(), 36)), Goal: v["goal"], Scope: v["scope"],
		Metric: v["metric"], Baseline: v["baseline"], Verify: v["verify"], Guard: v["guard"], StopCondition: v["stop-condition"],
		DurationText: v["duration"], KeepLabels: c.labels("required-keep-labels"), StopLabels: c.labels("required-stop-labels"),
	}
	var problems []error
	for _, name := range []string{"goal", "metric", "verify"} {
		if strings.TrimSpace(v[name]) == "" {
			problems = append(problems, fmt.Errorf("--%s is required", name))
		}
	}
	var errs [5]error
	spec.Direction, errs[0] = c.choice("direction", run.Lower, run.Lower, run.Higher)
	spec.Mode, errs[1] = c.choice("mode", statefile.Foreground, statefile.Foreground, statefile.Background)
	spec.Iterations, errs[2] = c.count("iterations", 0)
	spec.MaxNoProgress, errs[3] = c.count("max-no-progress", 0)
	spec.Duration, errs[4] = duration(v["duration"])
	return spec, slices.DeleteFunc(append(problems, errs[:]...), func(err error) bool { return err == nil })
}

func duration(value string) (time.Duration, error) {
	if value == "" {
		return 0, nil
	}
	withUnit := value
	if strings.Trim(value, "0123456789") == "" {
		withUnit += "s"
	}
	d, err := option.ParseDuration(withUnit)
	if err != nil || d < time.Second {
		return 0, fmt.Errorf("--duration must be a positive number of seconds, or a time such as 1h30m, not %q", value)
	}
	return d, nil
}

func (c *call) validate(context.Context) error {
	_, problems := c.spec(time.Now())
	messages := text.Strings(problems)
	valid := len(problems) == 0
	switch {
	case c.on("json"):
		if err := c.printJSON(object{"valid": valid, "errors": messages}); err != nil || valid {
			return err
		}
		return failure("")
	case !valid:
		return failure(strings.Join(messages, "\n"))
	}
	c.say("The configuration is valid.")
	return nil
}

func (c *call) init(ctx context.Context) error {
	state, err := c.create(ctx)
	if err != nil {
		return err
	}
	return c.printJSON(state)
}

func (c *call) launch(ctx context.Context) error {
	c.values["mode"] = statefile.Background
	state, err := c.create(ctx)
	if err != nil {
		return err
	}
	path := resolve(c.files.Root, cmp.Or(c.values["launch-path"], statefile.Folder+"/launch.json"))
	manifest, err := json.MarshalIndent(object{"run_id": state.Text("run_id"), "goal": state.Text("goal"), "mode": statefile.Background}, "", "  ")
	if err == nil && !c.on("dry-run") {
		err = c.files.Write(path, append(manifest, '\n'))
	}
	if err != nil {
		return err
	}
	return c.printJSON(object{"status": "launched", "run_id": state.Text("run_id"), "launch_path": path})
}

func (c *call) create(ctx context.Context) (*statefile.State, error) {
	now := time.Now()
	spec, problems := c.spec(now)
	if err := errors.Join(append(problems, c.files.Check())...); err != nil {
		return nil, err
	}
	state := c.files.New(spec, now)
	if _, err := statefile.Parse(string(state.Bytes())); err != nil {
		return nil, fmt.Errorf("the state would be unreadable: %w", err)
	}
	if c.on("dry-run") {
		return state, c.checkRoom(ctx)
	}
	unlock, err := c.files.Lock()
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := c.checkRoom(ctx); err != nil {
		return nil, err
	}
	if err := c.files.Retire(); err != nil {
		return nil, err
	}
	table, err := c.files.ReadResults()
	if err != nil {
		return nil, err
	}
	if err := c.files.Append(table); err != nil {
		return nil, err
	}
	return state, c.files.Write(c.files.State, state.Bytes())
}

func (c *call) checkRoom(ctx context.Context) error {
	if _, err := os.Lstat(c.files.State); err == nil && !c.on("fresh-start") {
		return fmt.Errorf("%s already exists; add --fresh-start to archive it and start over", c.files.State)
	}
	if state, err := c.files.Read(); err == nil { // what cannot be read names no run
		if stored, _ := c.measuredBy(ctx, state); stored != nil && stored.Live() {
			return fmt.Errorf("hone is at work on run %s; end it with `hone stop --now --run %[1]s` first", stored.ID)
		}
	}
	return nil
}
