package closeout

import (
	"errors"
	"slices"
	"testing"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/landed"
	"fr/forge"
)

func TestJudge(t *testing.T) {
	failure := errors.New("it broke")
	landedAs := checkedCopy{answer: landed.Answer{Landed: true, How: landed.Content}}
	missing := checkedCopy{answer: landed.Answer{Missing: []string{"a"}}}
	copies := func(all ...checkedCopy) []checkedCopy { return all }
	for name, c := range map[string]struct {
		facts facts
		want  []Cause
	}{
		"no PR":                  {facts{copies: copies(landedAs)}, nil},
		"merged PR":              {facts{copies: copies(landedAs, landedAs), pr: &forge.PR{State: forge.Merged}}, nil},
		"open PR":                {facts{copies: copies(landedAs), pr: &forge.PR{State: forge.Open}}, []Cause{PROpen}},
		"closed PR":              {facts{copies: copies(missing), pr: &forge.PR{State: forge.Closed}}, []Cause{PRClosed, NotLanded}},
		"unknown PR":             {facts{copies: copies(landedAs), prErr: failure}, []Cause{PRUnknown}},
		"one copy is ahead":      {facts{copies: copies(landedAs, missing), pr: &forge.PR{State: forge.Merged}}, []Cause{NotLanded}},
		"reverted":               {facts{copies: copies(checkedCopy{answer: landedAs.answer, reverted: []string{"a"}})}, []Cause{Reverted}},
		"the revert check fails": {facts{copies: copies(checkedCopy{answer: landedAs.answer, err: failure})}, []Cause{Unverifiable}},
		"no origin":              {facts{fetchRefusal: refusal.New(refusal.NoOrigin, "none").Then("add one")}, []Cause{NoOrigin}},
		"no branch":              {facts{fetchRefusal: refusal.New(refusal.NoBranch, "none").Then("check")}, []Cause{NoBranch}},
		"origin is down":         {facts{fetchRefusal: refusal.New(refusal.Unfetchable, "down").Then("wait")}, []Cause{Unverifiable}},
	} {
		verdict := judge(c.facts)
		var got []Cause
		for _, reason := range verdict.Reasons {
			got = append(got, reason.Cause)
			if reason.Next == "" {
				t.Errorf("%s: %s has no next step", name, reason.Cause)
			}
		}
		if !slices.Equal(got, c.want) || verdict.Verified != (c.want == nil) {
			t.Errorf("%s: verified %v because of %v, want %v", name, verdict.Verified, got, c.want)
		}
	}
}
