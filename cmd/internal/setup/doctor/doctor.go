// Package doctor checks that the host and a repository have what fr needs. It changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"fr/cmd/internal/refusal"
	"fr/cmd/internal/repo"
	"fr/cmd/internal/ui"
)

// Status is the outcome of a check.
type Status string

// The outcomes of a check. Only Failed means that something fr needs here is missing or broken.
const (
	OK      Status = "ok"
	Skipped Status = "skip"
	Warning Status = "warn"
	Failed  Status = "fail"
)

// Check is the result of checking one thing.
type Check struct {
	Name string `json:"name"`
	// Subject is the name of the profile or the cluster that the check is about, or "".
	Subject string `json:"subject,omitempty"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Fix is set for each warning and failure.
	Fix string `json:"fix,omitempty"`
}

// Report holds all checks. OK means that none of them failed.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

// checker checks one topic, and may return any number of results.
type checker func(context.Context, facts) []Check

// The checkers run concurrently, and their results are reported in this order.
var (
	hostCheckers = []checker{
		checkGit, checkMode, checkEngine, checkDevcontainer, checkCompose, checkFolders, checkSettings, checkClusters, checkRepository,
	}
	repositoryCheckers = []checker{checkProfiles, checkSecrets, checkRecords, checkOtherEngines, checkForge, checkAgents}
)

// Run checks the host and the repository at dir. If dir is "", it checks the repository of the current folder, if there is one.
func Run(ctx context.Context, operator repo.Operator, dir string) (Report, error) {
	f, checkers := gatherFacts(ctx, operator, dir), hostCheckers
	if f.project != nil {
		checkers = slices.Concat(hostCheckers, repositoryCheckers)
	}
	mapper := iter.Mapper[checker, []Check]{MaxGoroutines: len(checkers)}
	checks := slices.Concat(mapper.Map(checkers, func(check *checker) []Check { return (*check)(ctx, f) })...)
	failed := slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed })
	return Report{OK: !failed, Checks: checks}, context.Cause(ctx)
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: OK, Detail: fmt.Sprintf(format, args...)}
}

func skipped(name, reason string) []Check {
	return []Check{{Name: name, Status: Skipped, Detail: reason}}
}

// fromError returns a check that reports err. If err is a refusal with its own next step, that step replaces fix.
func fromError(name string, status Status, err error, fix string) Check {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return Check{Name: name, Status: status, Detail: strings.Join(strings.Fields(refused.Error()), " "), Fix: cmp.Or(refused.Next, fix)}
	}
	return Check{Name: name, Status: status, Detail: ui.OneLine(err), Fix: fix}
}

func (c Check) withSubject(subject string) Check {
	c.Subject = subject
	return c
}
