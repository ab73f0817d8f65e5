// Package image builds the images of profiles, and names each after its
// inputs, so that workspaces with the same inputs share one.
package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/devc"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// Containers inherit the labels of their image, so these keys differ from those of the container labels.
const (
	homeKey      = "fr.image.home"
	workspaceKey = "fr.image.workspace"
)

// HomeLabel marks every image that one fr home built.
func HomeLabel(home state.Home) devc.Label { return devc.Label{Key: homeKey, Value: home.Cache} }

// OwnLabels marks an image that was built for one workspace alone.
func OwnLabels(home state.Home, workspaceID string) []devc.Label {
	return []devc.Label{HomeLabel(home), {Key: workspaceKey, Value: workspaceID}}
}

// OwnName returns a name for an image that belongs to one workspace alone.
func OwnName(workspaceID, tag string) string { return ownRepository(workspaceID) + ":" + tag }

// TemplatePrefix and a template's id name its images.
const TemplatePrefix = "fr-template-"

// TemplateFolder returns the folder of the template with that id. Its images are kept for as long as that exists.
func TemplateFolder(home state.Home, id string) string {
	return filepath.Join(home.Cache, "templates", id)
}

// TemplateLabels marks an image of a template, which belongs to no workspace, whichever its original did.
func TemplateLabels(home state.Home) []devc.Label { return OwnLabels(home, "") }

// buildFunc builds an image with the given name and labels.
type buildFunc func(name string, labels []devc.Label, log io.Writer) error

// Store is the images that one fr home has in one engine.
type Store struct {
	Engine devc.Engine
	Home   state.Home
}

// Builder builds the images of one workspace.
type Builder struct {
	Store
	WorkspaceID string
	Log         *ui.Reporter
	// Scratch is a private folder.
	Scratch string
	Env     runner.Environ
	// NoCache builds images again even if they exist, without Docker's build cache.
	NoCache bool
	// Refresh builds images again even if they exist, with Docker's build cache. The build then looks up the tags of
	// features, and of the images that the engine does not hold, which may have moved.
	Refresh bool
	// PlatformOptions holds the --platform option for pulling and building the profile's image, if it needs one.
	PlatformOptions []string
	// Masks holds the texts to hide in logs.
	Masks []string

	// Used collects the tags of the shared images that were requested.
	Used []string
}

// PullIfMissing returns the details of an image, after pulling it if the engine does not have it.
func (b *Builder) PullIfMissing(ctx context.Context, name string, pullOptions ...string) (devc.Details, error) {
	details, err := b.Engine.InspectImage(ctx, name)
	if err == nil && details == nil {
		progress := b.Log.Progress("pulling "+name, ui.EveryLine, nil)
		err = b.Engine.Pull(ctx, name, progress, pullOptions...)
		progress.Finish(err)
		if err == nil {
			details, err = b.Engine.InspectImage(ctx, name)
		}
	}
	if err == nil && details == nil {
		err = fmt.Errorf("%s has no image %s after pulling it", b.Engine.Name(), name)
	}
	if err != nil {
		return devc.Details{}, err
	}
	return *details, nil
}

// buildIfMissing returns the name of the image with the given inputs, and calls build unless the image exists. An image
// whose inputs are incomplete belongs to this workspace alone, and is always built.
func (b *Builder) buildIfMissing(ctx context.Context, subject string, in *inputs, build buildFunc) (string, error) {
	in.addText(os.Getenv("DOCKER_DEFAULT_PLATFORM"))
	tag := in.tag()
	run := func(name string, labels []devc.Label) (string, error) {
		progress := b.Log.Progress("building "+subject, ui.EveryLine, b.Masks)
		err := build(name, labels, progress)
		progress.Finish(err)
		// The command line of a build that ended by itself has only fr's own paths to add.
		if failure, ok := errors.AsType[*runner.Failure](err); ok && failure.Cause == nil && !failure.Signaled {
			refused := refusal.New(refusal.ToolFailed, "%s could not be built", subject)
			refused.Because(err).Output = failure.Output
			err = refused.Then("fix the cause shown above, then run the command again; --verbose shows the whole log")
		}
		return name, err
	}
	if in.incomplete {
		return run(OwnName(b.WorkspaceID, tag), OwnLabels(b.Home, b.WorkspaceID))
	}
	// The lock makes workspaces that start at the same time share one build.
	lock, err := state.LockFile(ctx, lockPath(b.Home, tag), "another fr to build "+subject)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	b.Used = append(b.Used, tag)
	if err := MarkUsed(b.Home, tag); err != nil {
		return "", err
	}
	name := sharedRepository(b.Home) + ":" + tag
	earlier, err := b.Engine.InspectImage(ctx, name)
	if err != nil || (earlier != nil && !b.NoCache && !b.Refresh) {
		return name, err
	}
	_, err = run(name, []devc.Label{HomeLabel(b.Home)})
	if err != nil && earlier != nil && !b.NoCache && ctx.Err() == nil { // a rebuild must work without a network too
		b.Log.Warnf("%s could not be built again, so the earlier build from the same files is used: %s", subject, ui.OneLine(err))
		return name, nil
	}
	return name, err
}

// MarkUsed saves the current time as the last use of shared images, which restarts their retention period.
func MarkUsed(home state.Home, tags ...string) error {
	var err error
	for _, tag := range tags {
		err = errors.Join(err, safefs.Touch(stampPath(home, tag)))
	}
	return err
}

func sharedRepository(home state.Home) string      { return "fr-shared-" + home.ID() }
func ownRepository(workspaceID string) string      { return "fr-own-" + workspaceID }
func stampPath(home state.Home, tag string) string { return filepath.Join(home.Cache, "images", tag) }
func lockPath(home state.Home, tag string) string {
	return filepath.Join(home.Cache, "locks", "image-"+tag)
}
