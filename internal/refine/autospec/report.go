package autospec

import (
	"slices"
	"strconv"

	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/markdown"
)

// Report is where autospec leaves the report of a run, from the repository's root.
const Report = ".autospec/run-summary.md"

var pullRequest = text.LazyRegexp(`^[\[*]*(?:PR )?#(\d{1,9})\b`)

// PullRequests returns the numbers that a report lists as merged.
func PullRequests(report string) []int {
	var numbers []int
	for _, line := range slices.Concat(markdown.Parse(report).Sections("prs merged")...) {
		content, _ := markdown.Item(line.Text)
		if match := pullRequest().FindStringSubmatch(content); match != nil {
			number, _ := strconv.Atoi(match[1]) // nine digits fit
			numbers = append(numbers, number)
		}
	}
	return numbers
}
