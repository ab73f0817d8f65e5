package workspace

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"fr/cmd/internal/container/gitdir"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo/upstream"
	"fr/cmd/internal/ui"
	"fr/forge"
	"fr/gitops"
	"fr/runner"
	"fr/state/safefs"
)

// PushOptions says what to do to a branch before it is pushed.
type PushOptions struct {
	// Sign replaces the branch's unpublished commits with signed copies.
	Sign bool
	// ForceWithLease lets the push overwrite those of origin's commits that the local branch once had.
	ForceWithLease bool
}

// Push pushes the branch to origin from the host. It refuses if the branch's PR is merged or closed.
func (w Workspace) Push(ctx context.Context, options PushOptions) error {
	if err := w.SyncGit(ctx); err != nil {
		return err
	}
	pr, err := upstream.OfRecords(ctx, w.Project, w.Record).PR(ctx, w.Record)
	if err != nil {
		w.Project.Log.Warnf("pushing without knowing whether the PR is merged or closed: %s", ui.OneLine(err))
	}
	return w.push(ctx, pr, options)
}

// EndedPR returns the refusal to push to a branch whose PR is merged or closed.
func EndedPR(branch string, pr forge.PR) *refusal.Error {
	return refusal.New(refusal.PREnded, "the PR of %s is %s, so pushed commits would never be merged: %s",
		branch, strings.ToLower(string(pr.State)), pr.URL).
		Then("start a new branch with `fr up NEW`, cherry-pick the commits there, and open a new PR")
}

// push pushes the branch and its LFS objects, then sets its upstream. pr is the branch's PR, or nil if there is none or
// it is unknown.
func (w Workspace) push(ctx context.Context, pr *forge.PR, options PushOptions) error {
	p, branch := w.Project, w.Record.Branch
	if pr != nil && pr.State != forge.Open {
		return EndedPR(branch, *pr)
	}
	remote, err := p.Remote(ctx)
	if err != nil {
		return err
	} else if remote == nil {
		return refusal.New(refusal.NoOrigin, "there is nowhere to push: %v", upstream.ErrNoOrigin).
			Then("add one with `git remote add origin URL`")
	}
	if err := errors.Join(w.CheckReady(), w.Runtime().Touch()); err != nil {
		return err
	}
	if err := remote.CheckTrackable(branch); err != nil {
		return refusal.New(refusal.BadBranch, "%v", err).
			Then("push the work under another name, from `%s`", runner.Join("fr", "up", "NEW", "--base", branch))
	}
	if err := cmp.Or(w.CheckNoOperation(ctx, "push"), w.checkNotPRCopy(ctx)); err != nil {
		return err
	}
	if err := w.warnIfOffBranch(ctx); err != nil {
		return err
	}
	push, err := w.planPush(ctx)
	if err != nil {
		return err
	}
	if options.ForceWithLease {
		if push.Replaces, err = w.lease(ctx); err != nil {
			return err
		}
	}
	if options.Sign {
		if err := w.sign(ctx); err != nil {
			return err
		}
	}
	if w.pushesLFS() {
		if err := remote.Origin.PushLFS(ctx, branch); err != nil {
			return err
		}
	}
	tip, err := p.Git.BranchTip(ctx, branch)
	if err != nil {
		return err
	}
	if err := w.warnOfUnsigned(ctx, tip); err != nil {
		return err
	}
	output, err := remote.Origin.Push(ctx, push)
	if errors.Is(err, gitops.ErrPushRejected) {
		return w.explainRejection(ctx, options, err)
	} else if err != nil {
		return err
	}
	p.Log.Verbatim(output)
	return w.trackPushed(ctx, tip)
}

// warnIfOffBranch says so if the worktree is at a commit that the branch lacks, and that a push therefore leaves out.
func (w Workspace) warnIfOffBranch(ctx context.Context) error {
	git, branch := w.Project.Git, w.Record.Branch
	checkout, err := w.Project.Checkout(ctx, w.Record)
	if err != nil || checkout.GitDir == "" || checkout.IsOn(branch) {
		return err
	}
	head, headErr := checkout.Head(ctx)
	tip, err := git.BranchTip(ctx, branch)
	if err := cmp.Or(headErr, err); err != nil || head == "" || tip == "" {
		return err
	}
	hasHead, err := git.Descends(ctx, tip, head)
	if err == nil && !hasHead {
		w.Project.Log.Warnf("the workspace is at %s, which is not on %s, so this push leaves that commit out", head.Short(), branch)
	}
	return err
}

