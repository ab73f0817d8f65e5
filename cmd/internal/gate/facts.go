// Package gate decides whether an agent's run has shown enough evidence that it is isolated. The evidence comes from the
// caller's Context, from git, and from the artifact that `fr prepare` writes. The answer is a Patch for that context.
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
	// Completion adds the policy audit, which also covers the folders in Payloads.
	Completion bool
	Payloads   []string
	// CheckoutBranch selects the checkout by its branch. If it is "", the gate checks the checkout that the project was opened
	// in.
	CheckoutBranch string
	// Elsewhere means that a flag selected the checkout, so a suggested command must name it with --repo.
	Elsewhere bool
}

// Applies reports whether the run needs evidence.
func (r Request) Applies() bool { return r.Strict || r.PhaseBased }

// facts is everything that decide needs.
type facts struct {
	Request
	// live is nil outside a repository.
	live     *checkoutState
	findings policy.Findings
	// network describes that of the workspace's container, and is "" if there is none.
	network string
}

// checkoutState is the state of the checkout according to git and the disk, as opposed to the context's claims.
type checkoutState struct {
	gitops.Summary
	dir           string
	defaultBranch string

	artifactPath string
	// artifact is nil if it is missing or damaged. If it is damaged, artifactErr says how.
	artifact    *prepare.Artifact
	artifactErr error
	// commitInHistory means that the artifact's commit is in the history of HEAD.
	commitInHistory bool
	// copiedFromBase means that the `fr prepare` that wrote the artifact copied agent config from the base checkout.
	copiedFromBase bool
}

// Run gathers the facts for a request and returns the verdict. p is nil outside a repository, where only the context is
// checked.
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
	l := &checkoutState{artifactPath: cmp.Or(f.Evidence.PrepareArtifact, evidence.ArtifactPath)}
	var history conc.WaitGroup
	defer history.Wait()
	var historyErr error
	var once sync.Once
	startHistory := func(checkout gitops.Checkout) {
		once.Do(func() { history.Go(func() { historyErr = l.readHistory(ctx, checkout) }) })
	}
	// Locate runs git to harden the checkout. Reading the history does not need that, so it starts early if the folder is
	// known.
	if f.Applies() && f.CheckoutBranch == "" && p.Git.Here.Dir != "" {
		startHistory(p.Git.Here)
	}
	checkout, err := policy.Locate(ctx, p, f.CheckoutBranch)
	if err != nil {
		return err
	}
	if f.Completion {
		if f.findings, err = checkout.Audit(ctx, f.Payloads); err != nil || !f.Applies() {
			return err
		}
	}
	startHistory(checkout.Git)
	if w := checkout.Workspace; w != nil {
		history.Go(func() {
			if closure, has := w.Closure(ctx); has {
				f.network = closure.String()
			}
		})
	}
	if l.defaultBranch, err = p.Git.OriginDefault(ctx); err != nil {
		return err
	}
	f.live = l
	l.Summary, err = checkout.Git.Summary(ctx)
	history.Wait()
	if a := l.artifact; a != nil && a.HydrateAgentConfig {
		l.copiedFromBase = filepath.Join(a.AgentConfigSource, ".git") == p.Git.CommonDir
	}
	return cmp.Or(err, historyErr)
}

// readHistory reads the artifact and checks whether its commit is in the history of HEAD. Git reads no file of the checkout
// for that, so the checkout need not be hardened.
func (l *checkoutState) readHistory(ctx context.Context, checkout gitops.Checkout) error {
	l.dir = checkout.Dir
	err := l.readArtifact()
	if err == nil && l.artifact != nil && l.artifact.Commit != "" {
		l.commitInHistory, err = checkout.Reaches(ctx, l.artifact.Commit)
	}
	return err
}

// readArtifact fails only for an artifact that a newer fr wrote. It stores other problems in artifactErr, for the verdict.
func (l *checkoutState) readArtifact() error {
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
		l.artifactErr = err
	}
	return nil
}

// onBranch reports whether name is the current branch. A detached HEAD matches "HEAD", "detached" or a prefix of its commit.
func (l *checkoutState) onBranch(name string) bool {
	if l.Branch != "" {
		return sameBranch(name, l.Branch)
	}
	const shortestCommit = 7
	word := normalize(strings.Trim(name, "()"))
	return word == "head" || word == "detached" || (len(word) >= shortestCommit && strings.HasPrefix(string(l.Head), word))
}

// identifiedBy reports whether an identifier is this checkout's branch, its path, or the end of its path.
func (l *checkoutState) identifiedBy(identifier string) bool {
	path := filepath.Clean(identifier)
	return l.onBranch(identifier) || path == l.dir || strings.HasSuffix(l.dir, "/"+path)
}

// describeHead names what is checked out, for a message.
func describeHead(branch string) string {
	if branch == "" {
		return "a detached HEAD"
	}
	return "the branch " + branch
}
