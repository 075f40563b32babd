package git

import (
	"strconv"
	"strings"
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
