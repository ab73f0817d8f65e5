package recovery

import (
	"context"
	"os"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/state"
)

// Level is how much a command may do without asking.
type Level string

// The levels, from the least to the most.
const (
	Ask          Level = "ask"
	Conservative Level = "conservative"
	Balanced     Level = "balanced"
	AutoAccept   Level = "auto-accept"
	Yolo         Level = "yolo"
)

var levels = []Level{Ask, Conservative, Balanced, AutoAccept, Yolo}

// ChooseLevel takes the level from the flag, FR_AUTONOMY or the operator's
// settings, whichever first has one.
func ChooseLevel(home state.Home, flag Level) (Level, error) {
	level, origin := flag, "--autonomy"
	if level == "" {
		level, origin = Level(os.Getenv("FR_AUTONOMY")), "FR_AUTONOMY"
	}
	if level == "" {
		operator, err := config.LoadSettings(home)
		if err != nil || operator.Autonomy == "" {
			return Balanced, err
		}
		level, origin = Level(operator.Autonomy), config.SettingsPath(home)
	}
	if !slices.Contains(levels, level) {
		return "", refusal.New(refusal.BadAutonomy, "%s gives the autonomy level %q, which does not exist", origin, level).
			Then("use ask, conservative, balanced, auto-accept or yolo")
	}
	return level, nil
}

// Isolation is the user's wish for where a command runs. The zero value stands for no wish.
type Isolation string

// By the level, always in a worktree, or never.
const (
	Auto     Isolation = "auto"
	Worktree Isolation = "worktree"
	Off      Isolation = "off"
)

// IsolationChoice is all that decides whether a run is isolated.
type IsolationChoice struct {
	Isolation   Isolation
	Level       Level
	Interactive bool
	// Resume and Container can be had only in a worktree.
	Resume, Container bool
}

// Start runs a command on a snapshot, or in place if the wishes say so. Their Level is "" unless the user gave one.
func (m Manager) Start(ctx context.Context, request Request, wishes IsolationChoice) (_ Finished, err error) {
	if wishes.Level, err = ChooseLevel(m.Home, wishes.Level); err != nil {
		return Finished{}, err
	}
	wishes.Resume, wishes.Container = request.Resume, request.Profile != ""
	reason, err := wishes.InPlace()
	if err != nil {
		return Finished{}, err
	} else if reason != "" {
		return Finished{}, m.runInPlace(ctx, request, reason)
	}
	return m.Run(ctx, request)
}

// InPlace returns why the command is to run in the source checkout, or "" when it is isolated.
func (w IsolationChoice) InPlace() (reason string, err error) {
	switch {
	case !slices.Contains([]Isolation{"", Auto, Worktree, Off}, w.Isolation):
		return "", refusal.New(refusal.Usage, "--isolation %q does not exist", w.Isolation).Then("use auto, worktree or off")
	case w.Isolation == Off && (w.Resume || w.Container):
		return "", refusal.New(refusal.Usage, "--continue, --id and --profile need a recovery worktree, which --isolation off rules out").
			Then("leave out one or the other")
	case w.Isolation == Off:
		return "--isolation is off", nil
	case w.Isolation == Worktree || w.Resume || w.Container:
		return "", nil
	case w.Isolation == "" && w.Interactive:
		return "an interactive run is isolated only with --isolation", nil
	case slices.Index(levels, w.Level) < slices.Index(levels, Balanced):
		return "the autonomy level is " + string(w.Level), nil
	}
	return "", nil
}
