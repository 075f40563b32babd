package autoresearch

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/loop/statefile"
)

func (c *call) stop(context.Context) error {
	return c.control("stop_requested", func(state *statefile.State) error {
		if err := checkControllable(state, "stopped"); err != nil {
			return err
		}
		if !state.Finished() {
			state.Set("status", statefile.Stopping)
		}
		state.Set(statefile.StopRequested, true)
		state.Set(statefile.BackgroundActive, false)
		return nil
	}, nil)
}

func (c *call) resume(context.Context) error {
	return c.control("resumed", func(state *statefile.State) error {
		if err := checkControllable(state, "resumed"); err != nil {
			return err
		}
		state.Set("status", statefile.Running)
		state.Set(statefile.StopRequested, false)
		state.Set(statefile.NeedsHuman, false)
		state.Set(statefile.BackgroundActive, true)
		if len(state.List("label_requirements.stop")) > 0 { // or the run would stop again at once
			state.Set(statefile.StopReady, false)
		}
		return nil
	}, nil)
}

func (c *call) complete(ctx context.Context) error {
	wasOpen := false
	return c.control("completed", func(state *statefile.State) error {
		wasOpen = !state.Finished()
		state.Finish(statefile.Completed)
		return nil
	}, func(state *statefile.State) error {
		// hone does not read the status back, so its run has to be told.
		stored, err := c.measuredBy(ctx, state)
		if stored == nil || !wasOpen {
			return err
		}
		return stored.Stop(false)
	})
}

func checkControllable(state *statefile.State, verb string) error {
	switch {
	case state.Text("mode") != statefile.Background:
		return fmt.Errorf("only background runs can be %s; end this one with `autoresearch complete`", verb)
	case state.Text("status") == statefile.Completed:
		return errors.New("completed runs cannot be " + verb + "; start another with `autoresearch init --fresh-start`")
	}
	return nil
}

func (c *call) control(outcome string, edit, then func(*statefile.State) error) error {
	state, err := c.change(edit, then)
	if err != nil {
		return err
	}
	return c.printJSON(object{"status": outcome, "run_id": state.Text("run_id")})
}
