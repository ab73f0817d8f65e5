package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"fr/state/safefs"
)

// The profile names of the modes that have no devcontainer profile.
const (
	ProfileHost     = "host"
	ProfileExternal = "external"
)

// Timestamp is an ISO-8601 time, kept as it was written.
type Timestamp string

// Now is the present, in UTC.
func Now() Timestamp { return Timestamp(time.Now().UTC().Format(time.RFC3339)) }

// Time parses the timestamp. One without a zone is in UTC; an unreadable one is zero.
func (t Timestamp) Time() time.Time {
	parsed, err := time.Parse(time.RFC3339, string(t))
	if err != nil {
		parsed, _ = time.Parse(time.RFC3339, string(t)+"Z")
	}
	return parsed
}

// Record is what fr stores about one workspace, in the repository's git folder.
type Record struct {
	RepoRoot  string    `json:"repo_root"`
	Branch    string    `json:"branch"`
	Worktree  string    `json:"worktree"`
	Profile   string    `json:"profile"`
	Target    Mode      `json:"target"`
	CreatedAt Timestamp `json:"created_at"`
	BaseSHA   string    `json:"base_sha"`
	Sessions  []Session `json:"sessions"`
	// Parent is the branch that this one is stacked on, or "". Grandparents are those below it, the nearest first, as last known.
	Parent       string   `json:"parent,omitempty"`
	Grandparents []string `json:"grandparents,omitempty"`
	// ParentSHA is the last known commit of a parent in this branch's history. It stays after the parent has landed, for as long as the
	// history has it.
	ParentSHA string `json:"parent_sha,omitempty"`
	// ParentLasts is set if the parent had landed before this branch was made, as a release branch may have. It then stays the base.
	ParentLasts bool `json:"parent_lasts,omitempty"`
	// ParentOnUpstream is set if the parent is a branch of a fork's upstream, and not of origin.
	ParentOnUpstream bool `json:"parent_on_upstream,omitempty"`
	// LandedParents are the branches that were the base until they landed. A PR may still go into one.
	LandedParents []string `json:"landed_parents,omitempty"`
	// TakenIn is a commit of origin's copy of the branch whose changes a sync has copied into the branch, or "".
	TakenIn string `json:"taken_in,omitempty"`
	// PR is the number of the PR that the workspace was made to check out, or 0. BaseSHA is then the commit that was checked out.
	PR int `json:"pr,omitempty"`
	// ForkedFrom is the branch of the workspace that this one is a copy of, or "". Template names that copy, which is kept only until the
	// fork is finished.
	ForkedFrom string `json:"forked_from,omitempty"`
	Template   string `json:"template,omitempty"`
	// Cluster is nil unless the workspace's container is a pod.
	Cluster *Cluster `json:"cluster,omitempty"`
	// Home is the cache folder of the fr home that made it; "" if unknown.
	Home string `json:"fr_home,omitempty"`
	// Pending is set from before the checkout is begun until it is complete.
	Pending bool `json:"pending,omitempty"`

	// Slug is the name of the record's file.
	Slug string `json:"-"`
	// MovedFrom is the path at which the worktree was made, if it has been moved and a link leads from there to Worktree. The stored
	// record keeps that path, because the workspace's id comes from it.
	MovedFrom string `json:"-"`
}

// ID names the workspace in Docker labels and in fr's cache.
func (r Record) ID() string { return WorktreeID(cmp.Or(r.MovedFrom, r.Worktree)) }

// WorktreeID names the worktree at a real path in Docker labels and in fr's cache.
func WorktreeID(dir string) string { return Digest(dir)[:12] }

// Mode returns the workspace's mode, which the record stores as its target.
func (r Record) Mode() Mode { return r.Target }

// Untrusted reports whether the workspace's files must not run on the host unasked: a container can write them, or they are a PR's.
func (r Record) Untrusted() bool { return r.Mode().HasContainer() || r.PR != 0 }

// Holds reports whether the session is bound to this workspace.
func (r Record) Holds(sessionID string) bool {
	return slices.ContainsFunc(r.Sessions, func(s Session) bool { return s.ID == sessionID })
}

// validate checks a record that was read, and fills in what older ones lack.
func (r *Record) validate() error {
	switch {
	case r.Branch == "":
		return errors.New("it names no branch")
	case !filepath.IsAbs(r.Worktree):
		return errors.New("its worktree is not an absolute path")
	}
	switch r.Target {
	case ModeDevcontainer, ModeHost, ModeExternal:
	case "":
		r.Target = modeOfProfile(r.Profile)
	default:
		return fmt.Errorf("its target %q is unknown", r.Target)
	}
	stored := r.Worktree
	r.Worktree = safefs.RealPath(stored)
	// A record that names its home was written with a real path. An earlier release gave a moved workspace a new id at its next `up`.
	if stored != r.Worktree && r.Home != "" {
		home := Home{Cache: r.Home}
		old, oldErr := home.RuntimeOf(WorktreeID(stored)).Locator()
		if now, err := home.Runtime(*r).Locator(); err != nil || now.Branch != r.Branch || (oldErr == nil && now.GitDir != old.GitDir) {
			r.MovedFrom = stored
		}
	}
	if r.Sessions == nil {
		r.Sessions = []Session{}
	}
	return nil
}

func modeOfProfile(profile string) Mode {
	switch profile {
	case ProfileHost:
		return ModeHost
	case ProfileExternal:
		return ModeExternal
	}
	return ModeDevcontainer
}

// Session is an agent session's binding to a workspace.
type Session struct {
	ID         string    `json:"session_id"`
	Harness    string    `json:"harness"`
	AttachedAt Timestamp `json:"attached_at"`

	unknown fields
}

type plainSession Session

// UnmarshalJSON keeps the fields that this release does not know.
func (s *Session) UnmarshalJSON(data []byte) (err error) {
	if err := json.Unmarshal(data, (*plainSession)(s)); err != nil {
		return err
	}
	s.unknown, err = unknownFields[Session](data)
	return err
}

// MarshalJSON writes those fields back.
func (s Session) MarshalJSON() ([]byte, error) { return marshalWith(plainSession(s), s.unknown) }
