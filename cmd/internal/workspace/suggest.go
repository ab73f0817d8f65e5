package workspace

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/agnivade/levenshtein"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/runner"
	"fr/state"
)

// noWorkspace returns the refusal for a branch that has no workspace, with the names that the user may have meant.
func noWorkspace(p *repo.Project, branch string) *refusal.Error {
	listing, _ := p.Store.List() // without it, there is only no suggestion
	refused := refusal.New(refusal.NoWorkspace, "the branch %s has no workspace", branch)
	if similar := similarTo(branch, listing.Records); len(similar) > 0 {
		refused.Details = []string{"did you mean " + strings.Join(similar, " or ") + "?"}
	}
	return refused.Then("run `%s`, or see `fr ls`", runner.Join("fr", "up", branch))
}

// similarTo returns the branches that are closest to a mistyped name, if any is close. A branch is closest of all if the name is its
// last part, or that of its folder, which keeps the branch's first name.
func similarTo(typed string, records []state.Record) (similar []string) {
	const most = 3
	typed = strings.ToLower(typed)
	closest := min((len(typed)+1)/3, 3)
	for _, record := range records {
		name := strings.ToLower(record.Branch)
		distance := min(levenshtein.ComputeDistance(typed, name), levenshtein.ComputeDistance(typed, path.Base(name)))
		if strings.EqualFold(filepath.Base(record.Worktree), state.Slug(typed)) || strings.HasSuffix(typed, "/"+name) {
			distance = 0
		} else if strings.HasPrefix(name, typed) {
			distance = min(distance, 1)
		}
		if distance < closest {
			closest, similar = distance, nil
		}
		if distance == closest && len(similar) < most {
			similar = append(similar, record.Branch)
		}
	}
	return similar
}
