package scope

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/hone/hone/internal/text"
)

// chores are commands whose failure is not what anyone means to find out.
var chores = []string{
	":", ".", "source", "cd", "pushd", "popd", "echo", "printf", "set", "unset", "read", "shift", "trap", "umask", "ulimit", "exec", "true",
	"mkdir", "rm", "cp", "mv", "ln", "touch", "chmod", "cat", "ls", "pwd", "date", "sleep", "kill", "wait", "yes",
}

// Trap explains, with its cure, a place in a command or in the shell scripts
// that it runs where a failure does not reach the exit code. It returns "" if it
// sees none. Many such places are meant, so it only explains what a run has shown.
func Trap(command string, read func(path string) (string, bool)) string {
	return (&trapFinder{read: read}).script(command, 0)
}

// Unchecked is Trap for the one kind that is hardly ever meant: a command that
// the shell goes on from, whatever its exit code.
func Unchecked(command string, read func(path string) (string, bool)) string {
	return (&trapFinder{read: read, onlyUnchecked: true}).script(command, 0)
}

// trapFinder reads the text that one shell runs.
type trapFinder struct {
	read          func(path string) (string, bool)
	onlyUnchecked bool
	// file is "" for text that is part of the command.
	file, source      string
	errexit, pipefail bool
}

func (f *trapFinder) script(source string, depth int) string {
	if depth > maxScriptDepth || len(source) > maxScriptBytes {
		return ""
	}
	program, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return ""
	}
	f.source = source
	return f.sequence(program.Stmts, depth)
}

func (f *trapFinder) sequence(stmts []*syntax.Stmt, depth int) string {
	for i, stmt := range stmts {
		if trap := f.statement(stmt, depth); trap != "" {
			return trap
		}
		if f.errexit || i == len(stmts)-1 || !matters(stmt) || f.readsStatus(stmts[i+1]) {
			continue
		}
		if f.file == "" {
			return fmt.Sprintf("The shell goes on after %s fails, and reports only how the last command ended. Join the commands with && in place of `;` or a new line.", f.quote(stmt))
		}
		return fmt.Sprintf("%s goes on after %s fails, and reports only how its last command ended. Start the script with `set -e`.", f.file, f.quote(stmt))
	}
	return ""
}

func (f *trapFinder) readsStatus(stmt *syntax.Stmt) bool {
	return strings.Contains(f.text(stmt), "$?") || strings.Contains(f.text(stmt), "PIPESTATUS")
}

func (f *trapFinder) statement(stmt *syntax.Stmt, depth int) string {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return f.call(arguments(cmd), depth)
	case *syntax.Block:
		return f.sequence(cmd.Stmts, depth)
	case *syntax.Subshell:
		return f.sequence(cmd.Stmts, depth)
	case *syntax.TimeClause:
		if cmd.Stmt != nil {
			return f.statement(cmd.Stmt, depth)
		}
	case *syntax.BinaryCmd:
		return cmp.Or(f.joint(stmt, cmd), f.statement(cmd.X, depth), f.statement(cmd.Y, depth))
	}
	return ""
}

// joint looks at a pipe or an ||.
func (f *trapFinder) joint(stmt *syntax.Stmt, cmd *syntax.BinaryCmd) string {
	where := f.quote(stmt)
	if f.file != "" {
		where += " in " + f.file
	}
	switch {
	case f.onlyUnchecked || !matters(cmd.X):
	case isPipe(cmd) && !f.pipefail:
		return fmt.Sprintf("The pipe %s reports only how its last command ended, so a failure of %s is lost. "+
			"Drop the pipe (hone keeps the output in its logs), or write to a file and go on with &&.", where, f.quote(cmd.X))
	case cmd.Op == syntax.OrStmt && succeeds(cmd.Y):
		return fmt.Sprintf("The || of %s turns every failure into a success. Drop it; --ok-exit allows an exit code that is normal for verify.", where)
	}
	return ""
}

// call notes the shell's options, and follows a script into a shell of its own.
func (f *trapFinder) call(args []string, depth int) string {
	inner := &trapFinder{read: f.read, onlyUnchecked: f.onlyUnchecked}
	switch {
	case len(args) == 0:
		return ""
	case args[0] == "set":
		f.setOptions(args[1:])
		return ""
	case slices.Contains(shells, path.Base(args[0])):
		rest := inner.setOptions(args[1:])
		if len(rest) == 0 {
			return ""
		}
		if before := args[len(args)-len(rest)-1]; strings.HasPrefix(before, "-") && strings.Contains(before, "c") {
			inner.file = f.file
			return inner.script(strings.ReplaceAll(rest[0], Unknown, "$x"), depth+1)
		}
		inner.file = path.Clean(rest[0])
		source, _ := f.read(inner.file)
		return inner.script(source, depth+1)
	case strings.Contains(args[0], "/"):
		inner.file = path.Clean(args[0])
		if source, _ := f.read(inner.file); hasShellShebang(source) {
			shebang, _, _ := strings.Cut(source, "\n")
			inner.errexit = strings.Contains(shebang, " -e")
			return inner.script(source, depth+1)
		}
	}
	return ""
}

// setOptions reads the options of `set` or of a shell, and returns the words after them.
func (f *trapFinder) setOptions(args []string) []string {
	on := false
	for i, arg := range args {
		switch {
		case arg == "pipefail":
			f.pipefail = on
		case arg == "errexit":
			f.errexit = on
		case strings.HasPrefix(arg, "--"), i > 0 && strings.HasSuffix(args[i-1], "o"):
		case strings.HasPrefix(arg, "-"), strings.HasPrefix(arg, "+"):
			on = arg[0] == '-'
			if strings.Contains(arg, "e") {
				f.errexit = on
			}
		default:
			return args[i:]
		}
	}
	return nil
}

// matters reports whether a statement may fail in a way that someone should hear of.
func matters(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return !stmt.Background && len(cmd.Args) > 0 && !slices.Contains(chores, arguments(cmd)[0])
	case *syntax.TimeClause:
		return cmd.Stmt != nil && matters(cmd.Stmt)
	case *syntax.Subshell:
		return !stmt.Background && slices.ContainsFunc(cmd.Stmts, matters)
	case *syntax.Block:
		return !stmt.Background && slices.ContainsFunc(cmd.Stmts, matters)
	case *syntax.BinaryCmd:
		// An || deals with the failure, and so does `test && exit 1`.
		return !stmt.Background && cmd.Op != syntax.OrStmt && !exits(cmd.Y) && (matters(cmd.Y) || !isTest(cmd.X) && matters(cmd.X))
	}
	return false
}

func isPipe(cmd *syntax.BinaryCmd) bool { return cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll }

func isTest(stmt *syntax.Stmt) bool { return isCallOf(stmt, "[", "test") }

func succeeds(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return isCallOf(stmt, "true", ":", "echo", "printf") || ok && slices.Equal(arguments(call), []string{"exit", "0"})
}

func exits(stmt *syntax.Stmt) bool {
	if block, ok := stmt.Cmd.(*syntax.Block); ok {
		return slices.ContainsFunc(block.Stmts, exits)
	}
	return isCallOf(stmt, "exit")
}

func isCallOf(stmt *syntax.Stmt, programs ...string) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && slices.Contains(programs, arguments(call)[0])
}

func (f *trapFinder) text(stmt *syntax.Stmt) string {
	return f.source[stmt.Pos().Offset():min(int(stmt.End().Offset()), len(f.source))]
}

func (f *trapFinder) quote(stmt *syntax.Stmt) string {
	return "`" + text.Line(strings.TrimRight(f.text(stmt), "; "), 100) + "`"
}
