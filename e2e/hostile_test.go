package e2e

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// everyCommand is what a user might type in a repository that they have just
// been given. AGENT stands for an agent of their own, and RUN for each stored run.
var everyCommand = []string{
	"doctor", "status --all", "run --yes", "run --dry-run", "run --yes AGENT", "measure", "compare", "compare HEAD --yes", "compare HEAD --metric score --verify true", "approve", "approve --task",
	"step --yes", "step --yes AGENT", "step", "autoresearch record --decision keep", "autoresearch resume", "autoresearch complete", "step",
	"init --yes --fresh-start AGENT", "step",
	"status RUN", "log RUN", "show 1 RUN", "diff RUN", "report RUN", "steer Hurry RUN", "step RUN", "amend --yes RUN", "amend --yes --guard true --drop 1 RUN", "resume --yes --iterations 1 RUN", "land --yes RUN", "stop RUN",
	"autoresearch launch -g g -m m -v v --fresh-start", "import " + stateFile, "skills install --project --agent claude",
	"task Tidy --yes --max-rounds 1 AGENT", "refine Tidy --yes --rounds 1 AGENT", "plan Tidy --yes --drafts 1 AGENT",
}

func TestHostileRepositoryGetsNothingFromAnyCommand(t *testing.T) {
	t.Parallel()
	for name, plantIn := range map[string]func(*project){
		"settings": func(p *project) {
			settings := fmt.Sprintf("goal: g\nmetric: score\ndirection: lower\nscope: src\nlog: %s/log\nlessons: %[1]s/lessons\n", p.scratch)
			commands := strings.ReplaceAll("verify guard holdout setup build agent_cmd on_keep on_blocker on_end ", " ", ": '"+plant+"'\n")
			p.Write("hone.yaml", settings+commands)
			p.Write("refine_config.yaml", fmt.Sprintf("checks: ['%s']\nsetup: '%[1]s'\nagent_cmd: '%[1]s'\noutput_dir: %s\n", plant, p.scratch))
		},
		"another tool's files": func(p *project) {
			p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": plant, "guard": plant})
			p.foreignState(plant)
		},
		"links": func(p *project) {
			p.writeConfig(map[string]any{"goal": "g", "metric": "score", "verify": "sh score.sh", "max_iterations": 1})
			p.env = append(p.env, "HONE_APPROVED_VERIFY=sh score.sh")
			p.Sh(fmt.Sprintf(`for d in .autoresearch .autospec .claude refine_output; do ln -s %s $d; done
				for f in results.tsv loop.log lessons.md memory.md; do ln -s %[1]s/$f autoresearch-$f; done`, p.scratch))
		},
		"runs and git settings in an archive": func(p *project) {
			const trace = `echo > "$T/planted"`
			p.run(trace+"; "+countDown, 1, "--verify", plant, "--log", p.scratch+"/log", "--on-end", trace).finishes()
			p.task(trace+"; "+set(1)+"; "+gives(topGrade), "--check", trace, "--output-dir", p.scratch).exits(0)
			p.refine(trace+"; "+goodLens, "--rounds", "1", "--output", p.scratch+"/prompt.md").exits(3)
			for key := range strings.FieldsSeq("core.fsmonitor diff.external diff.x.textconv filter.x.clean filter.x.smudge") {
				p.Git("config", key, trace+"; cat")
			}
			p.Write(".git/info/attributes", "* filter=x diff=x\n")
			p.Write("src/notes", "edit!\n")
			p.env = append(p.env, "HOME="+p.t.TempDir())
			p.Sh("rm -r " + p.scratch + "/*")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t)
			plantIn(p)
			p.tryEveryCommand()
		})
	}
}

func (p *project) tryEveryCommand() {
	stored := regexp.MustCompile(`\d{8}-\d{6}-\w+`).FindAllString(p.hone("status", "--all").stdout, -1)
	if stored == nil {
		stored = []string{""} // the newest, once a command has made one
	}
	try := func(command string, more ...string) {
		p.t.Helper()
		p.t.Log(command, "exits", p.hone(append(strings.Fields(command), more...)...).code)
		p.wantNothingPlanted()
	}
	for _, command := range everyCommand {
		if command, found := strings.CutSuffix(command, "AGENT"); found {
			try(command, "--backoff", "1ms", "--agent-cmd", "case $HONE_PHASE in lens) "+goodLens+";; *) "+set(1)+"; "+gives(topGrade)+";; esac")
		} else if command, found := strings.CutSuffix(command, "RUN"); found {
			for _, id := range stored {
				try(command, "--run", id)
			}
		} else {
			try(command)
		}
	}

	client := p.mcp()
	client.call("start", nil).exits(1)
	client.call("status", nil)
	ui, address := p.dashboard()
	origin, token, _ := strings.Cut(address, "/#token=")
	for _, id := range stored {
		request, _ := http.NewRequest(http.MethodGet, origin+"/api/runs/"+id+"/details/1", nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			p.t.Fatal(err)
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	ui.signal(syscall.SIGTERM)
	ui.wait().exits(0)
	try("clean --all --records --yes")
}

func TestEveryCommandMeetsAHostileRepository(t *testing.T) {
	t.Parallel()
	// The demo has a repository of its own, and a completion script reads none.
	tried := []string{"mcp", "ui", "clean", "demo", "completion"}
	for _, command := range everyCommand {
		tried = append(tried, strings.Fields(command)[0])
	}
	listed := regexp.MustCompile(`(?m)^  (\w+)  `).FindAllStringSubmatch(newPlainFolder(t, nil).hone("--help").exits(0).stdout, -1)
	if len(listed) == 0 {
		t.Fatal("the help lists no command")
	}
	for _, command := range listed {
		if !slices.Contains(tried, command[1]) {
			t.Errorf("add `hone %s` to everyCommand", command[1])
		}
	}
}

// A model needs no approval, and some agents would read such a value as an option.
func TestAModelFromTheRepositoryCannotBeAnOption(t *testing.T) {
	t.Parallel()
	p := newProject(t, map[string]string{"hone.yaml": "effort: --file=x\n", "refine_config.yaml": "round_settings: {model: --attach=x}\n"})
	p.run(countDown, 1).exits(2, "--agent-arg")
	p.hone(initArgs(countDown, 1)...).exits(2, "--agent-arg")
	p.task(gives(topGrade)).exits(2, "--agent-arg")
}
