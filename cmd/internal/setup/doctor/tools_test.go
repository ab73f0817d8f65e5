package doctor

import "testing"

func TestVersionsCompareAsNumbers(t *testing.T) {
	for version, want := range map[string]bool{
		"2.38.0": true, "2.39.5 (Apple Git-154)": true, "2.100.1": true, "3.0": true, "v2.38": true, "2.45.1.windows.1": true,
		"2.37.9": false, "2.4.12": false, "1.99": false, "": false, "unknown": false,
	} {
		if got := oldestGit.metBy(version); got != want {
			t.Errorf("%q is at least %s: %v, want %v", version, oldestGit, got, want)
		}
	}
}
