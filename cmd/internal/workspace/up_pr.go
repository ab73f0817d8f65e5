package workspace

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/repo/branch"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/worktree/ignored"
	"fr/cmd/internal/worktree/rescue"
	"fr/forge"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// PRName is how the user names a PR. The zero value names none.
type PRName struct {
	Number int
	// page is the host and path of the PR's web page, if a URL was given.
	page string
}

// UnmarshalText reads a number, with or without # or !, or the URL of any of the PR's pages.
func (n *PRName) UnmarshalText(text []byte) error {
	digits := strings.TrimLeft(string(text), "#!")
	if page, err := url.Parse(string(text)); err == nil && page.Host != "" {
		parts := strings.Split(page.Path, "/")
		for i := 3; i < len(parts)-1; i++ { // the owner and the repository come first, and may have any name
			if slices.Contains([]string{"pull", "pulls", "merge_requests"}, parts[i]) {
				digits, n.page = parts[i+1], page.Host+strings.Join(parts[:i+2], "/")
			}
		}
	}
	number, err := strconv.Atoi(digits)
	if err != nil || number <= 0 {
		return errors.New("expected the number or the URL of a PR")
	}
	n.Number = number
	return nil
}

// fetchPR fetches the PR that the request names, and fills in the branch. With NoFetch it only finds the PR's workspace.
func (r *Request) fetchPR(ctx context.Context, p *repo.Project) error {
	if r.Base != "" {
		return refusal.New(refusal.Usage, "--base can't be used with --pr, since a PR has a base of its own").Then("leave out --base")
	}
	listing, err := p.Store.List()
	if err != nil {
		return err
	}
	existing := slices.IndexFunc(listing.Records, func(record state.Record) bool {
		return record.PR == r.PR.Number && cmp.Or(r.Branch, record.Branch) == record.Branch
	})
	if existing >= 0 {
		r.Branch = listing.Records[existing].Branch
	}
	if r.NoFetch && existing >= 0 && r.PR.page == "" {
		return nil
	} else if r.NoFetch {
		return refusal.New(refusal.Usage, "PR %d has to be fetched", r.PR.Number).Then("leave out --no-fetch")
	}
	details, err := r.PR.lookUp(ctx, p)
	if err != nil {
		return err
	}
	sources, err := p.Sources(ctx)
	if err != nil {
		return err
	}
	pr, err := sources.FetchPR(ctx, details, r.Branch)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	r.fetched = &pr
	if r.Branch == "" {
		r.Branch, err = sources.NameFor(ctx, pr)
	} else if existing < 0 && !pr.OnOrigin {
		err = sources.CheckNameFor(ctx, pr, r.Branch)
	}
	if err == nil {
		reportPR(p.Log, pr)
	}
	return err
}

func (n PRName) lookUp(ctx context.Context, p *repo.Project) (forge.Details, error) {
	server, err := p.Forge(ctx)
	if err != nil {
		return forge.Details{}, err
	} else if server == nil {
		return forge.Details{}, refusal.New(refusal.NoForge, "the repository is not on a forge that fr knows, so it has no PRs").
			Then("log in to its server with gh, glab or tea; `fr doctor` checks that")
	}
	details, err := forge.Get(ctx, server, n.Number)
	where, next := server.Repository().Path, "check the number"
	if unused := p.UnusedUpstream(ctx); unused != "" {
		next = "for a PR of the remote " + unused + ", first " + useUpstream(ctx, p, unused)
	}
	if errors.Is(err, forge.ErrNoPR) {
		return details, refusal.New(refusal.NoPR, "%s has no PR %d", where, n.Number).Then("%s", next)
	} else if err != nil {
		return details, refusal.New(refusal.ToolFailed, "PR %d could not be looked up", n.Number).Because(err).
			Then("run `fr doctor` to check the forge login")
	}
	if n.page != "" && !strings.HasSuffix(strings.ToLower(details.URL), "://"+strings.ToLower(n.page)) {
		return details, refusal.New(refusal.NoPR, "%s is not a PR of %s", n.page, where).
			Then("run the command in a clone of that repository")
	}
	return details, nil
}

