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

// retention is how long a shared image is kept after its last use.
const retention = 7 * 24 * time.Hour

// Own lists the images that were built for one workspace alone.
func (s Store) Own(ctx context.Context, workspaceID string) ([]devc.Image, error) {
	images, err := s.Engine.Images(ctx, devc.Label{Key: workspaceKey, Value: workspaceID})
	return slices.DeleteFunc(images, namedByUser), err
}

// namedByUser reports whether an image's name comes from the user, who tagged one of fr's images or built another on
// top of it.
func namedByUser(image devc.Image) bool {
	return image.Named() && !strings.HasPrefix(image.Repository, "fr-own-") && !strings.HasPrefix(image.Repository, "fr-shared-") &&
		!strings.HasPrefix(image.Repository, TemplatePrefix) &&
		(!strings.HasPrefix(image.Repository, "vsc-") || !strings.HasSuffix(image.Repository, "-uid"))
}

// Remove removes images by name, so an image that also has another name is kept.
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

// Unused lists this fr home's images that no container uses and no workspace needs. exists reports whether the
// workspace with that id still exists.
func (s Store) Unused(ctx context.Context, now time.Time, exists func(id string) bool) ([]devc.Image, error) {
	images, err := s.Engine.Images(ctx, HomeLabel(s.Home))
	if err != nil {
		return nil, err
	}
	var unused []devc.Image
	for _, image := range slices.DeleteFunc(images, namedByUser) {
		if image.Repository == sharedRepository(s.Home) {
			if s.usedRecently(image, now) {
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

func (s Store) usedRecently(image devc.Image, now time.Time) bool {
	return now.Sub(safefs.ModTime(stampPath(s.Home, image.Tag))) < retention
}

// neededByOwner reports whether an image outside the shared repository must be kept. If that is unknown, it must.
func (s Store) neededByOwner(ctx context.Context, image devc.Image, exists func(id string) bool) (bool, error) {
	if id, ofTemplate := strings.CutPrefix(image.Repository, TemplatePrefix); ofTemplate {
		return safefs.Exists(TemplateFolder(s.Home, id))
	}
	details, err := s.Engine.InspectImage(ctx, image.ID)
	if err != nil || details == nil {
		return true, err
	}
	if owner := details.Config.Labels[workspaceKey]; owner != "" {
		return exists(owner), nil
	}
	// An image with no workspace label and no name is an earlier version of a shared image. If it has a name, someone
	// else built it on top of a shared image.
	return image.Named(), nil
}

// Expire removes an unused image, unless a workspace has asked for it meanwhile.
func (s Store) Expire(ctx context.Context, image devc.Image, now time.Time) error {
	if image.Repository != sharedRepository(s.Home) {
		return s.Engine.RemoveImages(ctx, image.Reference())
	}
	lock, err := state.LockFile(ctx, lockPath(s.Home, image.Tag), "another fr to build "+image.Reference())
	if err != nil {
		return err
	}
	defer lock.Release()
	if s.usedRecently(image, now) {
		return nil
	}
	if err := s.Engine.RemoveImages(ctx, image.Reference()); err != nil {
		return err
	}
	return safefs.RemoveFile(stampPath(s.Home, image.Tag))
}
