package container

import (
	"errors"
	"io/fs"

	"fr/cmd/internal/profile/secrets"
	"fr/devc"
	"fr/state"
	"fr/state/safefs"
)

// phase is how far a container got, as fr last left it.
type phase string

const (
	// missing means that nothing is remembered.
	missing phase = ""
	// creating and starting remain when a lifecycle command fails or fr is killed.
	creating phase = "creating"
	starting phase = "starting"
	stopped  phase = "stopped"
	ready    phase = "ready"
)

// containerState is what was settled when the container was made. A command needs nothing
// else to run in it, and a resume reads nothing from the worktree.
type containerState struct {
	Phase phase `json:"phase"`
	// ContainerID is "" until the container has been looked into.
	ContainerID string `json:"container_id"`
	User        string `json:"user"`
	// Root is where the container has the worktree, and Folder its workspaceFolder.
	Root   string `json:"root"`
	Folder string `json:"folder"`
	// Env is what commands get beyond the container's own variables.
	Env   map[string]template `json:"env"`
	Unset []string            `json:"unset"`

	// SecretFiles are read anew for each command. Baked is the names whose values
	// the container itself was given.
	SecretFiles []string `json:"secret_files"`
	Baked       []string `json:"baked"`

	// Config is the profile's file, and Digest stands for its content then.
	Config string      `json:"config"`
	Digest string      `json:"digest"`
	Remote devc.Remote `json:"remote"`
	// Binds maps each mounted path that a container could replace to where it led.
	Binds        map[string]string `json:"binds"`
	Image        string            `json:"image"`
	PlainGit     bool              `json:"plain_git"`
	SharedImages []string          `json:"shared_images"`
	// NoStartCommands lets a resume do without the devcontainer CLI.
	NoStartCommands bool `json:"no_start_commands,omitempty"`
}

// overrideFile, in the runtime folder, is the frozen configuration.
const overrideFile = "devcontainer.json"

func (c Container) loadState() (containerState, error) {
	m, err := state.ReadDocument[containerState](c.Worktree.Runtime().File("container.json"))
	if _, damaged := errors.AsType[*state.CorruptError](err); damaged || errors.Is(err, fs.ErrNotExist) {
		return containerState{}, nil // the container is disposable
	}
	return m, err
}

func (c Container) saveState(m *containerState, p phase) error {
	m.Phase = p
	return state.WriteDocument(c.Worktree.Runtime().File("container.json"), *m, 0o600)
}

// Forget has the next Ensure make a new container, as one whose worktree was made anew needs.
func (c Container) Forget() error {
	return safefs.RemoveFile(c.Worktree.Runtime().File("container.json"))
}

func (m containerState) secrets() (secrets.Values, error) { return secrets.Load(m.SecretFiles...) }
