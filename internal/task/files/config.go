package files

import (
	"cmp"

	"github.com/hone/hone/internal/task"
)

// config is a task's settings in the form that --config reads.
type config struct {
	Version      string `yaml:"version"`
	MaxRounds    int    `yaml:"max_rounds"`
	Quality      string `yaml:"quality_threshold"`
	Completeness int    `yaml:"completeness_threshold"`
	Validation   struct {
		MinLines   int  `yaml:"min_lines"`
		Marker     bool `yaml:"require_completion_marker"`
		DetectType bool `yaml:"auto_detect_task_type"`
		Sections   any  `yaml:"required_sections"`
	} `yaml:"validation"`
	Round struct {
		Timeout  float64 `yaml:"timeout_per_round_sec"`
		Model    string  `yaml:"model"`
		MaxTurns int     `yaml:"max_turns"`
	} `yaml:"round_settings"`
	Output struct {
		Timestamp string `yaml:"timestamp_format"`
		WithLog   bool   `yaml:"include_execution_log"`
		WithJSON  bool   `yaml:"generate_json_output"`
		Pattern   string `yaml:"round_dir_pattern"`
		Log       string `yaml:"metadata_file"`
		Report    string `yaml:"final_report"`
		Result    string `yaml:"result_file_pattern"`
		Feedback  string `yaml:"feedback_file_pattern"`
	} `yaml:"output"`
	Critique struct {
		Focus []string `yaml:"focus_areas,omitempty"`
	} `yaml:"critique,omitempty"`

	Type         string   `yaml:"type"`
	Checks       []string `yaml:"checks,omitempty"`
	CheckTimeout float64  `yaml:"check_timeout"`
	Review       bool     `yaml:"review"`
	Agent        string   `yaml:"agent,omitempty"`
	AgentCommand string   `yaml:"agent_cmd,omitempty"`
	AgentArgs    []string `yaml:"agent_args,omitempty"`
	Effort       string   `yaml:"effort,omitempty"`
	Prices       string   `yaml:"prices,omitempty"`
	Web          bool     `yaml:"web,omitempty"`
	Sandbox      bool     `yaml:"sandbox,omitempty"`
	Duration     string   `yaml:"duration,omitempty"`
	MaxCost      float64  `yaml:"max_cost,omitempty"`
	MaxTokens    int64    `yaml:"max_tokens,omitempty"`
	Setup        string   `yaml:"setup,omitempty"`
	Copy         []string `yaml:"copy,omitempty"`
	Link         []string `yaml:"link,omitempty"`
	Forbid       []string `yaml:"forbid,omitempty"`
}

func configOf(s task.Spec) config {
	want, out, agent := s.Criteria, s.Output, s.Agent
	c := config{
		Version: "1.0", MaxRounds: s.MaxRounds, Quality: string(want.Quality), Completeness: want.Completeness,
		Type: s.Type, Checks: s.Checks, CheckTimeout: s.CheckTimeout.Seconds(), Review: s.Review,
		AgentCommand: agent.Command, AgentArgs: agent.Args, Effort: agent.Strong.Effort, Web: s.Web, Sandbox: s.Sandbox,
		MaxCost: s.Caps.USD, MaxTokens: s.Caps.Tokens,
		Setup: s.Workspace.Setup, Copy: s.Workspace.Copy, Link: s.Workspace.Link, Forbid: s.Forbid,
	}
	v, r, o := &c.Validation, &c.Round, &c.Output
	v.MinLines, v.Marker, v.DetectType, v.Sections = want.MinLines, want.Marker, want.DetectType, want.ByType
	r.Timeout, r.Model, r.MaxTurns = s.RoundTimeout.Seconds(), cmp.Or(agent.Strong.Name, task.StrongModel), s.MaxTurns
	o.Timestamp, o.WithLog, o.WithJSON, o.Pattern = out.Timestamp, out.WithLog, out.WithJSON, out.Pattern
	o.Log, o.Report, o.Result, o.Feedback = out.Log, out.Report, out.Result, out.Feedback
	c.Critique.Focus = s.Focus
	if want.ByType == nil {
		v.Sections = list(want.Sections)
	}
	if agent.Command == "" {
		c.Agent = agent.Name
	}
	if agent.Prices != nil {
		c.Prices = agent.Prices.String()
	}
	if s.Caps.Duration > 0 {
		c.Duration = s.Caps.Duration.String()
	}
	return c
}
