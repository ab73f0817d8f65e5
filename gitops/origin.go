package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"fr/runner"
)

const (
	askTimeout = 15 * time.Second
	// promptTimeout leaves time to type a password.
	promptTimeout = 2 * time.Minute
	// transferTimeout leaves time for a large first fetch.
	transferTimeout = 10 * time.Minute
	// commandTimeout applies to every other git command, because any of them may contact origin: a partial clone fetches the
	// objects that it lacks, and Git LFS its files. It leaves time for a very large checkout.
	commandTimeout = time.Hour
)

// Origin is the remote named origin.
type Origin struct {
	repo *Repo
	// URL is as configured, and may hold a password.
	URL     string
	prompts bool
}

// Origin returns the remote named origin, or nil if there is none. If prompts is set, git and ssh may ask for a
// password on the terminal.
func (r *Repo) Origin(ctx context.Context, prompts bool) (*Origin, error) {
	urls, err := r.git().optional(ctx, "config", "--get-all", "remote.origin.url")
	if err != nil || urls == "" {
		return nil, err
	}
	first, _, _ := strings.Cut(urls, "\n") // git fetches from the first URL
	return &Origin{repo: r, URL: first, prompts: prompts}, nil
}

// Advertisement is origin's answer about some of its branches.
type Advertisement struct {
	// Default is "" when origin's HEAD names no branch that exists.
	Default string
	// Tips has the commit of the default branch and of each requested branch that exists.
	Tips map[string]OID
	// Names lists all of origin's branches.
	Names []string
}

// Ask asks origin for its default branch and for the given ones, in one round trip.
func (o *Origin) Ask(ctx context.Context, branches ...string) (Advertisement, error) {
	// Origin sends all its refs whatever the patterns are, so asking for every branch costs no more.
	out, err := o.run(ctx, askTimeout, "ls-remote", "--symref", "origin", "HEAD", LocalRef("*"))
	if err != nil {
		return Advertisement{}, err
	}
	answer := Advertisement{Tips: map[string]OID{}}
	var head string
	for _, line := range splitOutput(out, "\n") {
		value, ref, _ := strings.Cut(line, "\t")
		target, symbolic := strings.CutPrefix(value, "ref: ")
		name, isBranch := strings.CutPrefix(ref, localPrefix)
		switch {
		case ref == "HEAD" && symbolic:
			head = strings.TrimPrefix(target, localPrefix)
		case ref == "HEAD" && head != "":
			answer.Default, answer.Tips[head] = head, OID(value)
		case isBranch && !symbolic:
			answer.Names = append(answer.Names, name)
			if slices.Contains(branches, name) {
				answer.Tips[name] = OID(value)
			}
		}
	}
	return answer, nil
}

// ErrWorktreeHalfAdded means that a fetch failed on the files of a worktree that was just being added or removed.
var ErrWorktreeHalfAdded = errors.New("git could not read one of the repository's worktrees")

// Download fetches the objects of a branch. It changes no ref, so any number of downloads can run at once.
func (o *Origin) Download(ctx context.Context, branch string) error {
	err := o.fetch(ctx, LocalRef(branch))
	if failedWith(err, "worktrees/") {
		return fmt.Errorf("%w: %w", ErrWorktreeHalfAdded, err)
	}
	return err
}

func (o *Origin) fetch(ctx context.Context, refspec string) error {
	if err := o.repo.checkObjectPaths(); err != nil {
		return err
	}
	_, err := o.run(ctx, transferTimeout, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--refmap=", "origin", refspec)
	return err
}

// CheckHistory fails unless the repository has a commit and its ancestors.
func (r *Repo) CheckHistory(ctx context.Context, commit OID) error {
	return r.git().do(ctx, "rev-list", "--quiet", string(commit), "--not", "--branches", "--remotes")
}

// RememberDefault points origin/HEAD at a branch, so that the default branch is known when origin is unreachable.
func (o *Origin) RememberDefault(ctx context.Context, branch string) error {
	return o.repo.git().do(ctx, "symbolic-ref", OriginRef("HEAD"), OriginRef(branch))
}

func (o *Origin) run(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	out, err := runner.Capture(ctx, o.forNetwork(o.repo.git().command(args...), timeout))
	return string(out.Stdout), err
}

// forNetwork sets the timeout of a command that contacts origin, and allows or forbids password prompts.
func (o *Origin) forNetwork(command runner.Command, timeout time.Duration) runner.Command {
	env := runner.Environ(command.Env)
	if o.prompts {
		command.Prompts, command.Timeout = true, max(timeout, promptTimeout)
		if runner.Inherited().Get("GIT_TERMINAL_PROMPT") == "" {
			command.Env = env.Without("GIT_TERMINAL_PROMPT")
		}
		return command
	}
	command.Timeout = timeout
	command.Env = env.With("GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never")
	return command
}
