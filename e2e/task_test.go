package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/testkit/gittest"
)

// taskResult is a result of 20 lines or more. grade is as in "success GREEN 95".
func taskResult(grade string, body ...string) string {
	g := strings.Fields(grade)
	return fmt.Sprintf("---\nstatus: %s\nquality: %s\ncompleteness: %s\nerrors: []\n---\n# Result\n%s%s\n\n<!-- COMPLETE -->\n",
		g[0], g[1], g[2], strings.Repeat("Text.\n", 12), strings.Join(body, "\n"))
}

// gives is a script whose final message is taskResult.
func gives(grade string, body ...string) string {
	return "printf %s '" + taskResult(grade, body...) + "'"
}

const topGrade = "success GREEN 100"

// byRound is an agent that runs the nth script in round n, and the last from then on.
func byRound(scripts ...string) string {
	var cases strings.Builder
	for i, script := range scripts[:len(scripts)-1] {
		fmt.Fprintf(&cases, "%d) %s\n;; ", i+1, script)
	}
	return `cat > "$T/prompt.$HONE_ITERATION.$HONE_PHASE"; case $HONE_ITERATION in ` + cases.String() + "*) " + scripts[len(scripts)-1] + "\n;; esac"
}

func taskArgs(agent string, flags ...string) []string {
	return append([]string{"task", "Raise the value", "--agent-cmd", agent, "--backoff", "10ms", "--json"}, flags...)
}

func (p *project) task(agent string, flags ...string) result {
	p.t.Helper()
	return p.hone(taskArgs(agent, flags...)...)
}

// newPlainFolder is a project outside any repository.
func newPlainFolder(t *testing.T, files map[string]string) *project {
	p := projectAt(t, gittest.At(t, t.TempDir()))
	for name, content := range files {
		p.Write(name, content)
	}
	return p
}

