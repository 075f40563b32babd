package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/hone/hone/internal/text/sha"
)

// parseDiff reads the output of diff-tree -z --numstat --patch.
func parseDiff(out string) (snapshot Snapshot, patch string) {
	stats, patch, _ := strings.Cut(out, "\x00\x00")
	for _, line := range records(stats) {
		fields := strings.SplitN(line, "\t", 3)
		added, _ := strconv.Atoi(fields[0]) // "-" for a binary file
		removed, _ := strconv.Atoi(fields[1])
		snapshot.Added += added
		snapshot.Removed += removed
		snapshot.Files = append(snapshot.Files, fields[2])
	}
	return snapshot, patch
}

// ErrNotApplied wraps what git has against a patch.
var ErrNotApplied = errors.New("the patch does not apply")

// Apply returns a commit on base with a patch applied. The caller pins it.
func (r *Repo) Apply(ctx context.Context, patch string, base sha.Commit, message string) (sha.Commit, error) {
	p, err := r.temporary(ctx)
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(p.path)
	if _, err := p.run(ctx, "read-tree", string(base)); err != nil {
		return "", err
	}
	if _, err := p.feed(ctx, patch, "apply", "--cached", "--whitespace=nowarn", "-"); failed(err) {
		return "", fmt.Errorf("%w: %w", ErrNotApplied, err)
	} else if err != nil {
		return "", err
	}
	tree, err := chomp(p.run(ctx, "write-tree"))
	if err != nil {
		return "", err
	}
	return r.Commit(ctx, tree, base, message)
}
