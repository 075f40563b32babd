//go:build !darwin

package workspace

import "os"

// reflink declines: here an ordinary copy already shares blocks where it can.
func reflink(*os.File, string) bool { return false }
