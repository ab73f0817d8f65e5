package review

import (
	"slices"
	"testing"
)

func TestOnlyListsThatShareAPathAreCompared(t *testing.T) {
	got := touching([][]string{
		{"src/a.go", "README.md"},
		{"src/b.go"},  // a neighbour of 0's file
		{"README.md"}, // 0's file
		{"src"},       // a file in place of the folder of 0 and 1
		{"src.go", "sr"},
		nil,
	})
	if want := [][2]int{{0, 2}, {0, 3}, {1, 3}}; !slices.Equal(got, want) {
		t.Errorf("got the pairs %v, want %v", got, want)
	}
}
