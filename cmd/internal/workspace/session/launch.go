package session

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/agent/harness"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

const (
	launchVariable = "FR_RUN"
	// environmentFile, in a launch's folder, has the variables that fr's own work depends on.
	environmentFile = "environment"
)

// Launch is one `fr run`. The zero value means none.
type Launch struct {
	Harness      harness.Name
	ID, Worktree string
}

// Env returns the NAME=value entry from which CurrentLaunch knows the launch, in the hooks and commands of its harness.
func (l Launch) Env() string {
	return harness.Named(l.Harness).VariablePrefix + launchVariable + "=" + string(l.Harness) + ":" + l.ID + ":" + l.Worktree
}

// CurrentLaunch returns the launch that started the harness which is calling fr.
func CurrentLaunch() Launch {
	for _, h := range harness.All {
		fields := strings.SplitN(os.Getenv(h.VariablePrefix+launchVariable), ":", 3)
		if len(fields) == 3 && fields[0] == string(h.Name) && CheckID(fields[1]) == nil {
			return Launch{Harness: h.Name, ID: fields[1], Worktree: fields[2]}
		}
	}
	return Launch{}
}

// Dir is where the files are that fr gives the harness. It is not in the workspace's runtime folder: without fr's shell, some harnesses
// go back to the host's.
func (l Launch) Dir(home state.Home) string { return filepath.Join(home.Cache, "launches", l.ID) }

func isKept(entry string) bool {
	return strings.HasPrefix(entry, "PATH=") || strings.HasPrefix(entry, "GIT_")
}

// KeepEnv saves PATH and git's variables. A harness changes them for its commands, with a login shell or to turn off git's logins.
func (l Launch) KeepEnv(home state.Home, env runner.Environ) error {
	kept := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return !isKept(entry) })
	return os.WriteFile(filepath.Join(l.Dir(home), environmentFile), []byte(strings.Join(kept, "\x00")), 0o600)
}

// RestoreEnv gives this process the variables that KeepEnv saved.
func (l Launch) RestoreEnv(home state.Home) error {
	const limit = 1 << 20
	kept, err := safefs.ReadFile(filepath.Join(l.Dir(home), environmentFile), limit)
	if err != nil {
		return err
	}
	env := slices.Concat(slices.DeleteFunc(os.Environ(), isKept), strings.Split(string(kept), "\x00"))
	os.Clearenv()
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // it fails only for an entry without a name
	}
	return nil
}