func reportPR(log *ui.Reporter, pr branch.PR) {
	source := ""
	if pr.CrossRepository {
		source = " from " + cmp.Or(pr.Source, "a deleted fork")
	}
	log.Noticef("%s%s: %s", pr, source, pr.Title)
	if pr.State != forge.Open {
		log.Warnf("%s is %s", pr, strings.ToLower(string(pr.State)))
	} else if !pr.OnOrigin && pr.Head != "" && gitops.OID(pr.Head) != pr.Commit {
		log.Warnf("%s has just been pushed to; run the command again in a moment to get its newest commits", pr)
	}
}

// notePR records in a draft the PR that was asked for, or that the branch is a copy of since an earlier workspace.
func (w *Workspace) notePR(ctx context.Context, request Request, draft *state.Record) (err error) {
	p := w.Project
	if pr := request.fetched; pr != nil {
		draft.PR, draft.BaseSHA = pr.Number, string(pr.Commit)
	} else if draft.PR, err = p.CopiedPR(ctx, state.Record{Branch: request.Branch}); err != nil || draft.PR == 0 {
		return err
	} else {
		head, err := branch.LastHead(ctx, p.Git, request.Branch, draft.PR)
		if err != nil {
			return err
		}
		draft.BaseSHA = string(head)
	}
	if draft.Target == state.ModeHost && (request.fetched == nil || !request.fetched.OnOrigin) {
		p.Log.Warnf("this workspace has no container: whatever you run of PR %d runs on the host", draft.PR)
	}
	return nil
}

// IsUntouchedPR reports whether the workspace was made to check out a PR, and is still at the commit that it got from there.
func (w Workspace) IsUntouchedPR(ctx context.Context) bool {
	if w.Record.PR == 0 {
		return false
	}
	tip, err := w.Project.Git.BranchTip(ctx, w.Record.Branch)
	return err == nil && tip != "" && string(tip) == w.Record.BaseSHA
}

// followPR moves a workspace that has no work of its own to the PR's head. For any other it says how to get there.
func (w *Workspace) followPR(ctx context.Context, pr branch.PR) error {
	git, name := w.Project.Git, w.Record.Branch
	tip, err := git.BranchTip(ctx, name)
	if err != nil || tip == "" {
		return err
	}
	if pr.OnOrigin && w.Record.PR != pr.Number { // the workspace is that of the PR's author, not one made to review it
		upToDate, err := git.Descends(ctx, tip, pr.Commit)
		if err == nil && !upToDate {
			w.Project.Log.Warnf("%s has commits that the workspace of %s lacks; it is used as it is", pr, name)
			w.Project.Log.Detailf("next: %s", w.gitCommandLine("rebase", gitops.OriginName+"/"+name))
		}
		return err
	}
	if tip != pr.Commit {
		if reached, err := w.moveToHead(ctx, pr, tip); err != nil || !reached {
			return err
		}
	}
	updated := state.Record{}
	if err := w.notePRBase(ctx, pr, &updated); err != nil {
		return err
	}
	return w.updateRecord(ctx, func(r *state.Record) {
		r.PR, r.BaseSHA = pr.Number, string(pr.Commit)
		r.Parent, r.Grandparents, r.ParentSHA = updated.Parent, updated.Grandparents, updated.ParentSHA
		r.ParentLasts, r.ParentOnUpstream = updated.ParentLasts, updated.ParentOnUpstream
	})
}

// moveToHead reports whether the branch has the PR's head afterwards.
func (w *Workspace) moveToHead(ctx context.Context, pr branch.PR, tip gitops.OID) (reached bool, err error) {
	p, name := w.Project, w.Record.Branch
	stay := func(why, next string) (bool, error) {
		p.Log.Warnf("%s has moved to %s, but %s stays at %s: %s", pr, pr.Commit.Short(), name, tip.Short(), why)
		p.Log.Detailf("next: %s", next)
		return false, nil
	}
	if free, err := pr.CanFollow(ctx, p.Git, name, tip); err != nil {
		return false, err
	} else if !free {
		if ahead, err := p.Git.Descends(ctx, tip, pr.Commit); ahead || err != nil {
			return ahead, err
		}
		rebase := []string{"rebase", pr.Commit.Short()}
		if earlier := gitops.OID(w.Record.BaseSHA); earlier != pr.Commit && w.Record.PR == pr.Number {
			rebase = []string{"rebase", "--onto", pr.Commit.Short(), earlier.Short()}
		}
		return stay("it has commits of its own", w.gitCommandLine(rebase...))
	}
	checkout, err := p.Checkout(ctx, w.Record)
	if err != nil {
		return false, err
	}
	if obstacle, err := w.obstacleToMove(ctx, checkout, pr.Commit); err != nil {
		return false, err
	} else if obstacle != "" {
		return stay(obstacle, "clear that away, then run `"+w.CommandLine("up", "--pr", strconv.Itoa(pr.Number))+"`")
	}
	if err := checkout.Advance(ctx, tip, pr.Commit); err != nil {
		return false, err
	}
	if err := p.Store.WithGitLock(ctx, func() error { return pr.Follow(ctx, p.Git, name, tip) }); err != nil {
		return false, err
	}
	p.Log.Noticef("moved %s from %s to %s, the head of %s", name, tip.Short(), pr.Commit.Short(), pr)
	return true, errors.Join(w.SyncGit(ctx), w.addSubmodules(ctx, checkout))
}

