package gitops

import (
	"context"
	"slices"
	"strings"

	"fr/runner"
)

// Track sets a branch's upstream to origin's branch of the same name.
func (r *Repo) Track(ctx context.Context, branch string) error {
	refspecs, err := r.git().optional(ctx, "config", "--get-all", "remote.origin.fetch")
	if err != nil {
		return err
	}
	// git resolves an upstream only through a fetch refspec, which a
	// single-branch or bare clone lacks.
	if !slices.ContainsFunc(strings.Split(refspecs, "\n"), func(spec string) bool { return refspecFetches(spec, branch) }) {
		if err := r.configure(ctx, "--add", "remote.origin.fetch", trackingRefspec(branch)); err != nil {
			return err
		}
	}
	return r.TrackRef(ctx, branch, OriginName, LocalRef(branch))
}

// TrackRef sets a branch's upstream to a remote's ref, by its full name. `git pull` then follows that ref.
func (r *Repo) TrackRef(ctx context.Context, branch, remote, ref string) error {
	if err := r.configure(ctx, "--replace-all", "branch."+branch+".remote", remote); err != nil {
		return err
	}
	return r.configure(ctx, "--replace-all", "branch."+branch+".merge", ref)
}

// TrackedRef returns the full name that a branch's upstream has on its remote, or "".
func (r *Repo) TrackedRef(ctx context.Context, branch string) (string, error) {
	return r.Config(ctx, "branch."+branch+".merge")
}

// Untrack undoes Track.
func (r *Repo) Untrack(ctx context.Context, branch string) error {
	const notSet = 5
	for _, setting := range [][]string{
		{"branch." + branch + ".remote"},
		{"branch." + branch + ".merge"},
		{"--fixed-value", "remote.origin.fetch", trackingRefspec(branch)},
	} {
		err := r.configure(ctx, append([]string{"--unset-all"}, setting...)...)
		if err != nil && !runner.Exited(err, notSet) {
			return err
		}
	}
	return nil
}

// trackingRefspec returns a refspec that fetches the branch. It is a pattern, because an exact refspec would
// make every `git fetch` fail once the branch is deleted on origin.
func trackingRefspec(branch string) string {
	return "+" + LocalRef(branch) + "*:" + OriginRef(branch) + "*"
}

// refspecFetches reports whether a refspec fetches the branch into a local ref.
func refspecFetches(refspec, branch string) bool {
	source, destination, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
	if destination == "" {
		return false
	}
	before, after, pattern := strings.Cut(source, "*")
	if !pattern {
		return source == LocalRef(branch)
	}
	rest, ok := strings.CutPrefix(LocalRef(branch), before)
	return ok && strings.HasSuffix(rest, after)
}
