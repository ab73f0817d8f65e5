package cli

import (
	"fmt"
	"slices"
	"syscall"

	"github.com/alecthomas/kong"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace/checkpoint"
	"fr/cmd/internal/workspace/review"
)

type diffCmd struct {
	BranchArg branchName   `arg:"" optional:"" name:"branch" help:"The same as --branch."`
	Paths     []string     `arg:"" optional:"" name:"path" help:"After --, the files or folders to limit the diff to."`
	Stat      bool         `help:"Show how much each file changed, in place of the patch."`
	Against   branchName   `placeholder:"OTHER" complete:"branches" help:"Compare with another workspace as it is now, or with a revision."`
	Since     checkpointID `placeholder:"ID" complete:"checkpoints" help:"Compare with a checkpoint."`
	workspaceFlags
	formatFlags
}

func (diffCmd) Help() string {
	return examples("Shows everything since the workspace left its base: commits, uncommitted edits and untracked files. "+
		"On a terminal it uses git's pager and colours. In a pipe it prints a patch that `git apply` takes.",
		"fr diff feat/login", "fr diff feat/login --stat", "fr diff feat/login --against feat/cart -- app.py", "fr diff > login.patch",
		"fr diff --since 7")
}

// AfterApply is called by kong, which does not tell the arguments before -- from those after it.
func (c *diffCmd) AfterApply(parsed *kong.Context) error {
	var paths []string
	if dashes := slices.Index(parsed.Args, "--"); dashes >= 0 {
		paths = parsed.Args[dashes+1:]
	}
	if len(c.Paths) > len(paths) {
		return fmt.Errorf("unexpected argument %s; put paths after --, and a second workspace after --against", c.Paths[0])
	}
	if len(c.Paths) < len(paths) {
		c.BranchArg, c.Paths = "", paths
	}
	return branchArg{c.BranchArg}.AfterApply(parsed)
}

func (c diffCmd) Run(a *app) error {
	if c.Since != 0 && c.Against != "" {
		return refusal.New(refusal.Usage, "--since and --against can't be used together").Then("leave out one of them")
	}
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	forReading := isTerminal(a.Out)
	request := review.DiffRequest{
		Against: string(c.Against), Since: checkpoint.ID(c.Since), Paths: c.Paths, Exact: !forReading && !c.Stat && !c.wantsJSON(),
	}
	diff, err := review.OpenDiff(a.ctx, w, request)
	if err != nil {
		return err
	}
	defer diff.Close()
	if forReading || c.wantsJSON() {
		summary, err := diff.Summary(a.ctx)
		switch {
		case c.wantsJSON():
			if err != nil {
				return err
			}
			return writeJSON(a.Out, c.formatFlags, summary)
		case err == nil && len(summary.Files) == 0: // after a failure, git itself says what is wrong
			where := ""
			if len(c.Paths) > 0 {
				where = " in " + ui.ShortList(c.Paths)
			}
			a.log.Noticef("%s has no changes against %s%s", summary.Branch, summary.Against, where)
			return nil
		}
	}
	switch exit, err := diff.Show(a.ctx, c.Stat, forReading, a.Out, a.Err); {
	case err != nil:
		return err
	case exit.Code == 0, exit.Signal == syscall.SIGPIPE: // the reader has seen enough
		return nil
	case exit.Signal != 0:
		return exitCode(exit.Code)
	}
	return refusal.New(refusal.ToolFailed, "git could not show the change").Then("fix what git reported above and retry")
}
