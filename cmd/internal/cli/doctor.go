package cli

import (
	"strings"

	"fr/cmd/internal/setup/doctor"
)

type doctorCmd struct {
	repoFlag
	formatFlags
}

func (doctorCmd) Help() string {
	return examples("It changes nothing, gives the fix for each miss, and exits 1 when something that fr needs here is amiss.",
		"fr doctor", `fr doctor --jq '.checks[] | select(.status == "fail") | .fix'`)
}

func (c doctorCmd) Run(a *app) error {
	operator, err := a.operator()
	if err != nil {
		return err
	}
	found, err := doctor.Run(a.ctx, operator, c.Repo)
	if err != nil {
		return err
	}
	if err := render(a, c.formatFlags, found, func() error { return a.printChecks(found.Checks) }); err != nil || found.OK {
		return err
	}
	return exitCode(exitNegative)
}

// printChecks uses no table, which would cut a message short to fit the terminal.
func (a *app) printChecks(checks []doctor.Check) error {
	label := func(check doctor.Check) string { return strings.TrimSpace(check.Name + " " + check.Subject) }
	width := 0
	for _, check := range checks {
		width = max(width, len(label(check)))
	}
	for _, check := range checks {
		err := a.printf("%-4s  %-*s  %s", check.Status, width, label(check), check.Detail)
		if err == nil && check.Fix != "" {
			err = a.printf("      %-*s  fix: %s", width, "", check.Fix)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
