package gitops_test

import (
	"slices"
	"testing"

	"fr/gitops"
)

func TestSpellingClash(t *testing.T) {
	existing := []string{"feature/old", "jira-1", "a/b/c", "caf\u00e9/x", "straße"}
	folding, accentsOnly := gitops.Spelling{IgnoresCase: true, IgnoresNormalisation: true}, gitops.Spelling{IgnoresNormalisation: true}
	for _, c := range []struct {
		spelling   gitops.Spelling
		name, want string
	}{
		{folding, "Feature/new", "feature/"}, {folding, "FEATURE", "feature/"}, {folding, "feature/OLD", "feature/old"},
		{folding, "JIRA-1", "jira-1"}, {folding, "Jira-1/x", "jira-1"}, {folding, "a/B/d", "a/b/"},
		{folding, "CAFE\u0301/y", "caf\u00e9/"}, {folding, "STRASSE", "straße"},
		{folding, "feature/new", ""}, {folding, "jira-1", ""}, {folding, "JIRA-12", ""}, {folding, "x/B/c", ""}, {folding, "cafe/y", ""},
		{accentsOnly, "cafe\u0301/y", "caf\u00e9/"}, {accentsOnly, "JIRA-1", ""},
		{gitops.Spelling{}, "JIRA-1", ""}, {gitops.Spelling{}, "cafe\u0301/y", ""},
	} {
		got := ""
		if clash := c.spelling.Clash(c.name, slices.Values(existing)); clash != nil {
			got = clash.OtherPart
		}
		if got != c.want {
			t.Errorf("%+v: %s clashes with %q, want %q", c.spelling, c.name, got, c.want)
		}
	}
}
