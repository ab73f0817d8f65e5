package devc

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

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

// Images lists the images with a label, newest first.
func (e Engine) Images(ctx context.Context, with Label) ([]Image, error) {
	return e.images(ctx, with.filter())
}

// ImagesNamed lists the images whose name matches a shell pattern, newest first.
func (e Engine) ImagesNamed(ctx context.Context, pattern string) ([]Image, error) {
	return e.images(ctx, "--filter=reference="+pattern)
}

func (e Engine) images(ctx context.Context, filter string) ([]Image, error) {
	return query[Image](ctx, e, "images", "--no-trunc", filter, "--format",
		`{"ID":"{{.ID}}","Repository":"{{.Repository}}","Tag":"{{.Tag}}"}`)
}

// InspectImage returns an image's details, or nil if the engine has no image of that name.
func (e Engine) InspectImage(ctx context.Context, name string) (*Details, error) {
	found, err := query[Details](ctx, e, "image", "inspect", "--format", "{{json .}}", "--", name)
	if failure, ok := errors.AsType[*runner.Failure](err); ok && strings.Contains(strings.ToLower(failure.Output), "no such image") {
		return nil, nil
	}
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// Pull downloads an image. options are those of `docker pull`.
func (e Engine) Pull(ctx context.Context, name string, log io.Writer, options ...string) error {
	return runner.Stream(ctx, e.command(0, slices.Concat([]string{"pull"}, options, []string{"--", name})...), log, log)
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

// RemoveVolumes removes volumes that no container uses.
func (e Engine) RemoveVolumes(ctx context.Context, names ...string) error {
	return e.applyTo(ctx, names, "volume", "rm")
}

func (e Engine) names(ctx context.Context, kind string, filters ...string) ([]string, error) {
	out, err := e.run(ctx, queryTimeout, append([]string{kind, "ls", "--format", "{{.Name}}"}, filters...)...)
	return strings.Fields(out), err
}
