package devc

import (
	"context"
	"slices"
	"strings"
	"time"
)

// This file runs containers that do one step, and that the engine removes when they end.

var temporaryLabel = Label{Key: "fr.temporary", Value: "true"}

// RunOnce runs a command in a temporary container. options are those of `docker run`.
func (e Engine) RunOnce(ctx context.Context, options []string, image string, command ...string) error {
	_, err := e.run(ctx, changeTimeout, runOnceArgs(options, image, command...)...)
	return err
}

func runOnceArgs(options []string, image string, command ...string) []string {
	return slices.Concat([]string{"run", "--rm", "--label=" + temporaryLabel.String()}, options, []string{image}, command)
}

// AsRoot runs a shell script as root in a temporary container that has the given mounts and no network.
func (e Engine) AsRoot(ctx context.Context, image string, mounts []Mount, script string, args ...string) error {
	_, err := e.run(ctx, changeTimeout, append(asRootArgs(image, mounts, script), args...)...)
	return err
}

func asRootArgs(image string, mounts []Mount, script string) []string {
	options := []string{"--network=none", "--user=0:0", "--userns=host", "--security-opt=label=disable", "--entrypoint=/bin/sh"}
	for _, mount := range mounts {
		options = append(options, "--mount", mount.String())
	}
	return runOnceArgs(options, image, "-c", script, "fr")
}

// removeTemporaryUsers removes the temporary containers that have any of the volumes. One whose client was killed runs on, and one that the
// client had not started yet stays for good.
func (e Engine) removeTemporaryUsers(ctx context.Context, volumes []string) error {
	if len(volumes) == 0 {
		return nil
	}
	list := []string{"ps", "--all", "--quiet", temporaryLabel.filter()}
	for _, name := range volumes {
		list = append(list, "--filter=volume="+name)
	}
	for deadline := time.Now().Add(queryTimeout); ; time.Sleep(100 * time.Millisecond) {
		ids, err := e.run(ctx, queryTimeout, list...)
		if err != nil {
			return err
		}
		// This fails for one that has just ended, while the engine is removing it.
		if err := e.RemoveContainers(ctx, strings.Fields(ids)...); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
