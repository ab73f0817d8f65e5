package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"fr/cmd/internal/refusal"
	"fr/gitops"
	"fr/runner"
	"fr/state"
)

const (
	exitOK = 0
	// exitNegative is a verdict of no, from a check that ran as it should.
	exitNegative = 1
	exitRefused  = 2
	// exitSignal has the signal's number added.
	exitSignal = 128
)

// exitCode is returned by a command that has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// exit reports an error and returns the exit code for it.
func (a *app) exit(err error) int {
	if err == nil {
		return exitOK
	} else if code, said := errors.AsType[exitCode](err); said {
		return int(code)
	} else if unstarted, ok := errors.AsType[*runner.StartError](err); ok {
		a.log.Errorf("%v", err)
		a.log.Tracef("%v", unstarted.Cause)
		return unstarted.ExitCode
	}
	code, refused := exitRefused, explain(err)
	if stopped, ok := errors.AsType[interruption](context.Cause(a.ctx)); ok {
		code, refused = exitSignal+int(stopped.signal), refusal.New(refusal.Interrupted, "%v", stopped).Then("run the command again to finish it")
	}
	a.show(refused)
	if a.json {
		encoder := json.NewEncoder(a.Out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(refused) // stderr has it too
	}
	return code
}

func (a *app) show(refused *refusal.Error) {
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
	"docker":       "install Docker; to work without a container, set FR_ISOLATION_TARGET=worktree",
	"devcontainer": "run `npm install -g @devcontainers/cli`",
}

// explain gives every error a code and, where there is one, a next step.
func explain(err error) *refusal.Error {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	}
	if missing, ok := errors.AsType[*runner.NotFoundError](err); ok {
		return refusal.New(refusal.ToolMissing, "%v", missing).Then("%s", cmp.Or(installHints[missing.Name], "install it; `fr doctor` checks the set-up"))
	}
	if damaged, ok := errors.AsType[*state.CorruptError](err); ok {
		return refusal.New(refusal.DamagedRecord, "%v", damaged).
			Then("mend that file or move it aside; `fr isolation up` takes back a worktree that has lost its record")
	}
	if newer, ok := errors.AsType[*state.NewerError](err); ok {
		return refusal.New(refusal.NewerRecord, "%v", newer).Then("upgrade fr")
	}
	if link, ok := errors.AsType[*gitops.LinkError](err); ok {
		return refusal.New(refusal.Tampered, "%v", link).Then("remove the link, which a container may have planted, then run the command again")
	}
	if errors.Is(err, state.ErrNoHome) {
		return refusal.New(refusal.NoHome, "%v", err).Then("set HOME to the folder under which fr keeps its files")
	}
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		refused := refusal.New(refusal.ToolFailed, "%s", failure.Summary())
		if refused.Output = failure.Output; err.Error() != failure.Error() { // others had something to add
			refused.Message, refused.Output, _ = strings.Cut(err.Error(), "\n")
		}
		return refused.Then("mend the cause, then run the command again")
	}
	refused := refusal.New(refusal.Failed, "")
	refused.Message, refused.Output, _ = strings.Cut(err.Error(), "\n")
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return refused.Then("free some disk space, then run the command again")
	case errors.Is(err, fs.ErrPermission):
		return refused.Then("check who owns that path, then run the command again")
	}
	return refused
}
