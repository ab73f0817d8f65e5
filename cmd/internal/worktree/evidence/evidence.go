// Package evidence describes the files that fr itself puts in a checkout: the artifact and logs of `fr prepare`, and
// leased folders. The gate writes and reads them, and a removal need not rescue them.
package evidence

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"

	"fr/cmd/internal/worktree/ignored"
	"fr/gitops"
	"fr/state"
	"fr/state/safefs"
)

// The files of `fr prepare`. They are in Dir, at the top of the checkout, whichever harness is used: other tools look for them there.
const (
	Dir          = ".claude"
	ArtifactName = "worktree-prepare.json"
	ArtifactPath = Dir + "/" + ArtifactName
	SetupLog     = "worktree-prepare-setup.log"
	BaselineLog  = "worktree-prepare-baseline.log"
	// IgnorePattern matches them, and also the artifact while it is being written.
	IgnorePattern = "worktree-prepare[-.]*"
	// OwnIgnore is the .gitignore that Dir gets if the repository's rules, such as "!*.json", override info/exclude.
	OwnIgnore = "# Written by fr prepare.\n/.gitignore\n/" + IgnorePattern + "\n"
)

// MaxArtifact is the artifact's size limit. It leaves room for the names of all the agent config that may be copied.
const MaxArtifact = 16 << 20

// Names lists the files of `fr prepare`.
var Names = []string{ArtifactName, SetupLog, BaselineLog}

// Store is one checkout's evidence and leases.
type Store struct {
	// Checkout is the real path of the checkout's folder.
	Checkout string
	// private is a folder that is removed with the checkout, and that no container can write.
	private string
}

// OfWorkspace returns the store of a workspace's checkout.
func OfWorkspace(dir string, runtime state.Runtime) Store {
	return Store{Checkout: dir, private: runtime.File("sandbox")}
}

// OfCheckout returns the store of a checkout that is not a workspace.
func OfCheckout(checkout gitops.Checkout) Store {
	return Store{Checkout: checkout.Dir, private: filepath.Join(checkout.GitDir, "fr", "sandbox")}
}

// PrivateFile is the path of a file that is removed with the checkout, and that no container can write.
func (s Store) PrivateFile(name string) string { return filepath.Join(s.private, name) }

// Disposable returns a function that reports whether an ignored file came from fr and needs no rescue. Those files are
// the evidence, the leases, and copied agent config that is still identical to its original.
func (s Store) Disposable() func(name string) bool {
	dir, _ := safefs.Within(s.Checkout, safefs.RealPath(filepath.Join(s.Checkout, Dir)))
	source := s.agentConfigSource()
	return func(name string) bool {
		if name == path.Join(dir, ".gitignore") {
			if text, _ := safefs.ReadFileIn(s.Checkout, name, len(OwnIgnore)); string(text) == OwnIgnore {
				return true
			}
		}
		return (path.Dir(name) == dir && slices.Contains(Names, path.Base(name))) || s.isLeased(name) ||
			(slices.Contains(ignored.AgentPaths, ignored.Top(name)) && ignored.Unchanged(source, s.Checkout, name))
	}
}

// summary is what is needed of the artifact outside the gate.
type summary struct {
	Source        string `json:"agentConfigSource"`
	SetupCommand  string `json:"setupCommand"`
	SetupExitCode *int   `json:"setupExitCode"`
}

// summary is empty if the artifact is missing or damaged.
func (s Store) summary() (artifact summary) {
	data, _ := safefs.ReadFileIn(s.Checkout, ArtifactPath, MaxArtifact)
	_ = json.Unmarshal(safefs.Decode(data), &artifact)
	return artifact
}

// FailedSetup returns the setup command of the last `fr prepare` if it did not succeed, and otherwise "".
func (s Store) FailedSetup() string {
	if artifact := s.summary(); artifact.SetupExitCode == nil || *artifact.SetupExitCode != 0 {
		return artifact.SetupCommand
	}
	return ""
}

// agentConfigSource returns the folder from which `fr prepare` copied agent config. It returns "" if the folder is
// unknown, or is inside the checkout and so would be deleted with it.
func (s Store) agentConfigSource() string {
	artifact := s.summary() // without an artifact, everything is rescued
	if _, inside := safefs.Within(s.Checkout, safefs.RealPath(artifact.Source)); inside || !filepath.IsAbs(artifact.Source) {
		return ""
	}
	return artifact.Source
}
