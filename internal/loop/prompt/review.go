package prompt

import (
	"strings"

	"github.com/hone/hone/internal/loop"
	"github.com/hone/hone/internal/loop/contract"
	"github.com/hone/hone/internal/text"
	"github.com/hone/hone/internal/text/sha"
)

// diffBytes is shared by the files of a change under review.
const diffBytes = 48 << 10

// Review returns the prompt for a review of that patch. It leaves out the
// attempt's hypothesis, which is the author's plea, and the run's history.
func Review(c contract.Contract, a loop.Action, patch string) (string, error) {
	// Each file gets a share, so that a long one cannot push another out of sight.
	const boundary = "\ndiff --git "
	var files []text.File
	for part := range strings.SplitSeq(text.Valid(strings.ReplaceAll(patch, "\x00", "\ufffd")), boundary) {
		files = append(files, text.File{Text: part})
	}
	var parts []string
	cut := false
	for i, file := range text.Share(files, diffBytes) {
		parts, cut = append(parts, file.Text), cut || file != files[i]
	}
	whole := strings.Join(parts, boundary)
	diff := text.Head(whole, 2*diffBytes) // the least share of very many files adds up
	return render(string(loop.Review), struct {
		Goal, Metric, Direction, Verify, Guard, Diff string
		Commit                                       sha.Commit
		Doubts                                       []string
		Cut                                          bool
	}{c.Goal, c.Metric, c.Direction, c.Verify, c.Guard, diff, a.Commit, a.Doubts, cut || diff != whole})
}