// trackPushed makes the branch track origin's copy, which is now at tip. One that mirrors a fork's upstream goes on tracking that, since
// fr would otherwise take origin for the upstream.
func (w Workspace) trackPushed(ctx context.Context, tip gitops.OID) error {
	p, branch := w.Project, w.Record.Branch
	mirrors, err := p.MirrorsUpstream(ctx, branch)
	if err != nil {
		return err
	}
	return p.Store.WithGitLock(ctx, func() (err error) {
		if !mirrors {
			err = p.Git.Track(ctx, branch)
		}
		// In a single-branch clone, git does not update the remote-tracking branch after a push.
		return errors.Join(err, p.Git.SetRefs(ctx, map[string]gitops.OID{gitops.OriginRef(branch): tip}))
	})
}

// planPush decides where the push runs and whether it runs git's hooks. A push runs on the host, so it must not use a
// worktree or a hook that a container can write, or that came with a PR.
func (w Workspace) planPush(ctx context.Context) (gitops.Push, error) {
	push := gitops.Push{Branch: w.Record.Branch, Hooks: true}
	if !w.Record.Untrusted() {
		push.From = gitops.Checkout{Dir: w.Record.Worktree}
		return push, nil
	}
	hooks, err := w.Project.Git.HooksPath(ctx)
	if err != nil {
		return push, err
	}
	settings, err := w.Project.Git.Settings(ctx)
	if err != nil {
		return push, err
	}
	// A relative path in a config hook's command is safe, because the push starts in the base checkout.
	configHooks := gitops.ConfigHooks(settings)
	writable := slices.IndexFunc(configHooks, func(hook gitops.ConfigHook) bool { return w.namesWorktree(hook.Command) })
	var reason string
	writer := "the container"
	if !w.hasContainer() {
		writer = "the PR's author"
	}
	switch {
	case hooks == "":
		hooks = filepath.Join(w.Project.Git.CommonDir, "hooks")
	case !filepath.IsAbs(hooks):
		hooks = filepath.Join(w.Record.Worktree, hooks)
		fallthrough
	case w.isInWorktree(hooks):
		reason = writer + " can write the hooks folder"
	}
	if writable >= 0 {
		reason = writer + " can write what hook." + configHooks[writable].Name + ".command names"
	}
	if reason == "" {
		return push, nil
	}
	push.Hooks = false
	if present, _ := safefs.Exists(filepath.Join(hooks, "pre-push")); present {
		w.Project.Log.Warnf("skipped the pre-push hook in %s: %s, and a push runs on the host", hooks, reason)
	}
	for _, hook := range configHooks {
		if slices.Contains(hook.Events, "pre-push") {
			w.Project.Log.Warnf("skipped the pre-push hook %s: %s, and a push runs on the host", hook.Name, reason)
		}
	}
	return push, nil
}

// namesWorktree reports whether a shell command has an absolute path into one of fr's worktrees. It expands only ~ and
// $HOME.
func (w Workspace) namesWorktree(command string) bool {
	words := strings.Fields(strings.NewReplacer(`"`, "", "'", "", "${HOME}", "~", "$HOME", "~").Replace(command))
	return strings.Contains(command, w.Record.Worktree) ||
		slices.ContainsFunc(words, func(word string) bool { return w.isInWorktree(safefs.ExpandHome(word)) })
}

// isInWorktree reports whether path is absolute and leads into one of fr's worktrees.
func (w Workspace) isInWorktree(path string) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	_, inside := w.Project.Home.Enclosing(safefs.RealPath(path))
	return inside
}

// pushesLFS reports whether a push from the host must send LFS objects first.
func (w Workspace) pushesLFS() bool {
	_, err := runner.Find("git-lfs")
	return err == nil && gitdir.UsesLFS(w.Project.Git, gitops.Checkout{Dir: w.Record.Worktree})
}
