package container

import (
	"os"
	"path/filepath"

	"fr/devc"
	"fr/state"
)

// AgentFolder is a folder of the host that a workspace's container has once its network is closed, so that an agent can run inside.
type AgentFolder struct{ OnHost, Inside string }

// AgentFolders are all such folders.
type AgentFolders struct {
	// Home has the harnesses' conversations and settings. The container writes it, so the host must trust nothing there.
	Home AgentFolder
	// Given has copies of the user's instructions and skills, and Programs those of the host's harnesses, which all workspaces share.
	// Both are read-only.
	Given, Programs AgentFolder
}

// AgentFoldersOf returns those of the workspace with that runtime folder.
func AgentFoldersOf(home state.Home, runtime state.Runtime) AgentFolders {
	return AgentFolders{
		Home:     AgentFolder{runtime.File("agent-home"), "/fr-agent/home"},
		Given:    AgentFolder{runtime.File("agent-given"), "/fr-agent/given"},
		Programs: AgentFolder{filepath.Join(home.Cache, "harnesses"), "/fr-agent/programs"},
	}
}

func (c Container) agentFolders() AgentFolders {
	return AgentFoldersOf(c.Project.Home, c.Worktree.Runtime())
}

// mountAgentFolders makes the folders, and adds them to the primary container's mounts.
func (p *plan) mountAgentFolders() error {
	folders := p.agentFolders()
	for _, folder := range []AgentFolder{folders.Home, folders.Given, folders.Programs} {
		if err := os.MkdirAll(folder.OnHost, 0o700); err != nil {
			return err
		}
		mount := devc.Bind(folder.OnHost, folder.Inside)
		if folder != folders.Home {
			if err := os.Chmod(folder.OnHost, 0o755); err != nil { // for whichever user the container has
				return err
			}
			mount = mount.ReadOnly()
		}
		p.agentMounts = append(p.agentMounts, mount)
	}
	return nil
}
