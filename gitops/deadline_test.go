package gitops_test

import (
	"slices"
	"testing"

	"fr/integration/testrepo"
	"fr/runner"
)

// In a partial clone, or with Git LFS, a checkout downloads files.
func TestACheckoutHasADeadline(t *testing.T) {
	var ran []runner.Command
	ctx := runner.WithTrace(t.Context(), func(command runner.Command) { ran = append(ran, command) })
	testrepo.Must(t, testrepo.New(t).Repo(t).Here.Populate(ctx))
	if len(ran) == 0 || slices.ContainsFunc(ran, func(command runner.Command) bool { return command.Timeout == 0 }) {
		t.Errorf("ran %v, want commands that all have a timeout", ran)
	}
}
