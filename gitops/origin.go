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

// Remote is one of a repository's remotes.
type Remote struct {
	repo *Repo
	name string
	// URL is as configured, and may hold a password.
	URL     string
	prompts bool
}

// Origin is the remote named origin.
type Origin = Remote

// Origin returns the remote named origin, or nil if there is none. If prompts is set, git and ssh may ask for a
// password on the terminal.
func (r *Repo) Origin(ctx context.Context, prompts bool) (*Origin, error) {
	remotes, err := r.Remotes(ctx, prompts)
	return remotes.Named[OriginName], err
}

// Name returns the remote's name.
func (o *Remote) Name() string { return o.name }

// IsOrigin reports whether this is the remote named origin.
func (o *Remote) IsOrigin() bool { return o.name == OriginName }

// MayPrompt reports whether a call to the remote may ask for a password on the terminal.
func (o *Remote) MayPrompt() bool { return o.prompts }

// Branch returns the remote's branch of that name, without its Tip.
func (o *Remote) Branch(name string) RemoteBranch { return RemoteBranch{Remote: o.name, Name: name} }

// Advertisement is a remote's answer about some of its branches.
type Advertisement struct {
	// Default is "" when the remote's HEAD names no branch that exists.
	Default string
	// Tips has the commit of the default branch and of each requested branch that exists.
	Tips map[string]OID
	// Names lists all of the remote's branches.
	Names []string
}

// Ask asks the remote for its default branch and for the given ones, in one round trip.
func (o *Remote) Ask(ctx context.Context, branches ...string) (Advertisement, error) {
	// A remote sends all its refs whatever the patterns are, so asking for every branch costs no more.
	out, err := o.run(ctx, askTimeout, "ls-remote", "--symref", o.name, "HEAD", LocalRef("*"))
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

// AskRef asks the remote for the commit of a ref, by its full name. It returns "" if there is no such ref.
func (o *Remote) AskRef(ctx context.Context, ref string) (OID, error) {
	out, err := o.run(ctx, askTimeout, "ls-remote", o.name, ref)
	for _, line := range splitOutput(out, "\n") {
		if id, name, _ := strings.Cut(line, "\t"); name == ref { // the pattern also matches a longer name that ends in it
			return OID(id), err
		}
	}
	return "", err
}

// ErrWorktreeHalfAdded means that a fetch failed on the files of a worktree that was just being added or removed.
var ErrWorktreeHalfAdded = errors.New("git could not read one of the repository's worktrees")

// Download fetches the objects of a branch. It changes no ref, so any number of downloads can run at once.
func (o *Remote) Download(ctx context.Context, branch string) error {
	return o.DownloadRef(ctx, LocalRef(branch))
}

// DownloadRef is like Download, for the full name of any ref.
func (o *Remote) DownloadRef(ctx context.Context, ref string) error {
	err := o.fetch(ctx, ref)
	if failedWith(err, "worktrees/") {
		return fmt.Errorf("%w: %w", ErrWorktreeHalfAdded, err)
	}
	return err
}

func (o *Remote) fetch(ctx context.Context, refspec string) error {
	if err := o.repo.checkObjectPaths(); err != nil {
		return err
	}
	_, err := o.run(ctx, transferTimeout, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head",
		"--no-recurse-submodules", "--no-auto-maintenance", "--refmap=", o.name, refspec)
	return err
}

// CheckHistory fails unless the repository has a commit and its ancestors.
func (r *Repo) CheckHistory(ctx context.Context, commit OID) error {
	return r.git().do(ctx, "rev-list", "--quiet", string(commit), "--not", "--branches", "--remotes")
}

// RememberDefault points the remote's HEAD here at a branch, so that the default branch is known when the remote is unreachable.
func (o *Remote) RememberDefault(ctx context.Context, branch string) error {
	return o.repo.git().finishing().do(ctx, "symbolic-ref", o.Branch("HEAD").Ref(), o.Branch(branch).Ref())
}

func (o *Remote) run(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	out, err := runner.Capture(ctx, o.forNetwork(o.repo.git().command(args...), timeout))
	return string(out.Stdout), err
}

// forNetwork sets the timeout of a command that contacts the remote, and allows or forbids password prompts.
func (o *Remote) forNetwork(command runner.Command, timeout time.Duration) runner.Command {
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