// obstacleToMove says what in the worktree keeps it from being moved to a commit, or returns "".
func (w *Workspace) obstacleToMove(ctx context.Context, checkout gitops.Checkout, to gitops.OID) (string, error) {
	if err := w.SyncGit(ctx); err != nil {
		return "", err
	}
	loss, err := w.Assess(ctx, checkout, rescue.Options{Glance: true})
	if err != nil {
		return "", err
	}
	if operation, err := checkout.Unfinished(); err != nil || operation != gitops.NoOperation {
		return "a " + string(operation) + " is under way", err
	}
	if current, err := checkout.Branch(ctx); err != nil || current != w.Record.Branch {
		return "its worktree is not on that branch", err
	}
	if loss.Dirty() {
		// If the index has the commit's files already, an earlier move was interrupted.
		if differences, err := checkout.IndexDifferences(ctx, to); err != nil || len(differences) > 0 {
			return "it has uncommitted changes", err
		}
	}
	ignored, err := checkout.IgnoredInTheWay(ctx, to)
	if err != nil || len(ignored) == 0 {
		return "", err
	}
	return "the PR would overwrite the ignored " + ui.ShortList(ignored), nil
}

func (w *Workspace) gitCommandLine(args ...string) string {
	return runner.Join(append([]string{"fr", "exec", "-b", w.Record.Branch, "--", "git"}, args...)...)
}

// notePRBase records the branch that a PR goes into as the parent, unless that is the default branch.
func (w *Workspace) notePRBase(ctx context.Context, pr branch.PR, record *state.Record) error {
	if pr.BaseBranch.Tip == "" {
		return nil
	}
	start, err := w.Project.Git.ForkPoint(ctx, pr.Commit, pr.BaseBranch.Tip)
	if err != nil || start == "" {
		return err
	}
	asIfStacked := Request{Request: branch.Request{Branch: w.Record.Branch, Base: pr.BaseBranch.Ref()}}
	return w.noteParent(ctx, asIfStacked, branch.Plan{Kind: branch.Fresh, Commit: start, From: asIfStacked.Base}, record)
}

// addIncludedIfTrusted is addIncluded, except that the copy of a PR gets none of the files, which often hold secrets.
func (w *Workspace) addIncludedIfTrusted(ctx context.Context, checkout gitops.Checkout) error {
	base, err := w.Project.Base(ctx)
	if listed, _ := safefs.Exists(filepath.Join(base, ignored.IncludeFile)); err != nil || base == "" || !listed {
		return err
	}
	number, err := w.Project.CopiedPR(ctx, w.Record)
	if err != nil {
		return err
	} else if number == 0 {
		return AddIncluded(ctx, w.Project, checkout)
	}
	w.Project.Log.Noticef("the files in %s were not copied, because the code of PR %d could read them", ignored.IncludeFile, number)
	return nil
}

// checkNotPRCopy refuses to publish the local copy of a PR, since that would make a new branch on origin and leave the PR as it is.
func (w Workspace) checkNotPRCopy(ctx context.Context) error {
	number, err := w.Project.CopiedPR(ctx, w.Record)
	if err != nil || number == 0 {
		return err
	}
	return refusal.New(refusal.PushRejected, "%s is a copy of PR %d, so a push would make a new branch and not update the PR",
		w.Record.Branch, number).
		Then("push to the author's fork with `git push URL HEAD:BRANCH`; "+
			"or, if you trust the code, go on in a branch of your own with `%s`",
			runner.Join("fr", "up", "NEW", "--base", w.Record.Branch+"~0"))
}
