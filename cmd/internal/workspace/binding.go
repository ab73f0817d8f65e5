package workspace

import (
	"context"
	"slices"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/workspace/session"
)

// BoundTo keeps the workspaces that a session is bound to.
func BoundTo(workspaces []Workspace, sessionID string) ([]Workspace, error) {
	return slices.DeleteFunc(workspaces, func(w Workspace) bool { return !w.Record.Holds(sessionID) }), session.CheckID(sessionID)
}

// Detach unbinds a session, and returns the branches that it was bound to. If branch is not "", a session that is bound
// to another workspace stays so. here, which may be nil, is searched in case the session index was lost.
func Detach(ctx context.Context, operator repo.Operator, here *repo.Project, sessionID, branch string) ([]string, error) {
	if record, bound := session.Bound(operator.Home, sessionID); bound && branch != "" && record.Branch != branch {
		operator.Log.Noticef("nothing to detach: session %s is bound to %s, not %s", sessionID, record.Branch, branch)
		return nil, nil
	}
	commonDir := ""
	if here != nil {
		commonDir = here.Git.CommonDir
	}
	detached, err := session.Detach(ctx, operator.Home, commonDir, sessionID)
	if err == nil && len(detached) == 0 {
		operator.Log.Noticef("nothing to detach: session %s is not bound to a workspace", sessionID)
	}
	return detached, err
}
