package devc

import (
	"strings"
	"testing"
)

func TestTheLastFolderIsTakenOutOfStderrHoweverItIsCut(t *testing.T) {
	const stream = "before\x00tok\x00token /a folder\n\x00after\x00to"
	for size := 1; size <= len(stream); size++ {
		var passed strings.Builder
		watch := endWatch{line: &Line{}, start: []byte("\x00token "), out: &passed}
		for start := 0; start < len(stream); start += size {
			if _, err := watch.Write([]byte(stream[start:min(start+size, len(stream))])); err != nil {
				t.Fatal(err)
			}
		}
		watch.flush()
		if passed.String() != "before\x00tokafter\x00to" || watch.line.EndDir != "/a folder" {
			t.Errorf("in pieces of %d, it passed on %q and found %q", size, passed.String(), watch.line.EndDir)
		}
	}
}
