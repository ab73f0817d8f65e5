package gc

import (
	"errors"
	"testing"
	"time"

	"fr/forge"
)

func TestDecide(t *testing.T) {
	open, merged, closed := &forge.PR{State: forge.Open, URL: "u"}, &forge.PR{State: forge.Merged}, &forge.PR{State: forge.Closed}
	for name, c := range map[string]struct {
		facts
		verdict Verdict
		removed bool
	}{
		"merged":                    {facts{pr: merged, ownWork: true, landed: true}, Merged, true},
		"landed without a PR":       {facts{ownWork: true, landed: true}, MergedByContent, true},
		"landed though closed":      {facts{pr: closed, ownWork: true, landed: true}, MergedByContent, true},
		"landed though open":        {facts{pr: open, ownWork: true, landed: true}, Open, false},
		"merged, then more commits": {facts{pr: merged, ownWork: true}, Merged, false},
		"fresh":                     {facts{landed: true}, NoPR, false},
		"fresh on a merged branch":  {facts{pr: merged, landed: true}, NoPR, false},
		"the default branch":        {facts{pr: merged, onDefaultBranch: true, ownWork: true, landed: true}, NoPR, false},
		"no origin":                 {facts{noOrigin: true}, NoPR, false},
		"unknown":                   {facts{lookupErr: errors.New("down"), ownWork: true, landed: true}, Unverifiable, false},
		"bound and recently used":   {facts{ownWork: true, landed: true, bound: true, idle: 23 * time.Hour}, MergedByContent, false},
		"bound and long idle":       {facts{ownWork: true, landed: true, bound: true, idle: 25 * time.Hour}, MergedByContent, true},
	} {
		if verdict, keep := decide(c.facts); verdict != c.verdict || (keep == "") != c.removed {
			t.Errorf("%s: got %s, kept because %q", name, verdict, keep)
		}
	}
}

func TestDecideNamesAClosedPR(t *testing.T) {
	const closed = ", and its PR was closed without a merge: https://forge.test/1"
	pr := &forge.PR{State: forge.Closed, URL: "https://forge.test/1"}
	for want, f := range map[string]facts{
		"it has work that has not landed":          {ownWork: true},
		"it has work that has not landed" + closed: {pr: pr, ownWork: true},
		"it has no commits of its own" + closed:    {pr: pr},
	} {
		if verdict, keep := decide(f); verdict != NoPR || keep != want {
			t.Errorf("got %s, kept because %q; want %s, because %q", verdict, keep, NoPR, want)
		}
	}
}
