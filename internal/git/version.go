package git

import (
	"context"
	"fmt"
	"slices"
)

// oldest is the first git that can be told to ignore the user's global config.
// An older one would run their filters in hone's trees.
var oldest = []int{2, 32}

// Version returns what git calls itself, and fails if it is missing or too old.
func Version(ctx context.Context) (string, error) {
	out, err := chomp(git{dir: "/"}.run(ctx, "version"))
	if err != nil {
		return "", err
	}
	return out, checkVersion(out)
}

// checkVersion lets a git pass whose answer it cannot read: all old ones say it plainly.
func checkVersion(said string) error {
	found := make([]int, 2)
	if n, _ := fmt.Sscanf(said, "git version %d.%d", &found[0], &found[1]); n == 2 && slices.Compare(found, oldest) < 0 {
		return fmt.Errorf("hone needs git %d.%d or later, and this is %s; install a newer one, and put it first on PATH", oldest[0], oldest[1], said)
	}
	return nil
}
