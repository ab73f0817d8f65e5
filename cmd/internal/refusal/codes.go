package refusal

// Code is the stable name of a kind of refusal, for scripts to act on.
type Code string

// docs/errors.md explains each of these.
const (
	Usage            Code = "usage"
	Failed           Code = "failed"
	Interrupted      Code = "interrupted"
	ToolMissing      Code = "tool_missing"
	ToolFailed       Code = "tool_failed"
	NoEngine         Code = "docker_unreachable"
	NoHome           Code = "no_home"
	NoDirectory      Code = "no_directory"
	NoRepository     Code = "not_a_repository"
	BadBranch        Code = "invalid_branch"
	BadBase          Code = "invalid_base"
	BadPath          Code = "invalid_path"
	BadTarget        Code = "invalid_target"
	BadSession       Code = "invalid_session"
	BadFile          Code = "invalid_file"
	BadProfile       Code = "invalid_profile"
	DamagedRecord    Code = "damaged_record"
	NewerRecord      Code = "newer_record"
	BranchInUse      Code = "branch_checked_out"
	BranchOnOrigin   Code = "branch_on_origin"
	Unfetchable      Code = "unfetchable"
	NoProfile        Code = "no_profile"
	AmbiguousProfile Code = "ambiguous_profile"
	ProfileExists    Code = "profile_exists"
	NoWorkspace      Code = "no_workspace"
	Ambiguous        Code = "ambiguous_workspace"
	Mismatch         Code = "workspace_mismatch"
	NoWorktree       Code = "worktree_missing"
	NoContainer      Code = "container_missing"
	WrongMode        Code = "wrong_mode"
	Busy             Code = "workspace_busy"
	UnsavedWork      Code = "unsaved_work"
	NotRemoved       Code = "not_removed"
)
