// Package devc makes typed calls to docker, podman, Docker Compose and the
// devcontainer CLI. It holds no policy and prints nothing.
package devc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"fr/runner"
)

const (
	// queryTimeout is for queries, which a healthy engine answers at once.
	queryTimeout = 20 * time.Second
	// changeTimeout is for stopping and removing, which can take a while.
	changeTimeout = 5 * time.Minute
)

// Engine is a container engine, which fr drives through its command-line client. The zero value is Docker.
type Engine struct {
	// Client is the name or path of a program that takes docker's arguments.
	Client   string   `json:"client"`
	Endpoint Endpoint `json:"endpoint"`
}

// The engines that fr knows. Docker is the default.
var (
	Docker = Engine{Client: "docker"}
	Podman = Engine{Client: "podman"}
)

// IsPodman reports whether the client is Podman's own.
func (e Engine) IsPodman() bool { return filepath.Base(e.Client) == Podman.Client }

// Name returns "Docker" or "Podman".
func (e Engine) Name() string {
	if e.IsPodman() {
		return "Podman"
	}
	return "Docker"
}

// Program returns the name or path of the engine's client.
func (e Engine) Program() string { return cmp.Or(e.Client, Docker.Client) }

// command returns a call of the client. It runs in the root folder, because fr's working folder may have been deleted.
func (e Engine) command(timeout time.Duration, args ...string) runner.Command {
	return runner.Command{Name: e.Program(), Args: args, Dir: "/", Env: e.environ(), Timeout: timeout}
}

// Label is a Docker label.
type Label struct{ Key, Value string }

func (l Label) String() string { return l.Key + "=" + l.Value }

// filter matches any value, if the label has none.
func (l Label) filter() string {
	if l.Value == "" {
		return "--filter=label=" + l.Key
	}
	return "--filter=label=" + l.String()
}

// Version returns the version of the engine, and so proves that it answers.
func (e Engine) Version(ctx context.Context) (string, error) {
	out, err := e.run(ctx, queryTimeout, "version", "--format", "{{.Server.Version}}")
	return strings.TrimSpace(out), err
}

// IsRootless reports whether the engine runs as an ordinary user, who is then root in its containers.
func (e Engine) IsRootless(ctx context.Context) (bool, error) {
	format := `{{range .SecurityOptions}}{{if eq . "name=rootless"}}true{{end}}{{end}}`
	if e.IsPodman() {
		format = "{{.Host.Security.Rootless}}"
	}
	out, err := e.run(ctx, queryTimeout, "info", "--format", format)
	return strings.TrimSpace(out) == "true", err
}

func (e Engine) run(ctx context.Context, timeout time.Duration, args ...string) (string, error) {
	var out runner.Output
	runsNoProgram := func() bool { return args[0] != "exec" && args[0] != "run" } // a program in a container never runs twice
	err := e.repeatIfSafe(io.Discard, runsNoProgram, func(io.Writer) (err error) {
		out, err = runner.Capture(ctx, e.command(timeout, args...))
		return err
	})
	return string(out.Stdout), err
}

// applyTo runs a command with the names appended to args. It does nothing if there are no names.
func (e Engine) applyTo(ctx context.Context, names []string, args ...string) error {
	if len(names) == 0 {
		return nil
	}
	_, err := e.run(ctx, changeTimeout, append(args, names...)...)
	return err
}

// query runs a command that prints one JSON value after another.
func query[T any](ctx context.Context, e Engine, args ...string) ([]T, error) {
	out, err := e.run(ctx, queryTimeout, args...)
	if err != nil {
		return nil, err
	}
	var items []T
	for decoder := json.NewDecoder(strings.NewReader(out)); decoder.More(); {
		var item T
		if err := decoder.Decode(&item); err != nil {
			return nil, fmt.Errorf("read the output of %s %s: %w", e.Program(), args[0], err)
		}
		items = append(items, item)
	}
	return items, nil
}