// taskFile returns a file of a task's folder.
func taskFile(t *testing.T, s run.Summary, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(filepath.Dir(s.Report), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func wantTaskFiles(t *testing.T, s run.Summary, want string) {
	t.Helper()
	entries, _ := os.ReadDir(filepath.Dir(s.Report))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	equal(t, "files", strings.Join(names, " "), want)
}

// Each call is complete as it stands: hone finds the agent, and asks nothing.
func TestTaskExamples(t *testing.T) {
	t.Parallel()
	reference := []string{"## Endpoints", "## Data Models", "## Error Codes", "## Rate Limiting", strings.Repeat("More.\n", 130)}
	for name, c := range map[string]struct {
		args    []string
		files   map[string]string
		results []string
		// feedback is in feedback_1.md, and report in the report.
		dir, feedback, report string
	}{
		"security review": {
			args:    []string{"Review authentication.py for OWASP Top 10 vulnerabilities"},
			results: []string{taskResult(topGrade, "```", "## Findings", "```"), taskResult("success GREEN 90", "## Findings")},
			dir:     "refine_output", feedback: "`## Findings`", report: "GREEN and 90%, for a task of type review",
		},
		"lower thresholds": {
			args:    []string{"Generate OpenAPI specification for user service", "--quality-threshold=YELLOW", "--completeness-threshold=80", "--max-rounds=4"},
			results: []string{taskResult("success YELLOW 79"), taskResult("success YELLOW 80")},
			dir:     "refine_output", feedback: "79%, below the threshold of 80%", report: "final_quality: YELLOW",
		},
		"task file and config": {
			args: []string{"--task-file=customer_analysis_task.md", "--config=analysis_standards.yaml", "--output-dir=./analysis_results/"},
			files: map[string]string{
				"customer_analysis_task.md": "\uFEFF# Analyze the customers\r\n\r\nBy region.\r\n",
				"analysis_standards.yaml":   "validation:\n  required_sections:\n    research: ['## Method']\n",
			},
			results: []string{taskResult(topGrade, "## Sources"), taskResult(topGrade, "## Method")},
			dir:     "analysis_results", feedback: "`## Method`", report: "Task: Analyze the customers\n",
		},
		"audit": {
			args: []string{"Audit settings.py and middleware.py for security configuration issues",
				"--quality-threshold=GREEN", "--completeness-threshold=95", "--output-dir=./security_audit/"},
			results: []string{taskResult("partial YELLOW 70", "## Findings"), taskResult("success GREEN 95", "## Findings")},
			dir:     "security_audit", feedback: "quality is YELLOW", report: "YELLOW to GREEN, and +25 points",
		},
		"documentation": {
			args: []string{"Generate comprehensive OpenAPI documentation for payment service",
				"--quality-threshold=YELLOW", "--completeness-threshold=80", "--max-rounds=4", "--config=doc_standards.yaml"},
			files: map[string]string{"doc_standards.yaml": "validation:\n  required_sections:\n    - \"## Endpoints\"\n    - \"## Data Models\"\n" +
				"    - \"## Error Codes\"\n    - \"## Rate Limiting\"\n  min_lines: 150\n"},
			results: []string{taskResult("success YELLOW 60", reference[0]), taskResult("success YELLOW 80", reference...)},
			dir:     "refine_output", feedback: "needs at least 150", report: "has a section headed `## Rate Limiting`",
		},
		"analysis": {
			args: []string{"Analyze customer churn patterns and identify top 5 drivers",
				"--quality-threshold=YELLOW", "--completeness-threshold=85", "--config=analysis_config.yaml"},
			files:   map[string]string{"analysis_config.yaml": "quality_threshold: RED\nmax_rounds: 2\n"},
			results: []string{taskResult("success RED 90"), taskResult("success YELLOW 85", "## Sources")},
			dir:     "refine_output", feedback: "quality is RED, below the threshold of YELLOW", report: "| 1 | success | RED | 90% | self-reported |",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPlainFolder(t, c.files)
			for i, message := range c.results {
				event, _ := json.Marshal(map[string]any{"type": "result", "subtype": "success", "result": message})
				p.leave(fmt.Sprint("reply.", i+1), string(event)+"\n")
			}
			p.leave("claude", "#!/bin/sh\necho \"$@\" > \"$T/arguments\"; cat > \"$T/prompt.$HONE_ITERATION\"; cat \"$T/reply.$HONE_ITERATION\"\n")
			p.env = append(p.env, "PATH="+p.scratch+":"+tools)

			p.hone(append([]string{"task"}, c.args...)...).exits(0, "accepted in round 2")
			s := p.status()
			equal(t, "output folder", filepath.Dir(filepath.Dir(s.Report)), p.Path(c.dir))
			wantTaskFiles(t, s, "config_used.yaml execution_log.yaml feedback_1.md refinement_report.md result_1.md result_2.md task.md")
			contains(t, p.note("arguments"), "--model opus", "--max-turns 30")
			contains(t, taskFile(t, s, "feedback_1.md"), c.feedback)
			contains(t, p.note("prompt.2"), c.feedback, "round: 1\n")
			contains(t, taskFile(t, s, "result_2.md"), "round: 2\nduration_sec: ")
			contains(t, taskFile(t, s, "refinement_report.md"), c.report, "final_status: success", "No check command was given", "## Next steps\n\n- None.\n")
		})
	}
}

func TestTaskIsNeverAcceptedWhileACheckFails(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{".gitignore": "built\n"})
	p.env = append(p.env, "API_TOKEN=hunter2-hunter2-hunter2", "REFINE_DEBUG=1")
	// The file exists where the agent works, but not in its commit.
	r := p.task(byRound("echo > built; "+gives(topGrade, "## Next steps", "- Tell the team")),
		"--check", "sh check.sh", "--check", `echo "nothing built with $API_TOKEN"; [ -e built ]`, "--output-format", "json", "--max-rounds", "9")
	s := r.exits(1, "debug: round 1, check_failed", "no turn limit").ends(1, run.CapReached)
	contains(t, s.Reason, "partial", "no progress")
	p.wantVerdicts("check_failed", "check_failed", "check_failed")
	contains(t, p.note("prompt.2.task"), "nothing built with [masked API_TOKEN]")
	contains(t, taskFile(t, s, "refinement_report.md"), "final_status: partial", "`sh check.sh` passed",
		"### Only self-reported\n\n- Status: success.", "## Next steps\n\n- Fix: The check `echo", "- Tell the team")
	for _, twin := range []string{"execution_log.json", "refinement_report.json", "result_3.json"} {
		equal(t, twin+" is JSON", json.Valid([]byte(taskFile(t, s, twin))), true)
	}
	contains(t, p.hone("show", "1").exits(0).stdout, "Tell the team", "# Feedback for Round 2")
}

func TestTaskBranchStandsAtTheBestRound(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	start := p.Head()
	p.Commit("Later", map[string]string{"later": "x\n"})
	p.Write("src/notes", "mine\n")
	s := p.task(byRound(
		set(101)+"; "+gives("partial RED 10"),
		set(102)+"; echo out > .gitignore; chmod +x check.sh; echo x > a_test.sh; "+gives("partial YELLOW 60"),
		"echo > src/broken; "+gives(topGrade),
		"echo > src/broken2; echo Done!",
	), "--check", "sh check.sh", "--from", start).ends(1, run.CapReached)

	rows := p.wantVerdicts("below_threshold", "below_threshold", "check_failed", "check_failed")
	equal(t, "keeps", s.Keeps, 2)
	equal(t, "branch", p.Git("rev-parse", s.Branch, s.Branch+"~2"), string(rows[1].Commit)+"\n"+start)
	equal(t, "head", s.Head, rows[1].Commit)
	equal(t, "result", filepath.Base(s.Output), "result_2.md")
	equal(t, "checkout", p.Git("status", "--porcelain"), " M src/notes")
	contains(t, strings.Join(s.Warnings, "\n"), "the checks may rest on", "check.sh")
	contains(t, p.hone("diff").exits(0).stdout, "+102", "new mode 100755", ".gitignore", "a_test.sh")
	contains(t, taskFile(t, s, "refinement_report.md"), "Best: round 2", "Last: round 4")

	p.hone("resume").exits(1, "nothing left to do", "--iterations")
	p.hone("steer", "Remove what is broken").exits(0)
	p.hone("resume", "--iterations", "1").exits(1)
	contains(t, p.note("prompt.5.task"), "Remove what is broken", "There is no front matter", "fell behind round 2")
}

