package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hone/hone/internal/host"
	loopconfig "github.com/hone/hone/internal/loop/config"
	plandrive "github.com/hone/hone/internal/loop/plan/drive"
	"github.com/hone/hone/internal/proc"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/run/narrate"
	"github.com/hone/hone/internal/run/option"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/view/term"
)

const (
	// shortCommit is the fewest digits that name a commit to approve.
	shortCommit = 12
	// maxShownFile keeps one file of data from pushing the scripts off the screen.
	maxShownFile = 16 << 10
)

// planSettings are the flags of `hone run` that a plan takes, and passes on.
var planSettings = strings.Fields(`goal metric direction scope guard profile forbid allow-tests
	iterations duration max-cost max-tokens verify-timeout agent-timeout backoff
	agent agent-cmd agent-arg model effort cheap-model cheap-effort prices sandbox
	setup copy link from include-dirty`)

// planning is one call of `hone plan`.
type planning struct {
	*App
	plandrive.Request
	site     *host.Site
	yes      bool
	approved string
	// shown is the last draft that the user saw.
	shown *plandrive.Draft
}

// planReport is what `hone plan --json` prints.
type planReport struct {
	PlanID string `json:"plan_id"`
	// Status is ready, needs_approval, interrupted or failed.
	Status string     `json:"status"`
	Reason string     `json:"reason"`
	Branch string     `json:"branch"`
	Commit sha.Commit `json:"commit"`
	// Command starts the run, and Continue goes on with a draft that is not ready.
	Command  string   `json:"command"`
	Continue string   `json:"continue"`
	Baseline *float64 `json:"baseline"`
	Unit     string   `json:"unit"`
	Drafts   int      `json:"drafts"`
	Tokens   int64    `json:"tokens"`
	CostUSD  *float64 `json:"cost_usd"`
	Logs     string   `json:"logs"`
}

func (app *App) planCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     `plan "GOAL"`,
		GroupID: groupStart,
		Short:   "Have the agent draft a benchmark, a guard and a scope",
		Long: "Have the agent draft a benchmark, a guard and a hone.yaml on a branch. Once you\n" +
			"approve them, hone tries them and prints the command that starts the run.\n" +
			"Your checkout is not touched. Settings that you give win over the draft's.",
		Example: `  hone plan "Make parsing faster"` + "\n" + `  hone plan "Shrink the bundle" --scope src --guard "npm test" --setup "npm ci"`,
	}
	p := &planning{App: app, Request: plandrive.Request{Flags: plandrive.Flags{}, Drafts: 3}}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(option.Count(&p.Drafts), "drafts", "ask the agent for at most `n` drafts")
	cmd.Flags().StringVar(&p.Branch, "draft", "", "go on from the draft on this `branch`")
	cmd.Flags().StringVar(&p.approved, "approved-commit", "", "approve the draft if it is exactly this `commit`")
	cmd.Flags().BoolVarP(&p.yes, "yes", "y", false, "try what the agent drafts without asking")
	app.addJSONFlag(cmd)
	addGroups(cmd, recordingGroups(p.Flags)...)
	shortenHelp(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if len(args) == 1 {
			p.Flags["goal"] = args
		}
		switch {
		case len(args) > 1 || strings.TrimSpace(strings.Join(p.Flags["goal"], "")) == "":
			return usagef(`give the goal as one argument, in quotes: hone plan "Make parsing faster"`)
		case p.Drafts == 0 && p.Branch == "":
			return usagef("--drafts must be 1 or more, unless --draft names one to try")
		case p.approved != "" && (p.Branch == "" || len(p.approved) < shortCommit):
			return usagef("--approved-commit goes with --draft BRANCH, and takes at least %d digits of the commit that you read", shortCommit)
		}
		p.site, err = app.repository(cmd.Context())
		if err != nil {
			return err
		}
		return p.run(cmd.Context())
	}
	return cmd
}

// recordingGroups returns the flags of planSettings, which note in typed what they are given.
func recordingGroups(typed plandrive.Flags) []option.Group {
	var groups []option.Group
	for _, g := range loopconfig.New().Groups {
		kept := &pflag.FlagSet{}
		g.Flags.VisitAll(func(f *pflag.Flag) {
			if slices.Contains(planSettings, f.Name) {
				f.Value, f.DefValue = recorder{f.Value, f.Name, typed}, strings.Trim(f.DefValue, "[]")
				kept.AddFlag(f)
			}
		})
		groups = append(groups, option.Group{Name: g.Name, Flags: kept})
	}
	return groups
}

type recorder struct {
	pflag.Value
	name  string
	typed plandrive.Flags
}

func (r recorder) String() string { return strings.Trim(r.Value.String(), "[]") }

func (r recorder) Set(value string) error {
	if err := r.Value.Set(value); err != nil {
		return err
	}
	if _, repeats := r.Value.(pflag.SliceValue); !repeats {
		r.typed[r.name] = nil
	}
	if r.Type() == "bool" {
		value = r.Value.String()
	}
	r.typed[r.name] = append(r.typed[r.name], value)
	return nil
}

