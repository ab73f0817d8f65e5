package cli

import (
	"cmp"
	"fmt"
	"strings"

	"fr/cmd/internal/repo"
	"fr/cmd/internal/setup/doctor"
)

type doctorCmd struct {
	repoFlag
	formatFlags
}

func (doctorCmd) Help() string {
	return examples("It changes nothing, suggests a fix for each problem, and exits 1 when something that fr needs here is missing or "+
		"broken.",
		"fr doctor", `fr doctor --jq '.checks[] | select(.status == "fail") | .fix'`)
}

func (c doctorCmd) Run(a *app, operator repo.Operator) error {
	report, err := doctor.Run(a.ctx, operator, c.Repo)
	if err != nil {
		return err
	}
	err = render(a, c.formatFlags, report, func() error { return a.printChecks(report.Checks) })
	return cmp.Or(err, negativeIf(!report.OK))
}

// printChecks aligns the columns itself, because ui.Table would rearrange long messages to fit the terminal.
func (a *app) printChecks(checks []doctor.Check) error {
	label := func(check doctor.Check) string { return strings.TrimSpace(check.Name + " " + check.Subject) }
	width := 0
	for _, check := range checks {
		width = max(width, len(label(check)))
	}
	var lines []string
	for _, check := range checks {
		lines = append(lines, fmt.Sprintf("%-4s  %-*s  %s", check.Status, width, label(check), check.Detail))
		if check.Fix != "" {
			lines = append(lines, fmt.Sprintf("      %-*s  fix: %s", width, "", check.Fix))
		}
	}
	return a.printLines(lines)
}
