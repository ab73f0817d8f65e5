package container

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fr/devc"
	"fr/state"
	"fr/state/safefs"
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

// GiveAgentHome makes the container's user the owner of the agents' home, unless that is root. The folder may be new, or be from a rescue
// or from a container with another user.
func (c Container) GiveAgentHome(ctx context.Context) error {
	const script = `id=$(id -u); [ "$id" = 0 ] || [ -z "$(find "$1" ! -user "$id" 2>&1 | head -n 1)" ] || echo "$id:$(id -g)"`
	home := c.agentFolders().Home
	owner, err := c.SlowScript(ctx, script, home.Inside)
	if owner = strings.TrimSpace(owner); err != nil || owner == "" {
		return err
	}
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	return c.runChown(ctx, saved, group, []string{home.OnHost}, owner)
}

// TakeAgentHome gives the agents' home back to the operator, until the next agent starts.
func (c Container) TakeAgentHome(ctx context.Context) error {
	saved, group, err := c.stateAndGroup(ctx)
	if err != nil {
		return err
	}
	return c.chown(ctx, saved, group, c.agentFolders().Home.OnHost)
}

// LockPrograms is for a change to the folder of programs.
func (f AgentFolders) LockPrograms(ctx context.Context) (*state.Lock, error) {
	return state.LockFile(ctx, filepath.Join(filepath.Dir(f.Programs.OnHost), "locks", "harnesses"), "another fr to copy a harness")
}

// ExpirePrograms removes the copies of harnesses that no agent has been started from for a week, and returns their folders.
func ExpirePrograms(ctx context.Context, home state.Home, now time.Time, dryRun bool) (expired []string, _ error) {
	const retention = 7 * 24 * time.Hour
	folders := AgentFoldersOf(home, "")
	entries, _ := os.ReadDir(folders.Programs.OnHost) // there may never have been any
	if len(entries) == 0 {
		return nil, nil
	}
	lock, err := folders.LockPrograms(ctx)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	for _, entry := range entries {
		folder := filepath.Join(folders.Programs.OnHost, entry.Name())
		if used := safefs.ModTime(folder); used.IsZero() || now.Sub(used) < retention {
			continue
		} else if expired = append(expired, folder); !dryRun {
			// The rename keeps half a folder from being taken for a copy.
			err = errors.Join(err, os.Rename(folder, folder+"-expired"), os.RemoveAll(folder+"-expired"))
		}
	}
	return expired, err
}
