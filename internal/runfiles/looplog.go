package runfiles

import (
	"encoding/csv"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/hone/hone/internal/site"
	"github.com/hone/hone/internal/status"
	"github.com/hone/hone/internal/text"
)

const logHeader = "iteration,commit,metric,delta_from_baseline,status,description,timestamp,run\n"

// LoopLog is one run's share of a CSV file that all runs append to.
type LoopLog struct {
	Site  *site.Site
	Name  string
	RunID string

	written int
	// size is the file's after the last write. While it holds, appending is enough.
	size int64
}

// Sync adds the rows that the file lacks.
func (l *LoopLog) Sync(rows []status.Row) error {
	if len(rows) == 0 {
		return nil
	}
	path, err := locate(l.Site, l.Name)
	if err != nil {
		return err
	}
	if info, statErr := os.Stat(path); statErr == nil && l.size > 0 && info.Size() == l.size {
		err = appendTo(path, l.format(rows, rows[l.written:]))
	} else {
		err = rewrite(l.Site, path, func(file string) string {
			return withHeader(file) + l.format(rows, rows[min(len(rows), l.count(file)):])
		})
	}
	l.written, l.size = len(rows), 0
	if info, statErr := os.Stat(path); err == nil && statErr == nil {
		l.size = info.Size()
	}
	return err
}

// Blocked adds the row of an iteration that a blocker left open.
func (l *LoopLog) Blocked(row status.Row) error {
	path, err := locate(l.Site, l.Name)
	if err != nil {
		return err
	}
	return rewrite(l.Site, path, func(file string) string { return withHeader(file) + l.format(nil, []status.Row{row}) })
}

func withHeader(file string) string {
	if file != "" && !strings.HasSuffix(file, "\n") {
		file += "\n"
	}
	if !strings.Contains(file, logHeader) {
		file += logHeader
	}
	return file
}

// count returns how many of the journal's rows the file holds.
func (l *LoopLog) count(file string) int {
	n := 0
	for line := range strings.Lines(file) {
		fields := strings.SplitN(line, ",", 6)
		if len(fields) == 6 && fields[4] != string(status.Blocked) && strings.HasSuffix(strings.TrimSpace(line), ","+l.RunID) {
			n++
		}
	}
	return n
}

func (l *LoopLog) format(all, rows []status.Row) string {
	var b strings.Builder
	w := csv.NewWriter(&b)
	for _, row := range rows {
		var value, delta string
		if row.Value != nil {
			value, delta = number(*row.Value), number(*row.Value-*all[0].Value)
		}
		description := row.Description
		if row.Reason != "" {
			description += fmt.Sprintf(" [%s: %s]", row.Reason, row.Detail)
		}
		_ = w.Write([]string{ // a strings.Builder cannot fail
			strconv.Itoa(row.Iteration), fmt.Sprintf("%.10s", row.Commit), value, delta,
			string(row.Status), text.Cell(description), row.Time.UTC().Format(time.RFC3339), l.RunID,
		})
	}
	w.Flush()
	return b.String()
}

// number has enough digits for any reading, and too few for rounding errors.
func number(v float64) string { return strconv.FormatFloat(v, 'g', 12, 64) }

func appendTo(path, lines string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	if _, err := file.WriteString(lines); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}
