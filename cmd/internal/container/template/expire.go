package template

import (
	"context"
	"slices"
	"time"

	"fr/state/safefs"
)

// How long a template is kept after its last use.
const (
	// retention is for the newest of a profile.
	retention = 7 * 24 * time.Hour
	// shortRetention is for one that a newer one has followed, for a note that a setup is unfit, and for a fork's that a failure left.
	shortRetention = 24 * time.Hour
)

// Unused lists the templates that gc may remove, unless their lock is taken.
func (s Store) Unused(now time.Time) []Template {
	all := s.List()
	return slices.DeleteFunc(slices.Clone(all), func(t Template) bool { return !t.isUnused(all, now) })
}

func (t Template) isUnused(all []Template, now time.Time) bool {
	hasRepository, err := safefs.Exists(t.GitCommonDir)
	isFollowed := slices.ContainsFunc(all, func(other Template) bool {
		return other.Whole && other.Use == Warm && other.GitCommonDir == t.GitCommonDir && other.Profile == t.Profile &&
			other.CreatedAt.After(t.CreatedAt)
	})
	switch idle := now.Sub(t.LastUsed()); {
	case !t.Whole && t.Unfit == "": // whoever is making it holds its lock
		return true
	case t.Use == Fork || t.Unfit != "" || isFollowed || (!hasRepository && err == nil):
		return idle > shortRetention
	default:
		return idle > retention
	}
}

// Expire removes a template, unless it is being made or has been used meanwhile. It reports whether it did. A dry run only looks.
func (s Store) Expire(ctx context.Context, id string, now time.Time, dryRun bool) (bool, error) {
	lock, err := s.TryLock(id)
	if lock == nil {
		return false, err
	}
	defer lock.Release()
	t, err := s.Get(id)
	if present, _ := safefs.Exists(t.dir); err != nil || !present || !t.isUnused(s.List(), now) {
		return false, err
	} else if dryRun {
		return true, nil
	}
	return true, t.Remove(ctx)
}
