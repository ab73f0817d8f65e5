package runner

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"
)

// watcherScript prints the number of each signal that it gets, and answers each
// line with an empty one. A signal can make read fail, as the end of input does.
const watcherScript = `for n; do trap "hit=1; echo $n" $n; done
while :; do hit=; if read line; then echo; elif [ -z "$hit" ]; then exit; fi; done`

// groupWatcher is a shell in fr's process group. Go does not say where a signal came
// from, but one that the shell got too was sent to the whole group.
type groupWatcher struct {
	process            *Process
	questions, answers *os.File
	lines              *bufio.Scanner
	seen               map[os.Signal]bool
}

// watchGroup returns once the shell watches for the signals.
func watchGroup(ctx context.Context, signals []syscall.Signal) (*groupWatcher, error) {
	stdin, questions, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		_ = questions.Close()
		return nil, err
	}
	args := []string{"-c", watcherScript, "fr-signal-witness"}
	for _, sig := range signals {
		args = append(args, strconv.Itoa(int(sig)))
	}
	w := &groupWatcher{questions: questions, answers: answers, lines: bufio.NewScanner(answers), seen: map[os.Signal]bool{}}
	w.process, err = Attach(ctx, Command{Name: "/bin/sh", Args: args, Dir: "/", Env: []string{}, Stdin: stdin, Prompts: true}, stdout, nil)
	_ = stdout.Close()
	if err != nil {
		w.stop()
		return nil, err
	}
	w.catchUp()
	clear(w.seen) // these came before the command started
	return w, nil
}

// relay passes a signal on, unless it was sent to the whole group, as Ctrl-C is. Such a signal has
// reached the process already, and many programs take a second one as "quit at once".
func (w *groupWatcher) relay(sig syscall.Signal, process *Process) {
	if !w.saw(sig) || process.InOwnGroup() {
		process.Signal(sig)
	}
}

// saw reports whether the shell has received sig since the last call for that signal.
// If the shell can't answer, the answer is no, since a signal is better delivered twice than never.
func (w *groupWatcher) saw(sig os.Signal) bool {
	w.catchUp()
	defer delete(w.seen, sig)
	return w.seen[sig]
}

// catchUp reads which signals the shell has got so far.
func (w *groupWatcher) catchUp() {
	const patience = 5 * time.Second
	_ = w.answers.SetReadDeadline(time.Now().Add(patience))
	_, _ = fmt.Fprintln(w.questions)
	for w.lines.Scan() && w.lines.Text() != "" {
		if number, err := strconv.Atoi(w.lines.Text()); err == nil {
			w.seen[syscall.Signal(number)] = true
		}
	}
}

func (w *groupWatcher) stop() {
	_, _ = w.questions.Close(), w.answers.Close()
	if w.process != nil {
		w.process.Signal(syscall.SIGKILL)
		_, _ = w.process.Wait()
	}
}

// InOwnGroup reports whether signals sent to fr's process group miss the command.
func (p *Process) InOwnGroup() bool {
	group, err := syscall.Getpgid(p.cmd.Process.Pid)
	return err == nil && group != syscall.Getpgrp()
}
