package workspace

import (
	"crypto/sha256"
	"fmt"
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
	snapshot.PatchID = patchID(patch)
	return snapshot, patch
}

// patchID digests a patch without its line numbers and object ids. Unlike git
// patch-id it keeps white space, which has meaning in Python and in strings.
func patchID(patch string) string {
	digest := sha256.New()
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "@@") {
			_, line, _ = strings.Cut(line[2:], "@@") // keep the enclosing function
		}
		if !strings.HasPrefix(line, "index ") {
			digest.Write([]byte(line))
		}
	}
	return fmt.Sprintf("%.16x", digest.Sum(nil))
}
