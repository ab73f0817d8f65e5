package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"fr/cmd/internal/agent/harness"
	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

const (
	exitOK = 0
	// exitNegative means that a check ran correctly and its verdict is no.
	exitNegative = 1
	exitRefused  = 2
	// exitSignal plus the number of a signal is the exit code after that signal.
	exitSignal = 128
)

// exitCode is the error of a command that has printed all its output, and only needs fr to exit with this code.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// negativeIf returns the error that makes fr exit with exitNegative if negative is true, and nil otherwise.
func negativeIf(negative bool) error {
	if negative {
		return exitCode(exitNegative)
	}
	return nil
}

// exit reports an error and returns the exit code for it.
func (a *app) exit(err error) int {
	if err == nil {
		return exitOK
	} else if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	} else if notStarted, ok := errors.AsType[*runner.StartError](err); ok {
		a.log.Errorf("%v", err)
		a.log.Tracef("%v", notStarted.Cause)
		return notStarted.ExitCode
	}
	code, refused := exitRefused, explain(err)
	if stopped, ok := errors.AsType[interruption](context.Cause(a.ctx)); ok {
		code = exitSignal + int(stopped.signal)
		refused = refusal.New(refusal.Interrupted, "%v", stopped).Then("run the command again to finish it")
	}
	if name, sandboxed := harness.Sandboxing(); sandboxed && (refused.Code == refusal.NoEngine || isReadOnlyDisk(err)) {
		refused.Next = fmt.Sprintf("fr can't work in %[1]s's sandbox; `fr agent install %[1]s` lets it out, "+
			"when it is a command of its own and not in a pipe", name)
	}
	a.printRefusal(refused)
	if a.jsonErrors {
		encoder := json.NewEncoder(a.Out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(refused) // the error is already on stderr
	}
	return code
}

// isReadOnlyDisk also knows the error when git has reported it.
func isReadOnlyDisk(err error) bool {
	return strings.Contains(strings.ToLower(err.Error()), syscall.EROFS.Error())
}

func (a *app) printRefusal(refused *refusal.Error) {
	a.log.Errorf("%s", refused.Message)
	for _, detail := range refused.Details {
		a.log.Detailf("%s", detail)
	}
	a.log.Verbatim(refused.Output)
	if refused.Next != "" {
		a.log.Detailf("next: %s", refused.Next)
	}
}

// installHints says how to get each tool that fr drives.
var installHints = map[string]string{
	"git":          "install git 2.38 or newer",
	"docker":       "install Docker or Podman; to work without a container, set FR_ISOLATION_TARGET=worktree",
	"kubectl":      "install kubectl, with which fr reaches a cluster",
	"podman":       "install Podman, or change `engine` in fr's config.yaml",
	"devcontainer": "run `npm install -g @devcontainers/cli`",
}

// explain converts any error to a refusal, which has a code and, where one is known, a next step.
func explain(err error) *refusal.Error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	}
	if missing, ok := errors.AsType[*runner.NotFoundError](err); ok {
		return refusal.New(refusal.ToolMissing, "%v", missing).
			Then("%s", cmp.Or(installHints[missing.Name], "install it; `fr doctor` checks the tools that fr needs"))
	}
	if damaged, ok := errors.AsType[*state.CorruptError](err); ok {
		return refusal.New(refusal.DamagedRecord, "%v", damaged).
			Then("repair that file or move it aside; `fr up` recreates the record of a worktree that has none")
	}
	if newer, ok := errors.AsType[*state.NewerError](err); ok {
		return refusal.New(refusal.NewerRecord, "%v", newer).Then("upgrade fr")
	}
	if link, ok := errors.AsType[*gitops.LinkError](err); ok {
		return refusal.New(refusal.PlantedLink, "%v", link).
			Then("remove the link, which a container may have planted, then run the command again")
	}
	if clash, ok := errors.AsType[*gitops.NameClashError](err); ok {
		return refusal.New(refusal.BadBranch, "%v", clash).
			Then("use a name that differs by more than case or the encoding of accents, and spell a shared folder the same way; " +
				"or rename the other branch")
	}
	if errors.Is(err, state.ErrNoHome) {
		return refusal.New(refusal.NoHome, "%v", err).Then("set HOME to the folder under which fr keeps its files")
	}
	refused := refusal.New(refusal.Failed, "")
	refused.Message, refused.Output, _ = strings.Cut(err.Error(), "\n")
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		refused.Code = refusal.ToolFailed
		if err.Error() == failure.Error() { // no caller added context, so the summary and the output can be split exactly
			refused.Message, refused.Output = failure.Summary(), failure.Output
		}
		return refused.Then("fix what %s reported above and retry; --verbose prints each command that fr runs, "+
			"and `fr doctor` checks the tools", filepath.Base(failure.Command.Name))
	}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return refused.Then("free some disk space, then run the command again")
	case errors.Is(err, fs.ErrPermission):
		return refused.Then("check who owns that path, then run the command again")
	}
	return refused
}
