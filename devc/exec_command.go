package devc

import (
	"fmt"
	"regexp"
	"strings"

	"fr/runner"
)

var shellName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// command returns the `docker exec` of the launcher.
func (e Exec) command(token string, streams *streams) runner.Command {
	args := []string{"exec", "--user", e.User}
	if !e.FromOwnDir {
		args = append(args, "--workdir", "/")
	}
	args = append(args, streams.flags()...)
	l := e.launcher(token, streams)
	for _, entry := range l.public {
		args = append(args, "--env", entry)
	}
	for _, entry := range l.carriers {
		name, _, _ := strings.Cut(entry, "=")
		args = append(args, "--env", name)
	}
	command := runner.Command{
		Name: e.Engine.Program(), Dir: "/", Env: append(e.Engine.environ(), l.carriers...), Prompts: streams.terminal,
		Args: append(append(args, e.Container), l.args...),
	}
	if streams.stdin != nil {
		command.Stdin = streams.stdin
	}
	return command
}

// launcher is a shell script that reports its process id under a token, sets the folder and the variables, and then execs the command, so
// that no extra process stays in the container.
type launcher struct {
	args []string
	// Both are NAME=value entries that it must be started with. Only those in public may appear in a process listing.
	public, carriers []string
}

func (e Exec) launcher(token string, streams *streams) (l launcher) {
	var steps []string
	if streams.terminal {
		steps = append(steps, fmt.Sprintf(`{ true >/dev/shm/%[1]s-$$ || true >/tmp/%[1]s-$$; } 2>/dev/null`, token))
	} else {
		// The start line goes to stderr and to a file. signal.sh reads the file if the client dies of a broken pipe
		// before the line arrives. The file is needed so briefly that 64 names, used in turn, are enough.
		id := "$$"
		if e.WithStartTime {
			id += ":$(read -r stat </proc/$$/stat; set -- $stat; echo ${22})"
		}
		steps = append(steps, fmt.Sprintf(`{ echo %s $$ >/dev/shm/fr-exec.$(($$ %% 64)); } 2>/dev/null`, token),
			fmt.Sprintf(`echo %s %s >&2`, token, id))
	}
	if e.Line != nil {
		steps = append(steps, "exec "+reportDescriptor+">&2")
	}
	if streams.merged {
		steps = append(steps, "exec 2>&1") // Docker's two streams don't keep their order
	}
	steps = append(steps,
		`cd -- "$1" 2>/dev/null || { printf 'error: cannot enter %s in the container\n' "$1" >&2; exit 2; }`,
		`shift; unset OLDPWD`)

	// Some shells drop variables whose names they can't use, so env(1) adds those.
	var oddNames []string
	for _, entry := range e.Env {
		if name, _, _ := strings.Cut(entry, "="); shellName.MatchString(name) {
			l.public = append(l.public, entry)
		} else {
			oddNames = append(oddNames, entry)
		}
	}
	// A private entry is passed under a neutral name, because under its own name it could affect the docker client, as
	// DOCKER_HOST would.
	for i, entry := range e.Private {
		carrier := fmt.Sprintf("FR_PRIVATE_%d", i)
		l.carriers = append(l.carriers, carrier+"="+entry)
		steps = append(steps, fmt.Sprintf(`command export "$%[1]s" 2>/dev/null; unset %[1]s`, carrier))
	}
	for _, name := range e.Unset {
		if shellName.MatchString(name) {
			steps = append(steps, "command unset "+name)
		}
	}
	drained := e.Line != nil && e.Line.Drained && !streams.terminal
	if drained {
		steps = append(steps, drainStep)
	}
	if e.Line != nil {
		steps = append(steps, lineStep(token, streams.terminal))
	}
	steps = append(steps, `case $1 in */*) ;; *) command -v -- "$1" >/dev/null 2>&1 || `+
		`{ printf 'error: %s: command not found in the container\n' "$1" >&2; exit 127; } ;; esac`)
	if len(oddNames) > 0 {
		steps = append(steps, `set -- /usr/bin/env -- `+runner.Join(oddNames...)+` "$@"`)
	}
	if drained && e.Engine.IsPodman() {
		steps = append(steps, lingerStep)
	}
	l.args = append([]string{"/bin/sh", "-c", strings.Join(append(steps, `exec "$@"`), "; "), "fr", e.Dir}, e.Args...)
	return l
}
