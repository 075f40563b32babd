package desk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/hone/hone/internal/host"
	"github.com/hone/hone/internal/measure"
	"github.com/hone/hone/internal/measure/bench"
	"github.com/hone/hone/internal/metric"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/textfile"
)

// CheckCommand is the hidden command of hone that runs a Check.
const CheckCommand = "check-change"

// Check lets an agent measure its workspace as hone would. It runs as the agent,
// inside whatever sandbox that has, so it needs no approval and its readings count for nothing.
type Check struct {
	Dir      string
	Commands bench.Commands
	Form     *bench.Form
}

// OfferCheck puts a script on the desk, and returns the command that runs it. That
// is empty on a machine that has not been told how the run measures.
func (d *Desk) OfferCheck(c Check) (command string, err error) {
	if c.Commands.Verify == "" {
		return "", nil
	}
	// The frozen files may be the holdout's, and the agent has no need of the other commands.
	c.Commands.Guard, c.Commands.Holdout, c.Commands.Profile, c.Commands.Scope.Frozen = "", "", "", nil
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	terms, err := json.Marshal(c)
	if err != nil {
		return "", err
	}
	script := filepath.Join(d.Scratch, "measure.sh")
	source := fmt.Sprintf("#!/bin/sh\nexec %s %s %s\n", text.ShellQuote(self), CheckCommand, text.ShellQuote(script+".json"))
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
	return c, nil
}

// Run builds and measures the workspace once, and prints verify's output and the metric.
func (c Check) Run(ctx context.Context, s *host.Site, out io.Writer) error {
	if err := s.NeedRepo(); err != nil {
		return err
	}
	before, err := s.Repo.Dirty(ctx)
	if err != nil {
		return err
	}
	return errors.Join(c.measure(ctx, host.Shell{Site: s}, out), c.tidy(ctx, s, before, out))
}

func (c Check) measure(ctx context.Context, shell host.Shell, out io.Writer) error {
	command := host.Command{Role: "build", Text: c.Commands.Build, Dir: c.Dir, Env: []string{"HONE_SEED=1"}, Timeout: c.Commands.Timeout}
	if command.Text != "" {
		_, fault, err := shell.Run(ctx, command)
		if fault != nil {
			err = errors.New(fault.Detail + "\n" + fault.Output)
		}
		if err != nil {
			return err
		}
	}
	command.Role, command.Text, command.OKExit = "verify", c.Commands.Verify, c.Commands.OKExit
	queries := c.Commands.Queries(c.Form)
	r, err := measure.Read(ctx, shell, command, queries, false)
	if r.Fault != nil {
		err = errors.New(r.Fault.Detail + "\n" + r.Fault.Output)
	}
	if err != nil {
		return err
	}
	name := queries[0].Name
	_, err = fmt.Fprintln(out, text.Paragraphs(r.Ending, "hone reads "+name+" as "+metric.Format(r.Sample.Value, r.Form.Units[name])+"."))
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
		if slices.Contains(inScope, file) {
			continue
		}
		if content, untracked := s.Repo.ReadFile(ctx, head, file); untracked != nil {
			err = errors.Join(err, os.RemoveAll(s.Path(file)))
		} else {
			err = errors.Join(err, textfile.Write(s.Path(file), content))
		}
	}
	return err
}
