// Package devc makes typed calls to docker, Docker Compose and the devcontainer
// CLI. It holds no policy and prints nothing.
package devc

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"fr/runner"
)

const (
	// queryTimeout is for questions, which a healthy engine answers at once.
	queryTimeout = 20 * time.Second
	// changeTimeout is for stopping and removing, which can take a while.
	changeTimeout = 5 * time.Minute
)

// Label is a Docker label.
type Label struct{ Key, Value string }

func (l Label) String() string { return l.Key + "=" + l.Value }

func (l Label) filter() string { return "--filter=label=" + l.String() }

// EngineVersion returns the version of the engine, and so proves that it answers.
func EngineVersion(ctx context.Context) (string, error) {
	out, err := docker(ctx, queryTimeout, "version", "--format", "{{.Server.Version}}")
	return strings.TrimSpace(out), err
}

func docker(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	// The folder is named because fr's own may have been deleted.
	out, err := runner.Capture(ctx, runner.Command{Name: "docker", Args: args, Dir: "/", Timeout: timeout})
	return string(out.Stdout), err
}

// applyTo runs a command on a list of things, unless there are none.
func applyTo(ctx context.Context, things []string, args ...string) error {
	if len(things) == 0 {
		return nil
	}
	_, err := docker(ctx, changeTimeout, append(args, things...)...)
	return err
}

// query runs a command that prints one JSON value after another.
func query[T any](ctx context.Context, args ...string) ([]T, error) {
	out, err := docker(ctx, queryTimeout, args...)
	if err != nil {
		return nil, err
	}
	var items []T
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return nil, fmt.Errorf("read the output of docker %s: %w", args[0], err)
		}
		items = append(items, item)
	}
	return items, nil
}