func (p *planning) run(ctx context.Context) error {
	planner, err := plandrive.New(ctx, p.site, p.Request)
	if err != nil {
		return usage(err)
	}
	p.sayEach("note", planner.Findings.Notes...)
	p.sayEach("warning", planner.Findings.Warnings...)
	lines := term.NewLines(p.Stderr, run.Cadence{}, nil)
	defer func() { lines.Close() }()
	planner.Watcher = lines
	planner.Approve = func(ctx context.Context, d *plandrive.Draft) bool {
		// The narration starts afresh, so that no sign of life is written over the question.
		lines.Close()
		approved := p.approve(ctx, d)
		lines = term.NewLines(p.Stderr, run.Cadence{}, nil)
		planner.Watcher = lines
		return approved
	}
	// A plan has no step worth finishing, so the first Ctrl-C ends it.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ctx, _, release := interruptible(ctx, func(string) { cancel() })
	defer release()
	defer proc.KeepAwake(ctx, p.Environ)()
	flags, err := planner.Draft(ctx)
	return p.conclude(planner, flags, err)
}

// approve shows a draft. --yes covers only what the agent has just written at the
// operator's request: a stored draft is as foreign as any file in the repository.
func (p *planning) approve(ctx context.Context, d *plandrive.Draft) bool {
	p.show(ctx, d)
	if (p.approved != "" && strings.HasPrefix(string(d.Commit), p.approved)) || (p.yes && !d.Stored) {
		return true
	}
	return p.confirm(ctx, "Try this draft? Its commands will run on this machine as you.")
}

func (p *planning) show(ctx context.Context, d *plandrive.Draft) {
	from, patch := d.Origin, d.Patch
	p.sayf("\nDraft %.*s, on the branch %s", shortCommit, d.Commit, d.Branch)
	if p.shown != nil {
		if since, err := p.site.Repo.Diff(ctx, p.shown.Commit, d.Commit, false); err == nil {
			from, patch = p.shown.Commit, since
			p.sayf("It differs from the last like this:")
		}
	}
	p.shown = d
	for file := range strings.SplitSeq(strings.TrimPrefix(patch, "diff --git "), "\ndiff --git ") {
		head := text.Head(file, maxShownFile)
		p.sayf("\ndiff --git %s", text.Visible(strings.ReplaceAll(p.site.Masker.Mask(head), "\t", "    ")))
		if len(head) < len(file) {
			p.sayf("warning: That file is not shown in full. Read it with `git diff %.*s %.*s`.", shortCommit, from, shortCommit, d.Commit)
		}
	}
	if d.Remarks != "" {
		p.sayf("\nThe agent says:\n  %s", strings.ReplaceAll(d.Remarks, "\n", "\n  "))
	}
	p.sayf("")
	findings := d.Findings
	findings.Notes = nil // the run will give them
	p.showContract(p.site, d.Contract, findings)
}

// conclude prints how the plan ended. Only a command that starts a run goes to stdout.
func (p *planning) conclude(planner *plandrive.Planner, flags plandrive.Flags, err error) error {
	report := planReport{Status: "failed"}
	// There is no machine if the plan could not even be opened.
	m := planner.Machine
	if m != nil {
		report.PlanID, report.Logs = planner.Run.ID, planner.Run.Logs()
		report.Drafts, report.Tokens, report.CostUSD = m.Drafts, m.Spent.Tokens, m.Spent.Cost()
		report.Branch, report.Commit = m.Branch, m.Kept
	}
	if spend := narrate.Cost(report.Tokens, report.CostUSD); spend != "" {
		p.sayf("Planning took %s.", spend)
	}
	again := p.Flags.Without("from", "include-dirty")
	again["draft"] = []string{report.Branch}
	advice, command, code := "", "", exitFailed
	if report.Logs != "" {
		advice = "The logs are in " + report.Logs
	}
	switch {
	case err == nil:
		report.Status, code = "ready", exitOK
		report.Baseline, report.Unit = m.Proof.Baseline, m.Proof.Unit
		report.Command = p.commandLine("run", flags) + " --yes"
		command = report.Command + "\n"
		p.sayf("\nThe draft works, and is on the branch %s. Start the run with:\n", report.Branch)
	case errors.Is(err, plandrive.ErrNotApproved):
		report.Status, code = "needs_approval", exitRefused
		again["approved-commit"] = []string{string(report.Commit)[:shortCommit]}
		advice = "To try exactly this draft, run the command below. To edit it first, commit to its branch and leave out --approved-commit."
	case errors.Is(err, context.Canceled):
		report.Status, code, err = "interrupted", exitInterrupted, errors.New("interrupted")
	}
	if err != nil {
		report.Reason = text.Plain(p.site.Masker.Mask(err.Error()))
		p.sayf("hone: %s", text.Paragraphs(report.Reason, advice))
		if report.Branch != "" {
			report.Continue = p.commandLine("plan", again)
			p.sayf("The draft is kept on the branch %s. Go on with:\n\n  %s", report.Branch, report.Continue)
		}
	}
	return cmp.Or(p.printResult(report, command), exit(code))
}

// commandLine names hone as it was called, so that the line works off PATH too.
func (p *planning) commandLine(command string, flags plandrive.Flags) string {
	program := os.Args[0]
	if strings.Contains(program, "/") {
		program = p.absolute(program)
	}
	return text.ShellQuote(program) + " " + command + " " + flags.Arguments(p.site.Masker)
}
