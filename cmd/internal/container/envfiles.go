package container

import (
	"context"
	"path/filepath"
	"slices"

	"fr/cmd/internal/container/approval"
	"fr/cmd/internal/profile"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/state/safefs"
)

// copyEnvFiles gives the worktree the ignored env-files that the profile passes to a container, and that only the base checkout has. The
// base checkout's version of the profile must name them too, or a branch could ask for any of the operator's files.
func (p *plan) copyEnvFiles(ctx context.Context, consent approval.Approval) error {
	missing := slices.DeleteFunc(slices.Clone(p.reach.EnvFiles), func(name string) bool {
		inBase, _ := safefs.Exists(filepath.Join(p.base, name))
		inWorktree, _ := safefs.Exists(filepath.Join(p.Worktree.Dir, name))
		return !filepath.IsLocal(name) || !inBase || inWorktree
	})
	if len(missing) == 0 || p.profile.FromBase {
		return nil
	}
	ofBase, err := profile.Resolve(ctx, profile.InFolder(p.base), profile.Source{}, p.Profile)
	if err != nil {
		return nil //nolint:nilerr // nothing is copied, and the engine names the file that it lacks
	}
	named := approval.Survey(ctx, ofBase).EnvFiles
	missing = slices.DeleteFunc(missing, func(name string) bool { return !slices.Contains(named, name) })
	checkout, err := p.hardenedCheckout(ctx)
	if err != nil || len(missing) == 0 {
		return err
	}
	if missing, err = checkout.IgnoredAmong(ctx, missing); err != nil { // any other file could be committed by accident
		return err
	}
	result, err := ignored.Copy(ctx, p.base, p.Worktree.Dir, missing)
	if err != nil || len(result.Copied) == 0 {
		return err
	}
	p.Project.Log.Noticef("copied from the base checkout, because the profile needs it: %s", ui.ShortList(result.Copied))
	return p.surveyAgain(ctx, consent)
}
