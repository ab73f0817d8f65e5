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

func checkRepository(ctx context.Context, s facts) []Check {
	const name, fix = "repository", "mend the cause, then run `fr doctor` again"
	if !s.named && refusal.Is(s.openErr, refusal.NoRepository, refusal.NoDirectory) {
		return []Check{{Name: name, Status: Skipped, Detail: "none here; run this in one to check its profiles, secrets and forge"}}
	} else if s.openErr != nil {
		return []Check{missed(name, Failed, s.openErr, fix)}
	}
	root, err := s.project.Root(ctx)
	if err != nil {
		return []Check{missed(name, Failed, err, fix)}
	}
	return []Check{passed(name, "%s", root)}
}

func checkRecords(_ context.Context, s facts) []Check {
	const name = "workspaces"
	if s.listingErr != nil {
		return []Check{missed(name, Failed, s.listingErr, "make that folder readable")}
	}
	var checks []Check
	for _, err := range s.listing.Unreadable {
		fix := "mend that file, or move it aside"
		if _, newer := errors.AsType[*state.NewerError](err); newer {
			fix = "upgrade fr"
		}
		checks = append(checks, missed(name, Failed, err, fix))
	}
	if checks == nil {
		return []Check{passed(name, "%s", ui.Count(len(s.listing.Records), "workspace"))}
	}
	return checks
}

func checkForge(ctx context.Context, s facts) []Check {
	const name = "forge"
	origin, err := s.project.Origin(ctx)
	if err == nil && origin == nil {
		return []Check{{Name: name, Status: Skipped, Detail: "the repository has no origin"}}
	}
	server, err := s.project.Forge(ctx)
	if err != nil {
		return []Check{missed(name, Failed, err, "check origin's URL, and `forge:` in "+profile.SettingsFile)}
	} else if server == nil {
		return []Check{{Name: name, Status: Skipped, Detail: "origin is on no server that gh, glab or tea is logged in to, so there are no PRs"}}
	}
	where := server.Repository()
	if err := server.Login(ctx); err != nil {
		// The error names the very command.
		return []Check{missed(name, Failed, err, fmt.Sprintf("log in to %s with %s", where.Host, where.Kind.Client()))}
	}
	return []Check{passed(name, "%s is logged in to %s, for %s", where.Kind.Client(), where.Host, where.Path)}
}
