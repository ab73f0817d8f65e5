package recovery

import (
	"testing"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/integration/testrepo"
	"fr/state/safefs"
)

func TestWhichRunsAreIsolated(t *testing.T) {
	for choice, isolated := range map[IsolationChoice]bool{
		{Level: Ask}:                                          false,
		{Level: Conservative}:                                 false,
		{Level: Balanced}:                                     true,
		{Level: AutoAccept}:                                   true,
		{Level: Yolo}:                                         true,
		{Level: Yolo, Isolation: Off}:                         false,
		{Level: Ask, Isolation: Worktree}:                     true,
		{Level: Ask, Container: true}:                         true,
		{Level: Yolo, Interactive: true}:                      false,
		{Interactive: true, Resume: true}:                     true,
		{Interactive: true, Level: Ask, Isolation: Worktree}:  true,
		{Interactive: true, Level: Ask, Isolation: Auto}:      false,
		{Interactive: true, Level: Balanced, Isolation: Auto}: true,
	} {
		if reason, err := choice.InPlace(); err != nil || (reason == "") != isolated {
			t.Errorf("%+v: got %q, %v; want isolated to be %v", choice, reason, err, isolated)
		}
	}
	for _, choice := range []IsolationChoice{{Isolation: "on"}, {Isolation: Off, Resume: true}, {Isolation: Off, Container: true}} {
		_, err := choice.InPlace()
		expectRefusal(t, err, refusal.Usage)
	}
}

func TestLevelComesFromTheFirstPlaceThatHasOne(t *testing.T) {
	home := testrepo.Home(t)
	expect := func(flag, want Level) {
		t.Helper()
		if got, err := ChooseLevel(home, flag); got != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
	t.Setenv("FR_AUTONOMY", "")
	expect("", Balanced)
	testrepo.Must(t, safefs.WriteFile(config.SettingsPath(home), []byte("autonomy: ask\n"), 0o600))
	expect("", Ask)
	t.Setenv("FR_AUTONOMY", "yolo")
	expect("", Yolo)
	expect(Conservative, Conservative)

	t.Setenv("FR_AUTONOMY", "reckless")
	_, err := ChooseLevel(home, "")
	expectRefusal(t, err, refusal.BadAutonomy)
}
