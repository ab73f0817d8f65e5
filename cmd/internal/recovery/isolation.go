package recovery

import (
	"context"
	"os"
	"slices"

	"fr/cmd/internal/config"
	"fr/cmd/internal/refusal"
	"fr/state"
)

// Level is an autonomy level: how much a command may do without asking.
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

// ChooseLevel returns the first level that is set: by the flag, by FR_AUTONOMY, or in the operator's settings. The
// default is Balanced.
func ChooseLevel(home state.Home, flag Level) (Level, error) {
	level, origin := flag, "--autonomy"
	if level == "" {
		level, origin = Level(os.Getenv("FR_AUTONOMY")), "FR_AUTONOMY"
	}
	if level == "" {
		settings, err := config.LoadSettings(home)
		if err != nil || settings.Autonomy == "" {
			return Balanced, err
		}
		level, origin = Level(settings.Autonomy), config.SettingsPath(home)
	}
	if !slices.Contains(levels, level) {
		return "", refusal.New(refusal.BadAutonomy, "%s gives the autonomy level %q, which does not exist", origin, level).
			Then("use ask, conservative, balanced, auto-accept or yolo")
	}
	return level, nil
}

// Isolation is the value of --isolation, which says where a command runs. It is empty if the flag was not given.
type Isolation string

// Auto lets the autonomy level decide, Worktree always isolates the command, and Off never does.
const (
	Auto     Isolation = "auto"
	Worktree Isolation = "worktree"
	Off      Isolation = "off"
)

// IsolationChoice holds everything that decides whether a run is isolated.
type IsolationChoice struct {
	Isolation   Isolation
	Level       Level
	Interactive bool
	// Resume and Container both need a recovery worktree.
	Resume, Container bool
}

// Start runs a command on a snapshot, or directly in the source if choice says so. choice.Level is "" unless the user
// gave --autonomy. When the command runs in the source it replaces fr, so Start returns only on failure.
func (m Manager) Start(ctx context.Context, request Request, choice IsolationChoice) (_ Finished, err error) {
	if choice.Level, err = ChooseLevel(m.Home, choice.Level); err != nil {
		return Finished{}, err
	}
	choice.Resume, choice.Container = request.Resume, request.Profile != ""
	reason, err := choice.InPlace()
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
			Then("leave out those flags, or leave out --isolation off")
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
