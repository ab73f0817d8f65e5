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
	// Yes is the operator's consent to whatever differs.
	Yes bool
	// Offline forbids asking origin for its default branch.
	Offline bool
	// Retry is the command to run again with --yes.
	Retry string
}

// subject is where a setting comes from, as messages name it.
type subject string

const (
	ownSettings   subject = "branch's version"
	imageSettings subject = "image"
)

// Settings passes a profile's reach if it is that of an approved version.
func (a Approval) Settings(ctx context.Context, reach Reach) error {
	return a.judge(ctx, ownSettings, reach, func(approved Reach) bool { return slices.Equal(approved.Lines, reach.Lines) })
}

// Image passes what a profile's image brings along, if an approved version of
// the profile has the same image and features.
func (a Approval) Image(ctx context.Context, ofProfile, ofImage Reach) error {
	return a.judge(ctx, imageSettings, ofImage, func(approved Reach) bool { return slices.Equal(approved.ingredients, ofProfile.ingredients) })
}

// Initialized passes the reach that an approved initializeCommand has left behind,
// since what it wrote is its own doing. No container may have run in the meantime.
func (a Approval) Initialized(reach Reach) error {
	return remember(a.record(ownSettings, reach), reach)
}

// record is the file whose presence approves a reach.
func (a Approval) record(subject subject, reach Reach) string {
	return filepath.Join(a.Project.Home.Config, "approved", digestOf(append([]string{a.Project.Git.CommonDir, a.Profile, string(subject)}, reach.Lines...)))
}

func (a Approval) judge(ctx context.Context, subject subject, reach Reach, covers func(approved Reach) bool) error {
	kept := a.record(subject, reach)
	if known, _ := safefs.Exists(kept); known || (subject == imageSettings && len(reach.Lines) == 0) {
		return nil
	}
	var nearest *Reach
	for _, version := range []func(context.Context) profile.Source{a.base, a.upstream} {
		source := version(ctx)
		found, err := profile.Resolve(ctx, source, profile.Source{}, a.Profile)
		if err != nil { // a version that is missing or broken approves nothing
			continue
		}
		approved := surveyWithout(ctx, found, a.leftBehind(ctx, source, reach.source))
		if covers(approved) {
			return remember(kept, reach)
		}
		if nearest == nil && subject == ownSettings {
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
		return refusal.New(refusal.Unapproved, "the %s of profile %s reaches the host in ways that nobody has approved:", subject, a.Profile).
			Listing(changes...).Then("ask the operator to read these lines and, if they agree, to run: %s --yes", a.Retry)
	}
	a.Project.Log.Noticef("approved for profile %s:", a.Profile)
	for _, change := range changes {
		a.Project.Log.Detailf("%s", change)
	}
	return safefs.Touch(kept)
}

// leftBehind says which files only the base checkout has because git does not
// track them, such as the operator's .env. To lack one is no change to a profile.
func (a Approval) leftBehind(ctx context.Context, base, judged profile.Source) func(name string) bool {
	if base.Root == "" || judged.Root == "" {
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
		if !has(base, name) || has(judged, name) {
			return false
		}
		files, err := listing()
		return err == nil && !slices.ContainsFunc(files.Index, func(tracked gitops.Indexed) bool {
			_, inside := safefs.Within(tracked.Path, name) // it may be a submodule
			return inside
		})
	}
}

// remember lets a workspace be rebuilt after the approving version has moved on.
func remember(kept string, reach Reach) error {
	if len(reach.Lines) == 0 { // or a later restriction could be dropped unasked
		return nil
	}
	return safefs.Touch(kept)
}

func (a Approval) base(ctx context.Context) profile.Source {
	base, _ := a.Project.Base(ctx)
	return profile.InFolder(base)
}

// upstream takes the default branch's commit from origin's own answer, never
// from a ref, which a container could have moved.
func (a Approval) upstream(ctx context.Context) profile.Source {
	remote, err := a.Project.Remote(ctx)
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
