package landed

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Files of few distinct lines leave the most doubt about where a change is.
func TestDiffFindsAChangeAmongRepeatedLines(t *testing.T) {
	lines := rapid.SliceOfN(rapid.SampledFrom([]string{"a\n", "b\n", "}\n", "\n"}), 0, 8)
	file := func(top, bottom []string) []string {
		return slices.Concat([]string{"begin\n"}, top, []string{"middle\n"}, bottom, []string{"end\n"})
	}
	rapid.Check(t, func(t *rapid.T) {
		old, changed := lines.Draw(t, "old"), lines.Draw(t, "changed")
		rest, edited := lines.Draw(t, "rest"), lines.Draw(t, "edited")
		tip := newDiffer(file(changed, rest))
		net := tip.compare(file(old, rest))
		if (len(net) == 0) != slices.Equal(old, changed) {
			t.Fatalf("the change is %+v", net)
		}
		if without := tip.compare(file(old, edited)); len(net) > 0 && !slices.ContainsFunc(net, without.touches) {
			t.Fatalf("a version without the change %+v differs only by %+v", net, without)
		}
	})
}
