package container

import (
	"context"
	"fmt"
	"slices"
	"time"

	"fr/cmd/internal/config"
	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/gitops"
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
	if p.state.PlainGit {
		p.gitMounts = gitdir.PlainMounts(p.Project.Git)
		for _, key := range []string{"user.name", "user.email"} {
			if value := gitops.Value(all, key); value != "" {
				extra = append(extra, gitops.Setting{Key: key, Value: value})
			}
		}
	} else if p.gitMounts, err = p.GitDir().Mounts(checkout); err != nil {
		return err
	}
	p.gitEnv = gitEnv(extra)
	return nil
}

// gitEnv returns the NAME=value entries that give git the settings.
func gitEnv(settings []gitops.Setting) []string {
	env := []string{fmt.Sprint(gitConfigCount, "=", len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting.Key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting.Value))
	}
	return env
}

// prepareGitDir makes the private git folder ready, once the worktree's path in the container is known.
func (p *plan) prepareGitDir(ctx context.Context) error {
	if p.state.PlainGit {
		p.GitDir().SyncOrWarn(ctx) // an earlier container may have had one
		return nil
	}
	access := gitdir.Access{Root: p.state.Root, CryptKey: slices.Contains(p.access.AllowForwards, config.GitCryptKey)}
	if p.GitDir().HasCryptKeys() && !access.CryptKey {
		p.Project.Log.Warnf("the container gets git-crypt's decrypted files, but not its key")
		p.Project.Log.Detailf("git in it fails once one of those files is edited or must be checked out")
		p.Project.Log.Detailf("next: do that work on the host; or add `allow_forwards: [%s]` to %s, and run `%s`",
			config.GitCryptKey, config.SettingsPath(p.Project.Home), p.Owner.Remedy(Rebuild))
		if err := p.settleIndex(ctx); err != nil {
			return fmt.Errorf("refresh the index: %w", err)
		}
	}
	return p.GitDir().Prepare(ctx, access)
}

// settleIndex lets `git status` work without git-crypt's filter. Git runs the filter on a file that was written in the same second as the
// index, so the index is written again in the next.
func (p *plan) settleIndex(ctx context.Context) error {
	checkout, err := p.hardenedCheckout(ctx)
	if err != nil {
		return err
	}
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(1020 * time.Millisecond)))
	return checkout.RefreshIndex(ctx)
}

// hardenedCheckout returns the worktree's checkout, for git calls on the host that read its files.
func (c Container) hardenedCheckout(ctx context.Context) (gitops.Checkout, error) {
	checkout, err := c.Worktree.Checkout()
	if err != nil {
		return checkout, err
	}
	return c.Project.Git.Harden(ctx, checkout)
}

// checkRepoPath refuses a container that was made before the repository was moved, because its git mounts have the old path.
func (c Container) checkRepoPath(group Group) error {
	if main, exists := group.Primary(); exists && main.Labels[repoKey] != c.Project.Git.CommonDir {
		return refusal.New(refusal.Mismatch, "the repository has moved from %s since the container of %s was made, so git can't work in it",
			main.Labels[repoKey], c.Owner.Name()).Then("run `%s`, which keeps the worktree and the stash", c.Owner.Remedy(Rebuild))
	}
	return nil
}

// embedScript moves each submodule's repository from the folder $1 into the submodule, deepest first. fr checks submodules out that way,
// because the link that git makes instead is relative, and so is broken on the other side. With $2, it marks the other repositories
// as not checked out.
const embedScript = `cd / && find "$1" -type f -name config | sort -r | while IFS= read -r config; do
	dir=${config%/config}
	tree=$(git config -f "$config" core.worktree) || continue
	if tree=$(cd "$dir" && cd "$tree" && pwd) && [ -f "$tree/.git" ]; then
		rm -rf "$tree/.git.new" && cp -a "$dir" "$tree/.git.new" && git config -f "$tree/.git.new/config" --unset core.worktree &&
			rm "$tree/.git" && mv "$tree/.git.new" "$tree/.git" && rm -rf "$dir"
	elif [ -n "$2" ]; then
		git config -f "$config" --unset core.worktree
	fi || exit
done`

// syncAfterCommand carries to the host what a command did with git. It does not repeat the warning of the sync before the command.
func (c Container) syncAfterCommand(ctx context.Context, saved containerState, before error) {
	if modules, found := c.GitDir().HasSubmodules(); found && !c.runsCommands(ctx, saved.ContainerID) {
		if _, err := c.Script(ctx, embedScript, modules, "mark"); err != nil {
			c.Project.Log.Warnf("git on the host can't yet read a submodule that was cloned in the container: %s", ui.OneLine(err))
		}
	}
	folder := c.GitDir()
	err := folder.Sync(ctx)
	folder.Report()
	if before == nil {
		folder.Warn(err)
	}
}
