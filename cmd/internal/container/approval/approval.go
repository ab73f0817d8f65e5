package approval

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/state/safefs"
)

// Approval decides whether a version of a profile may take effect.
type Approval struct {
	Project *repo.Project
	Profile string
	// Yes means that the operator approves any difference from the approved versions.
	Yes bool
	// Offline forbids asking the upstream for its default branch.
	Offline bool
	// Retry is the command to run again with --yes.
	Retry string
}

// subject says where a setting comes from. Its values appear in messages, and are hashed into the names of approval
// files.
type subject string

const (
	profileSettings subject = "branch's version"
	imageSettings   subject = "image"
	prFiles         subject = "PR's version"
	sharedMounts    subject = "layout"
	networkPolicy   subject = "network policy"
	imageSource     subject = "build"
)

// CheckProfile refuses a profile's reach unless the operator has approved it, or it equals that of the profile in the
// base checkout or on the upstream's default branch.
func (a Approval) CheckProfile(ctx context.Context, reach Reach) error {
	err := a.check(ctx, profileSettings, reach, func(approved Reach) bool { return slices.Equal(approved.Lines, reach.Lines) })
	if err != nil {
		return err
	}
	return a.checkCopiedPR(ctx, reach)
}

// CheckImage refuses the reach of an image's metadata unless the operator has approved it, or the profile in the base
// checkout or on the upstream's default branch has the same image and features.
func (a Approval) CheckImage(ctx context.Context, ofProfile, ofImage Reach) error {
	return a.check(ctx, imageSettings, ofImage, func(approved Reach) bool {
		return slices.Equal(approved.imageInputs, ofProfile.imageInputs)
	})
}

// CheckShared is for what a profile's mounts come to share, which depends on more than their own text. It refuses that unless the operator
// has approved it, or the profile in the base checkout or on the upstream's default branch has the same layout.
func (a Approval) CheckShared(ctx context.Context, ofProfile Reach, shared []string) error {
	return a.check(ctx, sharedMounts, Reach{Lines: slices.Compact(slices.Sorted(slices.Values(shared)))}, func(approved Reach) bool {
		return slices.Equal(approved.layout, ofProfile.layout)
	})
}

// ApproveInitialized also approves what the approved initializeCommand changed in the profile.
// Call it only if no container has run since the profile was checked.
func (a Approval) ApproveInitialized(reach Reach) error {
	return saveApproval(a.approvalFile(profileSettings, reach), reach)
}

// approvalFile returns the path of the file whose existence marks a reach as approved.
func (a Approval) approvalFile(subject subject, reach Reach) string {
	return filepath.Join(a.Project.Home.Config, "approved",
		digestOf(slices.Concat([]string{a.Project.Git.CommonDir, a.Profile, string(subject)}, reach.Lines, reach.scope)))
}

// check accepts a reach that has an approval file, or for which covers accepts the base checkout's or the upstream's
// version of the profile. Otherwise it needs Yes, and lists the differences from the first of those versions that exists.
func (a Approval) check(ctx context.Context, subject subject, reach Reach, covers func(approved Reach) bool) error {
	file := a.approvalFile(subject, reach)
	if known, _ := safefs.Exists(file); known || (subject != profileSettings && len(reach.Lines) == 0) {
		return nil
	}
	var nearest *Reach
	for _, version := range []func(context.Context) profile.Source{a.baseVersion, a.sparseBaseVersion, a.upstreamVersion} {
		source := version(ctx)
		found, err := profile.Resolve(ctx, source, profile.Source{}, a.Profile)
		if err != nil { // a version that is missing or broken approves nothing
			continue
		}
		approved := surveyWithout(ctx, found, a.untrackedInBase(ctx, source, reach.source))
		if covers(approved) {
			return saveApproval(file, reach)
		}
		if nearest == nil && subject == profileSettings {
			nearest = &approved
		}
	}
	if nearest == nil {
		nearest = &Reach{}
	}
	changes := difference(nearest.Lines, reach.Lines)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(changes) == 0:
		return nil
	case !a.Yes:
		reached := "the host"
		if subject == networkPolicy || subject == imageSource {
			reached = "past the closed network"
		}
		return refusal.New(refusal.Unapproved, "the %s of profile %s reaches %s in ways that nobody has approved:",
			subject, a.Profile, reached).Listing(changes...).
			Then("ask the operator to read these lines and, if they agree, to run: %s --yes", a.Retry)
	}
	a.Project.Log.Noticef("approved for profile %s:", a.Profile)
	for _, change := range changes {
		a.Project.Log.Detailf("%s", change)
	}
	return safefs.Touch(file)
}

// untrackedInBase returns a function that reports whether a file is untracked in the base checkout and missing from the
// checked one, as the operator's .env is. The lack of such a file does not count as a change to the profile. It returns
// nil if either source is a commit.
func (a Approval) untrackedInBase(ctx context.Context, base, checked profile.Source) func(name string) bool {
	if base.Root == "" || checked.Root == "" {
		return nil
	}
	has := func(source profile.Source, name string) bool {
		_, err := os.Lstat(filepath.Join(source.Root, name))
		return err == nil
	}
	listing := sync.OnceValues(func() (gitops.Listing, error) {
		return gitops.Checkout{Dir: base.Root, GitDir: a.Project.Git.CommonDir}.List(ctx)
	})
	return func(name string) bool {
		if !has(base, name) || has(checked, name) {
			return false
		}
		files, err := listing()
		return err == nil && !slices.ContainsFunc(files.Index, func(tracked gitops.Indexed) bool {
			_, inside := safefs.Within(tracked.Path, name) // it may be a submodule
			return inside
		})
	}
}

// saveApproval creates the approval file, so that a workspace can still be rebuilt after the approved version of the
// profile has changed.
func saveApproval(file string, reach Reach) error {
	if len(reach.Lines) == 0 { // approving an empty reach would let a branch remove a restriction that is added later
		return nil
	}
	return safefs.Touch(file)
}

func (a Approval) baseVersion(ctx context.Context) profile.Source {
	base, _ := a.Project.Base(ctx)
	return profile.InFolder(base)
}

// sparseBaseVersion returns the commit of a base checkout that is sparse, and so may lack the profile's files.
func (a Approval) sparseBaseVersion(ctx context.Context) profile.Source {
	if base := (gitops.Checkout{GitDir: a.Project.Git.CommonDir}); base.MayBeSparse() {
		if head, _ := base.Head(ctx); head != "" { // a version that can't be read approves nothing
			return profile.InCommit(a.Project.Git, head)
		}
	}
	return profile.Source{}
}

// upstreamVersion returns the files of the upstream's default branch, or an empty source if they are unavailable. It asks
// the remote for the commit, because a container could have moved a local ref.
func (a Approval) upstreamVersion(ctx context.Context) profile.Source {
	remote, err := a.Project.UpstreamRemote(ctx)
	if a.Offline || err != nil || remote == nil {
		return profile.Source{}
	}
	answer, err := remote.Ask(ctx)
	if err != nil || answer.Default == "" {
		return profile.Source{}
	}
	if _, err := remote.Update(ctx, answer, answer.Default); err != nil {
		return profile.Source{}
	}
	return profile.InCommit(a.Project.Git, answer.Tips[answer.Default])
}

// difference lists the removed lines after "- ", and then the added lines after "+ ".
func difference(old, current []string) []string {
	var changes []string
	for _, line := range old {
		if !slices.Contains(current, line) {
			changes = append(changes, "- "+line)
		}
	}
	for _, line := range current {
		if !slices.Contains(old, line) {
			changes = append(changes, "+ "+line)
		}
	}
	return changes
}
