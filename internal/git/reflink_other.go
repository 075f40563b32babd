//go:build !darwin

package git

import "os"

// reflink declines: here an ordinary copy already shares blocks where it can.
func reflink(*os.File, string) bool { return false }
