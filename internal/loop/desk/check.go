package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hone/hone/internal/git"
	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/loop/prompt"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/scope"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
	"github.com/hone/hone/internal/text/textfile"
)

// CheckCommand is the hidden command of hone that runs a Check.
const CheckCommand = "check-change"

// Check lets an agent measure its workspace as hone would. It runs as the agent,
// inside whatever sandbox that has, so it needs no approval and its readings count for nothing.
type Check struct {
	Dir string
	// Base is the commit that the attempt builds on, and Before what hone read there, if anything.
	Base     sha.Commit
	Before   *Before
	Commands bench.Commands
	Form     *bench.Form

	// scratch is the folder that the check was read from.
	scratch string
}

// OfferCheck puts a script on the desk, and returns the command that runs it. That is empty on
// a machine that has not been told how the run measures. The agent can read all that c holds.
func (d *Desk) OfferCheck(c Check) (command string, err error) {
	if c.Commands.Verify == "" {
		return "", nil
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	terms, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	script := filepath.Join(d.Scratch, "measure.sh")
	source := fmt.Sprintf("#!/bin/sh\nexec %s %s %s \"$@\"\n", text.ShellQuote(self), CheckCommand, text.ShellQuote(script+".json"))
	// Gemini refuses a command that spells out a path which an earlier one has printed.
	return `sh "$HONE_SCRATCH/measure.sh"`, errors.Join(textfile.Write(script+".json", terms), textfile.Write(script, []byte(source)))
}

// ReadCheck returns the Check that OfferCheck stored at path.
func ReadCheck(path string) (c Check, err error) {
	terms, err := textfile.ReadBytes(path, 1<<20)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(terms, &c); err != nil || len(c.Commands.Metrics) == 0 {
		return c, fmt.Errorf("%s is not as hone wrote it; run the verify command yourself", path)
	}
	c.scratch = filepath.Dir(path)
	return c, nil
}

// Run builds the workspace, and measures it once or, given the word "profile", profiles it.
// Either way it then names what would void the attempt.
func (c Check) Run(ctx context.Context, s *host.Site, args []string, out io.Writer) error {
	look := c.measure
	switch {
	case len(args) == 0:
	case !slices.Equal(args, []string{"profile"}):
		return errors.New(`give measure.sh no argument to measure, or the word "profile"`)
	case c.Commands.Profile == "":
		return errors.New("this run has no profile command; run a profiler yourself, and have it write to $HONE_SCRATCH")
	default:
		look = c.profile
	}
	if err := s.NeedRepo(); err != nil {
		return err
	}
	before, err := s.Repo.Dirty(ctx)
	if err != nil {
		return err
	}
	shell := host.Shell{Site: s}
	if c.Commands.Build != "" {
		_, fault, failure := shell.Run(ctx, c.command("build", c.Commands.Build, nil))
		err = explain(fault, failure)
	}
	if err == nil {
		err = look(ctx, shell, out)
	}
	return errors.Join(err, c.tidy(ctx, s, before, out), c.checkScope(ctx, s.Repo, out))
}

func (c Check) command(role, line string, okExit []int) host.Command {
	return host.Command{Role: role, Text: line, Dir: c.Dir, Env: []string{"HONE_SEED=1"}, Timeout: c.Commands.Timeout, OKExit: okExit}
}

func explain(fault *run.Fault, err error) error {
	if fault != nil {
		return errors.New(fault.Detail + "\n" + fault.Output)
	}
	return err
}

func (c Check) measure(ctx context.Context, shell host.Shell, out io.Writer) error {
	queries := c.Commands.Queries(c.Form)
	r, err := measure.Read(ctx, shell, c.command("verify", c.Commands.Verify, c.Commands.OKExit), queries, false)
	if err := explain(r.Fault, err); err != nil {
		return err
	}
	name := queries[0].Name
	unit := r.Form.Units[name]
	_, err = fmt.Fprintln(out, text.Paragraphs(r.Ending, "hone reads "+name+" as "+metric.Format(r.Sample.Value, unit)+"."+c.Before.compare(r.Sample, unit)))
	return err
}

// profile prints what a prompt would show, and leaves the whole output in the scratch folder.
func (c Check) profile(ctx context.Context, shell host.Shell, out io.Writer) error {
	path := filepath.Join(c.scratch, "profile.log")
	log, err := os.Create(path)
	if err != nil {
		return err
	}
	command := c.command("profile", c.Commands.Profile, c.Commands.OKExit)
	command.Stdout, command.Stderr = log, log
	_, fault, err := shell.Run(ctx, command)
	if err := errors.Join(explain(fault, err), log.Close()); err != nil {
		return err
	}
	output, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	code := func() prompt.Vocabulary { return ReadCode(ctx, shell.Site.Repo, c.Base, c.Commands.Scope) }
	shown := prompt.NewProfile(shell.Site.Masker.Mask(text.Plain(string(output))), "", code)
	_, err = fmt.Fprintln(out, text.Paragraphs(shown.String(), "The whole output is in $HONE_SCRATCH/profile.log."))
	return err
}

// checkScope names the changes for which the attempt would be discarded unmeasured.
func (c Check) checkScope(ctx context.Context, repo *git.Repo, out io.Writer) error {
	dirty, unlisted := repo.Dirty(ctx)
	// In a rework, HEAD has a part of the change already.
	patch, unread := repo.Git(ctx, "diff", "--no-ext-diff", "--no-color", "--no-renames", string(c.Base), "--")
	tracked, err := repo.Files(ctx, c.Base)
	if err := errors.Join(unlisted, unread, err); err != nil {
		return err
	}
	var refusals []string
	for _, file := range dirty {
		change := scope.Change{Path: file, Status: scope.Added}
		if slices.Contains(tracked, file) {
			change.Status = scope.Modified
		}
		if v := c.Commands.Scope.Check([]scope.Change{change}); v != nil {
			refusals = append(refusals, v.Detail)
		}
	}
	if v := scope.Suppressions(patch + "\n"); v != nil && !c.Commands.Scope.AllowSuppressions {
		refusals = append(refusals, v.Detail)
	}
	if len(refusals) > 0 {
		_, err = fmt.Fprintf(out, "\nAs it stands the attempt would be void. Undo or remove each of these:\n%s\n", text.Head("- "+strings.Join(refusals, "\n- "), 4<<10))
	}
	return err
}

// tidy takes back what the commands wrote outside the scope, which would void the
// attempt. A file in scope may be one that the agent was editing meanwhile, so it is only named.
func (c Check) tidy(ctx context.Context, s *host.Site, before []string, out io.Writer) error {
	after, err := s.Repo.Dirty(ctx)
	if err != nil {
		return err
	}
	written := slices.DeleteFunc(after, func(file string) bool { return slices.Contains(before, file) })
	inScope := c.Commands.Scope.Editable(written)
	if len(inScope) > 0 {
		fmt.Fprintf(out, "Measuring wrote %s. Undo that, unless it belongs to your change.\n", text.Few(inScope))
	}
	head, err := s.Repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	for _, file := range written {
		if !slices.Contains(inScope, file) {
			err = errors.Join(err, restore(ctx, s, head, file))
		}
	}
	return err
}

// restore makes a file what it is in a commit. Git cannot do that here, because a sandbox keeps the index read-only.
func restore(ctx context.Context, s *host.Site, commit sha.Commit, file string) error {
	content, err := s.Repo.ReadFile(ctx, commit, file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return os.RemoveAll(s.Path(file))
	case err != nil:
		return err
	}
	return textfile.Write(s.Path(file), content)
}
