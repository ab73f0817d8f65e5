package forgebed

import (
	"cmp"
	"fmt"
	"os"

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
}

// PR is a pull request as the server holds it. They are numbered from 1. Title
// is without the prefix that marks a draft on GitLab and Gitea.
type PR struct {
	State                     forge.State
	Branch, Base, Title, Body string
	Draft                     bool
}

// Method is a way to merge a PR.
type Method string

// The ways to merge.
const (
	MergeCommit Method = "merge"
	Squash      Method = "squash"
)

// NewRepo makes a repository whose default branch has one commit, with a README.md.
func (s *Site) NewRepo() (*Repo, error) {
	path, err := s.backend.create(fmt.Sprint("app-", s.bed.repos.Add(1)))
	if err != nil {
		return nil, err
	}
	return s.repo(path, ""), nil
}

func (s *Site) repo(path, upstream string) *Repo {
	return &Repo{Path: path, URL: "http://" + s.Host + "/" + path + ".git", site: s, upstream: upstream}
}

// Fork copies the repository to another owner. That can be done once.
func (r *Repo) Fork() (*Repo, error) {
	path, err := r.site.backend.fork(r.Path)
	if err != nil {
		return nil, err
	}
	return r.site.repo(path, r.Path), nil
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
func (r *Repo) Open(branch string) (int, error) {
	return r.site.backend.open(cmp.Or(r.upstream, r.Path), r.Path, branch)
}

// Merge merges an open PR, which moves its base branch. Its own branch stays.
func (r *Repo) Merge(number int, method Method) error {
	return r.site.backend.merge(r.Path, number, method)
}

// Close closes an open PR without merging it.
func (r *Repo) Close(number int) error { return r.site.backend.close(r.Path, number) }

// PR returns a PR, or an error if there is none with that number.
func (r *Repo) PR(number int) (PR, error) { return r.site.backend.pr(r.Path, number) }
