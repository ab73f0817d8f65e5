package devc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"fr/runner"
)

// Line makes an Exec run its one argument as a command line, in bash or else in sh, the way an agent's harness would.
// The line and its children end when fr does, even if fr is killed.
type Line struct {
	// EndDir is set to the real path of the folder that the shell was in at the end of the line. It stays "" if the shell never got
	// there, or had a terminal.
	EndDir string
	// Drained keeps the line's output writable after it has ended, for what it leaves running in the background. The engine closes
	// its pipes then, which would kill such a process. It joins stderr to stdout.
	Drained bool
}

// drainStep puts a relay between the line and the engine, which goes on reading when it can no longer write. The pipe's file goes once
// the relay has no more to pass on.
const drainStep = `pipe=/dev/shm/fr-output.$$; if mkfifo "$pipe" 2>/dev/null; then ` +
	`( { trap '' PIPE; cat; rm "$pipe"; exec cat >/dev/null; } <"$pipe" 2>/dev/null ` + reportDescriptor + `>&- & ); exec >"$pipe" 2>&1; fi`

// lingerStep runs the command, and then gives the relay up to two seconds. Docker waits as long by itself, but Podman drops what has not
// been written when the command ends.
const lingerStep = `"$@"; code=$?; exec >&- 2>&-; n=0; ` +
	`while [ -p "$pipe" ] && [ $n -lt 40 ]; do sleep 0.05; n=$((n + 1)); done; exit $code`

// reportDescriptor stays on Docker's stderr, even when the command's own stderr is joined to its stdout.
const reportDescriptor = "9"

// lineStep returns the launcher's step that replaces a line with the command that runs it.
func lineStep(token string, terminal bool) string {
	script := `eval "shift; $1" ` + reportDescriptor + ">&-"
	if !terminal {
		script += fmt.Sprintf(`; { fr_code=$?; set +ex; } 2>/dev/null; { printf '\0%s '; pwd -P; printf '\0'; } >&%s 2>/dev/null; `+
			`exit $fr_code`, token, reportDescriptor)
	}
	return fmt.Sprintf(`command -v bash >/dev/null && set -- bash "$1" || set -- sh "$1"; set -- "$1" -c %s "$@"`, runner.Quote(script))
}

// watchLine adds to a watch what a Line needs. Call finish once the client has ended. If that was cut short, the line is killed.
func (e Exec) watchLine(ctx context.Context, token string, watch *startWatch) (finish func(cutShort bool), _ error) {
	end := &endWatch{line: e.Line, start: []byte("\x00" + token + " "), out: watch.out}
	if watch.out = end; e.Remote != nil { // Process.IfOrphaned does the tether's job
		return func(cutShort bool) {
			if end.flush(); cutShort && e.Line.EndDir == "" {
				_, _ = e.Script(context.WithoutCancel(ctx), signalScript, "KILL", watch.pid, token) // it may have ended
			}
		}, nil
	}
	tether, err := e.tether(ctx, token)
	if err != nil {
		return nil, err
	}
	watch.onStart = func(pid string) {
		tether.started(pid)
		if e.Started != nil {
			e.Started(pid)
		}
	}
	return func(cutShort bool) {
		end.flush()
		tether.release(cutShort && e.Line.EndDir == "")
	}, nil
}

// endWatch is a writer that takes the report of a line's last folder out of Docker's stderr, and passes on the rest.
type endWatch struct {
	line  *Line
	start []byte
	out   io.Writer
	// held may be the beginning of the report.
	held []byte
}

func (w *endWatch) Write(data []byte) (int, error) {
	passed := slices.Concat(w.held, data)
	w.held = nil
	if before, rest, found := bytes.Cut(passed, w.start); found {
		if dir, after, complete := bytes.Cut(rest, []byte{0}); complete {
			w.line.EndDir, passed = string(bytes.TrimSuffix(dir, []byte("\n"))), slices.Concat(before, after)
		} else {
			passed, w.held = before, bytes.Clone(passed[len(before):])
		}
	} else if i := bytes.LastIndexByte(passed, 0); i >= 0 && bytes.HasPrefix(w.start, passed[i:]) {
		passed, w.held = passed[:i], bytes.Clone(passed[i:])
	}
	if len(passed) == 0 {
		return len(data), nil
	}
	_, err := w.out.Write(passed)
	return len(data), err
}

func (w *endWatch) flush() { _, _ = w.out.Write(w.held) } // a closed stderr has been noticed by now

// tetherScript leaves a process behind that is not fr's child, since a harness kills those too. That reads the command's process id,
// and then a line that says that the command has ended. If fr is gone before that, it runs its arguments with the id added.
const tetherScript = `exec 3<&0; { read -r pid; read -r ended || exec "$@" "$pid" "$0"; } <&3 &`

// tether kills a command in a container if fr ends first.
type tether struct{ toWatcher *os.File }

func (l Login) tether(ctx context.Context, token string) (tether, error) {
	fromFr, toWatcher, err := os.Pipe()
	if err != nil {
		return tether{}, err
	}
	defer fromFr.Close()
	watcher := l.Engine.command(0, "exec", "--user", l.User, "--workdir", "/", l.Container, "/bin/sh", "-c", signalScript, "fr", "KILL")
	watcher.Name, watcher.Args = "/bin/sh", append([]string{"-c", tetherScript, token, watcher.Name}, watcher.Args...)
	watcher.Stdin = fromFr
	reply, err := runner.DetachWithReply(runner.WithTrace(ctx, func(runner.Command) {}), watcher)
	if err == nil {
		err = reply.Close()
	}
	return tether{toWatcher}, err
}

func (t tether) started(pid string) { _, _ = fmt.Fprintln(t.toWatcher, pid) } // the command runs even if someone has ended the watcher

func (t tether) release(kill bool) {
	if !kill {
		_, _ = t.toWatcher.WriteString("\nended\n")
	}
	_ = t.toWatcher.Close()
}
