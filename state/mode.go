package state

// Mode is where a workspace runs its commands. Stored documents and FR_ISOLATION_TARGET call it the target.
type Mode string

const (
	// ModeDevcontainer runs commands in a container that fr made for the worktree.
	ModeDevcontainer Mode = "devcontainer"
	// ModeHost runs commands on the host, in the worktree.
	ModeHost Mode = "worktree"
	// ModeExternal runs commands in place, in a container and a checkout that someone else made.
	ModeExternal Mode = "external"
)

// HasContainer reports whether fr runs a container for the workspace. That container can write the worktree.
func (m Mode) HasContainer() bool { return m == ModeDevcontainer }

// OwnsWorktree reports whether fr made the workspace's checkout, and so may remove it.
func (m Mode) OwnsWorktree() bool { return m != ModeExternal }

// RunsOnHost reports whether commands run outside any container.
func (m Mode) RunsOnHost() bool { return m == ModeHost }
