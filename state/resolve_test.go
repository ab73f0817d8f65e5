package state

import (
	"strings"
	"testing"
)

// A tool may clean a path before it writes, so a policy must see the end of a long one.
func TestFollowTakesTheWholeOfALongPath(t *testing.T) {
	dir := RealPath(t.TempDir())
	if got, _ := Follow(dir+"/inner", strings.Repeat("./", maxPath)+"../outside"); got != dir+"/outside" {
		t.Errorf("got %s", got)
	}
}
