package workspace

import (
	"os"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/state"
)

// TargetVariable selects the mode of a new workspace.
const TargetVariable = "FR_ISOLATION_TARGET"

// NewTarget is the mode that a new workspace gets. p may be nil.
func NewTarget(p *repo.Project) (state.Target, error) {
	if p != nil {
		if _, marked := externalMarker(p); marked {
			return state.TargetExternal, nil
		}
	}
	switch chosen := state.Target(os.Getenv(TargetVariable)); {
	case chosen == state.TargetDevcontainer || chosen == state.TargetWorktree:
		return chosen, nil
	case chosen != "":
		return "", refusal.New(refusal.BadTarget, "%s is %q, which is not a mode", TargetVariable, chosen).
			Then("set it to devcontainer or worktree, or unset it")
	case os.Getenv("CLAUDE_CODE_REMOTE") == "true":
		return state.TargetWorktree, nil
	}
	return state.TargetDevcontainer, nil
}
