// Package gate judges whether a run has shown that it is isolated.
package gate

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"

	"fr/cmd/internal/gate/policy"
	"fr/cmd/internal/gate/prepare"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/worktree/evidence"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// Request is what the gate is asked.
type Request struct {
	Context
	RequireGreenBaseline bool
	// Completion adds an audit, which also covers the folders in Payloads.
	Completion bool
	Payloads   []string
	// SiteBranch selects the checkout; "" means the one that the project was opened in.
	SiteBranch string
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
	findings policy.Findings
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
	// hydratedFromBase means that the artifact's run copied the base checkout's agent config.
	hydratedFromBase bool
}

// Run judges a request. p is nil outside a repository, where the context is all there is.
func Run(ctx context.Context, p *repo.Project, request Request) (Patch, error) {
	f := facts{Request: request}
	if p != nil {
		if err := f.gather(ctx, p); err != nil {
			return Patch{}, err
		}
	}
	return decide(f).patch(), nil
}

func (f *facts) gather(ctx context.Context, p *repo.Project) error {
	if path := &f.Evidence.BranchOrWorktree; filepath.IsAbs(*path) {
		*path = safefs.RealPath(*path)
	}
	l := &live{artifactPath: cmp.Or(f.Evidence.PrepareArtifact, evidence.ArtifactPath)}
	var history conc.WaitGroup
	defer history.Wait()
	var historyErr error
	var once sync.Once
	startHistory := func(checkout gitops.Checkout) {
		once.Do(func() { history.Go(func() { historyErr = l.readHistory(ctx, checkout) }) })
	}
	// Guarding a checkout takes a call of git, which this need not wait for.
	if f.Applies() && f.SiteBranch == "" && p.Git.Here.Dir != "" {
		startHistory(p.Git.Here)
	}
	site, err := policy.Locate(ctx, p, f.SiteBranch)
	if err != nil {
		return err
	}
	if f.Completion {
		if f.findings, err = site.Audit(ctx, f.Payloads); err != nil || !f.Applies() {
			return err
		}
	}
	startHistory(site.Git)
	if l.defaultBranch, err = p.Git.OriginDefault(ctx); err != nil {
		return err
	}
	f.live = l
	l.Summary, err = site.Git.Summary(ctx)
	history.Wait()
	if a := l.artifact; a != nil && a.HydrateAgentConfig {
		l.hydratedFromBase = filepath.Join(a.AgentConfigSource, ".git") == p.Git.CommonDir
	}
	return cmp.Or(err, historyErr)
}

// readHistory reads the artifact and places its commit. Git reads no file of the checkout for that.
func (l *live) readHistory(ctx context.Context, checkout gitops.Checkout) error {
	l.dir = checkout.Dir
	err := l.readArtifact()
	if err == nil && l.artifact != nil && l.artifact.Commit != "" {
		l.descends, err = checkout.Reaches(ctx, l.artifact.Commit)
	}
	return err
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
			artifact.WorktreePath = safefs.RealPath(artifact.WorktreePath)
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
