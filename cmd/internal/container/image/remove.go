package image

import (
	"context"
	"slices"
	"strings"
	"time"

	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// keptFor is how long a shared image outlives its last use.
const keptFor = 7 * 24 * time.Hour

// Own lists the images that were built for one workspace alone.
func (s Store) Own(ctx context.Context, workspaceID string) ([]devc.Image, error) {
	images, err := s.Engine.Images(ctx, devc.Label{Key: workspaceKey, Value: workspaceID})
	return slices.DeleteFunc(images, isUsers), err
}

// isUsers reports a name that the user gave to an image of fr's, or to one built on it.
func isUsers(image devc.Image) bool {
	return image.Named() && !strings.HasPrefix(image.Repository, "fr-own-") && !strings.HasPrefix(image.Repository, "fr-shared-") &&
		(!strings.HasPrefix(image.Repository, "vsc-") || !strings.HasSuffix(image.Repository, "-uid"))
}

// Remove removes images by name, so that one that has another name too stays.
func (s Store) Remove(ctx context.Context, images []devc.Image) error {
	return s.Engine.RemoveImages(ctx, references(images)...)
}

func references(images []devc.Image) []string {
	names := make([]string, len(images))
	for i, image := range images {
		names[i] = image.Reference()
	}
	return names
}

// Unused lists this home's images that no container uses and no workspace
// needs. exists tells whether the workspace with that id is still there.
func (s Store) Unused(ctx context.Context, now time.Time, exists func(id string) bool) ([]devc.Image, error) {
	images, err := s.Engine.Images(ctx, HomeLabel(s.Home))
	if err != nil {
		return nil, err
	}
	var unused []devc.Image
	for _, image := range slices.DeleteFunc(images, isUsers) {
		if image.Repository == sharedRepository(s.Home) {
			if now.Sub(safefs.ModTime(stampPath(s.Home, image.Tag))) < keptFor {
				continue
			}
		} else if needed, err := s.neededByOwner(ctx, image, exists); err != nil {
			return nil, err
		} else if needed {
			continue
		}
		if inUse, err := s.Engine.ImageInUse(ctx, image.ID); err != nil {
			return nil, err
		} else if !inUse {
			unused = append(unused, image)
		}
	}
	return unused, nil
}

func (s Store) neededByOwner(ctx context.Context, image devc.Image, exists func(id string) bool) (bool, error) {
	details, err := s.Engine.InspectImage(ctx, image.ID)
	if err != nil || details == nil {
		return true, err
	}
	if owner := details.Config.Labels[workspaceKey]; owner != "" {
		return exists(owner), nil
	}
	// Without an owner, only an earlier version of a shared image is fr's: one
	// with a name was built on a shared image by someone else.
	return image.Named(), nil
}

// Expire removes an unused image, unless a workspace has asked for it meanwhile.
func (s Store) Expire(ctx context.Context, image devc.Image, now time.Time) error {
	if image.Repository != sharedRepository(s.Home) {
		return s.Engine.RemoveImages(ctx, image.Reference())
	}
	lock, err := state.Acquire(ctx, lockPath(s.Home, image.Tag), nil)
	if err != nil {
		return err
	}
	defer lock.Release()
	if now.Sub(safefs.ModTime(stampPath(s.Home, image.Tag))) < keptFor {
		return nil
	}
	if err := s.Engine.RemoveImages(ctx, image.Reference()); err != nil {
		return err
	}
	return safefs.RemoveFile(stampPath(s.Home, image.Tag))
}
