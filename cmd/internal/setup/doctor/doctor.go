// Package doctor checks what fr needs of the machine and of a repository. It changes nothing.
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

// Only Failed means that something which fr needs here is amiss.
const (
	OK      Status = "ok"
	Skipped Status = "skip"
	Warning Status = "warn"
	Failed  Status = "fail"
)

// Check is one finding.
type Check struct {
	Name string `json:"name"`
	// Subject is the profile that it is about, or "".
	Subject string `json:"subject,omitempty"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	// Fix is set for each warning and failure.
	Fix string `json:"fix,omitempty"`
}

// Report is all findings.
type Report struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
}

type examination func(context.Context, facts) []Check

// The examinations run at once, and are reported in this order.
var (
	ofMachine    = []examination{checkGit, checkMode, checkDocker, checkDevcontainer, checkCompose, checkFolders, checkSettings, checkRepository}
	ofRepository = []examination{checkProfiles, checkSecrets, checkRecords, checkForge, checkAgents}
)

// Run examines the machine, and the repository at dir. With dir "" that is the current one, if any.
func Run(ctx context.Context, operator repo.Operator, dir string) (Report, error) {
	s, examinations := survey(ctx, operator, dir), ofMachine
	if s.project != nil {
		examinations = slices.Concat(ofMachine, ofRepository)
	}
	all := iter.Mapper[examination, []Check]{MaxGoroutines: len(examinations)}
	checks := slices.Concat(all.Map(examinations, func(examine *examination) []Check { return (*examine)(ctx, s) })...)
	failed := slices.ContainsFunc(checks, func(c Check) bool { return c.Status == Failed })
	return Report{OK: !failed, Checks: checks}, context.Cause(ctx)
}

func passed(name, format string, args ...any) Check {
	return Check{Name: name, Status: OK, Detail: fmt.Sprintf(format, args...)}
}

// missed describes an error. A refusal's own next step is better than the general fix.
func missed(name string, status Status, err error, fix string) Check {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		fix = cmp.Or(refused.Next, fix)
		return Check{Name: name, Status: status, Detail: strings.Join(strings.Fields(refused.Error()), " "), Fix: fix}
	}
	return Check{Name: name, Status: status, Detail: ui.OneLine(err), Fix: fix}
}

func (c Check) about(subject string) Check {
	c.Subject = subject
	return c
}
