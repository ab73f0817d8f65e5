package container

import (
	"context"
	"fmt"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/state/safefs"
)

// gitConfigCount is the variable that says how many settings git finds in its environment.
const gitConfigCount = "GIT_CONFIG_COUNT"

// mountGit sets gitMounts and gitEnv, which make the repository available at the path that the worktree's .git file
// names.
func (p *plan) mountGit(ctx context.Context) error {
	checkout, err := p.Worktree.Checkout()
	if err != nil {
		return err
	}
	if checkout.GitDir == "" {
		return refusal.New(refusal.NoWorktree, "git no longer knows %s as a worktree", p.Worktree.Dir).
			Then("run `%s` to see what is in it", p.Owner.Remedy(Down))
	}
	all, err := p.Project.Git.Settings(ctx)
	if err != nil {
		return err
	}
	if err := checkout.Relink(); err != nil {
		return err
	}
	// The container's user often does not own the files, and git would then refuse to work with them.
	extra := []gitops.Setting{{Key: "safe.directory", Value: "*"}}
	switch {
	case p.state.PlainGit:
		p.gitMounts = gitdir.PlainMounts(p.Project.Git)
		for _, key := range []string{"user.name", "user.email"} {
			if value := gitops.Value(all, key); value != "" {
				extra = append(extra, gitops.Setting{Key: key, Value: value})
			}
		}
	case gitops.Value(all, "extensions.refstorage") == "reftable":
		return refusal.New(refusal.BadLayout, "this repository keeps its refs in a reftable, "+
			"which can't be shared with a container without also sharing the base checkout's HEAD").
			Then("run `git refs migrate --ref-format=files`; or, to give the container the whole git folder, "+
				"ask the operator to set `git_mount: plain` in %s", config.SettingsPath(p.Project.Home))
	default:
		if p.gitMounts, err = p.GitDir().Prepare(ctx, checkout); err != nil {
			return err
		}
	}
	for _, mount := range p.gitMounts {
		if _, inside := safefs.Within(checkout.GitDir, mount.Source()); inside {
			if err := p.pinBind(checkout.GitDir, mount.Source()); err != nil {
				return err
			}
		}
	}
	p.gitEnv = []string{fmt.Sprint(gitConfigCount, "=", len(extra))}
	for i, setting := range extra {
		p.gitEnv = append(p.gitEnv,
			fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.Value))
	}
	return nil
}
