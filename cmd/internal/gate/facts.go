// Package gate judges whether a run has shown that it is isolated.
package gate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/prepare"
	"fr/cmd/internal/sandbox"
	"fr/gitops"
	"fr/state"
)

// Request is what the gate is asked.
type Request struct {
	Context
	RequireGreenBaseline bool
	// Completion adds an audit, which also covers the folders in Payloads.
	Completion bool
	Payloads   []string
	// Elsewhere means that the site is not the current folder's, so a command must name it.
	Elsewhere bool
}

// Applies reports whether the run needs evidence.
func (r Request) Applies() bool { return r.Strict || r.PhaseBased }

// facts is all that a verdict rests on.
type facts struct {
	Request
	// live is nil outside a repository.
	live     *live
	findings sandbox.Findings
}

// live is what git and the disk say.
type live struct {
	gitops.Summary
	dir           string
	defaultBranch string

	artifactPath string
	// artifact is nil when there is none, or it has damage.
	artifact *prepare.Artifact
	damage   error
	// descends means that the artifact's commit is in the history of HEAD.
	descends bool
}

// Run judges a request. site is nil outside a repository, where the context is all there is.
func Run(ctx context.Context, site *sandbox.Site, request Request) (Patch, error) {
	f := facts{Request: request}
	if path := &f.Evidence.BranchOrWorktree; site != nil && filepath.IsAbs(*path) {
		*path = state.RealPath(*path)
	}
	var err error
	if site != nil && request.Applies() {
		if f.live, err = gather(ctx, *site, cmp.Or(request.Evidence.PrepareArtifact, prepare.ArtifactPath)); err != nil {
			return Patch{}, err
		}
	}
	if site != nil && request.Completion {
		if f.findings, err = site.Audit(ctx, request.Payloads); err != nil {
			return Patch{}, err
		}
	}
	return decide(f).patch(), nil
}

func gather(ctx context.Context, site sandbox.Site, artifactPath string) (*live, error) {
	l := &live{dir: site.Checkout.Dir, artifactPath: artifactPath}
	var asking conc.WaitGroup
	var statusErr error
	asking.Go(func() { l.Summary, statusErr = site.Checkout.Summary(ctx) })
	err := l.readArtifact()
	if err == nil && l.artifact != nil && l.artifact.Commit != "" {
		l.descends, err = site.Checkout.Reaches(ctx, l.artifact.Commit)
	}
	if err == nil {
		l.defaultBranch, err = site.Project.Git.OriginDefault(ctx)
	}
	asking.Wait()
	return l, cmp.Or(statusErr, err)
}

func (l *live) readArtifact() error {
	dir, name := l.dir, l.artifactPath
	if !filepath.IsLocal(name) {
		if !filepath.IsAbs(name) {
			name = filepath.Join(dir, name)
		}
		dir, name = filepath.Split(name)
	}
	artifact, err := prepare.ReadArtifact(dir, name)
	switch _, newer := errors.AsType[*state.NewerError](err); {
	case newer:
		return err
	case err == nil:
		if filepath.IsAbs(artifact.WorktreePath) {
			artifact.WorktreePath = state.RealPath(artifact.WorktreePath)
		}
		l.artifact = &artifact
	case !errors.Is(err, fs.ErrNotExist):
		l.damage = err
	}
	return nil
}

// onBranch reports whether a name describes what is checked out.
func (l *live) onBranch(name string) bool {
	if l.Branch != "" {
		return sameBranch(name, l.Branch)
	}
	const shortestCommit = 7
	word := fold(strings.Trim(name, "()"))
	return word == "head" || word == "detached" || (len(word) >= shortestCommit && strings.HasPrefix(string(l.Head), word))
}

// named reports whether an identifier is this checkout's branch, its path, or the end of its path.
func (l *live) named(identifier string) bool {
	path := filepath.Clean(identifier)
	return l.onBranch(identifier) || path == l.dir || strings.HasSuffix(l.dir, "/"+path)
}

// position is what is checked out, for a message.
func position(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + branch
}
