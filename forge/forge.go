// Package forge makes typed calls to gh, glab and tea. It holds no policy and
// prints nothing.
//
// No call prompts, outlives its deadline, or reaches a server that the user
// has not chosen. A query that fails returns an error, never "none".
package forge

import (
	"context"
	"strings"
	"time"
)

// Kind is a family of servers that share an API and a client.
type Kind string

// The kinds of forge. Forgejo counts as Gitea.
const (
	GitHub Kind = "github"
	GitLab Kind = "gitlab"
	Gitea  Kind = "gitea"
)

// ParseKind reads the name of a forge or of its client, in any letter case.
func ParseKind(text string) (Kind, bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "github", "gh":
		return GitHub, true
	case "gitlab", "glab":
		return GitLab, true
	case "gitea", "forgejo", "tea":
		return Gitea, true
	}
	return "", false
}

// Client returns the name of the program that talks to this kind of forge, or "" for an unknown kind.
func (k Kind) Client() string { return k.clientInfo().name }

type clientInfo struct{ name, homepage string }

func (k Kind) clientInfo() clientInfo {
	switch k {
	case GitHub:
		return clientInfo{"gh", "https://cli.github.com"}
	case GitLab:
		return clientInfo{"glab", "https://gitlab.com/gitlab-org/cli"}
	case Gitea:
		return clientInfo{"tea", "https://gitea.com/gitea/tea"}
	}
	return clientInfo{}
}

// Hint is what a committed file says about the forge. Either field may be empty. A hint can only choose among the servers
// that the user already trusts; it never causes a request to another one.
type Hint struct {
	Kind Kind
	Host string
}

// Repository is a repository on a forge.
type Repository struct {
	Kind Kind
	// Host has a port unless that is the default one. Path is like
	// "group/sub/name", without the folder that the server is installed under.
	Host, Path string
}

// Forge is one repository's pull or merge requests. It is safe for concurrent use.
type Forge interface {
	Repository() Repository
	// Login checks that the client is installed and logged in to the host. Its
	// errors say how to fix that.
	Login(ctx context.Context) error
	// Lookup returns every PR of each branch from this repository itself, not
	// from forks (but see FromFork), newest first. A branch without any has no
	// entry. An error means unknown, never "none".
	Lookup(ctx context.Context, branches []string) (map[string][]PR, error)
	// Create opens a PR for a branch that is already pushed.
	Create(ctx context.Context, request Request) (PR, error)
}

// State says whether a PR is open, merged or closed.
type State string

// The states of a PR. A draft is open.
const (
	Open   State = "OPEN"
	Merged State = "MERGED"
	Closed State = "CLOSED"
)

// PR is a pull request or a merge request.
type PR struct {
	Number int
	State  State
	URL    string
	// Head is the commit at the tip of the PR; for a merged PR, the tip that was merged. It is "" until the forge has
	// computed it.
	Head string
	// Base is the target branch.
	Base string
	// EndedAt is when the PR was merged or closed, and zero while it is open.
	CreatedAt, EndedAt time.Time
	// Checks and Review are "" if the PR has none, or is not open. Only a Forge from WithFeedback reads them.
	Checks Checks
	Review Review
	// FeedbackErr says why Checks or Review could not be read. Either that is "" is then unknown.
	FeedbackErr error
}

// Checks sums up the CI results of a PR's head commit.
type Checks string

// The results of CI. One failure counts more than any number of pending checks.
const (
	ChecksPassed  Checks = "passed"
	ChecksPending Checks = "pending"
	ChecksFailed  Checks = "failed"
)

// Review sums up the reviews of a PR.
type Review string

// The verdicts of reviewers. One request for changes counts more than any number of approvals.
const (
	Approved         Review = "approved"
	ChangesRequested Review = "changes_requested"
)

// Request describes a PR to open. Branch, Base and Title are required.
type Request struct {
	Branch, Base, Title, Body string
	Draft                     bool
}
