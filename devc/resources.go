package devc

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

	"fr/runner"
)

// Image is one name of an image.
type Image struct {
	ID string
	// Repository and Tag are "<none>" for an image without a name.
	Repository, Tag string
}

// Named reports whether the image has a name.
func (i Image) Named() bool { return i.Repository != "<none>" }

// Reference returns the argument for RemoveImages: the image's name, or its id if it has no name.
func (i Image) Reference() string {
	if i.Named() {
		return i.Repository + ":" + i.Tag
	}
	return i.ID
}

// LocalName returns the name under which Compose must build an image, so that the devcontainer CLI finds it by its short name.
func (e Engine) LocalName(name string) string {
	if e.IsPodman() {
		return "localhost/" + name
	}
	return name
}

// Images lists the images with a label: first those with a name, and then those without.
func (e Engine) Images(ctx context.Context, with Label) ([]Image, error) {
	// Since version 29, Docker's client leaves out the images without a name unless it is asked for them.
	var unnamed []Image
	var unnamedErr error
	var asking conc.WaitGroup
	asking.Go(func() { unnamed, unnamedErr = e.images(ctx, with.filter(), "--filter=dangling=true") })
	named, err := e.images(ctx, with.filter())
	asking.Wait()
	named = slices.DeleteFunc(named, func(image Image) bool { return !image.Named() })
	return append(named, slices.DeleteFunc(unnamed, Image.Named)...), cmp.Or(err, unnamedErr)
}

// ImagesNamed lists the images whose name matches a shell pattern, newest first.
func (e Engine) ImagesNamed(ctx context.Context, pattern string) ([]Image, error) {
	found, err := e.images(ctx, "--filter=reference="+pattern)
	return slices.DeleteFunc(found, func(image Image) bool { // Podman also lists the other names of those images
		byRepository, _ := path.Match(pattern, image.Repository)
		byReference, _ := path.Match(pattern, image.Reference())
		return e.IsPodman() && !byRepository && !byReference
	}), err
}

func (e Engine) images(ctx context.Context, filters ...string) ([]Image, error) {
	const format = `{"ID":"{{.ID}}","Repository":"{{.Repository}}","Tag":"{{.Tag}}"}`
	found, err := query[Image](ctx, e, slices.Concat([]string{"images", "--no-trunc"}, filters, []string{"--format", format})...)
	if e.IsPodman() { // it puts one of these before a name without a registry
		for i, image := range found {
			found[i].Repository = strings.TrimPrefix(strings.TrimPrefix(image.Repository, "localhost/"), "docker.io/library/")
		}
	}
	return found, err
}

var noSuchImage = regexp.MustCompile(`(?i)no such image|image not known`)

// InspectImage returns an image's details, or nil if the engine has no image of that name.
func (e Engine) InspectImage(ctx context.Context, name string) (*Details, error) {
	found, err := query[Details](ctx, e, "image", "inspect", "--format", "{{json .}}", "--", name)
	if failure, ok := errors.AsType[*runner.Failure](err); ok && noSuchImage.MatchString(failure.Output) {
		return nil, nil
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Pull downloads an image. options are those of `docker pull`.
func (e Engine) Pull(ctx context.Context, name string, log io.Writer, options ...string) error {
	pull := e.command(0, slices.Concat([]string{"pull"}, options, []string{"--", name})...)
	return e.repeatIfLayerLost(log, func(log io.Writer) error { return runner.Stream(ctx, pull, log, log) })
}

// Push sends an image to a registry under a name, which it does not keep on this machine.
func (e Engine) Push(ctx context.Context, image, name string, log io.Writer) error {
	if _, err := e.run(ctx, queryTimeout, "tag", image, name); err != nil {
		return err
	}
	err := runner.Stream(ctx, e.command(0, "push", name), log, log)
	return errors.Join(err, e.RemoveImages(context.WithoutCancel(ctx), name))
}

// ImageInUse reports whether a container, running or not, was made from the image or from one built on it.
func (e Engine) ImageInUse(ctx context.Context, id string) (bool, error) {
	out, err := e.run(ctx, queryTimeout, "ps", "--all", "--quiet", "--filter=ancestor="+id)
	return out != "", err
}

// RemoveImages removes images that no container uses.
func (e Engine) RemoveImages(ctx context.Context, references ...string) error {
	return e.applyTo(ctx, references, "rmi")
}

// Networks lists the names of the networks with a label.
func (e Engine) Networks(ctx context.Context, with Label) ([]string, error) {
	return e.names(ctx, "network", with.filter())
}

// RemoveNetworks removes networks that no container is on.
func (e Engine) RemoveNetworks(ctx context.Context, names ...string) error {
	return e.applyTo(ctx, names, "network", "rm")
}

// VolumesNamed lists the volumes whose name contains any of the given parts.
func (e Engine) VolumesNamed(ctx context.Context, parts ...string) ([]string, error) {
	filters := make([]string, len(parts))
	for i, part := range parts {
		filters[i] = "--filter=name=" + part
	}
	return e.names(ctx, "volume", filters...)
}

// RemoveVolumes removes volumes that no container uses, except a temporary one such as that of CopyVolumes, which goes with them.
func (e Engine) RemoveVolumes(ctx context.Context, names ...string) error {
	if err := e.removeTemporaryUsers(ctx, names); err != nil {
		return err
	}
	return e.applyTo(ctx, names, "volume", "rm")
}

func (e Engine) names(ctx context.Context, kind string, filters ...string) ([]string, error) {
	out, err := e.run(ctx, queryTimeout, append([]string{kind, "ls", "--format", "{{.Name}}"}, filters...)...)
	return strings.Fields(out), err
}
