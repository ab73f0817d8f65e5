// Package kube makes typed calls to kubectl. It holds no policy and prints nothing.
package kube

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fr/runner"
	"fr/state"
)

// Program is the client.
const Program = "kubectl"

// callTimeout leaves time for a login plug-in.
const callTimeout = 20 * time.Second

// Client works in one namespace of one cluster.
type Client struct{ Kubeconfig, Context, Namespace string }

// At returns the client for a workspace's place.
func At(place state.Cluster) Client { return Client{place.Kubeconfig, place.Context, place.Namespace} }

// Resolve returns the place that a context has now. namespace is "" for the context's own. It does not contact the cluster.
func Resolve(ctx context.Context, kubeContext, namespace string) (state.Cluster, error) {
	files := filepath.SplitList(os.Getenv("KUBECONFIG"))
	for i := range files {
		if absolute, err := filepath.Abs(files[i]); err == nil && files[i] != "" {
			files[i] = absolute
		}
	}
	return Client{strings.Join(files, string(filepath.ListSeparator)), kubeContext, namespace}.Place(ctx)
}

// Place returns where the client's calls would go now.
func (c Client) Place(ctx context.Context) (state.Cluster, error) {
	out, err := c.run(ctx, nil, "config", "view", "--minify",
		"--output=jsonpath={.clusters[0].cluster.server} {.contexts[0].context.namespace}")
	server, namespace, _ := strings.Cut(out, " ")
	return state.Cluster{
		Context: c.Context, Namespace: cmp.Or(c.Namespace, namespace, "default"), Server: server, Kubeconfig: c.Kubeconfig,
	}, err
}

func (c Client) command(args ...string) runner.Command {
	flags := []string{"--context=" + c.Context}
	if c.Namespace != "" {
		flags = append(flags, "--namespace="+c.Namespace)
	}
	// An operator's kuberc could add a prompt or an alias.
	env := runner.Inherited().With("KUBECONFIG="+c.Kubeconfig, "KUBERC=off")
	return runner.Command{Name: Program, Args: slices.Insert(args, 1, flags...), Dir: "/", Env: env}
}

// CommandLine returns a call as an operator would type it.
func (c Client) CommandLine(args ...string) string {
	line := runner.Join(append([]string{Program, "--context", c.Context, "--namespace", c.Namespace}, args...)...)
	if c.Kubeconfig != os.Getenv("KUBECONFIG") {
		return "KUBECONFIG=" + runner.Quote(c.Kubeconfig) + " " + line
	}
	return line
}

func (c Client) run(ctx context.Context, input []byte, args ...string) (string, error) {
	command := c.command(args...)
	command.Timeout, command.Stdin = callTimeout, bytes.NewReader(input)
	out, err := runner.Capture(ctx, command)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Command.Args, failure.Output = args[:1], WithoutLog(failure.Output)
	}
	return string(out.Stdout), err
}

// WithoutLog drops the lines of kubectl's own log, which repeat its error at length, unless there is nothing else. It also drops the
// repeats of a line, which come once for each object.
func WithoutLog(output string) string {
	rest := cmp.Or(strings.TrimSpace(regexp.MustCompile(`(?m)^[EWI]\d{4} .*\n?`).ReplaceAllString(output, "")), output)
	return strings.Join(slices.Compact(strings.Split(rest, "\n")), "\n")
}

// IsRefusal reports whether a call failed because the cluster said no, and not for want of an answer.
func IsRefusal(err error) bool {
	failure, ok := errors.AsType[*runner.Failure](err)
	return ok && regexp.MustCompile(`Error from server|is forbidden|is invalid|You must be logged in`).MatchString(failure.Output)
}

// get runs `kubectl get`, and returns the objects that it found.
func get[T any](ctx context.Context, c Client, args ...string) ([]T, error) {
	out, err := c.run(ctx, nil, append([]string{"get", "--ignore-not-found", "--output=json"}, args...)...)
	if err != nil || strings.TrimSpace(out) == "" {
		return nil, err
	}
	var list struct {
		Kind  string
		Items []T
	}
	if err = json.Unmarshal([]byte(out), &list); err == nil && list.Kind != "List" {
		list.Items = make([]T, 1)
		err = json.Unmarshal([]byte(out), &list.Items[0])
	}
	if err != nil {
		return nil, fmt.Errorf("read the output of kubectl get: %w", err)
	}
	return list.Items, nil
}

// Exec returns the call that runs a program in a workspace's pod, on the caller's stdin and stdout.
func (c Client) Exec(name string, args ...string) runner.Command {
	return c.command(append([]string{"exec", "--stdin", "--container=" + containerName, PodName(name), "--"}, args...)...)
}

// Forward returns the call that brings ports of a workspace's pod to an address. Each pair is HOST:POD.
func (c Client) Forward(name, address string, pairs ...string) runner.Command {
	return c.command(append([]string{"port-forward", "--address=" + address, "pod/" + PodName(name)}, pairs...)...)
}
