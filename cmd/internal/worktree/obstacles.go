package worktree

import (
	"fmt"
	"os"
	"path/filepath"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/gitops"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// ObstacleKind is the stable name of a kind of Obstacle.
type ObstacleKind string

// The kinds of obstacle.
const (
	Locked     ObstacleKind = "locked"
	MountPoint ObstacleKind = "mount_point"
	NotOwned   ObstacleKind = "not_owned"
)

// Obstacle is something at or in a worktree that is not fr's to delete. No option removes a worktree that has one.
type Obstacle struct {
	Kind ObstacleKind
	// Detail completes the words "the worktree stays, because", and Cure says what to do about it.
	Detail, Cure string
}

// LockObstacle describes a lock that fr did not make. subject is how a sentence names the worktree at dir.
func LockObstacle(subject, dir, reason string) Obstacle {
	detail := subject + " is locked with `git worktree lock`"
	if reason != "" {
		detail += ": " + reason
	}
	return Obstacle{Locked, detail, "if it may go, run `" + runner.Join("git", "worktree", "unlock", dir) + "`"}
}

// Obstacles returns the worktree's obstacles. It starts no process.
func (w Worktree) Obstacles() (obstacles []Obstacle, _ error) {
	owned, err := w.IsOwned()
	if err != nil || !owned { // Remove leaves such a folder as it is
		return nil, err
	}
	checkout, err := w.Checkout()
	if err != nil {
		return nil, err
	}
	if impostor, found := w.findImpostor(checkout); found {
		return []Obstacle{impostor}, nil
	}
	for _, dir := range []string{w.Repo.CommonDir, w.Home.Cache, w.Home.Config} {
		if _, inside := safefs.Within(w.Dir, safefs.RealPath(dir)); inside && dir != "" {
			obstacles = append(obstacles, Obstacle{NotOwned, "it holds " + dir, "move that folder out of the worktree"})
		}
	}
	deleted := []string{string(w.Runtime())}
	if info, err := os.Lstat(w.Dir); err == nil && info.IsDir() {
		deleted = append(deleted, w.Dir)
	}
	if checkout.GitDir != "" {
		deleted = append(deleted, checkout.GitDir)
		if reason, locked, err := checkout.Lock(); err != nil {
			return nil, err
		} else if locked && !LockReason(reason).isFrs() {
			obstacles = append(obstacles, LockObstacle("it", w.Dir, reason))
		}
	}
	points, err := safefs.MountPoints(deleted...)
	if len(points) > 0 {
		obstacles = append(obstacles, Obstacle{MountPoint, "something is mounted at " + ui.ShortList(points), "unmount it"})
	}
	return obstacles, err
}

// findImpostor reports whether something else has taken the worktree's place: the target of a link, or another checkout.
func (w Worktree) findImpostor(checkout gitops.Checkout) (Obstacle, bool) {
	if w.Reserved || checkout.IsLinkedFromFolder() {
		return Obstacle{}, false
	}
	if target, err := os.Readlink(w.MadeAt()); err == nil {
		return Obstacle{
			NotOwned, fmt.Sprintf("its folder was replaced by a link to %s, where the worktree is not", target),
			"delete the link " + w.MadeAt() + ", or mount the disk that it leads to",
		}, true
	}
	// A repository that was begun in the worktree itself has the marker beside it.
	info, err := os.Lstat(filepath.Join(w.Dir, ".git"))
	marked, _ := safefs.Exists(filepath.Join(w.Dir, state.MarkerName))
	another := err == nil && ((info.IsDir() && !marked) || gitops.Registrar(w.Dir) != "")
	return Obstacle{NotOwned, "another checkout has taken its place at " + w.Dir, "move that checkout elsewhere"}, another
}

// CheckRemovable refuses a worktree that has an obstacle.
func (w Worktree) CheckRemovable() error {
	obstacles, err := w.Obstacles()
	if err != nil || len(obstacles) == 0 {
		return err
	}
	return obstacles[0].Refusal(w.Dir)
}

// Refusal returns the error for the worktree at dir, which has this obstacle.
func (o Obstacle) Refusal(dir string) error {
	return refusal.New(refusal.NotRemoved, "the worktree %s stays, because %s", dir, o.Detail).
		Then("%s, then run the command again", o.Cure)
}
