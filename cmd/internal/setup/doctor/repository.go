package doctor

import (
	"context"
	"errors"
	"fmt"

	"fr/cmd/internal/profile"
	"fr/cmd/internal/refusal"
	"fr/cmd/internal/ui"
	"fr/state"
)

func checkRepository(ctx context.Context, f facts) []Check {
	const name, fix = "repository", "run `git status` in the repository, and fix what git reports"
	if !f.repoGiven && refusal.Is(f.openErr, refusal.NoRepository, refusal.NoFolder) {
		return skipped(name, "not in a repository; run this in one to check its profiles, secrets and forge")
	} else if f.openErr != nil {
		return []Check{fromError(name, Failed, f.openErr, fix)}
	}
	root, err := f.project.Root(ctx)
	if err != nil {
		return []Check{fromError(name, Failed, err, fix)}
	}
	return []Check{passed(name, "%s", root)}
}

func checkRecords(_ context.Context, f facts) []Check {
	const name = "workspaces"
	if f.listingErr != nil {
		return []Check{fromError(name, Failed, f.listingErr, "make that folder readable")}
	}
	var checks []Check
	for _, err := range f.listing.Unreadable {
		fix := "repair that file, or move it aside"
		if _, newer := errors.AsType[*state.NewerError](err); newer {
			fix = "upgrade fr"
		}
		checks = append(checks, fromError(name, Failed, err, fix))
	}
	if checks == nil {
		return []Check{passed(name, "%s", ui.Count(len(f.listing.Records), "workspace"))}
	}
	return checks
}

func checkForge(ctx context.Context, f facts) []Check {
	const name = "forge"
	origin, err := f.project.Origin(ctx)
	if err == nil && origin == nil {
		return skipped(name, "the repository has no origin")
	}
	server, err := f.project.Forge(ctx)
	if err != nil {
		return []Check{fromError(name, Failed, err, "check origin's URL, and `forge:` in "+profile.SettingsFile)}
	} else if server == nil {
		return skipped(name, "origin is not on a server that gh, glab or tea is logged in to, so PRs are unavailable")
	}
	where := server.Repository()
	if err := server.Login(ctx); err != nil {
		// The fix can be general, because the error already includes the exact login command.
		return []Check{fromError(name, Failed, err, fmt.Sprintf("log in to %s with %s", where.Host, where.Kind.Client()))}
	}
	return []Check{passed(name, "%s is logged in to %s, for %s", where.Kind.Client(), where.Host, where.Path)}
}
