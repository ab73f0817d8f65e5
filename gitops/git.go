// Package gitops makes typed calls to git. It holds no policy and prints nothing.
//
// No call runs a hook or a file monitor, or is steered by the variables that
// git sets for its own hooks. A query that fails returns an error, never "no".
package gitops

import (
	"context"
	"strings"

	"fr/runner"
)

// locationVariables point git at a particular repository, index or history.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_NAMESPACE",
	"GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_CONFIG",
}

// behaviourVariables change how git reads paths or shows differences.
var behaviourVariables = []string{
	"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_LITERAL_PATHSPECS",
	"GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS", "GIT_ATTR_SOURCE",
}

// Environ is fr's environment without the variables that would make git, in
// any child, act on another repository than that of its folder.
func Environ() runner.Environ { return runner.Inherited().Without(locationVariables...) }

// git is a way to start git on one repository or checkout.
type git struct {
	dir string
	// flags go before the subcommand.
	flags []string
	// env is added to the environment.
	env []string
	// keepsHooks leaves hooks and the file monitor as the user set them.
	keepsHooks bool
}

func (g git) with(flags ...string) git {
	g.flags = append(g.flags[:len(g.flags):len(g.flags)], flags...)
	return g
}

func (g git) withEnv(entries ...string) git {
	g.env = append(g.env[:len(g.env):len(g.env)], entries...)
	return g
}

func (g git) command(args ...string) runner.Command {
	if !g.keepsHooks {
		g = g.with("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
	}
	return runner.Command{
		Name: "git",
		Args: g.with(args...).flags,
		Dir:  g.dir,
		Env: Environ().Without(behaviourVariables...).
			With("GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0").With(g.env...),
	}
}

// run returns stdout as it is.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	out, err := runner.Capture(ctx, g.command(args...))
	return string(out.Stdout), err
}

// feed is run with input.
func (g git) feed(ctx context.Context, input string, args ...string) (string, error) {
	command := g.command(args...)
	command.Stdin = strings.NewReader(input)
	out, err := runner.Capture(ctx, command)
	return string(out.Stdout), err
}

// do runs a command for its effect.
func (g git) do(ctx context.Context, args ...string) error {
	_, err := g.run(ctx, args...)
	return err
}

// line returns the one line of stdout.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// optional is line for the commands that exit with 1 to say "there is none".
func (g git) optional(ctx context.Context, args ...string) (string, error) {
	out, err := g.line(ctx, args...)
	if runner.Exited(err, 1) {
		return "", nil
	}
	return out, err
}

// splitOutput splits output whose items each end with terminator.
func splitOutput(out, terminator string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, terminator), terminator)
}

// Version returns git's version, such as "2.39.5".
func Version(ctx context.Context) (string, error) {
	out, err := runner.Capture(ctx, runner.Command{Name: "git", Args: []string{"version"}, Dir: "/", Env: Environ()})
	version, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(string(out.Stdout)), "git version "), " ")
	return version, err
}
