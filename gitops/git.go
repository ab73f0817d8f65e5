// Package gitops makes typed calls to git. It holds no policy and prints nothing.
//
// No call runs a file system monitor or a git hook, except that Origin.Push may run hooks on request. The
// variables that git exports to its hooks, such as GIT_DIR, affect no call. A query that fails returns an error,
// never "no".
package gitops

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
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

// Environ returns fr's environment without the variables that would make git, in any child process, act on a
// repository other than the one in its working folder.
func Environ() runner.Environ { return runner.Inherited().Without(locationVariables...) }

// git holds the working folder, options and environment for git commands on one repository or checkout.
type git struct {
	dir string
	// flags go before the subcommand.
	flags []string
	// env is added to the environment.
	env []string
	// keepsHooks omits the options that disable hooks and the file system monitor.
	keepsHooks bool
	// finishes is [runner.Command.Finishes].
	finishes bool
}

func (g git) with(flags ...string) git {
	g.flags = slices.Concat(g.flags, flags)
	return g
}

func (g git) withEnv(entries ...string) git {
	g.env = slices.Concat(g.env, entries)
	return g
}

// withHooks leaves hooks and the file system monitor as the user configured them, if keep is set.
func (g git) withHooks(keep bool) git {
	g.keepsHooks = keep
	return g
}

// finishing is for a brief change to refs or settings. Git that gets a signal just as it takes a lock leaves the lock behind, and every
// later change then fails. It runs in English, so that a caller can tell when such a lock is in the way.
func (g git) finishing() git {
	g.finishes = true
	return g.withEnv("LC_ALL=C")
}

func (g git) command(args ...string) runner.Command {
	env := Environ().Without(behaviourVariables...).
		With("GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "GIT_TERMINAL_PROMPT=0").With(g.env...)
	if !g.keepsHooks {
		env = g.withoutConfigHooks(env, args)
		g = g.with("-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false")
	}
	return runner.Command{Name: "git", Args: g.with(args...).flags, Dir: g.dir, Env: env, Timeout: commandTimeout, Finishes: g.finishes}
}

// run returns a command's stdout unchanged.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

// feed is like run, and writes input to the command's stdin.
func (g git) feed(ctx context.Context, input string, args ...string) (string, error) {
	command := g.command(args...)
	if input != "" {
		command.Stdin = strings.NewReader(input)
	}
	out, err := runner.Capture(ctx, command)
	return string(out.Stdout), err
}

// do runs a command for its effect.
func (g git) do(ctx context.Context, args ...string) error {
	_, err := g.run(ctx, args...)
	return err
}

// line runs a command that prints one line, and returns it without the line break.
func (g git) line(ctx context.Context, args ...string) (string, error) {
	out, err := g.run(ctx, args...)
	return strings.TrimSuffix(out, "\n"), err
}

// optional is like line, for commands that exit with 1 when they find nothing. It then returns "".
func (g git) optional(ctx context.Context, args ...string) (string, error) {
	out, err := g.line(ctx, args...)
	if runner.Exited(err, 1) {
		return "", nil
	}
	return out, err
}

// test runs a command that exits with 0 for yes and 1 for no.
func (g git) test(ctx context.Context, args ...string) (bool, error) {
	err := g.do(ctx, args...)
	if runner.Exited(err, 1) {
		return false, nil
	}
	return err == nil, err
}

// resolve returns the object that a revision names, or "" if it names none.
func (g git) resolve(ctx context.Context, revision string) (OID, error) {
	id, err := g.optional(ctx, "rev-parse", "--quiet", "--verify", revision)
	return OID(id), err
}

// nulTerminated formats paths as the input of a command that takes -z.
func nulTerminated(paths []string) string {
	if len(paths) == 0 {
		return ""
	}
	return strings.Join(paths, "\x00") + "\x00"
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

// lowMemory makes git stream large files and map only a small part of a pack at a time, so that its memory use
// does not grow with the size of a file.
func (g git) lowMemory() git {
	return g.with("-c", "core.bigFileThreshold=16m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m",
		"-c", "core.deltaBaseCacheLimit=32m")
}

// stream runs a command whose input or output is too large to hold in memory.
func (g git) stream(ctx context.Context, input io.Reader, output io.Writer, args ...string) error {
	command := g.lowMemory().command(args...)
	command.Stdin = input
	var stderr bytes.Buffer
	err := runner.Stream(ctx, command, output, &stderr)
	if failure, ok := errors.AsType[*runner.Failure](err); ok {
		failure.Output = stderr.String()
	}
	return err
}

// failedWith reports whether err is a command's failure whose output contains text.
func failedWith(err error, text string) bool {
	failure, ok := errors.AsType[*runner.Failure](err)
	return ok && strings.Contains(failure.Output, text)
}
