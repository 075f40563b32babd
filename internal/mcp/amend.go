package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/view"
	"github.com/hone/hone/internal/view/redirect"
)

type amendArgs struct {
	runArgs
	redirect.Wish
	Seal string `json:"seal,omitempty" jsonschema:"leave this out to see what would change; to go ahead, call again with the seal of that answer"`
}

type amendment struct {
	RunID string `json:"run_id"`
	Goal  string `json:"goal"`
	*redirect.Preview
	// Progress is "not_sent", or else a view.Progress.
	Progress view.Progress `json:"progress"`
	Message  string        `json:"message"`
}

func amend(ctx context.Context, here *host.Site, args amendArgs) (any, error) {
	if here.Getenv("HONE_RUN_ID") != "" {
		return nil, errors.New("hone itself started you, so you cannot amend a run; do the work that it gave you")
	}
	v, _, err := args.controlled(here)
	if err != nil {
		return nil, err
	}
	preview, err := redirect.Consider(ctx, here, v, args.Wish)
	if err != nil {
		return nil, err
	}
	if preview.Overrules {
		return nil, fmt.Errorf("a review vetoed attempt %d, and only the user can overrule that; ask them, and do not do it for them", args.Retry)
	}
	answer := amendment{
		RunID: v.Run.ID, Goal: here.Masker.Mask(text.Line(v.Summary().Goal, 200)), Preview: preview, Progress: "not_sent",
		Message: "Nothing has changed. If this is what the user wants, call again with this run and this seal.",
	}
	if args.Seal == "" {
		return answer, nil
	}
	work, err := preview.Send(ctx, args.Seal)
	if err != nil {
		return nil, err
	}
	if work != nil {
		err = work(ctx)
	}
	if err := errors.Join(err, v.Refresh()); err != nil {
		return nil, fmt.Errorf("%w; the amendment was sent, and status says whether it still waits", err)
	}
	if all := v.Amendments(); len(all) > 0 {
		newest := all[len(all)-1]
		answer.Progress, answer.Message = newest.Progress, here.Masker.Mask(newest.Text)
	}
	return answer, nil
}
