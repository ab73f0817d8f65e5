package gc

import (
	"context"
	"fmt"
	"slices"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/container"
	"fr/cmd/internal/kube"
	"fr/cmd/internal/ui"
	"fr/runner"
	"fr/state"
	"fr/state/safefs"
)

// sweepPods deals with the objects on a cluster that no record names.
func (s Sweep) sweepPods(ctx context.Context) ([]Row, error) {
	notes, err := container.PodNotes(s.Operator.Home)
	notes = slices.DeleteFunc(notes, func(note container.PodNote) bool {
		return !s.inScope(note.Owner.GitCommonDir) || s.mayBeRecorded(note)
	})
	return iter.Map(notes, func(note *container.PodNote) Row { return s.sweepPod(ctx, *note) }), err
}

// mayBeRecorded reads the records again, since the workspace may be newer than the sweep.
func (s Sweep) mayBeRecorded(note container.PodNote) bool {
	if s.recordedPods[note.Place.Object] {
		return true
	}
	listing, err := state.StoreIn(note.Owner.GitCommonDir).List()
	return err != nil || len(listing.Unreadable) > 0 || slices.ContainsFunc(listing.Records, func(record state.Record) bool {
		return record.Cluster != nil && record.Cluster.Object == note.Place.Object
	})
}

// sweepPod never deletes a volume, which may have the only copy of some work. It frees the pod once the worktree is gone too.
func (s Sweep) sweepPod(ctx context.Context, note container.PodNote) Row {
	home, place, client := s.Operator.Home, note.Place, kube.At(note.Place)
	row := Row{Worktree: note.Owner.Worktree, Branch: note.Owner.Branch, Verdict: Orphan, Action: Warned}
	left, err := note.Left(ctx)
	hasVolume, abandoned := slices.Contains(left, kube.Claim), s.isAbandoned(note.Owner)
	if hasVolume && abandoned && slices.Contains(left, kube.Set) && !s.DryRun {
		err = client.Stop(ctx, place.Object)
	}
	switch {
	case err != nil:
		row.Verdict = Unverifiable
		row.Detail = fmt.Sprintf("it has no record, and may have a pod on the cluster %s: %s; if that cluster is gone for good, run `%s`",
			place.Name, ui.OneLine(err), note.HowToForget(home))
	case hasVolume:
		row.Detail = fmt.Sprintf("it has no record, but its volume on the cluster %s may have work; `%s` gives that up",
			place.Name, client.HowToDelete(place.Object))
		if present, _ := safefs.Exists(note.Owner.Worktree); present && !s.recorded[state.WorktreeID(note.Owner.Worktree)] {
			row.Detail += ", and `" + runner.Join("fr", "up", row.Branch, "--cluster", place.Name) + "` in its repository takes it back"
		}
	default:
		row.Detail = "what was left of a pod on the cluster " + place.Name
		return s.act(row, Reaped, func() error {
			if err := client.Delete(ctx, place.Object, kube.Set, kube.Secret); err != nil {
				return err
			}
			return note.Forget(home)
		})
	}
	return row
}
