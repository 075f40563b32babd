package view

import (
	"github.com/hone/hone/internal/run"
)

// Iteration returns the rows of one iteration: its reworks, then its verdict.
func (v *View) Iteration(n int) []run.Row {
	var rows []run.Row
	for _, row := range v.Rows() {
		if row.Iteration == n {
			rows = append(rows, row)
		}
	}
	return rows
}
