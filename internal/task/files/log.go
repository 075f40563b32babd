package files

import (
	"cmp"
	"math"
	"time"

	"github.com/hone/hone/internal/run"
	"github.com/hone/hone/internal/task"
	"github.com/hone/hone/internal/task/result"
	"github.com/hone/hone/internal/text/sha"
)

// executionLog is the round-by-round record. What is not known yet is null.
type executionLog struct {
	Task         string          `json:"task" yaml:"task"`
	RunID        string          `json:"run_id" yaml:"run_id"`
	Invoked      *string         `json:"invocation_time" yaml:"invocation_time"`
	Completed    *string         `json:"completed_time" yaml:"completed_time"`
	Seconds      *int            `json:"total_duration_sec" yaml:"total_duration_sec"`
	Status       *string         `json:"final_status" yaml:"final_status"`
	Quality      *result.Quality `json:"final_quality" yaml:"final_quality"`
	Completeness *float64        `json:"final_completeness" yaml:"final_completeness"`
	BestRound    *int            `json:"best_round" yaml:"best_round"`
	Rounds       []loggedRound   `json:"rounds" yaml:"rounds"`
	Config       loggedConfig    `json:"config_used" yaml:"config_used"`
}

type loggedRound struct {
	ID       int     `json:"id" yaml:"id"`
	Started  *string `json:"started" yaml:"started"`
	Finished *string `json:"finished" yaml:"finished"`
	Seconds  int     `json:"duration_sec" yaml:"duration_sec"`
	// These three are the grade that counts.
	Status       result.Status   `json:"status" yaml:"status"`
	Quality      *result.Quality `json:"quality" yaml:"quality"`
	Completeness *float64        `json:"completeness" yaml:"completeness"`

	Passed       bool          `json:"validation_passed" yaml:"validation_passed"`
	Issues       []string      `json:"validation_issues" yaml:"validation_issues"`
	Errors       int           `json:"error_count" yaml:"error_count"`
	Warnings     int           `json:"warning_count" yaml:"warning_count"`
	SelfReported result.Grade  `json:"self_reported" yaml:"self_reported,flow"`
	Review       *result.Grade `json:"review,omitempty" yaml:"review,omitempty,flow"`
	Checks       []loggedCheck `json:"checks,omitempty" yaml:"checks,omitempty"`
	Commit       sha.Commit    `json:"commit,omitempty" yaml:"commit,omitempty"`
	Tokens       int64         `json:"tokens" yaml:"tokens"`
	CostUSD      *float64      `json:"cost_usd" yaml:"cost_usd"`
}

type loggedCheck struct {
	Command string `json:"command" yaml:"command"`
	Passed  bool   `json:"passed" yaml:"passed"`
}

type loggedConfig struct {
	MaxRounds    int            `json:"max_rounds" yaml:"max_rounds"`
	Quality      result.Quality `json:"quality_threshold" yaml:"quality_threshold"`
	Completeness int            `json:"completeness_threshold" yaml:"completeness_threshold"`
	Custom       bool           `json:"custom_config" yaml:"custom_config"`
}

func logOf(m *task.Machine, summary run.Summary) executionLog {
	s := m.Spec
	log := executionLog{
		Task: s.Task, RunID: summary.RunID, Invoked: clock(m.Began), Rounds: roundsOf(m),
		Config: loggedConfig{m.Cap, s.Criteria.Quality, s.Criteria.Completeness, s.ConfigFile != ""},
	}
	if m.Ended == nil || finalStatus(m) == "" {
		return log
	}
	log.Completed, log.Seconds, log.Status = clock(m.EndedAt), new(wholeSeconds(m.Elapsed)), orNull(finalStatus(m))
	if best := m.Best; best != nil {
		log.BestRound, log.Quality, log.Completeness = &best.Number, orNull(best.Verdict.Grade.Quality), best.Verdict.Grade.Completeness
	}
	return log
}

func roundsOf(m *task.Machine) []loggedRound {
	rounds := []loggedRound{}
	for _, r := range m.Rounds {
		own, grade := r.Work.Result, r.Verdict.Grade
		logged := loggedRound{
			ID: r.Number, Started: clock(r.Began), Finished: clock(r.Ended), Seconds: wholeSeconds(r.Ended.Sub(r.Began)),
			Status: cmp.Or(grade.Status, result.Failure), Quality: orNull(grade.Quality), Completeness: grade.Completeness,
			Passed: r.Verdict.Passed(), Issues: r.Verdict.Failures(), Errors: len(own.Errors), Warnings: len(own.Warnings),
			SelfReported: own.Grade, Commit: r.Work.Commit, Tokens: r.Spend.Tokens, CostUSD: r.Spend.Cost(),
		}
		if r.Reviewed() {
			logged.Review = &r.Review.Grade
		}
		for _, check := range r.Checks {
			logged.Checks = append(logged.Checks, loggedCheck{check.Command, check.Passed()})
		}
		rounds = append(rounds, logged)
	}
	return rounds
}

func clock(t time.Time) *string {
	if t.IsZero() {
		return nil
	}
	return new(t.Local().Format(time.DateTime))
}

func wholeSeconds(d time.Duration) int { return int(math.Round(d.Seconds())) }
