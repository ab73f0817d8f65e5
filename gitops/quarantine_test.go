package gitops_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"fr/gitops"
)

func TestChangedFromFindsExactlyTheDifferences(t *testing.T) {
	listing := rapid.Custom(func(t *rapid.T) gitops.IndexListing {
		var text strings.Builder
		for _, name := range []string{"a", "a.b", "a/b", "b\tc", "c"} {
			for _, stage := range rapid.SampledFrom([]string{"", "0", "0", "12", "123"}).Draw(t, "stages") {
				id := rapid.SampledFrom([]string{"1", "2"}).Draw(t, "id")
				text.WriteString("H 100644 " + id + " " + string(stage) + "\t" + name + "\x00")
			}
		}
		return gitops.IndexListing(text.String())
	})
	rapid.Check(t, func(t *rapid.T) {
		old, now := listing.Draw(t, "old"), listing.Draw(t, "now")
		want := old.Entries()
		for name := range want {
			want[name] = nil
		}
		maps.Copy(want, now.Entries())
		maps.DeleteFunc(want, func(name string, stages []gitops.IndexEntry) bool { return slices.Equal(stages, old.Entries()[name]) })
		if got := now.ChangedFrom(old); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
