package cli

import (
	"io"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
	"fr/cmd/internal/workspace"
	"fr/cmd/internal/workspace/review"
)

type lsCmd struct {
	branchArg
	Branch  branchName `placeholder:"BRANCH" complete:"workspaces" help:"Show only this branch's workspace."`
	Session *string    `placeholder:"ID" help:"Show only the workspace that this session is bound to."`
	All     bool       `help:"Show the workspaces of every repository."`
	Watch   bool       `help:"Keep the listing up to date until interrupted."`
	Disk    bool       `help:"Also show the disk space that each workspace and template takes."`
	Stats   bool       `help:"Also show each running container's CPU and memory use."`
	formatFlags
	repoFlag
}

func (lsCmd) Help() string {
	return examples("It compares each workspace with its base as last fetched, and with the other workspaces. Uncommitted and untracked "+
		"files count. It fetches and changes nothing. A * marks a change that is not all committed, and a ? what could not be checked.",
		"fr ls", "fr ls --watch", "fr ls --all --disk", `fr ls --jq '.[] | select(.needs | index("conflict")) | .branch'`)
}

func (c lsCmd) Run(a *app) error {
	lister := &review.Lister{Stats: c.Stats, Disk: c.Disk}
	if c.Watch {
		return a.watch(!c.wantsJSON(), func(a *app, out io.Writer) error { return c.show(a, lister, out) })
	}
	return c.show(a, lister, a.Out)
}

func (c lsCmd) show(a *app, lister *review.Lister, out io.Writer) error {
	listing, err := c.gather(a, lister)
	if err != nil {
		return err
	}
	if c.wantsJSON() {
		return writeJSON(out, c.formatFlags, listing)
	}
	if len(listing.Workspaces) == 0 && c.Session != nil {
		a.log.Noticef("session %s is bound to no workspace; `fr ls` shows them all", *c.Session)
	} else if len(listing.Workspaces) == 0 {
		a.log.Noticef("no workspaces; `fr up BRANCH` makes one")
	}
	_, err = io.WriteString(out, c.text(a, listing, ui.Width(a.Out)))
	return err
}

func (c lsCmd) gather(a *app, lister *review.Lister) (listing review.Listing, err error) {
	workspaces, err := workspaceFlags{Branch: c.Branch, repoFlag: c.repoFlag}.list(a, c.All)
	if err != nil {
		return listing, err
	}
	if c.Branch == "" && c.Session == nil {
		if err := c.addOthers(a, workspaces, &listing); err != nil {
			return listing, err
		}
	}
	if c.Session != nil {
		if workspaces, err = workspace.BoundTo(workspaces, *c.Session); err != nil {
			return listing, err
		}
	}
	listing.Workspaces, err = lister.Workspaces(a.ctx, workspaces)
	return listing, err
}

// addOthers adds the rows that are no workspaces.
func (c lsCmd) addOthers(a *app, workspaces []workspace.Workspace, listing *review.Listing) error {
	operator, err := a.operator()
	if err != nil {
		return err
	}
	var p *repo.Project
	switch {
	case c.All:
	case len(workspaces) > 0: // this saves finding the repository again
		p = workspaces[0].Project
	default:
		if p, err = c.open(a); err != nil {
			return err
		}
	}
	if c.Disk {
		listing.Templates = review.Templates(operator.Home, p)
	}
	listing.Recoveries, err = review.Recoveries(a.ctx, operator, p)
	return err
}
