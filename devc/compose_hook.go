package devc

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"fr/runner"
)

// Hook is a command that Compose runs in a service's container, as `compose config` prints an entry of post_start or
// pre_stop.
type Hook struct {
	Command    []string `json:"command"`
	User       string   `json:"user,omitempty"`
	Privileged bool     `json:"privileged,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`
	// Environment has nil for a variable that is listed without a value.
	Environment map[string]*string `json:"environment,omitempty"`
}

// RunHook runs a hook in a running container, and waits for it to end.
func (e Engine) RunHook(ctx context.Context, id string, hook Hook) error {
	// The values go through stdin where they can, because any user of the host can read a command line.
	args := []string{"exec", "--env-file=/dev/stdin"}
	values := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(hook.Environment)) {
		value := hook.Environment[name]
		switch {
		case value == nil:
		case fitsEnvFile(*value):
			values[name] = *value
		default:
			args = append(args, "--env="+name+"="+*value)
		}
	}
	if hook.User != "" {
		args = append(args, "--user="+hook.User)
	}
	if hook.WorkingDir != "" {
		args = append(args, "--workdir="+hook.WorkingDir)
	}
	if hook.Privileged {
		args = append(args, "--privileged")
	}
	command := e.command(0, slices.Concat(args, []string{id}, hook.Command)...)
	command.Stdin = strings.NewReader(envFile(values))
	_, err := runner.Capture(ctx, command)
	failure, failed := errors.AsType[*runner.Failure](err)
	if failed { // the other arguments may hold values from env-files
		failure.Command.Args = []string{"exec", id}
	}
	return err
}
