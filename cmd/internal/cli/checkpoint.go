package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/checkpoint"
)

// checkpointID is an argument that names a checkpoint. It is 0 if it is not given.
type checkpointID checkpoint.ID

// UnmarshalText is called by kong when the argument is given.
func (id *checkpointID) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(string(text))
	if err != nil || number < 1 {
		return fmt.Errorf("%q is not a number from `fr checkpoint list`; a workspace goes after -b", text)
	}
	*id = checkpointID(number)
	return nil
}

func checkpointIDs(_ *app, w workspace.Workspace) (names []string, _ error) {
	ids, err := checkpoint.Of(w).IDs()
	for _, id := range slices.Backward(ids) {
		names = append(names, id.String())
	}
	return names, err
}

type checkpointCmd struct {
	Take checkpointTakeCmd `cmd:"" default:"withargs" help:"Record the present state. This is the default."`
	List checkpointListCmd `cmd:"" help:"Show a workspace's checkpoints, the newest first."`
}

func (checkpointCmd) Help() string {
	return examples("A checkpoint has HEAD, the index and every file that git does not ignore. fr also takes one at the start of an "+
		"agent's turn, every 30 seconds while `fr run` sees changes, and before a sync.",
		"fr checkpoint -m 'before the upgrade'", "fr checkpoint list", "fr diff --since 7", "fr undo 7")
}

type checkpointTakeCmd struct {
	branchArg
	Message string `short:"m" placeholder:"TEXT" help:"A note to show in the list."`
	workspaceFlags
	formatFlags
}

func (checkpointTakeCmd) Help() string {
	return examples("It has no limit on the size of a file, and is kept longer than an automatic checkpoint.",
		"fr checkpoint", "fr checkpoint feat/login -m 'tests pass'", "id=$(fr checkpoint --jq .id)")
}

func (c checkpointTakeCmd) Run(a *app, w workspace.Workspace) error {
	taken, err := checkpoint.Of(w).Take(a.ctx, c.Message)
	if err != nil {
		return err
	}
	return render(a, c.formatFlags, taken, func() error {
		return a.printf("checkpoint %s of %s: %s with %s", taken.ID, w.Record.Branch, describeCommit(taken),
			ui.Count(taken.Uncommitted, "uncommitted file"))
	})
}

func describeCommit(c checkpoint.Checkpoint) string { return cmp.Or(c.Commit.Short(), "no commit") }

type checkpointListCmd struct {
	branchArg
	workspaceFlags
	formatFlags
}

func (checkpointListCmd) Help() string {
	return examples("FILES counts the files that were uncommitted. KIND is manual, turn, timer, sync or undo.",
		"fr checkpoint list feat/login", `fr checkpoint list --jq 'map(select(.kind == "turn"))[0].id'`)
}

func (c checkpointListCmd) Run(a *app, w workspace.Workspace) error {
	list, err := checkpoint.Of(w).List()
	if err != nil {
		return err
	}
	return table[checkpoint.Checkpoint]{
		header: []string{"ID", "TAKEN", "KIND", "COMMIT", "FILES", "MESSAGE"},
		row: func(c checkpoint.Checkpoint) []string {
			message := c.Message
			if len(c.LeftOut) > 0 {
				message = strings.TrimSpace(message + " (without " + ui.Count(len(c.LeftOut), "file") + ")")
			}
			return []string{c.ID.String(), ago(c.TakenAt), string(c.Kind), describeCommit(c), strconv.Itoa(c.Uncommitted), message}
		},
		ifEmpty: w.Record.Branch + " has no checkpoint",
	}.render(a, c.formatFlags, list)
}
