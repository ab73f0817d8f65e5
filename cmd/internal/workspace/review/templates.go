package review

import (
	"time"

	"fr/cmd/internal/container/template"
	"fr/cmd/internal/repo"
	"fr/gitops"
	"fr/state"
)

// Template is a profile's setup that is kept for warm starts.
type Template struct {
	Kind     Kind       `json:"kind"`
	ID       string     `json:"id"`
	Repo     string     `json:"repo"`
	Profile  string     `json:"profile"`
	Commit   gitops.OID `json:"commit"`
	Bytes    int64      `json:"bytes"`
	LastUsed time.Time  `json:"last_used"`
	// Needs is always empty. It is there so that a script can treat all rows alike.
	Needs []Need `json:"needs"`
}

// Templates lists those of a project, or of all if p is nil.
func Templates(home state.Home, p *repo.Project) (rows []Template) {
	for _, t := range (template.Store{Home: home}).List() {
		if t.Whole && t.Use == template.Warm && (p == nil || t.GitCommonDir == p.Git.CommonDir) {
			rows = append(rows, Template{
				Kind: TemplateKind, ID: t.ID, Repo: t.RepoRoot, Profile: t.Profile, Commit: t.Commit, Bytes: t.Bytes,
				LastUsed: t.LastUsed().UTC().Truncate(time.Second), Needs: []Need{},
			})
		}
	}
	return rows
}
