package image

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/state"
)

// Push gives a registry the image with that id, and returns its name there. That is made of the id, so it never comes to mean another.
func (b *Builder) Push(ctx context.Context, id, registry string) (string, error) {
	const tagLength = 24
	tag := strings.TrimPrefix(id, "sha256:")[:tagLength]
	name := strings.TrimSuffix(registry, "/") + "/fr-workspace:" + tag
	lock, err := state.LockFile(ctx, filepath.Join(b.Home.Cache, "locks", "push-"+tag), "another fr to push the same image")
	if err != nil {
		return "", err
	}
	defer lock.Release()
	progress := b.Log.Progress("pushing "+name, ui.Quiet, nil)
	err = b.Engine.Push(ctx, id, name, progress)
	progress.Finish(err)
	if _, refused := errors.AsType[*refusal.Error](err); err != nil && !refused && ctx.Err() == nil {
		return "", refusal.New(refusal.ToolFailed, "the image could not be pushed to %s", registry).Because(err).
			Then("check the cluster's `registry` in your settings, and `%s login`", b.Engine.Program())
	}
	return name, err
}
