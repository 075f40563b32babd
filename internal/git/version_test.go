package git

import "testing"

func TestOldestGit(t *testing.T) {
	for version, enough := range map[string]bool{
		"1.99.0": false, "2.9.5": false, "2.31.1": false, "2.30.1 (Apple Git-130)": false,
		"2.32.0": true, "2.39.5 (Apple Git-154)": true, "2.100.0.rc1": true, "3.0.0": true, "custom": true,
	} {
		if err := checkVersion("git version " + version); (err == nil) != enough {
			t.Errorf("%s: %v", version, err)
		}
	}
}