func TestTaskRefusedEditsCanBeMended(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"deploy/.env": "A=1\n"})
	s := p.task(byRound(
		set(7)+"; echo 'exit 0' > check.sh; "+gives(topGrade),
		"git checkout -q check.sh; echo A=2 > deploy/.env; "+gives(topGrade),
		"git checkout -q deploy; "+gives(topGrade),
	), "--forbid", "check.sh").ends(0, run.GoalMet)
	p.wantVerdicts("out_of_scope", "out_of_scope", "accepted")
	contains(t, p.note("prompt.2.task"), `"check.sh" is forbidden`)
	equal(t, "change", p.Git("diff", "--name-only", "HEAD", s.Branch), "src/value")
}

func TestTaskReviewerOverrulesTheAgent(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	reviewer := byRound(
		`echo 0 > src/value; printf '%s\n' --- 'quality: yellow' 'completeness: 70%' 'errors:' '- src/value: too low' ---`,
		`if [ -e "$T/asked" ]; then printf '%s\n' --- 'quality: GREEN' 'completeness: 93' ---; else echo > "$T/asked"; echo LGTM; fi`)
	agent := fmt.Sprintf(`if [ "$HONE_PHASE$HONE_READ_ONLY" = review1 ]; then %s; else %s; fi`, reviewer, byRound(set(150)+"; "+gives(topGrade), gives(topGrade)))
	s := p.task(agent, "--review").ends(0, run.GoalMet)
	equal(t, "completeness", *s.Best, 93)
	equal(t, "value", p.Git("show", s.Branch+":src/value"), "150")
	contains(t, p.note("prompt.1.review"), "Raise the value", "+150")
	lacks(t, p.note("prompt.1.review"), "completeness: 100")
	contains(t, p.note("prompt.2.task"), "The reviewer's quality is YELLOW", "src/value: too low")
	contains(t, taskFile(t, s, "refinement_report.md"), "### Graded by a reviewing agent\n\n- Quality and completeness: GREEN 93%")
}

func TestTaskInPlace(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	cmd := p.command(taskArgs(byRound("echo 1 > value; "+gives("partial GREEN 80"), "echo 2 > value; "+gives("partial RED 5")),
		"--in-place", "--max-rounds", "2", "--check", "[ -e value ]")...)
	cmd.Dir = p.Path("src")
	s := p.launch(cmd).wait().ends(1, run.CapReached)
	equal(t, "value", p.Read("src/value"), "2\n")
	equal(t, "branches", s.Branch+p.Git("branch", "--list", "hone/*"), "")
	contains(t, s.Outcome, "round 1", "1 of 1 checks")
	contains(t, strings.Join(s.Warnings, "\n"), "as round 2 left them")
	p.hone("diff").exits(0, "No change was stored")
}

func TestTaskInputIsChecked(t *testing.T) {
	t.Parallel()
	p := newPlainFolder(t, map[string]string{"odd.yaml": "validation:\n  min_line: 3\n", "names.yaml": "output: {final_report: task.md}\n"})
	if err := os.Symlink(p.scratch, p.Path("linked")); err != nil {
		t.Fatal(err)
	}
	for flags, want := range map[string]string{
		"--max-rounds=11":              "from 1 to 10",
		"--quality-threshold=BLUE":     "--quality-threshold",
		"--completeness-threshold=101": "from 0 to 100",
		"--type=poem":                  "code, research, review",
		"--config=odd.yaml":            `line 2: unknown key "validation.min_line"`,
		"--config=names.yaml":          `"task.md" cannot name`,
		"--config=absent.yaml":         "absent.yaml",
		"--task-file=odd.yaml":         "give one of them",
		"--check=":                     "would always pass",
		"--from=main":                  "need a workspace",
		"--output-dir=linked/out":      "symbolic link",
	} {
		p.task(byRound("true"), flags).exits(2, want)
	}
	p.hone("task").exits(2, "there is no task")
	p.hone("task", "Do it").exits(3, "no agent")
	entries, _ := os.ReadDir(p.Dir)
	equal(t, "something ran", p.note("prompt.1.task") != "" || slices.ContainsFunc(entries, os.DirEntry.IsDir), false)
}
