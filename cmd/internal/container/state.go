package container

import (
	"errors"
	"io/fs"

	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// phase is the last step in a container's life that fr saved.
type phase string

const (
	// missing means that no container state is saved.
	missing phase = ""
	// creating and starting remain when a lifecycle command fails or fr is killed.
	creating phase = "creating"
	starting phase = "starting"
	stopped  phase = "stopped"
	ready    phase = "ready"
)

// containerState is what fr saves when it creates or starts a container. It holds all that is needed to run a command
// there, and to resume the container without reading the worktree.
type containerState struct {
	Phase phase `json:"phase"`
	// ContainerID is "" until probeEnv has run.
	ContainerID string `json:"container_id"`
	User        string `json:"user"`
	// Root is the path of the worktree in the container, and Folder is the workspaceFolder.
	Root   string `json:"root"`
	Folder string `json:"folder"`
	// Name is the repository's name as the profile sees it, or "" for a container of the first release.
	Name string `json:"name,omitempty"`
	// Protected has the paths in the container that fr mounted read-only.
	Protected []string `json:"protected,omitempty"`
	// Withheld names the forge tokens that the profile asks for and may not have. They were unset at creation, and stay so.
	Withheld []string `json:"withheld,omitempty"`
	// Env holds the variables that commands get in addition to the container's own. Unset names the variables that
	// remoteEnv sets to null.
	Env   map[string]envValue `json:"env"`
	Unset []string            `json:"unset"`

	// SecretFiles are read again for each command. ContainerSecrets names the secrets that are in the container's own
	// environment, with the values they had at its creation.
	SecretFiles      []string `json:"secret_files"`
	ContainerSecrets []string `json:"baked"`
	// Declared names the secrets that the profiles file declares.
	Declared []string `json:"declared,omitempty"`

	// Config is the path of the profile's devcontainer.json, and Digest is its hash when the container was created.
	Config string      `json:"config"`
	Digest string      `json:"digest"`
	Remote devc.Remote `json:"remote"`
	// Binds maps each mount source that a container could replace with a link to its real path at creation.
	Binds        map[string]string `json:"binds"`
	Image        string            `json:"image"`
	PlainGit     bool              `json:"plain_git"`
	SharedImages []string          `json:"shared_images"`
	// PrivateGit means that the container has a private git folder. One with neither this nor PlainGit must be migrated. Replaced has
	// the ids of the containers that a migration has copied, until it ends.
	PrivateGit bool     `json:"private_git"`
	Replaced   []string `json:"replaced"`
	// Repo is the path of the git folder when the container was created, or "" if that was not saved.
	Repo string `json:"repo"`
	// Worktree is the real path of the worktree when the container last mounted it, or "" if that was not saved.
	Worktree string `json:"worktree,omitempty"`
	// Network is nil if the network is open.
	Network *closedNetwork `json:"network"`
	// Setup is nil unless the profiles file's setup was run as the create command.
	Setup *ranSetup `json:"setup,omitempty"`
	// Pod is nil for a container on this machine.
	Pod *podState `json:"pod,omitempty"`
	// NoStartCommands lets a resume skip the devcontainer CLI.
	NoStartCommands bool `json:"no_start_commands,omitempty"`
}

// These files are in the runtime folder.
const (
	// overrideFile holds the configuration that the container was created with.
	overrideFile = "devcontainer.json"
	// stateFile holds the containerState.
	stateFile = "container.json"
)

func (c Container) loadState() (containerState, error) {
	saved, err := state.ReadDocument[containerState](c.Worktree.Runtime().File(stateFile))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return containerState{}, nil // the phase is then missing, so Ensure creates a new container
	}
	return saved, err
}

func (c Container) saveState(saved *containerState, p phase) error {
	saved.Phase = p
	return state.WriteDocument(c.Worktree.Runtime().File(stateFile), *saved, 0o600)
}

// WasMade reports whether the workspace has had a container.
func (c Container) WasMade() bool {
	made, _ := safefs.Exists(c.Worktree.Runtime().File(overrideFile))
	return made
}

// Forget deletes the container state, so that the next Ensure creates a new container. That is necessary after the
// worktree has been recreated.
func (c Container) Forget() error {
	return safefs.RemoveFile(c.Worktree.Runtime().File(stateFile))
}

func (s containerState) secrets() (secrets.Values, error) { return secrets.Load(s.SecretFiles...) }
