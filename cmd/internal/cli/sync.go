package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/rebase"
)

type syncCmd struct {
	branchArg
	workspaceFlags
	All   bool `help:"Sync every workspace of the repository, parents first."`
	Merge bool `help:"Merge the base into the branch, and rewrite no commit."`
	Stop  bool `help:"At a conflict, leave the rebase or merge open, to be finished in the workspace."`
	formatFlags
}

func (syncCmd) Help() string {
	return examples("It fetches on the host, and keeps uncommitted work. The base is the default branch, or the branch that --base named "+
		"until that has landed. At a conflict it changes nothing, names the files and exits with 2; with --stop it exits with 1.",
		"fr sync feat/login", "fr sync --all", "fr sync --stop")
}

func (c syncCmd) Run(a *app) error {
	options := rebase.Options{Merge: c.Merge, Stop: c.Stop}
	if c.All {
		return c.syncAll(a, options)
	}
	w, err := c.ProvideWorkspace(a)
	if err != nil {
		return err
	}
	result, err := rebase.Sync(a.ctx, w, options)
	if err != nil {
		return err
	}
	if err := render(a, c.formatFlags, result, func() error { return printSynced(a, result) }); err != nil {
		return err
	}
	return negativeIf(result.Outcome == rebase.Stopped)
}

// syncReport is one workspace's part of the result of --all.
type syncReport struct {
	rebase.Result
	Error *refusal.Error `json:"error,omitempty"`
}

func (c syncCmd) syncAll(a *app, options rebase.Options) error {
	if c.Branch != "" {
		return refusal.New(refusal.Usage, "--all can't be used with a branch").Then("leave out one of them")
	}
	p, err := c.open(a)
	if err != nil {
		return err
	}
	workspaces, err := workspace.List(p)
	if err != nil {
		return err
	}
	workspaces = rebase.WithoutReviews(a.ctx, workspaces)
	reports := []syncReport{}
	var printErr error
	err = rebase.SyncAll(a.ctx, p, workspaces, options, func(result rebase.Result, failure error) {
		report := syncReport{Result: result}
		errorSaysIt := result.Outcome == rebase.Conflict && isTerminal(a.Out)
		if !c.wantsJSON() && !errorSaysIt {
			printErr = errors.Join(printErr, printSynced(a, result))
		}
		if failure != nil {
			report.Error = explain(failure)
			a.printRefusal(report.Error)
		}
		reports = append(reports, report)
	})
	if err := errors.Join(err, printErr); err != nil {
		return err
	}
	if err := render(a, c.formatFlags, reports, func() error { return printSyncSummary(a, reports) }); err != nil {
		return err
	}
	if slices.ContainsFunc(reports, func(r syncReport) bool { return r.Error != nil }) {
		return exitCode(exitRefused)
	}
	return negativeIf(slices.ContainsFunc(reports, func(r syncReport) bool { return r.Outcome == rebase.Stopped }))
}

func printSynced(a *app, r rebase.Result) error {
	text := map[rebase.Outcome]string{
		rebase.UpToDate: "is up to date with " + r.Base,
		rebase.Updated:  "updated to " + r.Base,
		rebase.Rebased:  fmt.Sprintf("rebased onto %s (was %s)", r.Base, r.From.Short()),
		rebase.Merged:   "merged with " + r.Base,
		rebase.Landed:   "has landed in " + r.Base + ", and was left as it is",
		rebase.Stopped:  "stopped at a conflict with " + r.Base,
		rebase.Conflict: "conflicts with " + r.Base,
		rebase.Failed:   "was not synced",
	}[r.Outcome]
	err := a.printf("sync: %s %s", r.Branch, text)
	if r.Outcome == rebase.Stopped {
		for _, name := range r.Conflicts {
			a.log.Detailf("%s", name)
		}
	}
	if r.Next != "" {
		a.log.Detailf("next: %s", r.Next)
	}
	return err
}

func printSyncSummary(a *app, reports []syncReport) error {
	if len(reports) == 0 {
		a.log.Noticef("there are no workspaces")
		return nil
	}
	counts := map[rebase.Outcome]int{}
	for _, report := range reports {
		counts[report.Outcome]++
	}
	var parts []string
	for _, outcome := range rebase.Outcomes {
		if counts[outcome] > 0 {
			words := strings.NewReplacer("_", " ", string(rebase.Conflict), "in conflict").Replace(string(outcome))
			parts = append(parts, fmt.Sprintf("%d %s", counts[outcome], words))
		}
	}
	return a.printf("sync: %s", strings.Join(parts, ", "))
}
