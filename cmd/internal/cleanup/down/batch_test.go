package down

import (
	"errors"
	"slices"
	"testing"

	"fr/cmd/internal/refusal"
	"fr/state"
)

func TestCheckConsent(t *testing.T) {
	row := func(branch string, action Action, sessionIDs ...string) Row {
		sessions := mapSlice(sessionIDs, func(id string) state.Session { return state.Session{ID: id} })
		return Row{Branch: branch, Action: action, Sessions: sessions}
	}
	for _, c := range []struct {
		name, caller string
		rows         []Row
		// want is the refusal's details, or nil if no consent is needed.
		want []string
	}{
		{"no workspaces", "me", nil, nil},
		{"no sessions", "me", []Row{row("a", TearDown)}, nil},
		{"only the caller", "me", []Row{row("a", TearDown, "me")}, nil},
		{"another session's workspace is kept", "me", []Row{row("a", TearDown, "me"), row("b", Keep, "other")}, nil},
		{"another session", "me", []Row{row("a", TearDown, "other")}, []string{"a is bound to session other"}},
		{"shared with the caller", "me", []Row{row("a", TearDown, "me", "other")}, []string{"a is bound to session other"}},
		{"the caller has no session", "", []Row{row("a", TearDown, "other")}, []string{"a is bound to session other"}},
		{
			"every binding is listed", "me",
			[]Row{row("a", TearDown, "s1", "s2"), row("b", Keep, "s3"), row("c", TearDown, "s4")},
			[]string{"a is bound to session s1", "a is bound to session s2", "c is bound to session s4"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := checkConsent(c.rows, c.caller)
			if c.want == nil {
				if err != nil {
					t.Fatalf("got %v, want no error", err)
				}
				return
			}
			refused, ok := errors.AsType[*refusal.Error](err)
			if !ok || refused.Code != refusal.NeedsConsent || !slices.Equal(refused.Details, c.want) || refused.Next == "" {
				t.Errorf("got %#v, want a refusal that needs consent, lists %q and has a next step", err, c.want)
			}
		})
	}
}
