package forgebed

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"fr/forge"
)

// DefaultBranch is every repository's default branch.
const DefaultBranch = "main"

// Repo is a repository on a site. Its methods act as someone else would, on the
// forge's web pages or from another clone.
type Repo struct {
	// Path is like "dev/app-1". On GitLab it has a subgroup.
	Path string
	// URL is for git to fetch from and push to, over HTTP and with no credentials.
	URL string

	site *Site
	// upstream is the path of the repository that this is a fork of, if any.
	upstream string
	// forks are by their owner.
	forks map[string]*Repo
}

// PR is a pull request as the server holds it. They are numbered from 1. Title
// is without the prefix that marks a draft on GitLab and Gitea.
type PR struct {
	State                     forge.State
	Branch, Base, Title, Body string
	Draft                     bool
	// Fork is the path of the repository that has Branch, or "" if that is the PR's own.
	Fork string
}

// Verdict is what a reviewer does.
type Verdict string

// The things that a reviewer can do. Dismiss withdraws their last approval or request for changes.
const (
	Approve        Verdict = "approve"
	RequestChanges Verdict = "request-changes"
	Comment        Verdict = "comment"
	Dismiss        Verdict = "dismiss"
)

// Method is a way to merge a PR.
type Method string

// The ways to merge.
const (
	MergeCommit Method = "merge"
	Squash      Method = "squash"
)

// NewRepo makes a repository whose default branch has one commit, with a README.md.
func (s *Site) NewRepo() (*Repo, error) { return s.newRepo(user) }

// NewUpstream is NewRepo for a repository that is not the user's, so that they can fork it.
func (s *Site) NewUpstream() (*Repo, error) { return s.newRepo(organization) }

func (s *Site) newRepo(owner string) (*Repo, error) {
	path, err := s.backend.create(owner, fmt.Sprint("app-", s.bed.repos.Add(1)))
	if err != nil {
		return nil, err
	}
	return s.repo(path, ""), nil
}

func (s *Site) repo(path, upstream string) *Repo {
	return &Repo{Path: path, URL: "http://" + s.Host + "/" + path + ".git", site: s, upstream: upstream, forks: map[string]*Repo{}}
}

// Fork returns a stranger's fork of the repository, which the first call makes.
func (r *Repo) Fork() (*Repo, error) { return r.fork(stranger) }

// UserFork returns the user's fork of a repository from NewUpstream, which the first call makes.
func (r *Repo) UserFork() (*Repo, error) { return r.fork(user) }

// Rename gives the repository another name. Its old path, which r keeps, still leads to it in the API.
func (r *Repo) Rename(name string) error { return r.site.backend.rename(r.Path, name) }

func (r *Repo) fork(owner string) (*Repo, error) {
	if made := r.forks[owner]; made != nil {
		return made, nil
	}
	path, err := r.site.backend.fork(r.Path, owner)
	if err != nil {
		return nil, err
	}
	r.forks[owner] = r.site.repo(path, r.Path)
	return r.forks[owner], nil
}

// Commit pushes a commit that writes one file, and returns its id. A new branch
// starts from the default one.
func (r *Repo) Commit(branch, file, content string) (string, error) {
	dir, err := os.MkdirTemp("", "forgebed-clone-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	clone := gitDir(dir)
	if _, err := clone.git("clone", "--quiet", "--bare", "--template=", r.URL, "."); err != nil {
		return "", err
	}
	parent, err := clone.tip(branch)
	if err != nil {
		parent = heads + DefaultBranch + "^0"
	}
	if err := clone.commit(branch, parent, file, content); err != nil {
		return "", err
	}
	if _, err := clone.git("push", "--quiet", r.URL, heads+branch); err != nil {
		return "", err
	}
	return clone.tip(branch)
}

// DeleteBranch removes a branch, as a forge offers to after a merge.
func (r *Repo) DeleteBranch(branch string) error { return r.site.backend.deleteBranch(r.Path, branch) }

// Open opens a PR for a pushed branch into the default one, and returns its
// number. A fork's PR goes to the repository that it was forked from.
func (r *Repo) Open(branch string) (int, error) { return r.OpenInto(branch, DefaultBranch) }

// OpenInto is Open with another base branch.
func (r *Repo) OpenInto(branch, base string) (int, error) {
	return r.site.backend.open(cmp.Or(r.upstream, r.Path), r.Path, branch, base)
}

// Head returns the head of an open PR. Gitea follows a push in the background, so Head waits until git can fetch that commit
// by the PR's ref.
func (r *Repo) Head(number int) (string, error) { return r.site.backend.head(r.Path, number) }

// SetCheck reports the state of one named CI check of a commit. It replaces that check's earlier state.
func (r *Repo) SetCheck(commit, name string, state forge.Checks) error {
	if !slices.Contains([]forge.Checks{forge.ChecksPassed, forge.ChecksPending, forge.ChecksFailed}, state) {
		return fmt.Errorf("%q is not the state of a check", state)
	}
	return r.site.backend.setCheck(r.Path, commit, name, state)
}

// Review acts on an open PR as the named reviewer, who is made on first use.
func (r *Repo) Review(number int, reviewer string, verdict Verdict) error {
	if !slices.Contains([]Verdict{Approve, RequestChanges, Comment, Dismiss}, verdict) {
		return fmt.Errorf("%q is not something that a reviewer does", verdict)
	}
	return r.site.backend.review(r.Path, number, reviewer, verdict)
}

// Merge merges an open PR, which moves its base branch. Its own branch stays.
func (r *Repo) Merge(number int, method Method) error {
	return r.site.backend.merge(r.Path, number, method)
}

// Close closes an open PR without merging it.
func (r *Repo) Close(number int) error { return r.site.backend.close(r.Path, number) }

// PR returns a PR, or an error if there is none with that number.
func (r *Repo) PR(number int) (PR, error) { return r.site.backend.pr(r.Path, number) }
