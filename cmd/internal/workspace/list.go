package workspace

import (
	"fr/cmd/internal/repo"
)

// List lists a repository's workspaces, and warns of each record that can't be read.
func List(p *repo.Project) ([]Workspace, error) {
	listing, err := p.Store.List()
	for _, unreadable := range listing.Unreadable {
		p.Log.Warnf("skipping a record: %v", unreadable)
	}
	workspaces := make([]Workspace, len(listing.Records))
	for i, record := range listing.Records {
		workspaces[i] = Workspace{Project: p, Record: record}
	}
	return workspaces, err
}

// ListAll lists the workspaces of all known repositories. That includes here, the current repository, unless it is nil.
func ListAll(operator repo.Operator, here *repo.Project) ([]Workspace, error) {
	projects, err := operator.KnownProjects(here)
	if err != nil {
		return nil, err
	}
	var all []Workspace
	for _, p := range projects {
		workspaces, err := List(p)
		if err != nil {
			p.Log.Warnf("skipping %s: %v", p.Git.CommonDir, err)
		}
		all = append(all, workspaces...)
	}
	return all, nil
}
