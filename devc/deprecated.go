package devc

import (
	"context"
	"io"
)

// This file keeps released names working. Nothing in fr uses them.

// Containers acts on Docker.
//
// Deprecated: use [Engine.Containers].
func Containers(ctx context.Context, with Label, keys ...string) ([]Container, error) {
	return Docker.Containers(ctx, with, keys...)
}

// Inspect acts on Docker.
//
// Deprecated: use [Engine.Inspect].
func Inspect(ctx context.Context, id string) (Details, error) {
	return Docker.Inspect(ctx, id)
}

// Start acts on Docker.
//
// Deprecated: use [Engine.Start].
func Start(ctx context.Context, ids ...string) error {
	return Docker.Start(ctx, ids...)
}

// Stop acts on Docker.
//
// Deprecated: use [Engine.Stop].
func Stop(ctx context.Context, ids ...string) error {
	return Docker.Stop(ctx, ids...)
}

// Kill acts on Docker.
//
// Deprecated: use [Engine.Kill].
func Kill(ctx context.Context, ids ...string) error {
	return Docker.Kill(ctx, ids...)
}

// Unpause acts on Docker.
//
// Deprecated: use [Engine.Unpause].
func Unpause(ctx context.Context, ids ...string) error {
	return Docker.Unpause(ctx, ids...)
}

// Wait acts on Docker.
//
// Deprecated: use [Engine.Wait].
func Wait(ctx context.Context, id string) (int, error) {
	return Docker.Wait(ctx, id)
}

// RemoveContainers acts on Docker.
//
// Deprecated: use [Engine.RemoveContainers].
func RemoveContainers(ctx context.Context, ids ...string) error {
	return Docker.RemoveContainers(ctx, ids...)
}

// Stats acts on Docker.
//
// Deprecated: use [Engine.Stats].
func Stats(ctx context.Context, ids ...string) ([]Usage, error) {
	return Docker.Stats(ctx, ids...)
}

// AsRoot acts on Docker.
//
// Deprecated: use [Engine.AsRoot].
func AsRoot(ctx context.Context, image string, mounts []Mount, script string, args ...string) error {
	return Docker.AsRoot(ctx, image, mounts, script, args...)
}

// Images acts on Docker.
//
// Deprecated: use [Engine.Images].
func Images(ctx context.Context, with Label) ([]Image, error) {
	return Docker.Images(ctx, with)
}

// ImagesNamed acts on Docker.
//
// Deprecated: use [Engine.ImagesNamed].
func ImagesNamed(ctx context.Context, pattern string) ([]Image, error) {
	return Docker.ImagesNamed(ctx, pattern)
}

// InspectImage acts on Docker.
//
// Deprecated: use [Engine.InspectImage].
func InspectImage(ctx context.Context, name string) (*Details, error) {
	return Docker.InspectImage(ctx, name)
}

// Pull acts on Docker.
//
// Deprecated: use [Engine.Pull].
func Pull(ctx context.Context, name string, log io.Writer, options ...string) error {
	return Docker.Pull(ctx, name, log, options...)
}

// ImageInUse acts on Docker.
//
// Deprecated: use [Engine.ImageInUse].
func ImageInUse(ctx context.Context, id string) (bool, error) {
	return Docker.ImageInUse(ctx, id)
}

// RemoveImages acts on Docker.
//
// Deprecated: use [Engine.RemoveImages].
func RemoveImages(ctx context.Context, references ...string) error {
	return Docker.RemoveImages(ctx, references...)
}

// Networks acts on Docker.
//
// Deprecated: use [Engine.Networks].
func Networks(ctx context.Context, with Label) ([]string, error) {
	return Docker.Networks(ctx, with)
}

// RemoveNetworks acts on Docker.
//
// Deprecated: use [Engine.RemoveNetworks].
func RemoveNetworks(ctx context.Context, names ...string) error {
	return Docker.RemoveNetworks(ctx, names...)
}

// VolumesNamed acts on Docker.
//
// Deprecated: use [Engine.VolumesNamed].
func VolumesNamed(ctx context.Context, parts ...string) ([]string, error) {
	return Docker.VolumesNamed(ctx, parts...)
}

// RemoveVolumes acts on Docker.
//
// Deprecated: use [Engine.RemoveVolumes].
func RemoveVolumes(ctx context.Context, names ...string) error {
	return Docker.RemoveVolumes(ctx, names...)
}

// EngineVersion acts on Docker.
//
// Deprecated: use [Engine.Version].
func EngineVersion(ctx context.Context) (string, error) {
	return Docker.Version(ctx)
}

// FindCompose acts on Docker.
//
// Deprecated: use [Engine.FindCompose].
func FindCompose(ctx context.Context) (Compose, error) {
	return Docker.FindCompose(ctx)
}
